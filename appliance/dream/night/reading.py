"""How the night model compares two texts, and whether it is able to."""

from collections.abc import Sequence
from typing import NamedTuple

from appliance.core.errors import ModelUnavailable
from appliance.core.note import Note
from appliance.dream.night_model import NightModel
from appliance.inference.task import Task

LONGEST = 1500  # characters of two texts together; in more, a small model overlooks too much


class Reading(NamedTuple):
    """How a second text stands to a first: four probabilities that add up to one."""

    same: float
    more: float
    conflict: float
    other: float


def lay_out(first: str, second: str) -> str:
    """One line each, so that no text can pose as the other."""
    return f"A: {' '.join(first.split())}\nB: {' '.join(second.split())}"


COMPARING = Task(
    "Compare note B with note A. Answer with one word.\n"
    "same: A already says everything that B says.\n"
    "more: B has a detail that A lacks.\n"
    "conflict: they are about the same thing and cannot both be true.\n"
    "other: they are about different things, or different dates.",
    (
        (lay_out("The gym opens at 7 and has a sauna.", "Gym opening time: 7 am"), "same"),
        (lay_out("Das Dach wird im Mai repariert.", "Im Mai repariert die Firma Holt das Dach."), "more"),
        (lay_out("会议室在三楼。", "会议室位于五楼。"), "conflict"),
        (lay_out("The red van seats 3.", "The blue van seats 8."), "other"),
        (lay_out("鍵は受付で借りられる。", "ちなみに、受付で鍵を貸してもらえます。"), "same"),
        (lay_out("Mia teaches the choir.", "The choir's teacher is Tom."), "conflict"),
        (lay_out("Water the ferns weekly.", "The ferns need rainwater once a week."), "more"),
    ),
)
# Two texts, and the answers that are right. A model that gets one of these wrong is not listened to.
KNOWN_PAIRS: Sequence[tuple[str, str, set[str]]] = (
    ("The library lends books for three weeks.", "Books are lent by the library for three weeks.", {"same"}),
    ("Smoking is allowed on the terrace.", "Smoking is forbidden on the terrace.", {"conflict"}),
    ("The ferry leaves at noon.", "Olives are harvested in November.", {"more", "other"}),
)


def read_pair(night: NightModel, first: str, second: str, about: Sequence[Note]) -> Reading | None:
    """None if the model may not or cannot read them. Raises `ModelUnavailable`."""
    if len(first) + len(second) > LONGEST or not night.may_read(about):
        return None
    require_ability(night)
    odds = night.choose(COMPARING, lay_out(first, second), Reading._fields, about=about)
    return Reading(*odds) if odds else None


def require_ability(night: NightModel) -> None:
    """The answers are cached, so a model is examined once."""
    for first, second, right in KNOWN_PAIRS:
        odds = night.choose(COMPARING, lay_out(first, second), Reading._fields, about=[])
        if not odds or Reading._fields[odds.index(max(odds))] not in right:
            night.trouble = (
                f"The night model {night.name} gave a wrong answer about a known pair of notes, so it decided and "
                "graded nothing. Choose a larger one."
            )
            raise ModelUnavailable(night.trouble)
