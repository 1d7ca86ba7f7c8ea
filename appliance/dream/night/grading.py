"""The night model's opinion of what the small models propose. It can stop a change, and never bring one about."""

import time
from collections.abc import Sequence
from contextlib import suppress

from appliance.core.errors import ModelUnavailable
from appliance.core.note import Note
from appliance.dream.audit import Verdict
from appliance.dream.night.reading import read_pair, require_ability
from appliance.dream.night_model import NightModel
from appliance.dream.pass_result import Proposal
from appliance.dream.plan import Merge
from appliance.dream.wording.passages import find_passages
from appliance.inference.task import Task

LEAST_ODDS = 0.2  # the other models have agreed, so only a clear no stops a change
_SHOWN = 500  # characters of an extracted note

_SORTING = Task(
    "An agent wrote this section of its log. Is it worth remembering for months? Name its sort in one word.\n"
    "fix: a cause and its fix, or a lesson\n"
    "rule: a decision, a preference or an instruction that stands\n"
    "fact: how something is set up, or another lasting fact\n"
    "status: a check, a count or a passing state\n"
    "activity: what was done that day, with nothing to learn from it\n"
    "plan: things still to do",
    (
        ("Morning check\n- all 6 services up, disk 61%\n- no new mail", "status"),
        ("Export failed\nThe CSV had a BOM. Opening it as utf-8-sig solved that.", "fix"),
        ("Afternoon\n- wrote two posts and answered comments\n- pushed the changes", "activity"),
        ("Drucker\nDer Drucker hängt an 10.0.0.9, Treiber liegen im Wiki.", "fact"),
    ),
)
_LASTING = {"fix": "a fix or a lesson", "rule": "a decision or a standing instruction", "fact": "a lasting fact"}
_PASSING = {"status": "a passing state", "activity": "an account of the day's work", "plan": "things still to do"}
_DIFFERENCES = {
    "more": "a detail in this note that the other lacks",
    "conflict": "a contradiction between the notes",
    "other": "that the notes are about different things",
}


def grade_proposals(night: NightModel, proposals: Sequence[Proposal], *, until: float) -> None:
    """The least certain come first. What there is no time for, or the model fails at, stands on the others' word."""
    with suppress(ModelUnavailable):  # the report has it from `night.trouble`
        for proposal in sorted(filter(is_gradable, proposals), key=lambda one: one.verdict.score or 0):
            if time.monotonic() > until:
                return
            change = proposal.change
            opinion = _grade_merge(night, change) if isinstance(change, Merge) else _grade_note(night, change.note)
            proposal.opinion = opinion
            if opinion and not opinion.upheld:
                proposal.verdict = opinion


def is_gradable(proposal: Proposal) -> bool:
    """Identical texts, and decisions that an agent recorded as such, have no score and need no opinion."""
    is_upheld = proposal.verdict.upheld and proposal.verdict.score is not None
    return is_upheld and proposal.action in ("merge", "create")


def _grade_merge(night: NightModel, merge: Merge) -> Verdict | None:
    reading = read_pair(night, *find_passages(merge.survivor.body, merge.copy.body), [merge.survivor, merge.copy])
    if reading is None:
        return None
    if reading.same >= LEAST_ODDS:
        return Verdict(True, reading.same, "The night model finds nothing lost.")
    difference = _DIFFERENCES[max(_DIFFERENCES, key=lambda name: getattr(reading, name))]
    return Verdict(False, reading.same, f"The night model finds {difference}.", is_close_call=True)


def _grade_note(night: NightModel, note: Note) -> Verdict | None:
    if not night.may_read([note]):
        return None
    require_ability(night)
    sorts, text = [*_LASTING, *_PASSING], f"{note.given_title or ''}\n{note.body}".strip()[:_SHOWN]
    if not (answer := night.choose(_SORTING, text, sorts, about=[note])):
        return None
    odds = dict(zip(sorts, answer, strict=True))
    if (lasting := sum(odds[sort] for sort in _LASTING)) >= LEAST_ODDS:
        sort = _LASTING[max(_LASTING, key=odds.__getitem__)]
        finds = "reads it as" if lasting > 0.5 else "finds that it may be"
        return Verdict(True, lasting, f"The night model {finds} {sort}.")
    sort = _PASSING[max(_PASSING, key=odds.__getitem__)]
    return Verdict(False, lasting, f"The night model reads it as {sort}.", is_close_call=True)
