"""What an import would change, and carrying that out through the journal."""

import itertools
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from msgspec.structs import replace

from appliance.core import metering
from appliance.core.access import OWNER_AGENT
from appliance.core.errors import Conflict, Unavailable
from appliance.core.names import fold_name
from appliance.core.note import Note
from appliance.exchange.formats.entries import Level, Reading, Remark
from appliance.index import lookup
from appliance.librarian.library import Library
from appliance.librarian.trusted import changes
from appliance.librarian.trusted.indexing import index_files
from appliance.nervous.imported import Seen
from appliance.notebook import history_file, layout, note_file, repeated
from appliance.notebook.journal import Group, Step, Version

BATCH = 40  # files written at one go, while other writes wait
HISTORY_BYTES = 1_000_000
_LONGEST_STEM = 180  # bytes; with an id, it still fits in a file's name


@dataclass(frozen=True)
class Move:
    """One file to write, and the note that gives way to it."""

    source: str
    notes: list[Note]  # one note, or the entries of one history file
    data: bytes | None = None  # the file, when it is more than its note
    supersedes: Note | None = None
    revises: Note | None = None  # the same note, with older metadata
    is_there: bool = False  # the note exists, and only `supersedes` moves
    editor: str | None = None  # the agent whose file said `supersedes`, and says this now


@dataclass
class Plan:
    library: Library
    machine: str = ""  # whose earlier files these are compared with; empty for whichever came last
    moves: list[Move] = field(default_factory=list)
    seen: dict[str, Seen] = field(default_factory=dict)
    unchanged: int = 0
    remarks: list[Remark] = field(default_factory=list)
    found: dict[tuple[str, str | None], str] = field(default_factory=dict)  # ids, by path and agent
    given_up: list[tuple[Note, str]] = field(default_factory=list)  # by an agent that edited it, while others hold it
    _notes: dict[str, Note] = field(default_factory=dict)
    _paths: set[str] = field(default_factory=set)
    _written: datetime | None = None

    def find(self, note_id: str) -> Note | None:
        """A note that is there, or will be."""
        return self._notes.get(note_id) or lookup.get(self.library.index, note_id)

    def rely_on(self, note: Note, agent: str | None) -> None:
        """The reply will say that this record is here already. `agent` is the one whose file says it.

        A file of history stays or goes as a whole, so one of its entries stands for all.
        """
        if note.id not in self._notes or lookup.get(self.library.index, note.id):
            self.found.setdefault((note.path, agent), note.id)

    def stamped(self, note: Note) -> Note:
        """`written` keeps entries of one date in the order of their file."""
        self._written = max(note.written, self._written + timedelta(microseconds=1)) if self._written else note.written
        return replace(note, written=self._written)

    def is_taken(self, path: str) -> bool:
        return fold_name(path) in self._paths or os.path.lexists(self.library.notebook / path)

    def free_path(self, path: str, note_id: str) -> str:
        folder, slash, name = path.rpartition("/")
        stem = name.rpartition(".")[0].encode()[:_LONGEST_STEM].decode(errors="ignore")
        return f"{folder}{slash}{stem}-{note_id}.md" if self.is_taken(path) else path

    def add(self, move: Move) -> None:
        self.moves.append(move)
        self._notes.update((note.id, note) for note in move.notes)
        if old := move.supersedes:
            self._notes[old.id] = replace(old, status="superseded")
        self._paths.add(fold_name(move.notes[0].path))

    def add_history(self, reading: Reading, path: str, entries: list[Note]) -> None:
        """As whole new files, so that an undo has nothing to cut out of a file that has grown since."""
        parts: list[list[Note]] = []
        size = HISTORY_BYTES
        for entry in entries:
            if size >= HISTORY_BYTES:
                parts.append([])
                size = 0
            parts[-1].append(entry)
            size += len(history_file.render(entry))
        for part in parts:
            free = self.free_path(path, part[0].id)
            self.add(Move(reading.path, [replace(entry, path=free) for entry in part]))


