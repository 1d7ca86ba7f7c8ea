"""The one-bit search, with an embedder whose vectors all lean one way."""

import math

import pytest

from appliance.index import vectors
from appliance.index.scope import FEW, scope_of
from appliance.index.search.nearest import find_nearest
from tests.index.small_index import ALL, DIMENSIONS, embed, note, one_by_one, put

COMMON = [1 / math.sqrt(DIMENSIONS)] * DIMENSIONS


def leaning(text):
    """So far that nearly every sign is positive."""
    return [value + 3 * lean for value, lean in zip(embed(text), COMMON, strict=True)]


@pytest.mark.parametrize("rebuilt", [False, True])
def test_the_common_direction_does_not_drown_the_signs(index, rebuilt):
    vectors.use_embedder(index, "leaning", DIMENSIONS, COMMON)
    if rebuilt:
        index.clear()
    put(index, *(note(f"n{number}", f"word{number}", minute=number) for number in range(FEW + 200)))
    vectors.embed_pending(index, one_by_one(leaning), limit=2 * FEW)
    with index.reading() as db:
        for word in ("word3", "word500", "word1100"):
            query = vectors.direction_of(db, leaning(f"{word} {word} other"))
            near = find_nearest(db, scope_of(db, ALL), query, 10)
            assert db.execute("SELECT passage FROM passages WHERE text = ?", (word,)).get in near
            assert db.execute("SELECT count(DISTINCT bits) FROM signs").get == FEW + 200
