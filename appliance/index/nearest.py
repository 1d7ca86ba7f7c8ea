"""The vector side of a search: the passages nearest to the query."""

import apsw

from appliance.index.database import select
from appliance.index.schema import as_json
from appliance.index.scope import FEW, SHELVED, Scope

_MOST = 4096  # sqlite-vec's limit


def nearest(db: apsw.Connection, scope: Scope, vector: bytes, wanted: int) -> set[int]:
    """About `wanted` passages, of at least half as many notes if the scope has them."""
    if scope.passages > FEW and scope.at_most is None:
        # A filter, or a long note with many near passages, may use up the first try.
        for reach in (wanted, 4 * wanted, 16 * wanted):
            found = select(
                db,
                "SELECT passage, note FROM json_each(:near) CROSS JOIN passages ON passage = value"
                f" CROSS JOIN notes USING (note) WHERE true {scope.condition}",
                scope.values | {"near": as_json(_by_signs(db, scope, vector, min(reach, _MOST)))},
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


def _by_signs(db: apsw.Connection, scope: Scope, vector: bytes, reach: int) -> list[int]:
    """The passages whose signs differ least from the query's."""
    found = select(
        db,
        "SELECT rowid, distance FROM signs"
        f" WHERE bits MATCH vec_quantize_binary(vec_int8(:vector)) AND k = :reach AND {SHELVED}",
        scope.values | {"vector": vector, "reach": reach},
    )
    # Which of the farthest made the cut depends on the order of the rows, so none of them is taken.
    return [passage for passage, distance in found if len(found) < reach or distance < found[-1][1]]
