"""Captured talk is found, and keeps out of the way of what agents write down."""

from datetime import timedelta

import pytest

from appliance.index import logs

QUESTION = "Which port does the ferry API use?"


def capture(box, agent, said):
    start = box.clock.now() - timedelta(minutes=5)
    turns = [
        {
            "program": "codex",
            "conversation": f"c{number % 7}",
            "asked": asked,
            "answered": answered,
            "at": (start + timedelta(seconds=number)).isoformat(),
        }
        for number, (asked, answered) in enumerate(said)
    ]
    return agent.call("POST", "/turns", {"project": "ops", "turns": turns})


def test_more_talk_than_a_search_has_candidates_hides_no_note(box):
    scout = box.agent("scout")
    note = scout.write("The ferry's web service listens on 8443.", tags=["captured"])
    entry = scout.call("POST", "/history", {"body": "Moved the ferry to another port.", "project": "ops"})
    boats = [f"{first}{second}ling" for first in "bcdfghjklm" for second in ("ar", "el", "im", "on", "ut")]
    capture(box, scout, [(QUESTION, f"Do you mean the ferry API of the {boat}?") for boat in boats])
    box.settle()
    found = scout.call("GET", "/recall", q=QUESTION)["results"]
    assert {found[0]["id"], found[2]["id"]} == {note["id"], entry["id"]}
    assert all(found[place]["text"].startswith("Asked: ") for place in (1, 3, 4))


def test_what_was_only_said_comes_first(box):
    scout = box.agent("scout")
    scout.write("Backups run at night.")
    capture(box, scout, [(QUESTION, "It listens on port 8443.")])
    assert scout.call("GET", "/recall", q="ferry port")["results"][0]["text"].endswith("8443.")


def test_talk_is_no_log_to_the_dream_and_stays_out_of_the_daily_note(box):
    scout, decided = box.agent("scout"), "We decided to move the wiki to Postgres, because SQLite kept locking."
    capture(box, scout, [("What did we decide?", decided)])
    entry = scout.call("POST", "/history", {"body": "Checked the ropes.", "project": "ops"})
    assert [list(log.entries) for log in logs.list_latest_logs(box.library.index, 100)] == [[entry["id"]]]
    box.owner.dream()
    assert box.owner.search("Postgres") == []
    (day,) = scout.call("GET", "/daily/today")["agents"]
    assert [one["id"] for one in day["entries"]] == [entry["id"]]


@pytest.mark.parametrize(
    ("turn", "cause"), [({"asked": " "}, "neither"), ({"at": "noon"}, "`at`"), ({"asked": "x" * 4001}, "4000")]
)
def test_a_bad_turn_is_refused_with_its_cause(box, turn, cause):
    good = {"program": "codex", "conversation": "c", "asked": "Hello", "at": "2026-03-14T09:00:00Z"}
    reply = box.agent("scout").post("/turns", json={"project": "ops", "turns": [good, good | turn]})
    assert (reply.status_code, cause in reply.json()["detail"], box.owner.everything("/export")) == (400, True, [])