def secure_found(plan: Plan) -> None:
    """Make sure of the records that the plan found, so that no rollback and no other agent's undo takes them."""
    library, found = plan.library, ((note_id, agent) for (_, agent), note_id in plan.found.items())
    while batch := list(itertools.islice(found, BATCH)):
        with library.writing(wait=False):
            notes = [(note, agent) for note_id, agent in batch if (note := lookup.get(library.index, note_id))]
            if len(notes) < len(batch):
                raise Unavailable("Some of this was taken back at this very moment. Run the import again.")
            _hold(library, notes)


def _hold(library: Library, notes: Sequence[tuple[Note, str | None]]) -> None:
    library.journal.rely_on("exists", [note for note, _ in notes])
    for note, agent in notes:
        if agent:
            repeated.add_file(library.journal.folder, note, agent)


def is_held_by_others(library: Library, note: Note, agent: str) -> bool:
    """What the owner imports are its agents' files, so the owner and a note's author are no others to each other."""
    same = {agent, note.agent if agent == OWNER_AGENT else OWNER_AGENT}
    return bool(repeated.read_holders(library.journal.folder, note).agents.union(note.also_by) - same)


def leave_given_up(plan: Plan) -> None:
    for note, agent in plan.given_up:
        with plan.library.writing(wait=False):
            repeated.drop_file(plan.library.journal.folder, note, agent)


def carry_out(plan: Plan, name: str) -> list[Move]:
    """Make the moves as one change. Returns those that were made; the others are counted or remarked on."""
    library, made = plan.library, []
    with changes.open_change(library, name) as change:
        for start in range(0, len(plan.moves), BATCH):
            if library.closing.is_set():
                raise Unavailable("The box is shutting down. Run the import again once it is back.")
            batch = [(move, _file(move)) for move in plan.moves[start : start + BATCH]]
            metering.require_room(len(file.data) for _, file in batch)
            with library.writing(wait=False):
                groups = [(move, group) for move, file in batch if (group := _group(plan, move, file))]
                dropped = change.apply([group for _, group in groups])
                for move, group in groups:
                    if group in dropped:
                        _remark(plan, "refused", move, f"{move.notes[0].path} is in the way. Run the import again.")
                    else:
                        made.append(move)
                        _keep_date(library, move.notes[0])
            library.work_waiting.set()  # this batch is embedded while the next is written
    return made


def _file(move: Move) -> Version:
    first = move.notes[0]
    if first.form == "history":
        return Version(first.path, b"".join(map(history_file.render, move.notes)))
    return Version(first.path, note_file.render(first) if move.data is None else move.data)


def _group(plan: Plan, move: Move, file: Version) -> Group | None:
    library, note = plan.library, move.notes[0]
    try:
        if move.revises:
            return Group([changes.plan_revise(library, move.revises, note)])
        new = [] if move.is_there else move.notes
        there = [(found, one.agent) for one in new if (found := lookup.get(library.index, one.id))]
        if len(there) == len(move.notes):  # another import was quicker
            _hold(library, there)
            plan.unchanged += len(move.notes)
            return None
        if there or (move.supersedes and move.editor and is_held_by_others(library, move.supersedes, move.editor)):
            raise Conflict("Another import brought some of the same at this very moment. Run this one again.")
        steps = [] if move.is_there else [Step(note.id, None, file)]
        if old := move.supersedes:
            reason = f"Edited in {note.source or move.source}."
            steps.append(changes.plan_archive(library, old, reason=reason, successor=note.id, status="superseded"))
        return Group(steps)
    except Conflict as error:
        _remark(plan, "refused", move, error.detail)
        return None


def _remark(plan: Plan, level: Level, move: Move, reason: str) -> None:
    plan.remarks.append(Remark(level, move.source, None, reason))
    wanted = move.notes[0].id
    plan.seen = {source: seen for source, seen in plan.seen.items() if wanted not in seen.notes.values()}


def _keep_date(library: Library, note: Note) -> None:
    """A file without front matter has no date but its own."""
    if note.form == "plain" and layout.is_memory(note.path):
        os.utime(library.notebook / note.path, (note.written.timestamp(),) * 2)
        index_files(library, [note.path])
