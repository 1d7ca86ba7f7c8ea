"""The index: derived from the notebook's files, and safe to delete."""

import contextlib
import itertools
import json
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import apsw

from appliance.core.note import Note
from appliance.core.outdating import OutdatedMark, Wording
from appliance.index import database, rows, signs
from appliance.index.database import select

_PAGE = 1000

Stretch = tuple[str, str]  # the paths after the first, up to and with the second
ALL_PATHS: Stretch = ("", "\U0010ffff" * 256)  # longer than any name


@dataclass(frozen=True)
class IndexedFile:
    """A file of the notebook and the notes in it. `signature` is the caller's way to tell whether it has changed."""

    path: str
    signature: str
    notes: tuple[Note, ...]
    warning: str | None = None
    claims: tuple[tuple[str, bool], ...] = ()  # what it is a copy of, and whether its text differs
    marks: tuple[OutdatedMark, ...] = ()
    current: tuple[Wording, ...] = ()  # the records for which no mark holds


class Index:
    """Any thread may use it. Readers see whole updates, and neither wait for the writer nor hold it up."""

    def __init__(self, folder: Path, before_reading: Callable[[], None] = lambda: None) -> None:
        self.folder = folder
        self._before_reading = before_reading
        # For `lookup.last_successor`: the value of `state.relinks`, and jumps along chains that hold for that value.
        self.shortcuts: tuple[int, dict[str, str]] = (0, {})
        self.signs = signs.Signs()
        self._write_lock = threading.Lock()
        # A write looks things up first, so look-ups do not queue with searches.
        self._lookups = database.Readers(folder, 2)
        self._searches = database.Readers(folder, 2)
        with database.reporting(folder):
            self._writer = database.open_writer(folder)
            self._identity = database.identify(folder)
            self._embedder = rows.embedder(self._writer)
            self._common = signs.common(self._writer)

    def close(self) -> None:
        is_ours = not self.is_gone()
        with self._alone():
            if is_ours:
                database.seal(self.folder)

    def is_gone(self) -> bool:
        """Whether its files have been removed or replaced since it opened them."""
        return database.identify(self.folder) != self._identity

    def is_damaged(self) -> bool:
        """Whether a query has met damage."""
        return (self.folder / database.DAMAGED).exists()

    def clear(self) -> None:
        """Start again from an empty file, even if this one is damaged. The embedder stays the same."""
        with self._alone():
            database.discard(self.folder)
            self.shortcuts = (0, {})
            self.signs.forget()
            self._writer = database.open_writer(self.folder)
            self._identity = database.identify(self.folder)
            if self._embedder is not None:
                with database.transaction(self._writer, "BEGIN IMMEDIATE"):
                    rows.set_embedder(self._writer, *self._embedder, self._common)

    def update(self, files: Iterable[IndexedFile], removed: Iterable[str] = ()) -> None:
        """Replace what is known of `files` and forget the paths in `removed`, all or nothing."""
        with self.writing() as db:
            kept: dict[str, set[str]] = {path: set() for path in removed}
            db.executemany("DELETE FROM files WHERE path = ?", [(path,) for path in kept])
            db.executemany("DELETE FROM claims WHERE path = ?", [(path,) for path in kept])
            for path in kept:
                rows.put_marks(db, path, (), ())
            for file in files:
                rows.put_marks(db, file.path, file.marks, file.current)
                db.execute("DELETE FROM claims WHERE path = ?", (file.path,))
                db.executemany("INSERT OR IGNORE INTO claims VALUES (?, ?, ?)", [(*c, file.path) for c in file.claims])
                db.execute("INSERT OR REPLACE INTO files VALUES (?, ?, ?)", (file.path, file.signature, file.warning))
                kept[file.path] = {note.id for note in file.notes}
                for note in file.notes:
                    rows.put(db, file.path, note)
            # Last, so that a note that moved has left its old path by now, and keeps its vectors.
            for path, ids in kept.items():
                rows.drop_others(db, path, ids)

    def forget_signatures(self, paths: Iterable[str]) -> None:
        """So that these files count as changed."""
        with self.writing() as db:
            db.executemany("UPDATE files SET signature = '' WHERE path = ?", [(path,) for path in paths])

    def divide_paths(self, most: int) -> list[Stretch]:
        """Stretches that hold every possible path between them, and each at most so many of the indexed ones."""
        ends, query = [ALL_PATHS[0]], "SELECT path FROM files WHERE path > ? ORDER BY path LIMIT 1 OFFSET ?"
        with self.reading() as db:
            while end := db.execute(query, (ends[-1], most - 1)).get:
                ends.append(end)
        return list(itertools.pairwise([*ends, ALL_PATHS[1]]))

    def signatures(self) -> dict[str, str]:
        return dict(self.each_signature())

    def each_signature(self, among: Stretch = ALL_PATHS) -> Iterator[tuple[str, str]]:
        """A page at a time: all of a large notebook's at once would leave the server half as big again."""
        after, last = among
        query = "SELECT path, signature FROM files WHERE path > ? AND path <= ? ORDER BY path LIMIT ?"
        while True:
            with self.reading() as db:
                page = select(db, query, (after, last, _PAGE))
            yield from page
            if len(page) < _PAGE:
                return
            after = page[-1][0]

    def unknown(self, paths: Iterable[str]) -> Iterator[str]:
        """Those of the paths that are not indexed."""
        remaining = iter(paths)
        while page := list(itertools.islice(remaining, _PAGE)):
            with self.reading() as db:
                query = "SELECT key FROM json_each(?) WHERE value NOT IN (SELECT path FROM files)"
                found = select(db, query, (json.dumps(page),))  # which also takes a name that is not UTF-8
            yield from (page[place] for (place,) in found)

    def signature(self, path: str) -> str | None:
        with self.reading() as db:
            signature: str | None = db.execute("SELECT signature FROM files WHERE path = ?", (path,)).get
        return signature

    def warnings(self) -> list[tuple[str, str]]:
        with self.reading() as db:
            return select(db, "SELECT path, warning FROM files WHERE warning IS NOT NULL ORDER BY path")

    @property
    def embedder_fingerprint(self) -> str | None:
        return self._embedder[0] if self._embedder else None

    def set_embedder(self, fingerprint: str, dimensions: int, common: bytes | None) -> None:
        with self.writing() as db:
            rows.set_embedder(db, fingerprint, dimensions, common)
            self._embedder, self._common = (fingerprint, dimensions), signs.common(db)

    def reading(self, *, slow: bool = False) -> contextlib.AbstractContextManager[apsw.Connection]:
        """One unchanging view of the index, for this package's queries. Do not nest them."""
        self._before_reading()
        return (self._searches if slow else self._lookups).snapshot()

    @contextlib.contextmanager
    def writing(self) -> Iterator[apsw.Connection]:
        with self._write_lock, database.reporting(self.folder), database.transaction(self._writer, "BEGIN IMMEDIATE"):
            yield self._writer

    @contextlib.contextmanager
    def _alone(self) -> Iterator[None]:
        with self._write_lock, self._searches.closed(), self._lookups.closed(), database.reporting(self.folder):
            self._writer.close()
            yield
