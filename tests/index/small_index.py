"""Notes and vectors for the index's tests."""

import functools
import math
import random
from array import array
from datetime import UTC, datetime, timedelta

from appliance.core.note import Note
from appliance.core.place import Place
from appliance.index import vectors
from appliance.index.lookup import Filter
from appliance.index.search.records import search
from appliance.index.store import IndexedFile

START = datetime(2025, 3, 1, tzinfo=UTC)
HERE = Place("project", "here")
THERE = Place("project", "there")
ALL = Filter(lambda place: True)
DIMENSIONS = 60  # not a multiple of eight, as an owner's model may have it


def note(id, body="Something", *, minute=0, **fields):
    time = START + timedelta(minutes=minute)
    defaults = {"path": f"{id}.md", "place": HERE, "agent": "ana", "created": time, "written": time}
    return Note(id=id, body=body, **defaults | fields)


def put(index, *notes, removed=()):
    index.update([IndexedFile(each.path, "signature", (each,)) for each in notes], removed)


@functools.cache
def _direction(word):
    generator = random.Random(word)
    return [generator.gauss(0, 1) for _ in range(DIMENSIONS)]


def embed(text):
    """A random projection of the text's words: texts that share words are near, and thousands cost no model time."""
    total = [sum(column) for column in zip(*map(_direction, text.lower().split() or [""]), strict=True)]
    length = math.hypot(*total)
    return array("f", [value / length for value in total])


def one_by_one(embed_one):
    return lambda texts: list(map(embed_one, texts))


def embed_all(index):
    vectors.use_embedder(index, "projection", DIMENSIONS)
    while vectors.embed_pending(index, one_by_one(embed), limit=500):
        pass


def ids(notes):
    return [each.id for each in notes]


def found(index, query, filter=ALL, *, vector=None, limit=10):
    return [hit.note.id for hit in search(index, query, vector, filter, limit=limit)]


def crowd(count, seed=0, prefix="n"):
    """Notes over a small vocabulary with a few very common words, so that many of them tie."""
    generator = random.Random(seed)
    vocabulary = [f"w{rank}" for rank in range(300)]
    weights = [1 / (rank + 1) for rank in range(300)]
    return [
        note(
            f"{prefix}{number:05}",
            " ".join(generator.choices(vocabulary, weights, k=generator.randint(4, 9))),
            minute=number // 3,
            agent=f"agent{number % 2}",
            tags=("rare",) if number % 100 == 0 else (),
            thread=f"t{number // 10}" if number % 2 else None,
        )
        for number in range(count)
    ]
