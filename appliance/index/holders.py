"""Which files hold which ids."""

from collections.abc import Iterable

from appliance.index.database import select
from appliance.index.schema import as_json
from appliance.index.store import Index


def paths_holding(index: Index, ids: Iterable[str]) -> set[str]:
    with index.reading() as db:
        found = select(
            db, "SELECT DISTINCT notes.path FROM json_each(?) CROSS JOIN notes ON notes.id = value", (as_json(ids),)
        )
    return {path for (path,) in found}
