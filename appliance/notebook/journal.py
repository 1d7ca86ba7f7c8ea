"""The journal: a change to several files is all or nothing, and can be undone.

A change's steps are recorded under `open/` before any file is touched. Moving that record to `done/` commits it.
Whatever is still under `open/` at start-up was never acknowledged, and is taken back, except for what others
have built on meanwhile.
"""

import contextlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

import zstandard

from appliance.core import files
from appliance.core.errors import StorageFailed
from appliance.core.note import Note
from appliance.notebook import layout, note_file, reliance, repeated


@dataclass(frozen=True)
class Version:
    path: str  # relative to notebook/
    data: bytes

    def as_note(self) -> Note | None:
        if not layout.is_memory(self.path) or layout.is_history(self.path):
            return None
        return note_file.parse(self.path, self.data, datetime.now(UTC))[0]


@dataclass(frozen=True)
class Step:
    """One record's way from one file to another, which may have the same path. None is no file.

    The steps of one subject are taken back from the last, and no further than the first that has to be left.
    """

    subject: str  # the record's id
    before: Version | None
    after: Version | None

    @property
    def paths(self) -> set[str]:
        return {version.path for version in (self.before, self.after) if version}

    def reversed(self) -> "Step":
        return Step(self.subject, self.after, self.before)

    def find_displaced(self) -> Note | None:
        """The note as this step leaves it, if the step sends it to the archive with a successor."""
        note = self.after.as_note() if self.after and len(self.paths) > 1 else None
        return note if note and note.superseded_by else None


