"""The separate check on a merge. It sees the two notes and nothing of how the pass decided."""

from dataclasses import dataclass

from appliance.core.text import normal_form
from appliance.dream.plan import Grading, Merge
from appliance.dream.wording.changes import exchanges, is_reordered, passages
from appliance.dream.wording.language import is_readable
from appliance.dream.wording.titles import lost_particular, lost_words
from appliance.dream.wording.vetoes import veto

_SAME_MEANING = "Here are two sentences:\n{0}\n{1}\nDo they have the same meaning?"
_ENTAILMENT = "Premise: {0}\nHypothesis: {1}\nDoes the premise entail the hypothesis?"

_BAR = 0.35
_BAR_REORDERED = 0.6
_BAR_EXCHANGED = 0.8


@dataclass(frozen=True)
class Verdict:
    upheld: bool
    score: float | None  # the grader's confidence, or None if it was not asked
    reason: str


def audit(merge: Merge, grader: Grading) -> Verdict:
    """Whether the survivor may stand for the copy. Raises `ModelUnavailable` if that takes the grader and it fails."""
    survivor, copy = merge.survivor, merge.copy
    if survivor.id == copy.id or survivor.place != copy.place:
        return Verdict(False, None, "A note can only be merged into another note in the same place.")
    if lost := lost_particular(survivor, copy) or " ".join(lost_words(survivor, copy)):
        return Verdict(False, None, f"Only one of the titles says “{lost}”.")
    if normal_form(survivor.body) == normal_form(copy.body):
        return Verdict(True, None, "The two notes have the same text.")
    if not (is_readable(survivor.body) and is_readable(copy.body)):
        return _UNREAD
    verdicts = []
    for pair in passages(survivor.body, copy.body):
        verdicts.append(_audit_passages(*pair, grader))
        if not verdicts[-1].upheld:
            return verdicts[-1]
    return min(verdicts, key=lambda verdict: verdict.score or 0)


_UNREAD = Verdict(False, None, "The grader cannot read these notes.")


def _audit_passages(survivor: str, copy: str, grader: Grading) -> Verdict:
    if objection := veto(survivor, copy):
        return Verdict(False, None, f"The notes differ: {objection}.")
    if not (grader.reads(survivor) and grader.reads(copy)):
        return _UNREAD
    same = grader.choose(_SAME_MEANING.format(survivor, copy), ("yes", "no"))
    entailed = grader.choose(_ENTAILMENT.format(survivor, copy), ("yes", "it is not possible to tell", "no"))
    if same is None or entailed is None:
        return _UNREAD
    score = (same[0] + entailed[0]) / 2
    bar = _BAR_EXCHANGED if exchanges(survivor, copy) else _BAR_REORDERED if is_reordered(survivor, copy) else _BAR
    if score < bar:
        return Verdict(False, score, "The grader doubts that the two notes say the same.")
    return Verdict(True, score, "The grader agrees that nothing is lost.")
