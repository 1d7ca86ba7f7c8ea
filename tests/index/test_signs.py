"""The one-bit search, with an embedder whose vectors all lean one way."""

import math
import operator
from array import array

import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.index import _signs, signs, vectors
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
    def centre(vector):
        values, common = array("b", vector), array("f", signs.common(db) or bytes(4 * len(vector)))
        lean = sum(map(operator.mul, values, common))
        return [value - lean * part for value, part in zip(values, common, strict=True)]

    strongest = sorted(range(len(query)), key=list(map(abs, centre(query))).__getitem__)[len(query) // 2 :]

    def list_signs(vector):
        values = centre(vector)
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


def test_the_copy_follows_every_change_and_agrees_with_counting_row_by_row(index, monkeypatch):
    monkeypatch.setattr(signs, "PAGE", 100)

    def write(numbers, word):
        put(index, *(note(f"n{one}", f"{word}{one} of{one % 7}", place=(HERE, THERE)[one % 3 == 0]) for one in numbers))

    changes = [
        lambda: write(range(20), "few"),
        lambda: write(range(300), "first"),
        lambda: write(range(290, 310), "edited"),
        lambda: put(index, removed=[f"n{number}.md" for number in range(0, 310, 2)]),
        lambda: write(range(100, 200), "again"),
        lambda: vectors.use_embedder(index, "another", DIMENSIONS, COMMON),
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


@given(st.lists(st.floats(width=32, allow_nan=False, allow_infinity=False), min_size=1, max_size=40))
def test_quantizing_rounds_as_python_does_and_pads_to_whole_bytes_of_signs(vector):
    scale = 127 / (max(map(abs, vector)) or 1)
    assert list(array("b", vectors.quantize(vector))) == [round(scale * one) for one in vector] + [0] * (
        -len(vector) % 8
    )


@pytest.mark.parametrize("width", [1, 8, 13])
def test_rows_of_any_width_are_counted_to_their_last_bit(width):
    rows = bytearray(bytes(width - 1) + b"\x80" + bytes(width) + bytes(width))
    partitions, ones = array("I", [1, 1, 7]), b"\xff" * width
    assert _signs.find_closest(rows, partitions, b"\0\1", bytes(width), ones, 2) == [1]
    assert _signs.find_closest(rows, partitions, b"\0\1", bytes(width), ones, 3) == [0, 1]


@pytest.mark.parametrize(
    "call",
    [
        lambda: vectors.quantize([1, math.nan]),
        lambda: _signs.take_signs(bytes(9), None),
        lambda: _signs.mark_strongest(bytes(8), bytes(40)),
        lambda: _signs.find_closest(bytearray(15), array("I", [1, 1]), b"\0\1", bytes(8), bytes(8), 1),
        lambda: _signs.find_closest(bytearray(16), array("I", [1, 1]), b"\0\1", bytes(8), bytes(7), 1),
    ],
)
def test_what_does_not_fit_is_refused_unread(call):
    with pytest.raises(ValueError, match=r"finite|size|fit"):
        call()
