"""What others have written lately."""

from datetime import datetime

from appliance.core.note import Note
from appliance.index import schema
from appliance.index.database import select
from appliance.index.lookup import Filter
from appliance.index.rows import read_note
from appliance.index.scope import SHELVED, scope_of
from appliance.index.store import Index

MOST_COUNTED = 100


def news(index: Index, filter: Filter, since: datetime, *, reader: str, limit: int) -> tuple[list[Note], int]:
    """What was written or edited since then, the latest first, and how many such there are, up to `MOST_COUNTED`.

    The reader's own notes are news only when they have been edited.
    """
    with index.reading() as db:
        scope = scope_of(db, filter)
        (own,) = schema.labels(kind=None, agents=[reader], tags=(), thread=None)
        found = select(
            db,
            f"SELECT note FROM notes INDEXED BY notes_by_touch WHERE {SHELVED} AND touched >= :woke {scope.condition}"
            " AND (touched != substr(written, -length(touched)) OR NOT EXISTS"  # `written` has a prefix
            " (SELECT 1 FROM labels WHERE (label, shelf, note) = (:own, notes.shelf, notes.note)))"
            " ORDER BY touched DESC LIMIT :most",
            scope.values | {"woke": schema.time_key(since), "own": own, "most": MOST_COUNTED},
        )
        return [read_note(db, number) for (number,) in found[:limit]], len(found)
