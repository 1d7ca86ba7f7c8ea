import dataclasses
from datetime import timedelta, timezone

import pytest

from appliance.core.errors import Invalid
from appliance.index import lookup
from appliance.index.changed import list_changed
from tests.index.small_index import ALL, HERE, START, THERE, crowd, embed, embed_all, found, ids, note, put

MINUTE = timedelta(minutes=1)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, "dcba"),
        ({"readable": lambda place: place == THERE}, "d"),
        ({"readable": lambda place: False}, ""),
        ({"statuses": ("archived",)}, "e"),
        ({"forms": ("history",)}, "f"),
        ({"kind": "decision"}, "b"),
        ({"agent": "bo"}, "cb"),
        ({"tags": ("ÜBER",)}, "ba"),
        ({"tags": ("über", "ops")}, "a"),
        ({"tags": ("'; --",)}, ""),
        ({"thread": "run"}, "ca"),
        ({"thread": "run", "agent": "bo"}, "c"),
        ({"since": START + MINUTE, "until": START + 3 * MINUTE}, "cb"),
        ({"until": (START + MINUTE).astimezone(timezone(timedelta(hours=9)))}, "a"),
        ({"written_since": START + 3 * MINUTE}, "da"),
    ],
)
def test_a_filter_means_the_same_to_every_query(index, fields, expected):
    common = {"body": "same text", "triggers": ("text",)}
    put(
        index,
        note("a", tags=("Über", "ops"), thread="run", edited=START + 9 * MINUTE, **common),
        note("b", minute=1, kind="decision", agent="bo", tags=("über",), **common),
        note("c", minute=2, also_by=("bo",), thread="run", **common),
        note("d", minute=3, place=THERE, form="plain", **common),
        note("e", minute=4, status="archived", thread="run", **common),
        note("f", minute=5, form="history", **common),
    )
    embed_all(index)
    filter = dataclasses.replace(ALL, **fields)
    assert ids(lookup.list_page(index, filter, limit=10)[0]) == list(expected)
    assert ids(note for note, _ in lookup.with_triggers(index, filter, "A text.")) == sorted(expected)
    assert sum(lookup.count_by_place(index, filter).values()) == len(expected)
    assert sorted(found(index, "text", filter)) == sorted(expected)
    assert sorted(found(index, "absent", filter, vector=embed("text"))) == sorted(expected)


def test_pages_hold_every_note_once_while_others_are_written(index):
    notes = [note(f"n{n}", minute=n // 4 - 3, place=THERE if n % 3 else HERE) for n in range(24)]
    notes.append(note("ancient", created=START.replace(year=1)))
    put(index, *notes)
    page, cursor = lookup.list_page(index, ALL, limit=5)
    while cursor:
        put(index, note(f"late{len(page)}", minute=99))
        more, cursor = lookup.list_page(index, ALL, limit=5, cursor=cursor)
        assert more
        page += more
    assert page == sorted(notes, key=lambda each: each.age_key, reverse=True)


@pytest.mark.parametrize("cursor", ["", "x", "!!", "aGVsbG8", "日本", "_w"])
def test_a_bad_cursor_is_refused(index, cursor):
    with pytest.raises(Invalid, match="cursor"):
        lookup.list_page(index, ALL, limit=5, cursor=cursor)


def test_equal_bodies_and_names_count_among_active_notes_of_one_place(index):
    first = note("a", "The port is 80", name="port")
    put(
        index,
        first,
        note("b", "the  port is 80", name="port", agent="bo"),
        note("c", first.body, place=THERE, name="port"),
        note("d", first.body, status="superseded", name="port"),
        note("e", first.body, form="plain"),
        note("f", "The port is 81"),
    )
    assert ids(lookup.with_body(index, HERE, first.body)) == ["a"]
    assert ids(lookup.find_exact_duplicates(index, first)) == ["b"]
    assert ids(lookup.find_named(index, HERE, "ana", "port")) == ["a"]


def test_titles_clash_only_when_given_and_unnamed(index):
    first, named = note("a", given_title="Daily  Plan"), note("c", given_title="daily plan", name="plan")
    alone = note("d", given_title="Daily Plan", place=THERE)
    put(
        index,
        first,
        note("b", "Another plan.", given_title="daily plan"),
        named,
        alone,
        note("e", "Daily Plan"),
        note("f", "Daily Plan"),
    )
    assert list(dict(lookup.find_same_title(index, first, limit=5))) == ["b"]
    assert lookup.find_same_title(index, named, limit=5) == lookup.find_same_title(index, alone, limit=5) == []
    assert [ids(group) for group in lookup.list_title_clashes(index)] == [["a", "b"]]


def test_the_last_successor_follows_a_chain_that_grows_and_is_cut(index):
    chain = [note(f"n{n}", status="superseded", superseded_by=f"n{n + 1}") for n in range(200)]
    put(index, *chain, note("n200"))
    assert {lookup.last_successor(index, each) for each in chain} == {"n200"}
    assert ids(lookup.predecessors(index, "n200")) == ["n199"]
    put(index, note("n200", superseded_by="n201"), note("n201"))
    assert lookup.last_successor(index, chain[0]) == "n201"
    put(index, note("n150"))
    assert lookup.last_successor(index, chain[0]) == "n150"
    put(index, removed=["n100.md"])
    assert lookup.last_successor(index, chain[0]) == "n100"
    assert lookup.last_successor(index, note("n201")) is None


def test_a_circle_of_successors_ends(index):
    circle = [note("a", superseded_by="b"), note("b", superseded_by="c"), note("c", superseded_by="a")]
    put(index, *circle, itself := note("d", superseded_by="d"))
    assert [lookup.last_successor(index, each) for each in (*circle, itself)] == ["c", "a", "b", None]


def test_mergeable_lists_the_last_written_first_across_pages(index):
    notes = crowd(1100)
    put(index, *notes, note("x", name="status"), note("y", form="plain"), note("z", status="archived"))
    assert list(list_changed(index, "mergeable")) == [(each.id, each.text_hash) for each in reversed(notes)]
