"""A problem's days, laid out along a line."""

from datetime import date
from typing import NamedTuple

from appliance.core.clock import Clock
from appliance.librarian.problem_decisions import Overview

FEWEST_DAYS = 14  # of a timeline
NARROWEST = 0.8  # per cent of a timeline, for one day


class Timeline(NamedTuple):
    """Its days are placed in per cent of its width."""

    start: date
    end: date
    width: float  # of one day
    marks: list[tuple[str, date, float]]  # "trouble" or "fix", the day, and its left edge


def lay_out_timeline(clock: Clock, overview: Overview) -> Timeline:
    """From its first day until today, so that a silence shows."""
    fixes = list(overview.fix_days)
    if overview.decided and overview.decided.choice == "fixed":
        fixes.append(clock.local(overview.decided.at).date())
    end = max(clock.local().date(), overview.days[-1], *fixes)
    start = min(overview.days[0], date.fromordinal(end.toordinal() - FEWEST_DAYS + 1))
    width = max(80 / ((end - start).days + 1), NARROWEST)
    marks = [
        (kind, day, round((day - start) / (end - start) * (100 - width), 2))
        for kind, days in (("trouble", overview.days), ("fix", fixes))
        for day in days
    ]
    return Timeline(start, end, round(width, 2), marks)
