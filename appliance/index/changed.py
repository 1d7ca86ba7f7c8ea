"""The records that have changed since some moment, and the bookmarks by which a dream names that moment.

A moment is the number of the last passage, as every change to a record gives it new passages. A bookmark is stored
beside them, so it goes when they go: in a rebuild, or when a power cut takes the last commits.
"""

from collections.abc import Iterable, Iterator
from typing import Literal

from appliance.core.note import CAPTURED
from appliance.index.database import select
from appliance.index.schema import as_json
from appliance.index.scope import NOT_TALK
from appliance.index.store import Index

Sort = Literal["mergeable", "current", "records", "entries"]

_PAGE = 1000
_LATEST_FIRST = "age DESC"
_CONDITIONS_AND_ORDERS: dict[Sort, tuple[str, str]] = {
    "mergeable": ("+mergeable", "written DESC, id DESC"),  # imports come last
    "current": ("form = 'note'", "note"),
    "records": (f"form != 'plain' AND {NOT_TALK}", _LATEST_FIRST),
    "entries": (f"form = 'history' AND {NOT_TALK}", _LATEST_FIRST),
}


def find_moment(index: Index) -> int:
    with index.reading() as db:
        return db.execute("SELECT seq FROM sqlite_sequence WHERE name = 'passages'").get or 0


def describe_state(index: Index) -> str:
    """Differs once a record has been added, changed or removed, or has been given a vector."""
    with index.reading() as db:
        query = (
            "SELECT (SELECT group_concat(seq, ' ' ORDER BY name) FROM sqlite_sequence),"
            " (SELECT sum(notes) FROM partitions), embedder FROM state"
        )
        return repr(select(db, query))


def describe_marks(index: Index) -> str:
    """Differs once the files that say what is outdated do."""
    with index.reading() as db:
        query = "SELECT * FROM files WHERE path IN (SELECT path FROM outdated UNION SELECT path FROM still_current)"
        return repr(select(db, query))


def list_changed(index: Index, sort: Sort, *, since: int = 0, also: Iterable[str] = ()) -> Iterator[tuple[str, str]]:
    """The id and text hash of each active record of this sort that has changed since then, or is `also` named."""
    condition, order = _CONDITIONS_AND_ORDERS[sort]
    changed = (
        "(SELECT note FROM passages INDEXED BY passages_brief WHERE passage > :since"
        " UNION SELECT note FROM json_each(:also) CROSS JOIN notes ON notes.id = value) CROSS JOIN notes USING (note)"
    )
    with index.reading(slow=True) as db:
        query = (
            f"SELECT note FROM {changed if since else 'notes'} JOIN partitions USING (partition)"
            f" WHERE status = 'active' AND {condition} ORDER BY {order}"
        )
        numbers = [number for (number,) in db.execute(query, {"since": since, "also": as_json(also)})]
    query = "SELECT notes.id, text_hash FROM json_each(?) CROSS JOIN notes ON note = value"
    for start in range(0, len(numbers), _PAGE):
        with index.reading(slow=True) as db:
            page = select(db, query, (as_json(numbers[start : start + _PAGE]),))
        yield from page


def count_records(index: Index, sort: Literal["records", "entries"]) -> int:
    with index.reading(slow=True) as db:
        count: int = db.execute(
            "SELECT coalesce(sum(notes - (SELECT count(*) FROM labels"
            "  WHERE (label, partition, form) = (?, partitions.partition, 'history'))), 0)"
            " FROM partitions WHERE status = 'active' AND form IN ('history', ?)",
            (f"#{CAPTURED}", "note" if sort == "records" else "history"),
        ).get
    return count


def load_bookmark(index: Index, name: str) -> bytes | None:
    with index.reading() as db:
        found: bytes | None = db.execute("SELECT value FROM bookmarks WHERE name = ?", (name,)).get
    return found


def store_bookmark(index: Index, name: str, value: bytes) -> None:
    with index.writing() as db:
        db.execute("INSERT OR REPLACE INTO bookmarks VALUES (?, ?)", (name, value))
