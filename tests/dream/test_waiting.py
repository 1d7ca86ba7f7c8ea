"""A night follows what has changed, and misses nothing for it."""

from datetime import timedelta

import pytest

from appliance.core.access import OWNER
from appliance.dream import run, waiting
from appliance.dream.waiting import find_waiting
from appliance.index import lookup
from appliance.inference.child import Child
from appliance.librarian.admin.reindex import rebuild_index
from appliance.librarian.reviews.questions import Question, store_questions
from appliance.librarian.trusted import views
from appliance.nervous import examined
from tests.dream.passes.test_patterns import BACKUPS, TIMEOUTS


@pytest.fixture
def look(without_models, box):
    """Gives the ids that were looked at and those that wait, and then marks all but some as examined."""

    def look_once(but=()):
        library, looked_at = box.library, []

        def pick(records):
            looked_at.extend(records)
            return examined.find_unexamined(library.nervous, "test", looked_at)

        found = find_waiting(library, "test", "mergeable", pick)
        examined.mark(library.nervous, "test", [lookup.get(library.index, one) for one in found if one not in but])
        return {note_id for note_id, _ in looked_at}, set(found)

    return look_once


def test_only_what_changed_or_was_left_is_looked_at(look, box):
    first, second = (box.owner.write(body)["id"] for body in ("Port 80.", "The van is blue."))
    assert look(but=[first]) == ({first, second}, {first, second})
    assert look() == ({first, second}, {first})
    look()
    assert look() == (set(), set())
    box.owner.patch(f"/notes/{second}", json={"body": "The van is red."}, headers={"If-Match": "*"})
    box.restart()
    assert look() == ({second}, {second})


def test_a_long_backlog_stays_in_sight(look, box, monkeypatch):
    monkeypatch.setattr(waiting, "MOST_CARRIED", 1)
    notes = {box.owner.write(body)["id"] for body in ("Port 80.", "The van is blue.")}
    assert [look(but=notes)[1] for _ in range(2)] == [notes, notes]


def test_a_note_that_is_forgotten_or_changed_behind_a_rebuild_waits_again(look, box):
    note = box.owner.write("Port 80.")
    look(), look()
    examined.forget(box.library.nervous, [lookup.get(box.library.index, note["id"])])
    assert look()[1] == {note["id"]}
    look()
    file = box.notebook / note["path"]
    with box.library.writing():
        file.write_text(file.read_text().replace("Port 80.", "Port 81."))
        rebuild_index(box.library, OWNER)
    assert look()[1] == {note["id"]}


def test_a_dream_with_nothing_new_starts_no_process_and_time_still_tells(box, monkeypatch):
    agent = box.agent("scout")
    for body in BACKUPS:
        agent.write(body)
    agent.call("POST", "/history", {"body": TIMEOUTS[0]})
    brief = agent.write("The gate is open.", "yard", expires=(box.clock.now() + timedelta(days=2)).isoformat())
    box.owner.dream()
    topics = box.owner.call("GET", "/topics")["results"]
    with monkeypatch.context() as patch:
        patch.setattr(Child, "call", lambda *_, **__: pytest.fail("A child was started."))
        box.clock.advance(timedelta(days=1))
        assert box.owner.dream()["troubles"] == []
    assert box.owner.call("GET", "/topics")["results"] == topics != []
    box.clock.advance(timedelta(days=2))
    box.owner.dream()
    assert box.owner.note(brief["id"])["status"] == "archived"


def test_memory_md_is_worded_again_only_when_it_could_differ(without_models, box, monkeypatch):
    notes = [box.owner.write(body) for body in ("The van is blue.", "The van is red.")]
    box.owner.write("The gate is open.", expires=(box.clock.now() + timedelta(days=2)).isoformat())
    view, render, worded = box.notebook / "projects/ops/MEMORY.md", views.render_readable, []
    monkeypatch.setattr(views, "render_readable", lambda *arguments: worded.append(1) or render(*arguments))

    def morning():
        worded.clear()
        views.write_changed_memory_views(box.library)
        return view.read_text() if worded else None

    first = morning()
    assert ("gate" in first, morning()) == (True, None)
    view.unlink()
    assert morning() == first
    box.clock.advance(timedelta(days=3))
    assert "gate" not in morning()
    pair = [lookup.get(box.library.index, note["id"]) for note in notes]
    store_questions(box.library, [Question.between("conflict", pair, "They clash.")], box.clock.now())
    assert "DISPUTED" in morning()
    box.owner.write("Rent is due.")
    assert ("Rent" in morning(), morning()) == (True, None)


def test_an_edit_that_the_box_did_not_hear_of_is_found_in_its_turn(without_models, box, monkeypatch, tmp_path):
    monkeypatch.setattr(run, "FILES_A_NIGHT", 2)
    note, *_ = (box.owner.write(body) for body in ("Port 80.", "The van is blue.", "Rent is due."))
    (link := tmp_path / "link.md").hardlink_to(box.notebook / note["path"])
    box.library.wait_for_hand_edits()
    link.write_text(link.read_text().replace("Port 80.", "Port 81."))
    for _ in range(2):
        box.clock.advance(timedelta(days=1))
        box.owner.dream()
    assert box.owner.note(note["id"])["body"] == "Port 81."
