"""What the measurements mean for an owner. These are estimates, as they scale up a short run."""

from dataclasses import dataclass

from appliance.dream import summaries
from appliance.dream.passes.order import PASSES
from appliance.dream.run import MODELS_UNTIL
from appliance.dream.view import FEW_FRESH


@dataclass(frozen=True)
class Pace:
    """The night model's times."""

    summary_seconds: float  # to read a section and sum it up
    pair_seconds: float  # to read two short notes both ways


@dataclass(frozen=True)
class Night:
    minutes: float  # the dream's time limit
    notes: int  # new ones that it can compare, if every second one repeats another
    notes_with_night_model: int | None  # None, like the next, on a box without that model
    pace: Pace | None
    most_summaries: int


def estimate_night(minutes: float, *, note_seconds: float, pace: Pace | None) -> Night:
    """Each pass gets a share of the time that is left, and so do the night model's summaries at the end."""
    usable = minutes * 60 * MODELS_UNTIL
    shares = {one.name: one.share for one in PASSES}
    notes = usable * shares["duplicates"] / note_seconds
    with_model = None
    if pace:
        reading = pace.pair_seconds / 2  # seconds for each note
        summing_up = summaries.MOST_IN_A_NIGHT * pace.summary_seconds / summaries.SHARE
        within_its_share = usable / (note_seconds + reading / shares["open pairs"])
        before_summaries = (usable - summing_up) / (note_seconds + reading)
        with_model = _round(max(0, min(notes, FEW_FRESH, within_its_share, before_summaries)))
    return Night(minutes, _round(notes), with_model, pace, summaries.MOST_IN_A_NIGHT)


def _round(count: float) -> int:
    """To two digits, as more would promise too much."""
    return int(float(f"{count:.2g}"))
