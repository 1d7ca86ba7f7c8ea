"""One request of an import: some files in, one change to the notebook out."""

from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import PurePosixPath
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from appliance.client.credentials import credential_in
from appliance.core.access import Caller
from appliance.core.names import check_name, new_id
from appliance.core.place import place_named
from appliance.exchange.export import plan_restoring
from appliance.exchange.formats.entries import MAX_RECORDS, Reading, Remark
from appliance.exchange.imports import ledger, seen
from appliance.exchange.imports.build_note import Bringing
from appliance.exchange.imports.plan import Move, Plan, carry_out, leave_given_up, secure_found
from appliance.exchange.sync import receipts
from appliance.librarian.agents.turns import MOST_TURNS, NewTurn
from appliance.librarian.library import Library
from appliance.librarian.trusted.views import start_memory_views
from appliance.nervous import imported

Name = Annotated[str, Meta(max_length=4096)]
FileTime = Annotated[float, Meta(ge=0, le=1e11, description="Seconds since 1970.")]


class SentFile(Struct, frozen=True, forbid_unknown_fields=True):
    path: Annotated[str, Meta(min_length=1, max_length=4096, description="Relative to `folder`, with / between parts.")]
    data: Annotated[bytes, Meta(description="The file's bytes, in base64.")]
    modified: FileTime | None = None


class SentConversations(Struct, frozen=True, forbid_unknown_fields=True):
    path: Annotated[str, Meta(min_length=1, max_length=4096, description="Of the file that they were read from.")]
    turns: Annotated[list[NewTurn], Meta(max_length=MOST_TURNS)]


