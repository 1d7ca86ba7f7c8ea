"""What waits for the owner. Whether a review is open is worked out from the notes, so it closes by itself."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct

from appliance.core.access import Caller
from appliance.core.errors import Invalid
from appliance.core.names import new_id
from appliance.core.note import Note
from appliance.index import lookup
from appliance.librarian.library import Library
from appliance.nervous.questions import Asked


class Review(Struct, frozen=True, kw_only=True):
    id: str
    kind: str
    notes: list[str]
    reason: str
    created: datetime


class ReviewPage(Struct, frozen=True):
    results: list[Review]
    next: str | None


def list_reviews(library: Library, caller: Caller, *, limit: int, cursor: str | None = None) -> ReviewPage:
    """The open reviews, the oldest first."""
    caller.require_owner("see the reviews")
    reviews = all_open(library)
    if cursor is not None:
        if not cursor.partition("-")[0].isdigit():
            raise Invalid("That is not a cursor. Pass the `next` of the page before, or leave it out.")
        reviews = [review for review in reviews if _position(review) > cursor]
    return ReviewPage(reviews[:limit], _position(reviews[limit - 1]) if len(reviews) > limit else None)


def all_open(library: Library) -> list[Review]:
    """One review for each set of notes."""
    library.wait_until_open()
    found = [_title_clash(group) for group in lookup.title_clashes(library.index)]
    found += [_still_open(library, asked) for asked in library.questions.all()]
    by_notes: dict[frozenset[str], Review] = {}
    for review in filter(None, found):
        by_notes.setdefault(frozenset(review.notes), review)
    return sorted(by_notes.values(), key=_position)


def open_about(library: Library, note: Note) -> list[Review]:
    if note.status != "active":
        return []
    found = [_title_clash(lookup.same_title(library.index, note))] if note.given_title else []
    found += [_still_open(library, asked) for asked in library.questions.about(note.id)]
    return list(filter(None, found))


def _position(review: Review) -> str:
    return f"{max(0, review.created.timestamp()):012.0f}-{review.id}"


def _title_clash(group: Sequence[Note]) -> Review | None:
    if len({note.body for note in group}) < 2:
        return None
    notes = sorted(group, key=lambda note: note.age_key)
    return Review(
        id=new_id(repr(sorted(note.id for note in notes))),
        kind="conflict",
        notes=[note.id for note in notes],
        reason="They have the same title and different text.",
        created=max(note.written for note in notes),
    )


def _still_open(library: Library, asked: Asked) -> Review | None:
    for note_id, text_hash in asked.notes:
        note = lookup.get(library.index, note_id)
        if note is None or note.status != "active" or note.text_hash != text_hash:
            return None
    ids = [note_id for note_id, _ in asked.notes]
    return Review(id=asked.id, kind=asked.kind, notes=ids, reason=asked.reason, created=asked.created)
