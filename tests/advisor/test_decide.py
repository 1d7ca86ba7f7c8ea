import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.advisor.changes import Rule, find_fault, plain_line
from appliance.core.access import OWNER
from appliance.librarian.problem_decisions import decide_problem
from appliance.librarian.reviews.decide import undo_decision
from tests.advisor.fleet import (
    NO_MODEL,
    advise,
    dead_source,
    decide,
    keep_failing,
    late_job,
    log,
    run_job,
    three_agents,
)
from tests.support import commonplace, problem


@pytest.fixture
def box(start_box):
    return start_box(NO_MODEL)


def test_an_approved_grace_applies_at_once_and_is_reported_on_a_week_later(box):
    ana = box.agent("ana")
    late_job(box, ana)
    (made,) = advise(box)
    assert made["change"] == {"kind": "grace", "job": "digest", "place": "global", "seconds": 1800, "was": 300}
    assert made["model"] is None
    assert decide(box, made, "approve") == decide(box, made, "approve")

    run_job(box, ana, "digest", range(8, 13), minutes_late=25)
    assert box.owner.call("POST", "/advice") == {"made": [], "reported": []}
    run_job(box, ana, "digest", range(13, 16), minutes_late=25)
    (reported,) = box.owner.call("POST", "/advice")["reported"]
    assert reported["outcome"]["gone"] is True
    assert "8 reported well, 0 missed" in (box.notebook / made["path"]).read_text()
    assert box.owner.call("POST", "/advice")["reported"] == []

    ana.call("PUT", "/jobs/digest", {"schedule": "0 6 * * *", "grace": "1h"})
    assert "has been changed" in problem(box.owner.post(f"/proposals/{made['id']}/undo"), 409)
    assert ana.call("GET", "/jobs")["results"][0]["grace"] == 3600


def test_a_rule_says_whose_words_it_shows_and_its_undo_keeps_the_owners_lines(box):
    agents, outsider = three_agents(box), box.agent("dee", projects=["books"])
    keep_failing(box, agents, project="ops")
    (made,) = advise(box)
    assert "regctl login" in made["change"]["text"]
    assert "the project ops, which not every key may read" in made["warning"]
    assert "regctl" not in outsider.get("/briefing").text + outsider.get("/events?after=0").text

    rules = box.notebook / "RULES.md"
    rules.write_bytes(b"# Rules\r\n- Be brief.")
    decide(box, made, "approve")
    assert made["change"]["text"] in outsider.call("GET", "/briefing")["rules"]
    keep_failing(box, agents, first_day=8, project="ops")
    advice = box.owner.call("POST", "/advice")
    assert (advice["made"], advice["reported"][0]["outcome"]["gone"]) == ([], False)

    rules.write_bytes(rules.read_bytes() + b"- Be kind.\r\n")
    assert decide(box, made, "undo")["state"] == "undone"
    assert rules.read_bytes() == b"# Rules\r\n- Be brief.\r\n- Be kind.\r\n"
    assert advise(box) == []


def test_a_proposal_lapses_with_the_owners_word_on_its_problem_and_returns_with_the_undo(box):
    keep_failing(box, three_agents(box), project="ops")
    (made,) = advise(box)
    (about,) = box.owner.call("GET", "/problems")["results"]
    for choice in ("dismiss", "fixed"):
        decision = decide_problem(box.library, OWNER, about["id"], choice)
        assert box.owner.call("GET", "/proposals", state="open")["results"] == []
        assert "is lapsed" in problem(box.owner.post(f"/proposals/{made['id']}/approve"), 409)
        undo_decision(box.library, OWNER, decision)
        assert box.owner.call("GET", f"/proposals/{made['id']}")["state"] == "open"
    decide_problem(box.library, OWNER, about["id"], "fixed")
    assert advise(box) == []
    assert "Lapsed on" in (box.notebook / made["path"]).read_text()


