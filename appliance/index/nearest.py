"""The vector side of a search: the passages whose signs differ least from the query's."""

import apsw

from appliance.index.lookup import Scope

_MOST = 4096  # sqlite-vec's limit
_SHELVED = "shelf IN (SELECT value FROM json_each(:shelves))"
_SIGNS = "vec_quantize_binary(vec_int8(:vector))"


def nearest(db: apsw.Connection, scope: Scope, vector: bytes, wanted: int) -> set[int]:
    """About `wanted` passages. Which of several equally distant ones are taken never depends on the order of rows."""
    values = scope.values | {"vector": vector, "wanted": min(wanted, _MOST)}
    allowed = f"FROM notes JOIN passages USING (note) WHERE {_SHELVED} {scope.condition}"
    within = f"rowid IN (SELECT passage {allowed})" if scope.condition else _SHELVED
    found = db.execute(
        f"SELECT rowid, distance FROM signs WHERE bits MATCH {_SIGNS} AND k = :wanted AND {within}", values
    ).fetchall()
    if len(found) < min(wanted, _MOST):
        return {passage for passage, _ in found}
    closer = {passage for passage, distance in found if distance < found[-1][1]}
    if len(closer) >= wanted // 2:
        return closer
    tied = db.execute(
        f"SELECT passage {allowed} AND vector IS NOT NULL"
        f" ORDER BY vec_distance_hamming(vec_quantize_binary(vec_int8(vector)), {_SIGNS}), age DESC, position"
        " LIMIT :wanted",
        values,
    )
    return {passage for (passage,) in tied}
