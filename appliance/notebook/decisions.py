"""What the owner has decided: a file a decision, under `reviews/YYYY-MM/`. It holds ids, and no note's text.

The journal writes a review's decision together with its changes, and removes the file when they are undone.
"""

import contextlib
import re
import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from appliance.client.workspace.copies import is_conflict_copy
from appliance.core import files
from appliance.core.clock import Clock
from appliance.core.names import new_id
from appliance.core.note import Note
from appliance.notebook.journal import Step, Version
from appliance.notebook.marks import SPOILED, Moment

_RECORD = re.compile(rb"^<!-- ruling (\{.*\}) -->\r?$", re.MULTILINE)
# Format 1 listed the restored notes in `reviews/YYYY-MM.md`. A line without its full stop was torn by a power cut.
_RESTORED_LINE = re.compile(r"^- \S+ `keep ([\w-]+)@(\w+)` .*\.\r?$", re.MULTILINE)


class Decision(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The owner's word on some notes, in the wording that they saw. Answers that were given at once share an id.

    `kind` is that of the review. Outside the inbox it is `agent` when an agent's writes were archived, `extracted` when
    extracted lines were, `masked` for a masked credential, `problem` for a problem that is fixed or dismissed, and
    `restored` for notes that came back from the archive.
    """

    id: str = msgspec.field(name="decision")
    at: Moment
    review: str
    kind: str
    choice: str
    notes: tuple[tuple[str, str], ...]  # id and text hash
    agents: tuple[str, ...]  # their authors
    places: tuple[str, ...]  # their folders
    kept: str | None = None  # the chosen note, or the correction
    to: str | None = None  # the folder of a promotion or a release
    questions: tuple[str, ...] = ()  # those that it answers; of a problem, its mentions
    reason: str | None = None  # how the notes came to be restored
    expired: dict[str, Moment] | None = None  # by id, the expiries that a restore overrules; format 1 lacks it

    @staticmethod
    def about(notes: Sequence[Note], decision_id: str, *, kind: str, choice: str, at: datetime) -> "Decision":
        return Decision(
            id=decision_id,
            at=at,
            review=decision_id,
            kind=kind,
            choice=choice,
            notes=tuple((note.id, note.text_hash) for note in notes),
            agents=tuple(sorted({note.agent for note in notes})),
            places=tuple(sorted({note.place.folder for note in notes})),
        )

    @property
    def note_ids(self) -> list[str]:
        return [note_id for note_id, _ in self.notes]


@dataclass
class _Known:
    by_id: dict[str, list[Decision]] = field(default_factory=dict)
    by_note: dict[str, list[tuple[str, Decision]]] = field(default_factory=dict)
    answered: set[str] = field(default_factory=set)
    restored: dict[tuple[str, str], list[Decision]] = field(default_factory=dict)  # by id and text hash

    def add(self, decisions: Iterable[Decision]) -> None:
        for decision in decisions:
            if decision.kind == "restored":  # it cannot be undone, so it is not listed
                for wording in decision.notes:
                    self.restored.setdefault(wording, []).append(decision)
                continue
            self.by_id.setdefault(decision.id, []).append(decision)
            self.answered.update(decision.questions)
            for note_id, text_hash in decision.notes:
                self.by_note.setdefault(note_id, []).append((text_hash, decision))


class Decisions:
    """Read at the first use, which comes after the journal has taken back what a crash left unfinished."""

    def __init__(self, notebook: Path, clock: Clock) -> None:
        self._notebook = notebook
        self._clock = clock
        self.deciding = threading.Lock()  # one decision at a time; take it before the library's `writing`
        self._lock = threading.Lock()
        self._read: _Known | None = None

    def all(self) -> list[Decision]:
        """Those that can be undone, the oldest first."""
        found = [decision for decisions in list(self._known().by_id.values()) for decision in decisions]
        return sorted(found, key=lambda decision: (decision.at, decision.id))

    def with_id(self, decision_id: str) -> list[Decision]:
        return self._known().by_id.get(decision_id, [])

    def about(self, note_id: str, *kinds: str) -> list[tuple[str, Decision]]:
        """The decisions of these kinds on a note, each with the text hash that the note had then."""
        return [(text_hash, one) for text_hash, one in self._known().by_note.get(note_id, []) if one.kind in kinds]

    def has_answered(self, question_id: str) -> bool:
        return question_id in self._known().answered

    def has_restored(self, note: Note) -> bool:
        """Whether the owner brought this wording back from the archive, so that no dream may move it again.

        That ends when an expiry passes, unless the note was restored in spite of that very expiry.
        """
        restores = self._known().restored.get((note.id, note.text_hash))
        if not restores or note.expires is None or note.expires > self._clock.now():
            return restores is not None
        return any(
            note.expires <= one.at if one.expired is None else one.expired.get(note.id) == note.expires
            for one in restores
        )

    def has_released(self, note_id: str, text_hash: str) -> bool:
        """Whether the owner has said that this wording holds no secret, when it was in quarantine or masked."""
        return self._has(note_id, text_hash, ("secret", "yes"), ("masked", "release"))

    def has_dealt_with(self, note_id: str, text_hash: str) -> bool:
        return self._has(note_id, text_hash, ("masked", "done"))

    def add(self, decisions: Sequence[Decision]) -> None:
        """Call this once the file of `plan_recording` has been committed."""
        if not self.with_id(decisions[0].id):
            self._known().add(decisions)

    def record_restored(self, notes: Sequence[Note], at: datetime, reason: str) -> None:
        """Call this before the notes come back. It needs no journal, as it does no harm if they never do."""
        if notes:
            expired = {note.id: note.expires for note in notes if note.expires and note.expires <= at}
            decision = Decision.about(notes, new_id(), kind="restored", choice="keep", at=at)
            decision = replace(decision, reason=reason, expired=expired)
            file = _render([decision])
            files.write(self._notebook / file.path, file.data)
            self.add([decision])

    def read_again(self) -> None:
        with self._lock:
            self._read = None

    def _has(self, note_id: str, text_hash: str, *answers: tuple[str, str]) -> bool:
        found = self._known().by_note.get(note_id, [])
        return any(hashed == text_hash and (one.kind, one.choice) in answers for hashed, one in found)

    def _known(self) -> _Known:
        with self._lock:
            if self._read is None:
                folder, known = self._notebook / "reviews", _Known()
                known.add(_read_files(folder))
                for path in folder.glob("*.md"):
                    for wording in _RESTORED_LINE.findall((files.read(path) or b"").decode(errors="replace")):
                        known.restored.setdefault(wording, [])
                self._read = known
            return self._read


def plan_recording(decisions: Sequence[Decision]) -> Step:
    """The step that writes the file of the decisions that share an id."""
    return Step(decisions[0].id, None, _render(decisions))


def _render(decisions: Sequence[Decision]) -> Version:
    decision_id, at = decisions[0].id, decisions[0].at
    text = f"# Decision {decision_id}, {at:%Y-%m-%d %H:%M}\n"
    for one in decisions:
        text += (
            f"\n- {one.kind} ({', '.join(one.note_ids)}): {one.choice}{f', keeping {one.kept}' if one.kept else ''}."
        )
        text += f"{f' {one.reason}' if one.reason else ''}\n<!-- ruling {msgspec.json.encode(one).decode()} -->\n"
    return Version(f"reviews/{at:%Y-%m}/{at:%d-%H%M%S}-{decision_id}.md", text.encode())


def _read_files(folder: Path) -> Iterator[Decision]:
    for path in sorted(each for each in folder.glob("*/*.md") if not is_conflict_copy(each.name)):
        for record in _RECORD.findall(files.read(path) or b""):
            with contextlib.suppress(*SPOILED):
                yield msgspec.json.decode(record, type=Decision)
