import dataclasses
import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from appliance.index import lookup, vectors
from appliance.index.lookup import Filter
from appliance.index.passages import PASSAGE_BYTES, split_passages
from appliance.index.related import weigh_words
from appliance.index.search import keywords
from appliance.index.search.records import search
from appliance.index.store import Index
from appliance.inference.embedder import Embedder
from tests.index.small_index import ALL, HERE, THERE, crowd, embed, embed_all, found, ids, note, put

TEXTS = {
    "idiom": "今天玩成语接龙游戏",
    "grow": "语言能力的成长需要接触",
    "cat": "我的猫很可爱",
    "tokyo": "東京のサーバーを再起動した",
    "seoul": "서버를 다시 시작했습니다",
    "thai": "วันนี้อากาศดีมาก",
    "hindi": "सर्वर बंद है",
    "dec54": "The team settled the retention question in DEC-0054 after a long discussion last week",
    "dec45": "DEC-0045 replaces ticket 0054",
    "conf": "Raise worker_connections in /etc/nginx/nginx.conf before the next load test starts",
    "nginx": "The nginx talk at the conf",
    "cpp": "The parser was rewritten in C++17 for speed",
    "c": "The driver is written in C.",
    "sharp": "The desktop client uses C#",
    "quote": 'The shell choked on a "b in the argument list',
    "plan": "a b test for plan b",
    "near": "FTS5 reads NEAR( as an operator in a query",
    "close": "Near the station",
    "name": "Frau Müller owns the Straße project",
    "hamlet": "To be or not to be",
    "elephant": "Postgres 🐘 is up 👍🏽",
    "flag": "Office 🇩🇪 opens",
    "arrow": "Use => for lambdas",
    "universe": "The universe of stocks that the fund follows",
    "university": "A university",
    "bought": "Ana bought two disks",
    "serve": "The backup runs every night at two",
}


@pytest.fixture(scope="module")
def embedder(models):
    embedder = Embedder(models["embedder"])
    yield embedder
    embedder.close()


@pytest.fixture(scope="module")
def library(tmp_path_factory, embedder):
    index = Index(tmp_path_factory.mktemp("index"))
    put(index, *(note(id, text, minute=n, thread="one") for n, (id, text) in enumerate(TEXTS.items())))
    vectors.use_embedder(index, embedder.fingerprint, embedder.dimensions)
    vectors.embed_pending(index, embedder.embed_all, limit=100)
    yield index
    index.close()


@pytest.mark.parametrize(
    ("query", "first"),
    [
        *[(query, "idiom") for query in ("成语", "成语接龙", "龙", "什么时候玩了接龙")],
        ("猫", "cat"),
        ("サーバー", "tokyo"),
        ("ｻｰﾊﾞｰ", "tokyo"),
        ("서버", "seoul"),
        ("อากาศ", "thai"),
        ("सर्वर", "hindi"),
        ("DEC-0054", "dec54"),
        ("what does dec-0054 say?", "dec54"),
        ("DEC-0045", "dec45"),
        ("nginx.conf", "conf"),
        ("worker_connections", "conf"),
        ("C++", "cpp"),
        ("C", "c"),
        ("c#", "sharp"),
        ('a "b', "quote"),
        ("NEAR(", "near"),
        ("muller", "name"),
        ("STRASSE", "name"),
        ("to be or not to be", "hamlet"),
        ("🐘", "elephant"),
        ("👍", "elephant"),
        ("🇩🇪", "flag"),
        ("=>", "arrow"),
        ("universe", "universe"),
        ("buying a disk", "bought"),
    ],
)
def test_the_note_with_that_text_comes_first(library, embedder, query, first):
    assert found(library, query)[0] == first
    assert found(library, query, vector=embedder.embed(query))[0] == first


