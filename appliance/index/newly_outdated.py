"""What dreams have lately found to be outdated."""

from appliance.index.database import select
from appliance.index.outdated import Outdating, Readable, select_marks
from appliance.index.store import Index


def list_marked_from(index: Index, path: str, readable: Readable, *, limit: int) -> list[Outdating]:
    """The marks that hold, in the files from this path on. Those paths sort by their time. The latest news first."""
    with index.reading(slow=True) as db:
        query = "SELECT DISTINCT earlier, later FROM outdated WHERE path >= ? ORDER BY path DESC LIMIT ?"
        pairs = set(select(db, query, (path, limit)))
        found = select_marks(db, "later", {later for _, later in pairs}, readable)
    marks = (mark for some in found.values() for mark in some if (mark.earlier.id, mark.later.id) in pairs)
    return sorted(marks, key=lambda mark: (mark.later.age_key, mark.earlier.age_key), reverse=True)
