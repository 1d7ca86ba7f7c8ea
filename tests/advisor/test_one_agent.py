"""What one agent's history, and its questions, are enough for."""

import base64
import contextlib
from datetime import date, timedelta

import pytest

from tests.advisor.fleet import NO_MODEL, advise, decide, go_to, log
from tests.web.console.helpers import sign_in

FAILURE = "The push to the registry failed with 401 unauthorized."
TASK = "Still pending: the renewal of the Halvorsen warehouse lease."
LESSONS = [
    "Lesson: always send a test copy of the newsletter before mailing the whole list.",
    "Never mail the newsletter to the whole list without a test copy.",
    "Always send a test copy of the newsletter first, and only then mail the list.",
]
QUESTION = "Which forwarder handles the Valparaiso shipments?"


@pytest.fixture
def box(start_box):
    return start_box(NO_MODEL)


def move_in(agent, days):
    """Daily files of years ago, by the number of their day."""
    named = {f"memory/{date(2021, 5, 1) + timedelta(day)}.md": text for day, text in days.items()}
    files = [{"path": path, "data": base64.b64encode(text.encode()).decode()} for path, text in named.items()]
    agent.call("POST", "/imports", {"files": files, "project": "ops"})


def keep_asking(box, agent, question, days=range(3), **query):
    for day in days:
        go_to(box, days=day, hours=9)
        assert agent.call("GET", "/ask", q=question, **query)["verdict"] == "nothing"


def find_on_disk(box, text):
    return [file.name for file in box.data.rglob("*") if file.is_file() and text.encode() in file.read_bytes()]


def test_a_mistake_that_an_old_workspace_repeats_gets_a_rule_in_its_own_words(box):
    fix = "Fixed by running regctl login before the push."
    move_in(box.agent("scout"), {0: f"- {FAILURE} {fix}", 4: f"- {FAILURE}", 9: f"- {FAILURE}"})
    (made,) = advise(box)
    assert made["finding"].startswith("scout has hit the same failure on 3 days from 01 May 2021 to 10 May 2021")
    assert made["change"]["text"] == f"A known failure: “{FAILURE}” What helps: “{fix}”"
    assert made["replay"].startswith("2 of the 3 failures came after a fix had been written down")


def test_a_failure_gets_its_latest_fix_even_from_the_next_line_under_a_plain_heading(box):
    newer = "Fixed by renewing the registry token with regctl login in the deploy script."
    days = {
        0: f"- {FAILURE} Fixed by waiting ten minutes and trying the push once more.",
        4: f"## Afternoon\n- {FAILURE}\n- {newer}\n\n## Evening\n- Fixed the registry's logo by scaling it down.",
        9: f"- {FAILURE}",
    }
    move_in(box.agent("scout"), days)
    (made,) = advise(box)
    assert made["change"]["text"].endswith(f"What helps: “{newer}”")


def test_a_lesson_that_is_written_down_again_and_again_becomes_a_rule_and_gets_a_report(box):
    scout = box.agent("scout")
    for day, lesson in enumerate(LESSONS):
        assert advise(box) == []
        log(box, scout, lesson, day, project="ops")
    (made,) = advise(box)
    assert (made["symptom"], made["change"]["text"], len(made["evidence"])) == ("repeated-lesson", LESSONS[-1], 3)
    assert "the project ops" in made["warning"]
    decide(box, made, "approve")
    assert LESSONS[-1] in scout.get("/briefing").text
    log(box, scout, LESSONS[0], 10, project="ops")
    advice = box.owner.call("POST", "/advice")
    assert advice["made"] == []
    assert advice["reported"][0]["outcome"]["detail"].startswith("The symptom is still there. It is in 1 of the 1")


def test_a_rejected_lesson_stays_away_in_other_words(box):
    scout = box.agent("scout")
    for day, lesson in enumerate(LESSONS):
        log(box, scout, lesson, day)
    decide(box, advise(box)[0], "reject")
    log(box, scout, "Always send a test copy of the newsletter to Ilka first, never the whole list.", 4)
    assert advise(box) == []


def test_a_template_a_report_a_private_lesson_and_one_of_long_ago_become_no_rule(box):
    scout, other = box.agent("scout"), box.agent("other")
    reports = [
        "Sent the weekly invoices to the Harbour office.",
        "The weekly invoices went to the Harbour office by noon.",
        "Weekly invoices for the Harbour office are sent and filed.",
    ]
    for day, (report, lesson) in enumerate(zip(reports, LESSONS, strict=True)):
        log(box, scout, f"{report}\n\nNever wake the owner before seven in the morning.", day)
        log(box, scout, lesson, day, project="private")
    assert advise(box) == []
    move_in(other, {**{day: f"- {lesson}" for day, lesson in enumerate(LESSONS)}, 90: "- Wrote the report."})
    assert advise(box) == []


def test_a_failure_that_its_agent_has_long_left_behind_gets_nothing(box):
    move_in(box.agent("scout"), {0: f"- {FAILURE}", 4: f"- {FAILURE}", 9: f"- {FAILURE}", 90: "- Wrote the report."})
    assert advise(box) == []


def test_a_task_that_is_carried_over_for_weeks_gets_advice_and_a_report(box):
    scout = box.agent("scout")
    for day in range(0, 20, 4):
        assert advise(box) == []
        log(box, scout, TASK, day)
    (made,) = advise(box)
    assert (made["symptom"], made["change"], len(made["evidence"])) == ("stalled-task", None, 5)
    assert made["replay"].endswith("on 1 more day.")
    decide(box, made, "approve")
    log(box, scout, "Wrote the report.", 24)
    assert box.owner.call("POST", "/advice")["reported"][0]["outcome"]["gone"] is True


def test_a_question_that_keeps_finding_nothing_is_the_owners_alone_and_lapses_with_its_answer(box):
    scout, other = box.agent("scout"), box.agent("other")
    keep_asking(box, scout, QUESTION, [0, 0, 1])
    assert advise(box) == []
    keep_asking(box, scout, QUESTION.lower(), [2])
    (made,) = advise(box)
    assert made["finding"] == f"scout asked 4 times since 03 March, and found nothing: “{QUESTION.lower()}”"
    with contextlib.closing(sign_in(box)) as console:
        assert QUESTION in console.get("/proposals").text
    seen = other.get("/briefing").text + other.get("/events?after=0").text + other.get("/search?q=forwarder").text
    assert "alparaiso" not in seen

    box.owner.write("Andes Cargo is the forwarder that handles the Valparaiso shipments.")
    assert advise(box) == []
    assert box.owner.call("GET", f"/proposals/{made['id']}")["state"] == "lapsed"


def test_no_private_question_is_kept_nor_one_with_a_credential_and_a_purge_finds_the_others(box):
    scout = box.agent("scout")
    keep_asking(box, scout, "Where is the zanzibar diary?", project="Private")
    keep_asking(box, scout, "Is zanzibar's token ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6?", range(3, 6))
    assert (advise(box), find_on_disk(box, "zanzibar")) == ([], [])

    keep_asking(box, scout, QUESTION, range(6, 9))
    assert len(advise(box)) == 1
    box.owner.call("POST", "/purge", {"text": "Valparaiso shipments", "confirm": True})
    keep_asking(box, scout, QUESTION, [9])
    assert find_on_disk(box, "Valparaiso") == []