@dataclass(frozen=True)
class Group:
    """Steps that stand or fall together, and the hashes of the other files on which they rely."""

    steps: Sequence[Step]
    relies_on: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Journal:
    """Change it only within the library's `writing`."""

    folder: Path
    notebook: Path
    under_way: list[str] = field(default_factory=list)

    @contextlib.contextmanager
    def working_on(self, change: str) -> Iterator[None]:
        """Tell a change that is still being made from one that was abandoned."""
        self.under_way.append(change)
        try:
            yield
        finally:
            self.under_way.remove(change)

    def abandoned(self) -> list[str]:
        alive = {self._open(change) for change in list(self.under_way)}
        return sorted(record.name for record in self.folder.glob("open/*") if record not in alive)

    def take_back_abandoned(self) -> set[str]:
        """Roll back the changes that a full disk left open. Returns the paths that they named."""
        paths: set[str] = set()
        for record in (self.folder / "open" / name for name in self.abandoned()):
            paths.update(path for step in _steps_backwards(record) for path in step.paths)
            self._roll_back(record)
        return paths

    def committed(self) -> list[str]:
        return sorted(f"{record.parent.name}/{record.name}" for record in self.folder.glob("done/*/*"))

    def apply(self, change: str, groups: Sequence[Group]) -> list[Group]:
        """Add a batch to the change named `kind/id`, opening it if need be. Returns the groups that were dropped.

        No two groups of a batch may touch one file. After an error, call `roll_back`.
        """
        dropped = [group for group in groups if not self._holds(group)]
        steps = [step for group in groups if group not in dropped for step in group.steps]
        if steps:
            record = self._open(change)
            files.write(record / f"{len(_batches(record)):06}.json.zst", _packed(steps))
            new = [step.after for step in steps if step.after and not step.before]
            files.write_all({self.notebook / version.path: version.data for version in new})
            for step in steps:
                if step.before:
                    self.take(step)
        return dropped

    def commit(self, change: str) -> None:
        if self._open(change).exists():
            files.move(self._open(change), self.folder / "done" / change)
            with contextlib.suppress(OSError):
                (self.folder / "done" / change / reliance.FILE).unlink()

    def list_open(self, *, besides: str = "") -> list[Path]:
        return [record for record in self.folder.glob("open/*") if record != self._open(besides)]

    def rely_on(self, fact: reliance.Fact, notes: Sequence[Note], *, besides: str = "") -> None:
        """Call this before a reply that rests on these records, so that no rollback of an open change belies it."""
        for record in self.list_open(besides=besides) if notes else ():
            reliance.add(record, fact, notes)

    def roll_back(self, change: str) -> list[Step]:
        """Take back an open change. Returns the steps left as they are, because they were changed or built on."""
        return self._roll_back(self._open(change))

    def recover(self) -> list[Step]:
        """Roll back every open change."""
        return [step for record in sorted(self.folder.glob("open/*")) for step in self._roll_back(record)]

    def steps(self, change: str) -> Iterator[Step]:
        """The steps of a committed change, the last first."""
        return _steps_backwards(self.folder / "done" / change)

    def is_at(self, step: Step) -> bool:
        """Whether the files are exactly as this step expects to find them."""
        expected = {step.before.path: step.before.data} if step.before else {}
        return all(files.read(self.notebook / path) == expected.get(path) for path in step.paths)

    def _open(self, change: str) -> Path:
        return self.folder / "open" / change.replace("/", ".")

    def _holds(self, group: Group) -> bool:
        found = ((files.read(self.notebook / path), digest) for path, digest in group.relies_on.items())
        unchanged = all(data is not None and files.digest(data) == digest for data, digest in found)
        return unchanged and all(map(self.is_at, group.steps))

    def take(self, step: Step) -> None:
        """Write before removing, so that the text is in some file at every moment."""
        before, after = step.before, step.after
        if before and after and before.path == after.path:
            if before.data.startswith(after.data):  # as when an append is taken back on a full disk
                files.cut_back(self.notebook / after.path, len(after.data), holding=before.data)
            else:
                files.write(self.notebook / after.path, after.data, replacing=before.data)
            return
        if after:
            files.write(self.notebook / after.path, after.data)
        if before:
            files.remove(self.notebook / before.path, holding=before.data)

    def _roll_back(self, record: Path) -> list[Step]:
        left: list[Step] = []
        stuck: set[str] = set()
        for step, must_stay in self._weigh_steps(record):
            if self.is_at(step):
                continue
            if self.is_at(step.reversed()) and not must_stay and step.subject not in stuck:
                self.take(step.reversed())
            elif step.after and self._is_halfway(step):
                files.remove(self.notebook / step.after.path)
            else:
                left.append(step)
                stuck.add(step.subject)
        if record.exists():
            # Last batch first: a cut leaves a shorter change, already taken back.
            for batch in reversed(_batches(record)):
                files.remove(batch)
            files.discard_folder(record)
        return left

    def _weigh_steps(self, record: Path) -> Iterator[tuple[Step, bool]]:
        """The steps, the last first, each with whether someone relies on it.

        A note does not come back from the archive beside a new one that superseded it and stays, nor when the note
        that stood for it has been superseded.
        """
        relied = reliance.read(record)
        staying = {
            step.subject
            for step in _steps_backwards(record)
            if step.before is None and step.after and self._is_wanted(step.subject, step.after, relied)
        }
        for step in _steps_backwards(record):
            if step.before is None:
                yield step, step.subject in staying
            elif (staying or relied.superseded) and (note := step.find_displaced()):
                if note.superseded_by in relied.superseded:
                    relied.superseded.add(note.id)
                is_replaced = note.status == "superseded" and note.superseded_by in staying
                yield step, is_replaced or note.superseded_by in relied.superseded
            else:
                yield step, bool(step.after and len(step.paths) > 1 and step.after.path in relied.current_paths)

    def _is_wanted(self, subject: str, made: Version, relied: reliance.Reliance) -> bool:
        is_edited = files.read(self.notebook / made.path) not in (None, made.data)
        return (
            is_edited or subject in relied.ids or made.path in relied.paths or repeated.is_marked(self.folder, subject)
        )

    def _is_halfway(self, step: Step) -> bool:
        """Whether a move has written its new file and not yet removed the old one, which may have been edited."""
        if not (step.before and step.after and step.before.path != step.after.path):
            return False
        written = files.read(self.notebook / step.after.path) == step.after.data
        return written and (self.notebook / step.before.path).exists()


def _batches(record: Path) -> list[Path]:
    return sorted(record.glob("*.json.zst"))


def _packed(steps: Sequence[Step]) -> bytes:
    def plain(version: Version | None) -> dict[str, str] | None:
        return {"path": version.path, "text": version.data.decode(errors="surrogateescape")} if version else None

    rows = [{"subject": step.subject, "before": plain(step.before), "after": plain(step.after)} for step in steps]
    return zstandard.ZstdCompressor(write_checksum=True).compress(json.dumps(rows).encode())


def _steps_backwards(record: Path) -> Iterator[Step]:
    def version(row: dict[str, str] | None) -> Version | None:
        if row and not {"", ".."}.isdisjoint(row["path"].split("/")):  # a journal may come in a backup
            raise ValueError("a path leads out of the notebook")
        return Version(row["path"], row["text"].encode(errors="surrogateescape")) if row else None

    for batch in reversed(_batches(record)):
        try:
            rows = json.loads(zstandard.decompress(batch.read_bytes()))
            steps = [Step(row["subject"], version(row["before"]), version(row["after"])) for row in rows]
        except (zstandard.ZstdError, ValueError) as error:
            raise StorageFailed(f"The journal's {batch} is damaged ({error}). Restore it from a backup.") from None
        yield from reversed(steps)
