"""Listing and counting the notes that a filter lets through."""

import base64
import heapq
import re
from collections import Counter
from collections.abc import Iterator

from appliance.core.errors import Invalid
from appliance.core.note import Note
from appliance.core.place import Place
from appliance.index import schema
from appliance.index.database import select
from appliance.index.rows import read_page
from appliance.index.scope import IN_PARTITIONS, Filter, scope_of
from appliance.index.store import Index

_PAGE = 500


def list_page(
    index: Index, filter: Filter, *, limit: int, cursor: str | None = None, oldest_first: bool = False
) -> tuple[list[Note], str | None]:
    """A page of notes, newest first, and the cursor of the next page if there is one. Long notes make it shorter."""
    if limit < 1:
        raise Invalid(f"A page cannot hold {limit} notes. Give a limit of 1 or more.")
    start, end = ("", schema.AFTER_ALL_TIMES)[:: 1 if oldest_first else -1]
    start = start if cursor is None else _age_in(cursor)
    order, first_of = ("ASC", heapq.nsmallest) if oldest_first else ("DESC", heapq.nlargest)
    with index.reading(slow=True) as db:
        scope = scope_of(db, filter)
        # Each partition is in order already, so a page costs little however many notes there are.
        narrow = scope.at_most is not None
        source = (
            scope.notes if narrow else f"SELECT note, age FROM notes WHERE partition = :partition {scope.condition}"
        )
        page: list[tuple[str, int]] = []
        for partition in [None] if narrow else scope.partitions:
            bounds = (start, end)
            found = select(
                db,
                f"SELECT age, note FROM ({source}) WHERE age > :low AND age < :high ORDER BY age {order} LIMIT :limit",
                scope.values
                | {
                    "partition": partition,
                    "low": bounds[not oldest_first],
                    "high": bounds[oldest_first],
                    "limit": limit + 1,
                },
            )
            page += found
            if len(page) > 2 * limit:  # not after each partition, or thousands of tasks would each cost a whole page
                page = first_of(limit + 1, page)
                end = page[-1][0]
        page = first_of(limit + 1, page)
        notes = read_page(db, (number for _, number in page[:limit]))
    return notes, cursor_at(notes[-1]) if page[len(notes) :] else None


def cursor_at(note: Note) -> str:
    """For the page that follows this note."""
    return base64.urlsafe_b64encode(schema.age_key(note).encode()).decode().rstrip("=")


def iterate(index: Index, filter: Filter) -> Iterator[Note]:
    """The newest first, read a page at a time."""
    with index.reading() as db:  # each page asks every partition, so it should bring about as many notes
        limit = max(_PAGE, len(scope_of(db, filter).partitions))
    notes, cursor = list_page(index, filter, limit=limit)
    yield from notes
    while cursor:
        notes, cursor = list_page(index, filter, limit=limit, cursor=cursor)
        yield from notes


def count_by_place(index: Index, filter: Filter) -> dict[Place, int]:
    """How many notes each place has, for the places that have any."""
    totals: Counter[Place] = Counter()
    with index.reading() as db:
        scope = scope_of(db, filter)
        query = (
            f"SELECT partition, count(*) FROM ({scope.notes}) GROUP BY partition"
            if scope.condition
            else f"SELECT partition, notes FROM partitions WHERE {IN_PARTITIONS}"
        )
        for partition, count in select(db, query, scope.values):
            totals[scope.partitions[partition]] += count
    return {place: totals[place] for place in sorted(totals, key=lambda place: place.folder)}


def find_places(index: Index, filter: Filter) -> set[Place]:
    """Those that have any note. Where there are many, that is far quicker to tell than their number."""
    with index.reading() as db:
        scope = scope_of(db, filter)
        query = (
            f"SELECT DISTINCT partition FROM ({scope.notes})"
            if scope.at_most is not None
            else "SELECT value FROM json_each(:partitions)"
            f" WHERE EXISTS (SELECT 1 FROM notes WHERE partition = value {scope.condition})"
        )
        return {scope.partitions[partition] for (partition,) in select(db, query, scope.values)}


def _age_in(cursor: str) -> str:
    try:
        age = base64.b64decode(cursor + "=" * (-len(cursor) % 4), altchars="-_", validate=True).decode()
    except ValueError:
        age = ""
    if not re.match("[0-9a-f]{30}.", age):
        raise Invalid("That cursor is not one of this server's. Pass the `next` of the previous page, or leave it out.")
    return age