class NewImport(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    files: Annotated[list[SentFile], Meta(max_length=1000)] = []
    conversations: Annotated[
        list[SentConversations], Meta(max_length=MOST_TURNS, description="From files that the client has read itself.")
    ] = []
    project: str | None = None
    agent: Annotated[str, Meta(description="Owner. Whose notes and history these are.")] | None = None
    folder: Annotated[Name, Meta(description="Where the files are. With `path`, it names a file across runs.")] = ""
    machine: Annotated[Name, Meta(description="An edit is what differs from this machine's last sending.")] = ""
    workspace: Annotated[Name, Meta(description="Tells apart machines of one name.")] = ""
    receipt: Annotated[Name, Meta(description="The last reply's. It comes back if the box has lost it.")] | None = None
    found: Annotated[bool, Meta(description="The files were found in a folder; unknown JSON is no failure.")] = False
    others: (
        Annotated[dict[Name, FileTime], Meta(description="The folder's other files, by path, with their times.")] | None
    ) = None
    anyway: Annotated[bool, Meta(description="Read files whose names or blanks say that they are not memory.")] = False
    id: Annotated[str, Meta(description="The import that this request continues.")] | None = None
    dry_run: bool = False


class Imported(Struct, frozen=True, kw_only=True):
    id: str | None  # what to undo; None while nothing has changed
    dry_run: bool
    formats: dict[str, int]  # files
    notes: int  # new ones, edits among them
    edited: int
    history: int
    unchanged: int
    remarks: list[Remark]
    receipt: str | None  # by which `GET /sync` tells whether the box still has what was sent


def import_files(
    library: Library, caller: Caller, wanted: NewImport, *, after_file: Callable[[], None] = lambda: None
) -> Imported:
    """Bring what is new in these files. Vectors follow in the background."""
    from appliance.exchange.imports.recognise import plan_entries  # most boxes import once, and this is slow to load
    from appliance.exchange.imports.renames import Folder
    from appliance.exchange.imports.turns import plan_turns

    library.wait_until_open()
    bringing = _bringing(library, caller, wanted)
    record = ledger.find_import(library, caller, wanted.id) if wanted.id else None
    seen.catch_up(library)
    # An agent's folder is one source on all its machines. The owner's like folders may be different agents'.
    machine, sender = (wanted.machine, "") if caller.owner and wanted.agent is None else ("", wanted.machine)
    plan, formats = Plan(library, f"{sender} {wanted.workspace}".strip()), Counter[str]()
    folder = Folder(
        bringing,
        name_file=lambda path: f"{machine}:{PurePosixPath(wanted.folder) / path}",
        paths={*(file.path for file in wanted.files), *(wanted.others or ())},
        is_whole=wanted.others is not None,
    )
    readings = _read_files(library, caller, wanted)
    for file, reading in zip(wanted.files, readings, strict=True):
        plan_entries(plan, folder, reading, modified=_modified(library, file))
        plan_restoring(plan, reading)
        formats.update([reading.format] if reading.format else [])
        after_file()
    readings += [Reading(one.path, turns=one.turns) for one in wanted.conversations]
    plan_turns(plan, bringing, readings)
    plan.remarks += [remark for reading in readings for remark in reading.remarks]
    moves, receipt = plan.moves, wanted.receipt
    if not wanted.dry_run:
        secure_found(plan)
        if moves:
            record = record or _begin(bringing, wanted)
            moves = _carry_out(plan, record)
        leave_given_up(plan)
        imported.remember(library.nervous, plan.seen)
        if not receipts.is_lost(library, caller.agent, receipt):  # a new one would hide the loss
            receipt = receipts.issue(library, caller.agent)
    notes, history = _counts(moves)
    if notes and caller.owner and not wanted.dry_run:  # an agent's import is a write, which does not wait for views
        start_memory_views(library, {note.place for move in moves for note in move.notes})
    return Imported(
        id=record.id if record else None,
        dry_run=wanted.dry_run,
        formats=dict(formats),
        notes=notes,
        edited=sum(bool(move.supersedes or move.revises) for move in moves),
        history=history,
        unchanged=plan.unchanged,
        remarks=plan.remarks,
        receipt=receipt,
    )


def _read_files(library: Library, caller: Caller, wanted: NewImport) -> list[Reading]:
    from appliance.exchange.formats.detect import read_file
    from appliance.exchange.imports.file_times import date_copies

    readings: list[Reading] = []
    for file in wanted.files:
        reading = read_file(
            file.path,
            file.data,
            PurePosixPath(wanted.folder) / file.path,
            library.clock,
            owner=caller.owner,
            named=not wanted.found,
            room=readings[-1].room if readings else MAX_RECORDS,
            modified=_modified(library, file),
            anyway=wanted.anyway,
        )
        readings.append(reading)
    times = {file.path: file.modified for file in wanted.files if file.modified}
    date_copies(readings, (wanted.others or {}) | times, library.clock)
    return readings


def _modified(library: Library, file: SentFile) -> datetime:
    return datetime.fromtimestamp(file.modified, UTC) if file.modified else library.clock.now()


def _bringing(library: Library, caller: Caller, wanted: NewImport) -> Bringing:
    caller.require_writer()
    author = check_name(wanted.agent, "an agent") if wanted.agent is not None else caller.agent
    if author != caller.agent:
        caller.require_owner("import in another agent's name")
    place = place_named(wanted.project, agent=author) if wanted.project is not None else None
    if place:
        caller.require_read(place)
    return Bringing(library, caller, place.label if place else None, author)


def _begin(bringing: Bringing, wanted: NewImport) -> ledger.Import:
    """It is on record before anything is written, so that whatever is written can be undone."""
    first = wanted.files[0].path if wanted.files else wanted.conversations[0].path
    source = wanted.folder if wanted.found else str(PurePosixPath(wanted.folder) / first)
    record = ledger.Import(
        id=new_id(bringing.caller.request),
        agent=bringing.caller.agent,
        source="" if credential_in(source) else source,
        project=bringing.project,
        created=bringing.library.clock.now(),
    )
    ledger.save(bringing.library, record)
    return record


def _carry_out(plan: Plan, record: ledger.Import) -> list[Move]:
    library = plan.library
    made = carry_out(plan, ledger.next_part(record))
    notes, history = _counts(made)
    ledger.save(library, replace(record, notes=record.notes + notes, history=record.history + history, undone=False))
    restored = (move.notes[0] for move in made if seen.source_of(move.notes[0]) not in plan.seen)
    seen.forget(library, restored)
    return made


def _counts(moves: list[Move]) -> tuple[int, int]:
    history = [len(move.notes) for move in moves if move.notes[0].form == "history"]
    return len(moves) - len(history), sum(history)
