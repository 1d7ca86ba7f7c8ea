"""What each agent has written lately, or on one day."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

from appliance.core.note import Note
from appliance.index import schema
from appliance.index.database import select
from appliance.index.rows import read_note
from appliance.index.scope import IN_PARTITIONS, Filter, scope_of
from appliance.index.store import Index

MOST_COUNTED = 10_000  # of one agent

_TOUCHERS = """
    WITH RECURSIVE named (toucher) AS (
        SELECT min(toucher) FROM notes UNION ALL
        SELECT (SELECT min(toucher) FROM notes WHERE toucher > named.toucher) FROM named WHERE toucher IS NOT NULL
    ) SELECT toucher FROM named WHERE toucher != ?
"""


def list_news(
    index: Index, filter: Filter, since: datetime, now: datetime, *, reader: str, limit: int
) -> tuple[list[Note], int]:
    """What others have written or edited since then, and how many such there are.

    The agents take turns, each with its latest first, so that none floods out another. What is dated after now was
    written by a clock that ran ahead, and is no news.
    """
    with index.reading() as db:
        scope = scope_of(db, filter)
        values = scope.values | {"woke": schema.time_key(since), "now": schema.time_key(now)}
        its_news = (
            "SELECT touched, note FROM notes INDEXED BY notes_by_toucher"
            f" WHERE toucher = :toucher AND touched BETWEEN :woke AND :now AND {IN_PARTITIONS} {scope.condition}"
            " ORDER BY touched DESC LIMIT :most"
        )
        queues, total = [], 0
        for (toucher,) in select(db, _TOUCHERS, (reader,)):
            queues.append(queue := select(db, its_news, values | {"toucher": toucher, "most": limit}))
            counted = values | {"toucher": toucher, "most": MOST_COUNTED}
            total += len(queue) if len(queue) < limit else db.execute(f"SELECT count(*) FROM ({its_news})", counted).get
        turns = (sorted((one for one in turn if one), reverse=True) for turn in itertools.zip_longest(*queues))
        taken = itertools.islice(itertools.chain.from_iterable(turns), limit)
        return [read_note(db, number) for _, number in taken], total


def list_writers(index: Index, *, besides: str) -> list[str]:
    with index.reading() as db:
        return [name for (name,) in select(db, _TOUCHERS, (besides,))]


def list_by_agent(index: Index, filter: Filter) -> dict[str, list[str]]:
    """The ids of each author's records, the newest first."""
    ids = defaultdict(list)
    with index.reading(slow=True) as db:
        scope = scope_of(db, filter)
        query = f"SELECT agent, id FROM ({scope.notes}) CROSS JOIN notes USING (note) ORDER BY +notes.age DESC"
        for agent, note_id in select(db, query, scope.values):
            ids[agent].append(note_id)
    return ids


def find_touched_times(index: Index, since: datetime, now: datetime) -> Iterator[datetime]:
    """When the records were `created` that have been written or edited in this time."""
    with index.reading(slow=True) as db:
        found = select(
            db,
            "SELECT DISTINCT substr(age, 1, 15) FROM partitions CROSS JOIN notes INDEXED BY notes_by_touch"
            " USING (partition) WHERE status = 'active' AND form != 'plain' AND touched BETWEEN ? AND ?",
            (schema.time_key(since), schema.time_key(now)),
        )
    return (schema.time_of(key) for (key,) in found)