def test_meaning_finds_what_shares_no_word(library, embedder):
    query = "schedule for nocturnal data copies"
    assert found(library, query) == []
    hit = search(library, query, embedder.embed(query), ALL, limit=1)[0]
    exact = sum(a * b for a, b in zip(embedder.embed(query), embedder.embed(TEXTS["serve"]), strict=True))
    assert (hit.note.id, hit.coverage, hit.cosine) == ("serve", 0, pytest.approx(exact, abs=0.005))


@given(
    st.text(st.characters() | st.sampled_from('"*^:(){}-+ \0\ud800')) | st.sampled_from(["AND", "x OR", "a" * 99999])
)
def test_any_query_gets_an_ordered_answer(library, query):
    scores = [hit.score for hit in search(library, query, None, ALL, limit=10)]
    assert scores == sorted(scores, reverse=True)


def test_any_text_finds_itself(index):
    @given(st.text(st.characters(codec="utf-8"), max_size=40))
    def check(text):
        put(index, note("a", body := f"{text} x{text}"))
        assert found(index, body) == ["a"]

    check()


@given(
    st.lists(st.sampled_from(["# Head\n", "word ", "Stop. ", "\n", "\n\n", "字" * 150, "x" * 500, "\r\n"]), max_size=60)
)
def test_passages_are_bounded_and_lose_nothing(pieces):
    body = "".join(pieces)
    cut = split_passages(body)
    assert all(len(passage.encode()) <= 2 * PASSAGE_BYTES and passage in body for passage in cut)
    kept = iter("".join(cut))
    assert all(character in kept for character in "".join(body.split()))


def test_a_long_note_is_found_by_its_end_and_shows_that_passage(index):
    filler = "\n\n".join(f"Paragraph {n} says little of interest. " * 5 for n in range(300))
    put(index, note("long", f"Zebras first.\n\n{filler}\n\n## Keys\n\nThe spare key is under the mat."))
    [hit] = search(index, "spare key zebra", None, ALL, limit=5)
    assert (hit.passage, hit.coverage, hit.cosine) == ("## Keys\n\nThe spare key is under the mat.", 1, None)


def test_a_long_note_does_not_crowd_out_the_others(index):
    body = "\n".join(f"# Step\nalpha beta {'alpha beta ' * 20}s{n}" for n in range(1200))
    put(index, note("long", body), *(note(f"n{n}", f"alpha beta and more words here {n}") for n in range(9)))
    embed_all(index)
    assert len(found(index, "alpha beta")) == len(found(index, "absent", vector=embed("alpha beta"))) == 10


def test_coverage_weighs_rare_terms_more(index):
    put(index, *(note(f"n{n}", f"server {n}") for n in range(20)), note("rare", "kafka"))
    rare, common = search(index, "the kafka server", None, ALL, limit=2)
    assert rare.note.id == "rare"
    assert 0 < common.coverage < 0.1 < 0.9 < rare.coverage < 1


def test_a_thread_brings_the_answer_but_never_above_a_note_that_holds_the_query(index):
    thread = ["Good morning", "Lunch?", "No", "Which database? Pick a database today", "Postgres", "Fine", "Bye", "Bye"]
    put(index, *(note(f"t{n}", text, minute=n, thread="chat") for n, text in enumerate(thread)))
    put(index, note("weak", "Among a great many other things, we may some day pick up a second database " + "x " * 99))
    put(index, note("elsewhere", "Unrelated", minute=4, thread="chat", place=THERE))
    assert found(index, "database pick")[:3] == ["t3", "weak", "t4"]
    assert set(found(index, "database pick")) == {"weak", "t1", "t2", "t3", "t4", "t5"}


@pytest.mark.parametrize(
    "fields", [{"body": "Backup: mail is slow"}, {"body": "# Backup\nmail is slow"}, {"given_title": "The backup"}]
)
def test_a_note_about_the_subject_beats_one_that_mentions_it(index, fields):
    put(index, note("about", **{"body": "mail is slow"} | fields), note("mentions", "Mail: backup is slow", minute=1))
    assert found(index, "why is the backup slow?") == ["about", "mentions"]


