"""New notes and the notes nearest to them, without NumPy and so within the server."""

from datetime import datetime

from appliance.core.note import Note
from appliance.index.database import select
from appliance.index.schema import as_json, time_key
from appliance.index.scope import Filter, scope_of
from appliance.index.search.nearest import find_nearest
from appliance.index.store import Index

_CANDIDATES = 8  # passages fetched for each note that is wanted, as the first search is a rough one


def list_touched(index: Index, *, after: datetime, until: datetime, limit: int) -> list[str]:
    """The ids of the mergeable notes that agents wrote or edited in this time, the latest first. No import is."""
    with index.reading(slow=True) as db:
        found = select(
            db,
            "SELECT id FROM partitions CROSS JOIN notes INDEXED BY notes_by_touch USING (partition)"
            " WHERE status = 'active' AND touched > ? AND touched <= ? AND mergeable AND written >= '1'"
            " ORDER BY touched DESC LIMIT ?",
            (time_key(after), time_key(until), limit),
        )
    return [note_id for (note_id,) in found]


def find_nearby(index: Index, note: Note, *, count: int) -> list[tuple[str, float]] | None:
    """Other mergeable notes of its place by their cosine to its opening, best first. None while it has no vector."""
    with index.reading(slow=True) as db:
        vector = db.execute(
            "SELECT vector FROM notes JOIN passages USING (note) WHERE id = ? ORDER BY position LIMIT 1", (note.id,)
        ).get
        if vector is None:
            return None
        scope = scope_of(db, Filter(readable=lambda place: place == note.place, forms=("note",)))
        return select(
            db,
            "SELECT notes.id, 1 - min(vec_distance_cosine(vec_int8(vector), vec_int8(?))) AS cosine"
            " FROM json_each(?) CROSS JOIN passages ON passage = value CROSS JOIN notes USING (note)"
            " WHERE +mergeable AND notes.id != ? GROUP BY notes.id ORDER BY cosine DESC, age DESC LIMIT ?",
            (vector, as_json(find_nearest(db, index.signs, scope, vector, _CANDIDATES * count)), note.id, count),
        )