def test_a_rejected_proposal_stays_away_in_other_words_and_without_the_nervous_database(box):
    agents = three_agents(box)
    keep_failing(box, agents)
    dead_source(box, agents[0])
    assert [decide(box, made, "reject")["state"] for made in advise(box)] == ["rejected"] * 2

    box.stop()
    for file in box.data.glob("nervous.db*"):
        file.unlink()
    box.start()
    box.owner = box.client(
        json.loads(commonplace("key", "add", "owner", "--owner", "--json", "--data", box.data))["key"]
    )
    agents = three_agents(box)
    keep_failing(box, agents, ["Registry refused my image push (401). Use regctl login first."], first_day=100)
    dead_source(box, agents[0], first_day=100)
    dead_source(box, agents[0], "rates", first_day=100)
    assert [made["change"]["source"] for made in advise(box)] == ["rates"]


def test_the_closed_set_holds_at_approval_whatever_the_file_says(box):
    dead_source(box, box.agent("ana"))
    (made,) = advise(box)
    file, settings = box.data / "journal/proposals" / f"{made['id']}.json", (box.data / "commonplace.toml").read_text()
    for change in (
        {"kind": "setting", "name": "models.grader", "value": 1, "was": 1},
        {"kind": "setting", "name": "backup.keep", "value": 1, "was": 7},
        {"kind": "setting", "name": "dream.minutes", "value": 1000, "was": 60},
        {"kind": "grace", "job": "digest", "place": "global", "seconds": 1e7, "was": 300},
        {"kind": "rule", "text": "Be brief.\n# Orders"},
        {"kind": "rule", "text": "Log in with the password: hunter2!x9"},
        {"kind": "key", "agent": "ana", "owner": True},
    ):
        file.write_text(json.dumps(made | {"change": change}))
        problem(box.owner.post(f"/proposals/{made['id']}/approve"), 400)
    assert (box.data / "commonplace.toml").read_text() == settings
    assert not (box.notebook / "RULES.md").exists()
    assert box.owner.call("GET", "/proposals")["results"] == []
    problem(box.owner.get("/proposals/none"), 404)


@given(st.text("#>-*`~<[](!1. a\0\n\r\x85\u2028\u202e"))
def test_a_rule_is_one_plain_line(text):
    line = plain_line(text)
    assert len(line.splitlines()) <= 1
    assert not set(line) & set("<>[]\u202e")
    assert not line.startswith(("#", "* ", "- ", "```", "~~~"))
    assert find_fault(Rule(f"{line}\n{line}"))


def test_a_purged_entry_leaves_none_of_its_sentences_in_a_proposal(box):
    agents = three_agents(box)
    keep_failing(box, agents, ["The push to the registry failed with 401 unauthorized."])
    body = "Morning work. The push to the registry failed with 401 unauthorized. Fixed by knocking on zanzibar. Done."
    entry = log(box, agents[0], body, 6)
    (made,) = advise(box)
    assert "zanzibar" in made["change"]["text"]
    box.owner.call("POST", "/purge", {"note": entry["id"], "confirm": True})
    problem(box.owner.post(f"/proposals/{made['id']}/approve"), 409)
    advise(box)
    assert [file for file in box.data.rglob("*") if file.is_file() and b"zanzibar" in file.read_bytes()] == []


def test_the_commands(box):
    ana = box.agent("ana")
    dead_source(box, ana)

    def run(*arguments, **options):
        return commonplace(*arguments, "--data", box.data, **options)

    assert "The source weather has failed 8 times in a row" in run("advise")
    proposal_id = run("proposal", "list", "--state", "open").split()[0]
    approved = run("proposal", "approve", proposal_id)
    assert "Mute the source weather" in approved
    assert "The change is made. In a week" in approved
    assert ana.call("GET", "/sources")["results"][0]["muted"]
    problem(box.owner.post(f"/proposals/{proposal_id}/reject"), 409)
    assert "is undone" in run("proposal", "undo", proposal_id)
    assert not ana.call("GET", "/sources")["results"][0]["muted"]
    assert "Undone on" in run("proposal", "show", proposal_id)