def test_a_note_without_vectors_competes_by_keyword(index):
    put(index, *crowd(100))
    embed_all(index)
    put(index, note("fresh", "kafka lag"))
    assert found(index, "kafka w1", vector=embed("kafka w1"))[0] == "fresh"


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """Enough notes for every shortcut that a large memory takes, with many copies among them."""
    notes = crowd(3500) + [note(f"copy{n}", "w7 w8 w9", minute=n % 5) for n in range(1000)]
    index = Index(tmp_path_factory.mktemp("crowded"))
    put(index, *notes)
    embed_all(index)
    yield index, notes
    index.close()


def test_answers_depend_on_neither_the_order_of_writes_nor_unreadable_notes(crowded, index):
    first, notes = crowded
    hidden = [replace(each, place=THERE) for each in crowd(700, seed=1, prefix="hidden")]
    put(index, *(replace(each, body="w0 w250 earlier", status="archived") for each in notes[::20]), *hidden[:50])
    embed_all(index)
    put(index, *random.Random(2).sample(notes + hidden, len(notes + hidden)))
    embed_all(index)
    here = Filter(lambda place: place == HERE)
    for fields in ({}, {"agent": "agent1"}, {"tags": ("rare",)}):
        filter = dataclasses.replace(here, **fields)
        for query in ("w0", "w0 w1 w2", "w7 w8 w9", "w250 w0", "w30 w31 w3 w90", "absent"):
            for vector in (None, embed(query)):
                assert search(index, query, vector, filter, limit=20) == search(first, query, vector, filter, limit=20)


def test_a_large_memory_finds_by_either_side_and_fills_the_limit(crowded):
    index, notes = crowded
    for each in notes[:3500:250]:
        shuffled = " ".join(sorted(each.body.split()))
        assert search(index, shuffled, None, ALL, limit=1)[0].coverage == 1
        hits = search(index, "absent", embed(each.body), ALL, limit=1)
        assert hits[0].cosine == pytest.approx(1)
    assert len(found(index, "w0", limit=300)) == len(found(index, "absent", vector=embed("w50"), limit=300)) == 300
    rare = dataclasses.replace(ALL, tags=("rare",))
    assert len(found(index, "w0", rare, vector=embed("w0"), limit=50)) == 35


def test_long_notes_shorten_a_page_and_the_next_one_carries_on(index, monkeypatch):
    monkeypatch.setattr("appliance.index.rows.PAGE_CHARACTERS", 250)
    put(index, *(note(f"n{n}", "ten chars " * 10, minute=n) for n in range(5)))
    first, cursor = lookup.list_page(index, ALL, limit=10)
    second, end = lookup.list_page(index, ALL, limit=10, cursor=cursor)
    assert (ids(first), ids(second), end) == (["n4", "n3", "n2"], ["n1", "n0"], None)
    assert found(index, "chars") == ["n4", "n3", "n2"]


def test_a_common_word_is_weighed_by_a_sample_that_follows_edits_and_the_callers_reach(index, monkeypatch):
    monkeypatch.setattr(keywords, "WORTH_A_SAMPLE", 100)
    monkeypatch.setattr(keywords, "ENOUGH_IN_SAMPLE", 10)

    def weigh(among=ALL):
        return weigh_words(index, among, ["pump"])["pump"]

    put(index, *(note(f"n{one}", "pump" if one < 400 else "valve") for one in range(800)))
    assert weigh() == pytest.approx(math.log(800 / 400), abs=0.3)
    before = weigh()
    put(index, *(note(f"t{one}", "pump", place=THERE) for one in range(200)))
    assert weigh(Filter(HERE.__eq__)) == before
    put(index, *(note(f"n{one}", "valve") for one in range(20, 400)))
    assert weigh(Filter(HERE.__eq__)) == pytest.approx(math.log(801 / 20.5))
