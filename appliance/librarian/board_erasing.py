"""The board's part of the owner's purge."""

import contextlib
import json
from typing import Any

import apsw
import msgspec

from appliance.core.errors import Invalid, StorageFailed
from appliance.core.names import fold_name, new_id
from appliance.librarian.library import Library

ERASED = "[erased]"

_NAMED_TABLES = ("sources", "source_changes", "jobs", "job_runs", "leases", "drafts", "draft_versions")
_TEXT_FIELDS = ("body", "detail", "data")
_NAME_FIELDS = ("name", "topic")
_NESTED_FIELDS = ("event", "last_run")


def erase(library: Library, text: str) -> int:
    """Replace a string wherever the board keeps what someone wrote, and return the number of records changed.

    The names of agents and projects stay, since access rests on them. Do not call it inside a transaction.
    """
    if not text.strip():
        raise Invalid("There is no text to erase. Give the exact text that must go.")
    eraser, events = _Eraser(text), library.events
    with events.rolling:
        changed = 0
        for roll in events.rolls:
            lines = roll.lines()
            if (cleaned := [eraser.record(line) for line in lines]) != lines:
                roll.write(cleaned)
                changed += sum(old != new for old, new in zip(lines, cleaned, strict=True))
        with library.nervous.transaction():
            changed += sum(_erase_in(library, table, eraser) for table in ("events", *_NAMED_TABLES))
            if any(eraser.name(named.name) != named.name for named in library.lease_moments):
                library.uptime.start_over()  # the renewals of a renamed lease are on record under its old name
        events.refresh_recent()
    _compact(library)
    return changed


class _Eraser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._in_names = f"erased-{new_id()}"  # it must stay a name, and collide with no other

    def name(self, name: str) -> str:
        return name.replace(fold_name(self._text), self._in_names)

    def record(self, encoded: bytes) -> bytes:
        """Values are searched decoded, since JSON escapes some characters."""
        record = msgspec.json.decode(encoded)
        cleaned = self._fields(record)
        return encoded if cleaned == record else msgspec.json.encode(cleaned)

    def _fields(self, record: dict[str, Any]) -> dict[str, Any]:
        return (
            record
            | {field: self._value(record[field]) for field in _TEXT_FIELDS if field in record}
            | {field: self.name(record[field]) for field in _NAME_FIELDS if field in record}
            | {field: self._fields(record[field]) for field in _NESTED_FIELDS if record.get(field)}
        )

    def _value(self, value: Any) -> Any:
        match value:
            case str():  # the box's own events quote names, which are folded
                return ERASED.join(part.replace(fold_name(self._text), ERASED) for part in value.split(self._text))
            case list():
                return [self._value(one) for one in value]
            case dict():
                return {self._value(key): self._value(one) for key, one in value.items()}
            case bool() | None:
                return value
            case _:  # a number, such as that of a card
                return ERASED if self._text in json.dumps(value) else value


def _erase_in(library: Library, table: str, eraser: _Eraser) -> int:
    nervous, changed, last = library.nervous, 0, 0
    name = "''" if table == "events" else "name"
    while rows := nervous.rows(f"SELECT rowid, {name}, record FROM {table} WHERE rowid > ? ORDER BY 1 LIMIT 32", last):
        for last, old_name, record in rows:
            cleaned, new_name = eraser.record(record.encode()).decode(), eraser.name(old_name)
            if cleaned != record:
                nervous.rows(f"UPDATE {table} SET record = ? WHERE rowid = ?", cleaned, last)
            if new_name != old_name:
                nervous.rows(f"UPDATE {table} SET name = ? WHERE rowid = ?", new_name, last)
            changed += (cleaned, new_name) != (record, old_name)
    return changed


def _compact(library: Library) -> None:
    """Free pages and the write-ahead log still hold the old text, also that of events which have rolled away.

    VACUUM cannot run inside a transaction, so it gets a connection of its own while the usual one is kept idle.
    """
    path = library.data / "nervous.db"
    try:
        with library.nervous.transaction(), contextlib.closing(apsw.Connection(str(path))) as connection:
            connection.set_busy_timeout(5000)
            connection.execute("VACUUM")
            connection.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)
    except (apsw.BusyError, apsw.FullError, apsw.IOError) as error:
        raise StorageFailed(
            f"Could not compact nervous.db ({error}), so the text may linger in it. "
            "Free some disk space, close other programs that read the file, and purge again."
        ) from error
