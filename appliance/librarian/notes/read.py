"""Reading notes: by id, by name, and page by page."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, get_args

from msgspec import Struct

from appliance.core.access import Caller
from appliance.core.dates.bounds import read_bound
from appliance.core.errors import Invalid, NotFound
from appliance.core.names import check_name, fold_name
from appliance.core.note import Kind, Note, Status
from appliance.core.place import Place, place_named
from appliance.index import lookup
from appliance.index.rows import PAGE_CHARACTERS
from appliance.librarian.credentials.mask import mask_note
from appliance.librarian.credentials.unmask import may_unmask
from appliance.librarian.library import Library
from appliance.librarian.notes.served import ServedNote, serve
from appliance.notebook import earlier, note_file

StatusChoice = Literal["active", "archived", "superseded", "all"]


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Which notes a search or a listing is about. A project includes its tasks."""

    project: str | None = None
    task: str | None = None
    status: StatusChoice = "active"
    kind: Kind | None = None
    agent: str | None = None
    tags: tuple[str, ...] = ()
    thread: str | None = None
    since: str | None = None
    until: str | None = None


class NotePage(Struct, frozen=True, omit_defaults=True):
    results: list[ServedNote]
    next: str | None
    notice: str | None = None


class EarlierText(Struct, frozen=True):
    title: str
    body: str
    agent: str
    written: datetime
    kind: Kind
    tags: tuple[str, ...]
    triggers: tuple[str, ...]
    expires: datetime | None


class EarlierTexts(Struct, frozen=True):
    results: list[EarlierText]
    next: str | None


def build_filter(library: Library, caller: Caller, selection: Selection) -> lookup.Filter:
    """The selection, within what the caller may read."""
    library.wait_until_open()
    named = None
    if selection.project is not None:
        named = place_named(selection.project, task=selection.task, agent=caller.agent)
        caller.require_read(named)
    elif selection.task is not None:
        raise Invalid("A task belongs to a project. Name the project too.")

    def readable(place: Place) -> bool:
        within = named is None or place == named or (named.area == "project" and place.project == named.project)
        return within and caller.may_read(place)

    since = read_bound(library.clock, selection.since, "`since`") if selection.since else None
    until = read_bound(library.clock, selection.until, "`until`", is_end=True) if selection.until else None
    if since and until and since > until:
        raise Invalid(f"`since` ({selection.since}) is later than `until` ({selection.until}). Swap them.")
    return lookup.Filter(
        readable=readable,
        statuses=get_args(Status) if selection.status == "all" else (selection.status,),
        kind=selection.kind,
        agent=fold_name(selection.agent) if selection.agent else None,
        tags=selection.tags,
        thread=selection.thread,
        since=since,
        until=until,
        horizon=library.clock.horizon(),
    )


def find_note(library: Library, caller: Caller, note_id: str) -> Note:
    """A note that the caller may not read looks just like one that does not exist."""
    library.wait_until_open()
    note = lookup.get(library.index, note_id)
    if note is None or not caller.may_read(note.place):
        raise NotFound(f"There is no note {note_id[:70]!r} that this key may read. Search to find a note's id.")
    return note


def read_note(library: Library, caller: Caller, note_id: str) -> ServedNote:
    note = find_note(library, caller, note_id)
    library.uses.count([note.id], caller.agent, "read", library.clock.now())
    return serve(library, note, caller)


def read_named(library: Library, caller: Caller, project: str, name: str, *, agent: str | None = None) -> ServedNote:
    """The current note under one of an agent's stable names; by default, the caller's."""
    library.wait_until_open()
    place = place_named(project, agent=caller.agent)
    caller.require_read(place)
    author = fold_name(agent or caller.agent)
    notes = lookup.find_named(library.index, place, author, check_name(name, "a changing fact"))
    if not notes:
        raise NotFound(f"{author} keeps nothing under the name {name!r} in {project}. A write with `name` starts it.")
    return serve(library, max(notes, key=lambda note: note.written), caller)


def list_notes(
    library: Library, caller: Caller, selection: Selection, *, limit: int, cursor: str | None = None
) -> NotePage:
    """The newest first."""
    notes, following = lookup.list_page(
        library.index, build_filter(library, caller, selection), limit=limit, cursor=cursor
    )
    return NotePage([serve(library, note, caller) for note in notes], following)


def list_earlier_texts(
    library: Library, caller: Caller, note_id: str, *, limit: int, cursor: str | None = None
) -> EarlierTexts:
    """A page of them. Long texts make it shorter."""
    if cursor is not None and not re.fullmatch(r"[0-9]{1,9}", cursor):
        raise Invalid("That cursor is not one of this server's. Pass the `next` of the previous page, or leave it out.")
    note = find_note(library, caller, note_id)
    copies, start = _readable_copies(library, caller, note), int(cursor or 0)
    page, room = [], PAGE_CHARACTERS
    for copy in copies[start : start + limit]:
        page.append(old := _read_copy(library, caller, note, copy))
        if (room := room - len(old.body)) <= 0:
            break
    end = start + len(page)
    return EarlierTexts(page, str(end) if end < len(copies) else None)


def read_earlier_texts(
    library: Library, caller: Caller, note_id: str, *, newest_first: bool = False
) -> Iterator[EarlierText]:
    """What the note said before each edit, the oldest first. Each is read when it is asked for."""
    note = find_note(library, caller, note_id)
    copies = _readable_copies(library, caller, note)
    return (_read_copy(library, caller, note, copy) for copy in (reversed(copies) if newest_first else copies))


def _readable_copies(library: Library, caller: Caller, note: Note) -> list[Path]:
    """As far as the caller may read where the note was then."""
    journal = library.journal.folder
    copies = earlier.list_kept(journal, note.id)
    one_of_each = {copy.parent: copy for copy in copies}
    places = {folder: earlier.place_of(journal, note.id, copy) for folder, copy in one_of_each.items()}
    return [copy for copy in copies if caller.may_read(places[copy.parent])]


def _read_copy(library: Library, caller: Caller, note: Note, copy: Path) -> EarlierText:
    old = note_file.parse(note.path, copy.read_bytes(), datetime.now(UTC))[0]
    if not (may_unmask(caller, note.agent) or library.decisions.has_released(note.id, old.text_hash)):
        old = mask_note(old)
    agent, written = old.edited_by or old.agent, old.edited or old.written
    return EarlierText(old.title, old.body, agent, written, old.kind, old.tags, old.triggers, old.expires)
