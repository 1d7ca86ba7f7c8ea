"""Questions about the index as a whole."""

from appliance.index.database import select
from appliance.index.store import Index


def damage(index: Index) -> list[str]:
    """What SQLite finds wrong with the file, and tables that disagree."""
    with index.reading(slow=True) as db:
        found = [f"It is damaged: {line}" for (line,) in select(db, "PRAGMA quick_check(3)") if line != "ok"]
        counts = select(
            db,
            "SELECT (SELECT count(*) FROM notes), (SELECT count(DISTINCT note) FROM passages),"
            " (SELECT coalesce(sum(notes), 0) FROM shelves)",
        )
    return found if len(set(counts[0])) == 1 else [*found, "Its tables disagree on the number of notes."]


def missing_survivors(index: Index) -> list[str]:
    """The ids that notes were merged into, and that no note has."""
    with index.reading(slow=True) as db:
        found = select(
            db,
            "SELECT DISTINCT successor FROM shelves CROSS JOIN notes USING (shelf)"
            " WHERE status = 'archived' AND form = 'note' AND successor IS NOT NULL"
            " AND successor NOT IN (SELECT id FROM notes) ORDER BY 1",
        )
    return [successor for (successor,) in found]
