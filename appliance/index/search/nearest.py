"""The vector side of a search: the passages nearest to the query."""

import apsw

from appliance.index.database import select
from appliance.index.schema import as_json
from appliance.index.scope import FEW, Scope
from appliance.index.signs import Signs

_MOST = 4096  # passages


def find_nearest(db: apsw.Connection, signs: Signs, scope: Scope, vector: bytes, wanted: int) -> set[int]:
    """About `wanted` passages, of at least half as many notes if the scope has them."""
    if scope.passages > FEW and (scope.at_most or scope.passages) > FEW:
        # A filter, or a long note with many near passages, may use up the first try.
        first = wanted * scope.passages // (scope.at_most or scope.passages)
        filtered = scope.condition and f"CROSS JOIN notes USING (note) WHERE true {scope.condition}"
        for reach in sorted({min(times * first, _MOST) for times in (1, 4, 16)}):
            found = select(
                db,
                "SELECT passage, note FROM json_each(:near) CROSS JOIN passages INDEXED BY passages_brief"
                f" ON passage = value {filtered}",
                scope.values | {"near": as_json(signs.find_closest(db, scope.partitions, vector, reach))},
            )
            if len({note for _, note in found}) >= wanted // 2:
                return {passage for passage, _ in found}
    exact = select(
        db,
        "SELECT passage, min(vec_distance_cosine(vec_int8(vector), vec_int8(:vector))) AS distance"
        f" FROM ({scope.notes}) CROSS JOIN passages USING (note) WHERE vector IS NOT NULL"
        " GROUP BY age ORDER BY distance, age DESC LIMIT :wanted",
        scope.values | {"vector": vector, "wanted": wanted},
    )
    return {passage for passage, _ in exact}
