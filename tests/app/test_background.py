"""Background tasks sleep while nothing happens, and wake when something does."""

import threading
from datetime import timedelta

import pytest

from appliance.app import background
from appliance.core.activity import Activity
from bench.harness import eventually


@pytest.fixture
def rests(monkeypatch):
    """The seconds for which each task is resting now, by its thread. The pauses between rounds are cut short."""
    resting, wait = {}, Activity.wait

    def record(self, seen, seconds):
        resting[threading.get_ident()] = seconds
        wait(self, seen, seconds)
        del resting[threading.get_ident()]

    monkeypatch.setattr(Activity, "wait", record)
    for module, name in ((background, "LOOK_EVERY"), (background, "BEAT_EVERY")):
        monkeypatch.setattr(module, name, 0.02)
    return lambda: [seconds for seconds in list(resting.values()) if seconds > 60]


def test_after_a_write_the_chores_are_done_and_the_tasks_rest(rests, start_box):
    box = start_box()
    eventually(lambda: len(rests()) == 2)
    note = box.owner.write("Port 80.")
    box.agent("scout").note(note["id"])
    eventually(lambda: box.library.uses.list_of(note["id"]) and list(box.notebook.glob("daily/*.md")))
    eventually(lambda: len(rests()) == 2)


def test_a_held_lease_keeps_the_watch_awake_until_it_lapses(rests, start_box):
    box = start_box()
    eventually(lambda: len(rests()) == 2)
    box.agent("ana").call("POST", "/leases/coordinator", {"seconds": 600})
    eventually(lambda: len(rests()) == 1)
    head = box.library.events.head
    box.clock.advance(timedelta(seconds=601))
    eventually(lambda: box.library.events.head > head and len(rests()) == 2)


def test_the_watch_rests_no_longer_than_until_a_job_is_due(rests, start_box):
    box = start_box()
    box.agent("ana").call("PUT", "/jobs/report", {"schedule": "10m"})
    eventually(lambda: len(rests()) == 2 and min(rests()) <= 600)


def test_status_names_the_backlog(without_models, box):
    assert box.owner.call("GET", "/status")["backlog"] == []
    box.owner.write("Port 80.")
    box.owner.dream()
    vectors, dream = box.owner.call("GET", "/status")["backlog"]
    assert "vectors: 1. They wait for the embedder." in vectors
    assert dream.endswith("left for the next: 1.")
