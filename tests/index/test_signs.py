"""The one-bit search, with an embedder whose vectors all lean one way."""

import math
import operator

import pytest

from appliance.index import signs, vectors
from appliance.index.scope import FEW, Filter, scope_of
from appliance.index.search.nearest import find_nearest
from tests.index.small_index import ALL, DIMENSIONS, HERE, THERE, embed, embed_all, note, one_by_one, put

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
            near = find_nearest(db, index.signs, scope_of(db, ALL), query, 10)
            assert db.execute("SELECT passage FROM passages WHERE text = ?", (word,)).get in near
            assert db.execute("SELECT count(DISTINCT bits) FROM signs").get == FEW + 200


def count_by_hand(db, partitions, query, reach):
    strongest = sorted(range(len(query)), key=lambda at: abs(signs.centre(db, query)[at]))[len(query) // 2 :]

    def list_signs(vector):
        values = signs.centre(db, vector)
        return [values[at] > 0 for at in strongest]

    asked, stored = (
        list_signs(query),
        db.execute("SELECT passage, partition, vector FROM passages JOIN notes USING (note)"),
    )
    counts = {
        one: sum(map(operator.ne, asked, list_signs(vector))) for one, place, vector in stored if place in partitions
    }
    bound = sorted(counts.values())[reach - 1] if len(counts) >= reach else math.inf
    return {passage for passage, count in counts.items() if count < bound}


def test_the_planes_follow_every_change_and_agree_with_counting_row_by_row(index, monkeypatch):
    monkeypatch.setattr(signs, "PAGE", 100)

    def write(numbers, word):
        put(index, *(note(f"n{one}", f"{word}{one} of{one % 7}", place=(HERE, THERE)[one % 3 == 0]) for one in numbers))

    changes = [
        lambda: write(range(20), "few"),
        lambda: write(range(300), "first"),
        lambda: write(range(290, 310), "edited"),
        lambda: put(index, removed=[f"n{number}.md" for number in range(0, 310, 2)]),
        lambda: write(range(100, 200), "again"),
        lambda: vectors.use_embedder(index, "another", DIMENSIONS),
        lambda: (index.clear(), write(range(400, 650), "anew")),
    ]
    for change in changes:
        change()
        embed_all(index)
        with index.reading() as db:
            query = vectors.direction_of(db, embed("of3 first17 again150"))
            for among in (ALL, Filter(THERE.__eq__)):
                partitions = scope_of(db, among).partitions
                for reach in (10, 90):
                    found = index.signs.find_closest(db, partitions, query, reach)
                    assert sorted(found) == sorted(count_by_hand(db, partitions, query, reach))
