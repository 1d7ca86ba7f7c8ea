import json
from contextlib import closing
from pathlib import Path

import pytest

from appliance.dream.audit import audit
from appliance.dream.passes.duplicates import find_duplicates
from appliance.inference.grader import Grader
from appliance.inference.judge import Judge
from tests.dream.small_memory import SmallMemory, note

PAIRS = [json.loads(line) for line in (Path(__file__).with_name("more_pairs.jsonl")).read_bytes().splitlines()]


@pytest.fixture(scope="module")
def judge(models):
    with closing(Judge(models["judge"])) as model:
        yield model


@pytest.fixture(scope="module")
def grader(models):
    with closing(Grader(models["grader"])) as model:
        yield model


def edges(plan):
    return {(merge.copy, merge.survivor) for merge in plan.merges}


@pytest.mark.parametrize("body", ["The pump is in the shed.", "水泵在棚子里。"])
def test_a_thousand_copies_merge_into_the_newest_without_a_model(body):
    notes = [note(body if number % 2 else f"**{body}**") for number in range(1000)]
    memory = SmallMemory(notes)
    plan = find_duplicates(memory)
    assert edges(plan) == {(copy, notes[-1]) for copy in notes[:-1]}
    assert (memory.calls, plan.trouble, plan.examined) == (0, None, notes)


def test_without_the_judge_twins_still_merge_and_the_rest_waits():
    notes = [
        note("Ana has the key."),
        note("The key is with Ana."),
        note("Der Ofen ist aus."),
        note("der ofen ist aus"),
    ]
    memory = SmallMemory(notes)
    plan = find_duplicates(memory)
    assert edges(plan) == {(notes[2], notes[3])}
    assert (plan.trouble, memory.calls, plan.examined) == ("The judge is missing.", 1, [])  # all are neighbours here


@pytest.mark.parametrize("titles", [("Host A", "Host B"), ("oak", "elm"), ("Rack 1", "Rack 2"), ("北京", "上海")])
def test_titles_that_tell_one_body_apart_keep_both_notes(judge, titles):
    assert not find_duplicates(SmallMemory([note("The disk is full.", title) for title in titles], judge)).merges


def test_a_title_with_the_only_name_makes_its_note_the_richer():
    titled, bare = note("The disk is full.", "Disk of Orion"), note("The disk is full.")
    assert edges(find_duplicates(SmallMemory([titled, bare]))) == {(bare, titled)}


def test_a_title_that_repeats_the_body_does_not_count():
    older, newer = note("The disk is full.", "Full disk"), note("The disk is full.", "Disk status")
    assert edges(find_duplicates(SmallMemory([older, newer]))) == {(older, newer)}


def test_every_merge_leads_straight_to_the_last_survivor(judge):
    bodies = ["The clinic bought a scanner.", "the clinic bought a scanner", "The clinic purchased a scanner."]
    notes = [note(body) for body in [*bodies, "A scanner was bought by the clinic."]]
    assert edges(find_duplicates(SmallMemory(notes, judge))) == {(copy, notes[-1]) for copy in notes[:-1]}


def test_a_richer_note_beats_a_newer_one(judge):
    richer, newer = note("The clinic bought a scanner in March."), note("The clinic bought a scanner.")
    assert edges(find_duplicates(SmallMemory([richer, newer], judge))) == {(newer, richer)}


def test_the_older_stays_when_the_newer_would_drop_what_it_stood_for(judge):
    archived = note("The clinic bought a scanner.", "Purchase 17")
    older, newer = note("The clinic bought a scanner."), note("A scanner was bought by the clinic.")
    memory = SmallMemory([older, newer], judge, archived={older.id: [archived]})
    assert edges(find_duplicates(memory)) == {(newer, older)}


@pytest.mark.parametrize(
    ("bodies", "kinds"),
    [
        (["I love Chinese food", "I hate Chinese food"], []),
        (["Ana reports to Ivo.", "Ivo reports to Ana."], []),
        (["The trip was postponed.", "The trip was cancelled."], ["merge"]),
        (["Ana is Acme's CTO", "Ana administers Acme's GitHub"], []),
        (["Invoice AB-120 was paid.", "Invoice AB-121 was paid."], []),
        (["Entry to the gallery is free.", "Entry to the gallery is free for students."], []),
        ([f"Run took {time} ms" for time in (41, 47, 52, 38, 60)], []),
    ],
)
def test_what_the_owner_is_asked(judge, bodies, kinds):
    plan = find_duplicates(SmallMemory([note(body) for body in bodies], judge))
    assert not plan.merges
    assert [question.kind for question in plan.questions] == kinds


@pytest.mark.parametrize(
    "bodies",
    [
        ["Der Antrag wurde genehmigt.", "Der Antrag wurde abgelehnt."],
        ["销售额增加了。", "销售额减少了。"],
        ["The pump is in the shed. " * 60, "The shed is where the pump is. " * 60],
    ],
)
def test_what_the_models_cannot_read_is_counted_and_left_alone(judge, bodies):
    notes = [note(body) for body in bodies]
    plan = find_duplicates(SmallMemory(notes, judge))
    assert (plan.merges, plan.questions, plan.trouble) == ([], [], None)
    assert plan.unreadable == plan.examined == notes


def test_out_of_time_leaves_the_note_in_hand_for_the_next_night(judge):
    memory = SmallMemory([note("Ana has the key."), note("The key is with Ana.")], judge, calls_allowed=1)
    plan = find_duplicates(memory)
    assert (memory.calls, plan.merges, plan.examined) == (1, [], [])


def survivors(pair, judge, grader):
    notes = {side: note(pair[side], pair.get(f"title_{side}")) for side in "ab"}
    plan = find_duplicates(SmallMemory(list(notes.values()), judge))
    gone = [merge.copy for merge in plan.merges if audit(merge, grader).upheld]
    return {side for side in notes if notes[side] not in gone}


def test_no_tricky_pair_loses_anything(judge, grader):
    def needed(pair):
        return {pair["trap"][0]} if pair["label"] == "adds" else {"a", "b"}

    differing = [pair for pair in PAIRS if pair["label"] != "same"]
    assert [pair for pair in differing if not needed(pair) <= survivors(pair, judge, grader)] == []


def test_most_restatements_merge(judge, grader):
    left = [len(survivors(pair, judge, grader)) for pair in PAIRS if pair["label"] == "same"]
    assert left.count(1) >= 0.75 * len(left) > 0
