"""`nervous.db`: one connection, one lock, and a commit that is on disk when it returns."""

import contextlib
import itertools
import json
import logging
import os
import secrets
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import apsw

from appliance.core import files, metering, reserve
from appliance.core.errors import StorageFailed, Unavailable
from appliance.nervous import database_file
from appliance.nervous.database_file import DAMAGE, LOG_BYTES, REFUSAL

log = logging.getLogger(__name__)

T = TypeVar("T")

SIFTED_AT_ONCE = 1000
BEGUN_ANEW = "begun anew"  # a mark: the file was missing beside a notebook


@contextlib.contextmanager
def _reporting() -> Iterator[None]:
    try:
        yield
    except REFUSAL as error:
        raise StorageFailed(
            f"Could not write nervous.db: {error}. "
            "Check the free space and the permissions of the data folder, then try again."
        ) from error


class Nervous:
    """A damaged file is set aside, whenever that is found, so that the box goes on serving its notes."""

    def __init__(self, path: Path, *, was_used: bool = False) -> None:
        """`was_used` says that a box has run here, so that an empty file is a loss and not a beginning."""
        self._lock = threading.RLock()
        self._path = path
        self._depth = 0  # of transactions
        self._open: apsw.Connection | None = None
        self._size = 0  # in bytes, after the last commit
        self._is_new = False  # it replaces a damaged one, and has yet to be given what memory holds
        self.after_loss: list[Callable[[], None]] = []  # each stores again what it holds in memory
        self._is_closed = False
        self._inode = 0  # of the open file
        was_missing = was_used and not path.exists()
        if was_used and path.exists() and not path.stat().st_size:
            self._put_aside("it is empty")
        with self._guarded():  # opens it
            pass
        if was_missing:
            self.remember(BEGUN_ANEW, "yes")

    def set_aside(self) -> list[Path]:
        return sorted(self._path.parent.glob(f"{self._path.name}.damaged-*"))

    def list_displaced(self) -> list[Path]:
        """Files that were put in its place while it was open."""
        return sorted(self._path.parent.glob(f"{self._path.name}.replaced-*"))

    def close(self) -> None:
        with self._lock:
            if self._open and not self._is_closed:
                with contextlib.suppress(Unavailable), self._guarded():  # the last chance to save a deleted file
                    pass
            self._is_closed = True
            if self._open:
                self._open.close()

    @contextlib.contextmanager
    def transaction(self) -> Iterator[apsw.Connection]:
        """Make several statements one. Transactions nest."""
        with self._guarded() as connection:
            changes = connection.total_changes()
            with connection:
                yield connection
            if self._depth == 1 and connection.total_changes() != changes:
                before, self._size = self._size, database_file.measure(connection)
                metering.charge(self._size - before)

    def insist(self, write: Callable[[], T]) -> T:
        """Make one transaction even on a full disk. It is for what the owner needs in order to mend that."""
        return reserve.draw_on(self._path.parent, write)

    def allocate_log(self) -> None:
        """Commits then need no new blocks, which on a disk that root has filled even the reserve would not yield."""
        with self._lock, contextlib.suppress(OSError):
            if (file := self._path.with_name(f"{self._path.name}-wal")).stat().st_size < LOG_BYTES:
                reserve.allocate(file, LOG_BYTES)

    def rows(self, sql: str, *values: Any) -> list[Any]:
        """Run one statement. This, `row` and `each` are for the modules of this package alone."""
        with self.transaction() as connection:
            return connection.execute(sql, values).fetchall()

    def row(self, sql: str, *values: Any) -> Any:
        """The first row, or None."""
        return next(iter(self.rows(sql, *values)), None)

    def sift(self, query: str, items: Iterable[object], *values: Any) -> Iterator[Any]:
        """The one column of a query whose first parameter is the items in JSON. Others get a turn between pages."""
        remaining = iter(items)
        while page := list(itertools.islice(remaining, SIFTED_AT_ONCE)):
            yield from (found for (found,) in self.rows(query, json.dumps(page), *values))

    def each(self, sql: str, rows: Sequence[Sequence[Any]]) -> None:
        with self.transaction() as connection:
            connection.executemany(sql, rows)

    @contextlib.contextmanager
    def frozen(self) -> Iterator[None]:
        """The database is not a damaged one, and does not change until the block ends."""
        with self._lock:
            if damage := self.damage():
                self._put_aside(damage)
            yield

    def copy_to(self, file: Path) -> None:
        """Raises `OSError` when the fault may be that file's disk."""
        with self._guarded() as connection:
            try:
                database_file.copy(connection, file)
            except REFUSAL as error:
                raise OSError(str(error)) from error

    def scrub(self) -> None:
        """Leave nothing of earlier rows in free pages or in the log."""
        with self._guarded() as connection:
            connection.execute("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
            self._size = database_file.measure(connection)

    def damage(self) -> str | None:
        """Look the whole file over, and change nothing."""
        with self._guarded() as connection:
            return database_file.find_damage(connection)

    @contextlib.contextmanager
    def _guarded(self) -> Iterator[apsw.Connection]:
        with self._lock, _reporting():
            self._depth += 1
            try:
                yield self._connection() if self._depth == 1 or self._open is None else self._open
            except DAMAGE as error:
                if self._depth > 1:
                    raise
                self._put_aside(str(error))
                self._connection()  # at once, so that a restart finds the keys
                raise Unavailable("nervous.db was damaged, and is set aside. No note is lost. Try again.") from error
            finally:
                self._depth -= 1

    def _connection(self) -> apsw.Connection:
        """Whatever a full disk keeps it from doing is tried again by the next call."""
        if self._open and not self._is_closed:
            self._follow_file(self._open)
        if self._open is None:
            try:
                self._open = database_file.connect(self._path)
            except DAMAGE as error:
                self._put_aside(str(error))
                self._open = database_file.connect(self._path)
            self._size, self._inode = database_file.measure(self._open), self._path.stat().st_ino
        if self._is_new:
            with self._open:
                for store_again in self.after_loss:
                    store_again()
            self._is_new = False
        return self._open

    def _follow_file(self, connection: apsw.Connection) -> None:
        """SQLite would go on writing to a file that has lost its name, and all of that would be gone at the stop."""
        try:
            found = self._path.stat()
        except FileNotFoundError:
            self._write_back(connection)
            return
        if found.st_ino != self._inode:
            self._write_back(connection)
        elif not found.st_size:
            self._put_aside("it is empty")

    def _write_back(self, connection: apsw.Connection) -> None:
        """The open file is still whole. One that has taken its name is kept beside it."""
        path, copy = self._path, self._path.with_name(f".{self._path.name}{files.TEMPORARY_SUFFIX}")
        log.error("%s was removed or replaced while it was open, and is written again.", path)
        try:
            copy.unlink(missing_ok=True)
            copy.touch(mode=0o600)
            database_file.copy(connection, copy)
            with copy.open("rb") as written:
                os.fsync(written.fileno())
            connection.close()
            self._open = None
            for suffix in ("-wal", "-shm"):
                path.with_name(path.name + suffix).unlink(missing_ok=True)
            if path.exists():
                files.move(path, path.with_name(f"{path.name}.replaced-{secrets.token_hex(3)}"))
            files.move(copy, path)
        except (OSError, *REFUSAL) as error:
            if self._open:
                copy.unlink(missing_ok=True)
            raise StorageFailed(
                f"nervous.db was removed, and could not be written again: {error}. "
                "Mend that before you stop the server, which holds the only copy."
            ) from error

    def _put_aside(self, damage: str) -> None:
        path, aside = self._path, f"{self._path.name}.damaged-{secrets.token_hex(3)}"
        log.error("%s is damaged (%a), and is set aside as %s.", path, damage, aside)
        if self._open:
            self._open.close()
        self._open, self._is_new = None, True
        for suffix in ("-wal", "-shm", ""):
            if path.with_name(path.name + suffix).exists():
                files.move(path.with_name(path.name + suffix), path.with_name(aside + suffix))

    def recall(self, name: str) -> str | None:
        """A single remembered value."""
        found = self.row("SELECT value FROM marks WHERE name = ?", name)
        return found[0] if found else None

    def remember(self, name: str, value: str) -> None:
        self.rows("INSERT OR REPLACE INTO marks VALUES (?, ?)", name, value)
