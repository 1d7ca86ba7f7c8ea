"""Vectors for a memory that is too large to embed. They take as long to search as real ones, and find nothing."""

import contextlib
import hashlib
import json
import operator
import random
from array import array
from pathlib import Path

import apsw
import sqlite_vec

from appliance.index import rows, signs, vectors
from appliance.index.database import select
from appliance.index.store import Index
from appliance.measuring import corpus


def blend_ours(data: Path, real: Path) -> None:
    """Give each waiting passage the sum of two vectors from the data folder `real`, which has the same embedder."""
    with contextlib.closing(Index(real / "index")) as index, index.reading() as db:
        embedder, common = rows.embedder(db), signs.common(db)
        known = [array("b", vector) for (vector,) in select(db, "SELECT vector FROM passages WHERE vector NOT NULL")]
    assert embedder

    def blend(text: str) -> list[float]:
        return list(map(operator.add, *random.Random(text).sample(known, 2)))

    with contextlib.closing(Index(data / "index")) as index:
        index.set_embedder(*embedder, common)
        while vectors.embed_pending(index, lambda texts: list(map(blend, texts)), limit=2000):
            pass


def copy_into_service(data: Path, numbers: range) -> None:
    """Put these notes into mcp-memory-service's database, each with a vector that it has. It compares them all."""
    with contextlib.closing(apsw.Connection(str(data / "sqlite_vec.db"))) as db:
        db.enable_load_extension(True)
        db.load_extension(sqlite_vec.loadable_path())
        known = select(db, "SELECT content_embedding FROM memory_embeddings")
        times = "created_at, updated_at, created_at_iso, updated_at_iso"
        with db:
            for number in numbers:
                text = corpus.note_and_question(number)[0]
                db.execute(
                    f"INSERT INTO memories (content_hash, content, tags, metadata, {times})"
                    f" SELECT ?, ?, ?, ?, {times} FROM memories ORDER BY id LIMIT 1",
                    (hashlib.sha256(text.encode()).hexdigest(), text, corpus.project_of(number), json.dumps({})),
                )
                db.execute(
                    "INSERT INTO memory_embeddings (rowid, content_embedding, store) VALUES (?, ?, 'default')",
                    (db.last_insert_rowid(), known[number % len(known)][0]),
                )
