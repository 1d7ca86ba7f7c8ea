"""What a record said before, be it in a record that it outdates or replaced, or in its own earlier text."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from appliance.core.access import Caller
from appliance.core.note import Note
from appliance.index import lookup
from appliance.index.outdated import Outdating, find_outdated_by, find_outdating
from appliance.librarian.library import Library
from appliance.librarian.notes.read import read_earlier_texts


class Said(NamedTuple):
    text: str
    id: str  # of its record
    agent: str
    at: datetime


class Changed(NamedTuple):
    before: Said
    after: Said


def list_changes_to(library: Library, caller: Caller, ids: Iterable[str]) -> list[Changed]:
    """The changes that led to these records, the latest first, and each earlier wording once."""
    ids = list(ids)
    found = [as_change(one) for some in find_outdated_by(library.index, ids, caller.may_read).values() for one in some]
    for note in filter(None, (lookup.get(library.index, one) for one in ids)):
        found += list_revisions(library, caller, note)
    by_age = sorted(found, key=lambda change: change.before.at)
    return sorted({one.before.text: one for one in by_age}.values(), key=lambda one: one.before.at, reverse=True)


def list_changes_from(library: Library, caller: Caller, ids: Iterable[str]) -> list[Changed]:
    """For each statement of these records that is outdated, the latest word on it."""
    marks = (one for some in find_outdating(library.index, ids, caller.may_read).values() for one in reversed(some))
    return list({(one.earlier.id, one.earlier_text): as_change(one) for one in marks}.values())


def list_revisions(library: Library, caller: Caller, note: Note) -> Iterator[Changed]:
    """Its last edit, if that changed the text, and the notes that it superseded."""
    now = Said(note.body, note.id, note.edited_by or note.agent, note.edited or note.created)
    edits = read_earlier_texts(library, caller, note.id, newest_first=True) if note.edited else iter(())
    if (last := next(edits, None)) and not note.has_body(last.body):
        yield Changed(Said(last.body, note.id, last.agent, last.written), now)
    for old in filter(None, (lookup.get(library.index, one) for one in note.supersedes)):
        if old.status == "superseded" and old.body != note.body and caller.may_read(old.place):
            yield Changed(_as_said(old, old.body), now)


def as_change(mark: Outdating) -> Changed:
    return Changed(_as_said(mark.earlier, mark.earlier_text), _as_said(mark.later, mark.later_text))


def _as_said(note: Note, text: str) -> Said:
    return Said(text, note.id, note.agent, note.created)
