"""The separate check on a merge. It sees only the two notes, and asks another model than the one that proposed it."""

from dataclasses import dataclass

from appliance.core.text import normal_form
from appliance.core.wording.diff import Diff
from appliance.dream.plan import Grading, Merge
from appliance.dream.wording.passages import find_passages, make_legible
from appliance.dream.wording.titles import find_lost_value, list_lost_words
from appliance.dream.wording.vetoes import may_narrow
from appliance.inference.calibration import Name, Signs, load_calibration, weigh_odds
from appliance.librarian.notes.disagreement import LONGEST

_SAME_MEANING = "Here are two sentences:\n{0}\n{1}\nDo they have the same meaning?", ("yes", "no")
_ENTAILMENT = (
    "Premise: {0}\nHypothesis: {1}\nDoes the premise entail the hypothesis?",
    ("yes", "it is not possible to tell", "no"),
)
_SAME_IF_SHUFFLED = 0.8  # the least probability that a shuffle has the same meaning, whatever else speaks for it


@dataclass(frozen=True)
class Verdict:
    upheld: bool
    score: float | None  # the grader's confidence, or None if it was not asked
    reason: str
    is_close_call: bool = False  # an objection that is little sign of a pass gone wrong


def audit(merge: Merge, grader: Grading) -> Verdict:
    """Whether the survivor may stand for the copy. Raises `ModelUnavailable` if that takes the grader and it fails."""
    survivor, copy = merge.survivor, merge.copy
    if survivor.id == copy.id or survivor.place != copy.place:
        return Verdict(False, None, "A note can only be merged into another note in the same place.")
    verdict = Verdict(True, None, "The two notes have the same text.")
    if normal_form(survivor.body) != normal_form(copy.body):
        verdict = _grade(survivor.body, copy.body, grader, "the two notes say the same")
        if verdict.upheld and _is_narrowed(Diff(*find_passages(survivor.body, copy.body))):
            return Verdict(False, verdict.score, "The longer note may limit what the other says.", is_close_call=True)
    if lost := find_lost_value(survivor, copy):
        return Verdict(False, None, f"Only one of the titles says “{lost}”.")
    if verdict.upheld and list_lost_words(survivor, copy):
        title = _grade(survivor.title, copy.title, grader, "the two titles mean the same")
        return verdict if title.upheld and verdict.score else title
    return verdict


def list_signs(survivor: str, copy: str, grader: Grading) -> tuple[Name, Signs] | None:
    """The calibration that applies, and the grader's answers. None if it cannot read the texts."""
    if max(len(survivor), len(copy)) > LONGEST:
        return None
    passages = find_passages(survivor, copy)
    texts = make_legible(*passages)
    if not all(map(grader.reads, texts)):
        return None
    questions = ((_ENTAILMENT, texts), (_SAME_MEANING, texts), (_SAME_MEANING, texts[::-1]))
    entailment, forth, back = (grader.choose(prompt.format(*pair), options) for (prompt, options), pair in questions)
    if not (entailment and forth and back):
        return None
    diff = Diff(*passages)
    # Its answer swings with which text it reads first.
    entailed, same = weigh_odds(entailment[0]), (weigh_odds(forth[0]) + weigh_odds(back[0])) / 2
    # The grader says yes to texts that look alike, so the more they do, the more a slight doubt means.
    doubt = weigh_odds(0.99) - min(entailed, same)
    return "audit of a shuffle" if diff.is_shuffle else "audit", {
        "entailment": entailed,
        "sameness": same,
        "no contradiction": -weigh_odds(entailment[2]),
        "doubt within one frame": -doubt * diff.frame,
        "doubt about moved words": -doubt * (diff.is_rewired or diff.is_displaced) * min(diff.shares),
    }


def _is_narrowed(diff: Diff) -> bool:
    """The grader takes "is closed on Mondays" to mean "is closed"."""
    return len(diff.edits) == 1 and not diff.edits[0][1] and may_narrow(diff)


def _grade(survivor: str, copy: str, grader: Grading, claim: str) -> Verdict:
    if not (graded := list_signs(survivor, copy, grader)):
        return Verdict(False, None, "The grader cannot read these notes.")
    calibration = load_calibration(graded[0])
    score = calibration.score(graded[1])
    is_doubted = graded[0] == "audit of a shuffle" and graded[1]["sameness"] < weigh_odds(_SAME_IF_SHUFFLED)
    if score < calibration.threshold or is_doubted:
        return Verdict(False, score, f"The grader doubts that {claim}.", is_close_call=score >= calibration.doubt)
    return Verdict(True, score, "The grader agrees that nothing is lost.")
