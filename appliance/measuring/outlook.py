"""What the measurements mean for an owner. These are estimates, as they scale up a short run."""

from dataclasses import dataclass

from appliance.dream import summaries
from appliance.dream.passes.order import PASSES
from appliance.dream.run import MODELS_UNTIL


@dataclass(frozen=True)
class Night:
    minutes: float  # the dream's time limit
    notes: int  # new ones that it can compare, if every second one repeats another
    notes_with_night_model: int | None  # None, like the next, on a box without that model
    summary_seconds: float | None
    most_summaries: int


def estimate_night(minutes: float, *, note_seconds: float, summary_seconds: float | None) -> Night:
    """Comparing notes gets a share of the night. The night model's summaries get a share of what is left at its end."""
    usable = minutes * 60 * MODELS_UNTIL
    comparing = usable * next(one.share for one in PASSES if one.name == "duplicates")
    with_model = None
    if summary_seconds is not None:
        left = usable - summaries.MOST_IN_A_NIGHT * summary_seconds / summaries.SHARE
        with_model = _round(max(0, min(comparing, left)) / note_seconds)
    return Night(minutes, _round(comparing / note_seconds), with_model, summary_seconds, summaries.MOST_IN_A_NIGHT)


def _round(count: float) -> int:
    """To two digits, as more would promise too much."""
    return int(float(f"{count:.2g}"))
