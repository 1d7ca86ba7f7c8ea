"""The time that the box has lived through. Only in that time could anyone have used a note.

It is kept beside the counts of use, so that whoever loses those loses this too, and every note starts afresh.
"""

import functools
from dataclasses import dataclass
from datetime import datetime, timedelta

from appliance.dream.waiting import find_waiting
from appliance.librarian.library import Library
from appliance.nervous.nights import Night, add_arrivals, add_night, find_arrival, find_unarrived, load_nights

JUMP = timedelta(days=300)  # between two dreams; the clock is more likely wrong than the box that idle
ALWAYS_LIVED = timedelta(days=2)  # of a gap between two dreams, so that a restart loses nothing
SETTLING = timedelta(days=3)

_DAY = timedelta(days=1).total_seconds()


@dataclass(frozen=True)
class Lifetime:
    nights: list[Night]  # the oldest first; the last is tonight

    @property
    def total(self) -> float:
        return sum(night.lived for night in self.nights)

    @property
    def has_jumped(self) -> bool:
        """Whether the clock has leapt ahead, and has yet to stand for a few nights."""
        stood = 0.0
        for night in reversed(self.nights):
            if night.jumped:
                return stood < 0.9 * SETTLING.total_seconds()  # dreams do not start on the very second
            stood += night.lived
        return False

    def doubts(self, written: datetime) -> bool:
        """Whether the clock may have jumped since then. A record that has only just begun cannot rule it out."""
        unsure = self.has_jumped or self.total < SETTLING.total_seconds()
        return unsure and self.nights[-1].at - written.timestamp() > JUMP.total_seconds()

    def days_ago(self, days: int) -> float | None:
        """The moment since which the box has lived this many days, if it has."""
        now, left = self.nights[-1].at, days * _DAY
        for night in reversed(self.nights):
            if night.lived >= left:
                return min(night.at - left, now - days * _DAY)
            left -= night.lived
        return None


def lifetime(library: Library) -> Lifetime:
    past = load_nights(library.nervous)
    now, started = library.clock.now().timestamp(), library.uptime.started().timestamp()
    last = past[-1].at if past else started
    if now - last > JUMP.total_seconds():
        return Lifetime([*past, Night(now, 0, jumped=True)])
    lived = min(now - last, max(now - started, ALWAYS_LIVED.total_seconds()))
    return Lifetime([*past, Night(now, max(lived, 0), jumped=False)])


def newcomers(library: Library, life: Lifetime, ids: list[str], *, days: int) -> set[str]:
    """Those of these notes that cannot have been on the box for so many days, whatever they say."""
    before_tonight = life.total - life.nights[-1].lived
    arrivals = ((note_id, find_arrival(library.nervous, note_id, default=before_tonight)) for note_id in ids)
    return {note_id for note_id, arrival in arrivals if life.total - arrival < days * _DAY}


def record_night(library: Library) -> None:
    life = lifetime(library)
    tonight = life.nights[-1]
    add_night(library.nervous, tonight)
    # A note that a crash leaves out arrives a night later.
    new = find_waiting(library, "arrivals", "current", functools.partial(find_unarrived, library.nervous))
    add_arrivals(library.nervous, new, life.total - tonight.lived)
