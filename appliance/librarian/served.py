"""A note as callers see it."""

from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct

from appliance.core.files import digest
from appliance.core.note import Form, Kind, Note, Status
from appliance.index import lookup
from appliance.librarian.library import Library
from appliance.librarian.reviews import MOST_NAMED, open_about


class ServedNote(Struct, frozen=True, kw_only=True):
    id: str
    project: str | None
    task: str | None
    title: str
    body: str
    kind: Kind
    tags: tuple[str, ...]
    triggers: tuple[str, ...]
    agent: str
    also_by: tuple[str, ...]
    created: datetime
    edited: datetime | None
    edited_by: str | None
    expires: datetime | None
    thread: str | None
    name: str | None
    cites: tuple[str, ...]
    supersedes: tuple[str, ...]
    endorsed: bool
    source: str | None
    status: Status
    superseded_by: str | None
    reason: str | None
    needs_review: bool
    disputed: bool
    disputed_by: list[str]  # up to ten ids
    form: Form
    path: str
    etag: str


_COPIED = [name for name in ServedNote.__struct_fields__ if hasattr(Note, name)]


def etag(note: Note) -> str:
    return f'"{digest(msgspec.json.encode(note))[:16]}"'


def served_fields(library: Library, note: Note) -> dict[str, Any]:
    """The fields of a `ServedNote`, for it and for the replies that extend it."""
    reviews = open_about(library, note)
    rivals = [other for review in reviews if review.kind == "conflict" for other in review.notes if other != note.id]
    return {name: getattr(note, name) for name in _COPIED} | {
        "project": note.place.label,
        "task": note.place.task,
        "superseded_by": note.superseded_by and lookup.last_successor(library.index, note),
        "needs_review": bool(reviews),
        "disputed": bool(rivals),
        "disputed_by": list(dict.fromkeys(rivals))[-MOST_NAMED:],
        "etag": etag(note),
    }


def serve(library: Library, note: Note) -> ServedNote:
    return ServedNote(**served_fields(library, note))
