from contextlib import closing
from datetime import timedelta

import pytest
from msgspec.structs import replace

from appliance.dream import day_check
from appliance.dream.passes.conflicts import find_conflicts
from appliance.index import nearby
from appliance.inference.child import Child
from appliance.inference.judge import Judge
from bench.harness import QUIET, eventually
from tests.dream.small_memory import SmallMemory, note

BY_DAY = QUIET.replace("check_minutes = 0", "check_minutes = 0.01")
LONG = "The pump is in the shed. " * 60


@pytest.fixture(scope="module")
def judge(models):
    with closing(Judge(models["judge"])) as model:
        yield model


def flagged(judge, notes):
    plan = find_conflicts(SmallMemory(notes, judge))
    assert (plan.merges, plan.changes, plan.examined) == ([], [], notes)
    return [question.notes for question in plan.questions]


@pytest.mark.parametrize(
    "bodies",
    [
        ("I love Chinese food", "I hate Chinese food"),
        ("The proxy listens on port 80.", "The proxy listens on port 81."),
        ("The audit is due on 3 May.", "The audit is due on 10 May."),
        ("The mill was founded in 1962.", "The mill was founded in 1926."),
        ("Ana is the treasurer of the club.", "Ivo is the treasurer of the club."),
        ("Logs are kept for 30 days.", "Logs are kept for a year."),
        ("We use Redis as the cache.", "We use Valkey as the cache."),
        ("Ana reports to Ivo.", "Ivo reports to Ana."),
        ("The gate is locked at night.", "The gate is not locked at night."),
        ("Our self-hosted proxy listens on port 80.", "Our self-hosted proxy listens on port 81."),
        ("Das Lager ist voll.", "Das Lager ist nicht voll."),
        ("代理的端口是80。", "代理的端口是81。"),
        (f"{LONG}It holds 40 litres.", f"{LONG}It holds 60 litres."),
    ],
)
def test_notes_that_cannot_both_hold_make_one_question(judge, bodies):
    notes = [note(body) for body in bodies]
    assert flagged(judge, notes) == [tuple(notes)]


@pytest.mark.parametrize(
    "bodies",
    [
        ("Ana is Acme's CTO", "Ana administers Acme's GitHub"),
        ("Ana works with Ivo.", "Ivo works with Ana."),
        ("Invoice AB-120 was paid.", "Invoice AB-121 was paid."),
        ("Uptime this week: 99.2%", "Uptime this week: 99.9%"),
        ("The lease starts on 3 May.", "The lease ends on 9 June."),
        ("Run took 41 ms", "Run took 47 ms"),
        ("The backup succeeded.", "The backup failed."),
        ("The boiler was serviced on 3 May.", "The boiler was serviced on 9 November."),
        ("The disk is 71% full.", "The disk is 74% full.", "The disk is 78% full."),
        ("6月3日的销售额为8600元。", "6月4日的销售额为9150元。"),
        (
            "**Cold stores (March):** Rents rose 12% in Leith, and 3 of 9 sites are full. Ask Frostline for a quote.",
            "**Packing robots (Kyo survey):** 40% of growers trial one, and payback takes 5 years. Most still pack by "
            "hand, because soft fruit bruises and the seasonal crews cost less than a lease would.",
        ),
        ("Die Filiale in Bremen hat 14 Kassen.", "Die Filiale in Trier hat 6 Kassen."),
    ],
)
def test_other_things_and_other_occasions_make_none(judge, bodies):
    assert flagged(judge, [note(body) for body in bodies]) == []


def test_titles_can_name_two_things_or_merely_repeat_the_values(judge):
    bodies = "The proxy listens on port 80.", "The proxy listens on port 81."
    assert not flagged(judge, [*map(note, bodies, ("Host A", "Host B"))])
    assert flagged(judge, [*map(note, bodies, ("Port 80", "Port 81"))])


def test_the_items_of_one_imported_list_conflict_only_in_a_value(judge):
    def list_items(*bodies):
        return [replace(note(body, "Stack"), origin=f"import:{body}", source="MEMORY.md") for body in bodies]

    assert not flagged(judge, list_items("Ana is the treasurer of the club.", "Ivo is the treasurer of the club."))
    assert flagged(judge, list_items("The proxy listens on port 80.", "The proxy listens on port 81."))


def test_two_tellings_of_the_old_value_are_no_series(judge):
    bodies = "The fee is 40 euros.", "The fee is €40.", "The fee is 55 euros."
    assert flagged(judge, [note(body) for body in bodies])


def test_without_the_judge_a_suspicious_pair_waits():
    notes = [note("I love Chinese food"), note("I hate Chinese food"), note("The pump is in the shed.")]
    plan = find_conflicts(SmallMemory(notes))
    assert (plan.questions, plan.examined, plan.trouble) == ([], notes[2:], "The judge is missing.")


def test_a_conflict_is_flagged_by_day_announced_and_not_asked_again_at_night(start_box):
    box = start_box(BY_DAY)
    ids = [box.owner.write(text)["id"] for text in ("I love Chinese food", "I hate Chinese food")]
    [event] = eventually(lambda: box.owner.call("GET", "/events", topic="review.opened")["results"])
    [review] = box.owner.everything("/reviews")
    assert event["data"] == {"kind": "conflict", "notes": ids} == {key: review[key] for key in ("kind", "notes")}
    assert [(hit["status"], hit["disputed"]) for hit in box.owner.search("Chinese food")] == [("active", True)] * 2
    assert box.owner.dream()["reviews"] == []


def test_by_day_no_process_starts_for_notes_that_are_not_suspicious(box, monkeypatch):
    monkeypatch.setattr(Child, "_start", lambda _: pytest.fail("A process was started."))
    before = box.clock.now() - timedelta(seconds=1)
    notes = [box.owner.write(text) for text in ("I love Chinese food", "Run took 41 ms", "Run took 47 ms")]
    notes.append(box.owner.write("I hate Chinese food", "elsewhere"))
    box.settle()
    ids = nearby.list_touched(box.library.index, after=before, until=box.clock.now() + timedelta(seconds=1), limit=9)
    assert set(ids) == {one["id"] for one in notes}
    day_check.check(box.library, ids)
    assert box.owner.everything("/reviews") == []


def test_a_same_title_conflict_that_is_a_restatement_closes_itself(box):
    for text in ("The clinic bought a scanner.", "A scanner was bought by the clinic."):
        box.owner.write(text, title="Scanner")
    assert [review["kind"] for review in box.owner.everything("/reviews")] == ["conflict"]
    box.owner.dream()
    assert box.owner.everything("/reviews") == []
    assert [one["disputed"] for one in box.owner.everything("/m/ops")] == [False]
