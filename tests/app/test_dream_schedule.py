from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from appliance.app import background, dream_schedule
from bench.harness import QUIET, eventually


def dreams_between(box, start, hours):
    """The local times at which a dream falls due, looking every ten minutes."""
    due = []
    for step in range(hours * 6):
        box.clock.set(start + timedelta(minutes=10 * step))
        if night := dream_schedule.due_night(box.library):
            dream_schedule.mark_dreamt(box.library, night)
            due.append(f"{box.clock.local():%d %H:%M}")
    return due


@pytest.mark.parametrize(
    ("start", "at", "expected"),
    [
        (datetime(2026, 3, 28, 12, tzinfo=UTC), "02:00", ["29 03:00", "30 02:00"]),
        (datetime(2026, 10, 24, 12, tzinfo=UTC), "02:00", ["25 02:00", "26 02:00"]),
        (datetime(2026, 10, 24, 12, tzinfo=UTC), "2:30", ["25 02:30", "26 02:30"]),
    ],
)
def test_one_dream_on_a_night_when_the_clocks_change(start_box, start, at, expected):
    box = start_box(f'{QUIET}at = "{at}"\n[server]\ntimezone = "Europe/Berlin"\n')
    assert dreams_between(box, start, 48) == expected


@pytest.mark.parametrize(("at", "expected"), [("15:00", ["01 15:00", "02 15:00"]), ("09:00", ["02 09:00"])])
def test_a_changed_hour_counts_from_the_change(start_box, at, expected):
    box = start_box(f'{QUIET}[server]\ntimezone = "UTC"\n')
    assert dreams_between(box, datetime(2026, 5, 1, tzinfo=UTC), 12) == ["01 02:00"]
    box.library.settings = replace(box.library.settings, dream=replace(box.library.settings.dream, at=at))
    assert dreams_between(box, datetime(2026, 5, 1, 12, tzinfo=UTC), 30) == expected


def test_a_clock_that_was_years_ahead_does_not_stop_the_dreams(start_box):
    box = start_box(f'{QUIET}[server]\ntimezone = "UTC"\n')
    dreams_between(box, datetime(2040, 1, 1, tzinfo=UTC), 3)
    assert dreams_between(box, datetime(2026, 5, 1, 12, tzinfo=UTC), 24) == ["02 02:00"]


def test_a_box_that_was_off_for_nights_catches_up_with_one_dream(start_box, monkeypatch):
    monkeypatch.setattr(background, "LOOK_EVERY", 0.05)
    box = start_box("[models]\nfetch = false\n")
    eventually(lambda: box.library.nervous.recall("last night"))
    assert box.owner.everything("/dreams") == []
    box.stop()
    box.clock.advance(timedelta(days=3))
    box.start()
    eventually(lambda: dream_schedule.due_night(box.library) is None)
    box.restart()
    assert len(list(box.data.parent.glob("data-backups/*.tar.zst"))) == 1
    assert [report["accepted"] for report in box.owner.everything("/dreams")] == [True]
