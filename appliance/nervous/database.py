"""`nervous.db`: one connection, one lock, and a commit that is on disk when it returns."""

import contextlib
import logging
import secrets
import threading
from collections.abc import Iterator, Sequence
from importlib import resources
from pathlib import Path
from typing import Any

import apsw

from appliance.core import files
from appliance.core.errors import Invalid, StorageFailed

log = logging.getLogger(__name__)

VERSION = 1


def _open(path: Path) -> apsw.Connection:
    path.touch(mode=0o600)
    connection = apsw.Connection(str(path))
    try:
        if connection.pragma("user_version") > VERSION:
            raise Invalid(f"{path} was written by a newer release. Install that release.")
        if (verdict := connection.execute("PRAGMA quick_check(1)").get) != "ok":
            raise apsw.CorruptError(verdict)
        connection.set_busy_timeout(5000)
        connection.execute("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA cache_size=-512").fetchall()
        with connection:
            for schema in resources.files(__package__).joinpath("schema").iterdir():
                connection.execute(schema.read_text())
            if connection.pragma("user_version") != VERSION:
                connection.pragma("user_version", VERSION)
    except (apsw.Error, Invalid):
        connection.close()
        raise
    return connection


class Nervous:
    def __init__(self, path: Path) -> None:
        """A damaged file is set aside, so that the box comes up and serves its notes to the owner."""
        self._lock = threading.RLock()
        self._path = path
        try:
            self._connection = _open(path)
        except (apsw.NotADBError, apsw.CorruptError) as error:
            aside = f"{path.name}.damaged-{secrets.token_hex(3)}"
            log.error("%s is damaged (%s), and is set aside as %s.", path, error, aside)
            for suffix in ("-wal", "-shm", ""):
                if path.with_name(path.name + suffix).exists():
                    files.move(path.with_name(path.name + suffix), path.with_name(aside + suffix))
            self._connection = _open(path)

    def set_aside(self) -> list[Path]:
        return sorted(self._path.parent.glob(f"{self._path.name}.damaged-*"))

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """Make several statements one. Transactions nest."""
        try:
            with self._lock, self._connection:
                yield
        except (apsw.FullError, apsw.IOError, apsw.ReadOnlyError) as error:
            raise StorageFailed(f"Could not write nervous.db: {error}. Free some disk space and try again.") from error

    def rows(self, sql: str, *values: Any) -> list[Any]:
        """Run one statement."""
        with self.transaction():
            return self._connection.execute(sql, values).fetchall()

    def row(self, sql: str, *values: Any) -> Any:
        """The first row, or None."""
        return next(iter(self.rows(sql, *values)), None)

    def each(self, sql: str, rows: Sequence[Sequence[Any]]) -> None:
        with self.transaction():
            self._connection.executemany(sql, rows)

    @contextlib.contextmanager
    def held(self) -> Iterator[bytes]:
        """The whole database as the bytes of a file. It does not change until the block ends."""
        with self._lock:
            yield self._connection.serialize("main") or b""

    def scrub(self) -> None:
        """Leave nothing of earlier rows in free pages or in the log."""
        with self._lock:
            self._connection.execute("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)").fetchall()

    def damage(self) -> str | None:
        try:
            (verdict,) = self.row("PRAGMA quick_check(1)")
        except (apsw.NotADBError, apsw.CorruptError) as error:
            return str(error)
        return None if verdict == "ok" else str(verdict)

    def recall(self, name: str) -> str | None:
        """A single remembered value."""
        found = self.row("SELECT value FROM marks WHERE name = ?", name)
        return found[0] if found else None

    def remember(self, name: str, value: str) -> None:
        self.rows("INSERT OR REPLACE INTO marks VALUES (?, ?)", name, value)
