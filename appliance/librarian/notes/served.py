"""A note as callers see it."""

import operator
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from appliance.core.access import OWNER, Caller
from appliance.core.files import digest
from appliance.core.note import Form, Kind, Note, Status
from appliance.index import lookup
from appliance.librarian.credentials.unmask import may_unmask, unmask_for
from appliance.librarian.library import Library
from appliance.librarian.notes.outdated import OutdatedBy, list_outdating
from appliance.librarian.reviews.open_questions import MOST_NAMED, find_open_about
from appliance.nervous.wordings import Wording, load_wording, name_source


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
    outdated_by: list[OutdatedBy]  # up to ten
    form: Form
    path: str
    etag: str
    masked: bool  # keys other than its author's and the owner's get a mark in the place of a credential
    wording: Wording | None = None  # the night model's, for a note that a dream extracted


_COPIED = [name for name in ServedNote.__struct_fields__ if hasattr(Note, name)]
_get_copied = operator.attrgetter(*_COPIED)


def etag(note: Note, caller: Caller = OWNER) -> str:
    """Of a note from the index. For other keys it rests on nothing that would let them test a guess."""
    known = note if may_unmask(caller, note.agent) else _without_hints(note)
    return f'"{digest(msgspec.json.encode(known))[:16]}"'


def _without_hints(note: Note) -> Note:
    return replace(note, path=note.shown_path, screened=None) if note.screened else note


def matches(if_match: str, tag: str) -> bool:
    return if_match.strip().removeprefix("W/").strip('"') in ("*", tag.strip('"'))


def as_seen(library: Library, note: Note, caller: Caller) -> Note:
    """The note without the ids of those that the caller may not read, which its author could. It stays masked."""
    note = _without_hints(note)
    if caller.owner or not (note.cites or note.supersedes):
        return note

    def seen(ids: tuple[str, ...]) -> tuple[str, ...]:
        named = ((one, lookup.get(library.index, one)) for one in ids)
        return tuple(one for one, other in named if other is None or caller.may_read(other.place))

    return replace(note, cites=seen(note.cites), supersedes=seen(note.supersedes))


def served_fields(
    library: Library, note: Note, caller: Caller, outdated_by: list[OutdatedBy] | None = None
) -> dict[str, Any]:
    """The fields of a `ServedNote`, for it and for the replies that extend it. A search knows `outdated_by` already."""
    questions = find_open_about(library, note)
    conflicting = [other for ids in questions.get("conflict", ()) for other in ids if other != note.id]
    seen = as_seen(library, unmask_for(library, note, caller), caller)
    return dict(zip(_COPIED, _get_copied(seen), strict=True)) | {
        "project": note.place.label,
        "task": note.place.task,
        "superseded_by": note.superseded_by and lookup.last_successor(library.index, note),
        "needs_review": bool(questions),
        "disputed": bool(conflicting),
        "disputed_by": list(dict.fromkeys(conflicting))[-MOST_NAMED:],
        "outdated_by": list_outdating(library, caller, [note.id]) if outdated_by is None else outdated_by,
        "path": note.path if may_unmask(caller, note.agent) else note.shown_path,
        "etag": etag(note, caller),
        "masked": note.is_masked,
        "wording": load_wording(library.nervous, name_source(note.id, note.text_hash)) if note.is_distilled else None,
    }


def serve(library: Library, note: Note, caller: Caller) -> ServedNote:
    return ServedNote(**served_fields(library, note, caller))
