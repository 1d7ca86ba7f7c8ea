"""Giving passages their vectors, which happens after a note is stored and can lag behind."""

from array import array
from collections.abc import Callable, Sequence

import apsw

from appliance.core.errors import ModelUnavailable
from appliance.core.vector import Vector
from appliance.index import _signs, rows, schema, signs
from appliance.index.database import select
from appliance.index.passages import as_embedded
from appliance.index.store import Index

_WAITING = "SELECT passage, title, text FROM passages INDEXED BY passages_waiting WHERE vector IS NULL"


def use_embedder(index: Index, fingerprint: str, dimensions: int, common: Sequence[float] | None = None) -> None:
    """Name the model that makes the vectors, and any direction that they all lean in. Those of another are dropped."""
    index.set_embedder(fingerprint, dimensions, None if common is None else array("f", common).tobytes())


def count_pending(index: Index) -> int:
    """How many notes still lack a vector for some passage."""
    with index.reading() as db:
        return int(db.execute("SELECT count(DISTINCT note) FROM passages WHERE vector IS NULL").get)


def embed_pending(
    index: Index,
    embed_all: Callable[[list[str]], Sequence[Sequence[float]]],
    *,
    ids: Sequence[str] | None = None,
    limit: int,
) -> int:
    """Embed up to `limit` waiting passages, of the notes `ids` or else the latest, and return how many.

    No lock is held while `embed_all` runs; a passage that changes meanwhile waits for the next call. Before
    `use_embedder`, this does nothing.
    """
    with index.reading() as db:
        embedder = rows.embedder(db)
        if ids is None:
            waiting = select(db, f"{_WAITING} ORDER BY note DESC LIMIT ?", (limit,))
        else:
            waiting = select(
                db,
                f"{_WAITING} AND note IN (SELECT note FROM notes WHERE id IN (SELECT value FROM json_each(?))) LIMIT ?",
                (schema.as_json(ids), limit),
            )
    if embedder is None or not waiting:
        return 0
    vectors = embed_all([as_embedded(title, text) for _, title, text in waiting])
    with index.writing() as db:
        if rows.embedder(db) != embedder or _is_foreign(vectors[0], embedder[0]):
            return len(waiting)
        for (passage, title, text), vector in zip(waiting, vectors, strict=True):
            if len(vector) != embedder[1]:
                raise ModelUnavailable(
                    f"The embedder gave {len(vector)} numbers, and the index expects {embedder[1]}. Restart the server."
                )
            unchanged = db.execute(
                "SELECT note, partition FROM passages JOIN notes USING (note)"
                " WHERE passage = ? AND title IS ? AND text = ? AND vector IS NULL",
                (passage, title, text),
            ).get
            if unchanged:
                number, partition = unchanged
                stored = quantize(vector)
                db.execute("UPDATE passages SET vector = ? WHERE passage = ?", (stored, passage))
                signs.add(db, passage, partition, stored)
                rows.set_vector_key(db, number)
    return len(waiting)


def direction_of(db: apsw.Connection, vector: Sequence[float] | None) -> bytes | None:
    """A query's vector as the index stores them, or None if it cannot be compared with those in this snapshot."""
    embedder = rows.embedder(db)
    if vector is None or embedder is None or len(vector) != embedder[1] or _is_foreign(vector, embedder[0]):
        return None
    return quantize(vector)


def _is_foreign(vector: Sequence[float], fingerprint: str) -> bool:
    return isinstance(vector, Vector) and vector.fingerprint != fingerprint


def quantize(vector: Sequence[float]) -> bytes:
    """The vector's direction in signed bytes, padded so that its signs fill whole bytes."""
    return _signs.quantize(array("f", vector).tobytes())
