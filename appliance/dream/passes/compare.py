"""Whether one note can stand for another, by their wording and the judge's scores."""

from dataclasses import dataclass
from itertools import islice
from typing import Literal

from appliance.core.note import Note
from appliance.core.text import normal_form
from appliance.core.wording.diff import Diff, substitute
from appliance.dream.wording.passages import find_passages, list_role_swaps, pair_with_premises
from appliance.dream.wording.synonyms import SURE, are_alike, find_other_modifier
from appliance.dream.wording.titles import find_lost_value, list_lost_words, pair_titles
from appliance.dream.wording.vetoes import find_veto, may_narrow
from appliance.inference.calibration import Signs, load_calibration, weigh_odds
from appliance.inference.scores import Entailment, Judging
from appliance.librarian.notes.disagreement import LONGEST, Likeness

_LONGEST_PASSAGE = 2500  # characters; two of them never fit in the judge's window
# The judge gives less than this for a detail that the premise lacks, and much more for a loose retelling.
_UNSUPPORTED = 0.05
_MOST_PROBES = 2
# Where one phrase alone was exchanged, the judge must be this sure both ways. If the rest even stands as it stood, the
# embedder must also find the two phrases this alike.
_INTERCHANGEABLE, _SYNONYMS = 0.98, 0.8


@dataclass(frozen=True)
class Finding:
    """`covers` allows a merge, and `likely` is worth asking the owner for one. `unsure` is not worth their time, and
    `unread` means that the judge cannot read the notes."""

    outcome: Literal["covers", "likely", "unsure", "apart", "unread"]
    reason: str = ""
    score: float | None = None


_APART = Finding("apart")
_UNREAD = Finding("unread")


def compare(survivor: Note, copy: Note, judge: Judging, likeness: Likeness) -> Finding:
    """Whether the survivor says all that the copy says."""
    if find_lost_value(survivor, copy):
        return _APART
    if normal_form(survivor.body) == normal_form(copy.body):
        finding = Finding("covers", "The two notes have the same text.", 1)
    else:
        finding = _weigh(list_signs(survivor.body, copy.body, judge, likeness))
    if finding.outcome == "covers" and (lost := list_lost_words(survivor, copy)):
        titles = pair_titles(survivor, copy)
        if not (titles and are_alike(*titles, judge)):
            reason = f"The notes say the same, but only one title says “{' '.join(lost)}”."
            # An imported note's title is the heading that it stood under, and one line may well belong under two.
            return Finding("unsure" if copy.origin else "likely", reason, load_calibration("merge").doubt)
    return finding


def resembles_without_matching(first: Note, second: Note, judge: Judging, likeness: Likeness) -> bool:
    """Whether the notes are one sentence but for a word that is no synonym: two facts cut from one pattern."""
    diff = Diff(first.body[:_LONGEST_PASSAGE], second.body[:_LONGEST_PASSAGE])
    return diff.is_close and _find_unexplained(diff, judge, likeness) is not None


def list_signs(survivor: str, copy: str, judge: Judging, likeness: Likeness) -> Signs | Finding:
    """What speaks for and against a merge, or else the finding that makes weighing it needless."""
    if max(len(survivor), len(copy)) > LONGEST:
        return _UNREAD
    ours, theirs = find_passages(survivor, copy)
    if max(len(ours), len(theirs)) > _LONGEST_PASSAGE:
        return _UNREAD
    diff = Diff(ours, theirs)
    if find_veto(diff):
        return _APART
    if not judge.reads(f"{ours}\n{theirs}") or not (forth := judge.score(ours, theirs)):
        return _UNREAD
    if forth.entails < _UNSUPPORTED:
        return _APART
    if not (back := judge.score(theirs, ours)):
        return _UNREAD
    if back.entails < _UNSUPPORTED and may_narrow(diff):
        return _APART
    if words := _find_unexplained(diff, judge, likeness) or find_other_modifier(diff, judge, likeness):
        reason = f"The notes say the same only if “{words[0]}” means “{words[1]}”."
        return Finding("likely" if min(forth.entails, back.entails) >= SURE else "unsure", reason, 0.5)
    by_sentence = [judge.score(*pair) for pair in pair_with_premises(*diff.texts)]
    added, lost = map(len, diff.own)
    in_favour = {
        "entailment of the weakest sentence": weigh_odds(min(score.entails if score else 0 for score in by_sentence)),
        "entailment back": weigh_odds(back.entails),
        "shared by the survivor": diff.shares[0],
        "shared by the copy": diff.shares[1],
        "words added": min(added, 6) / 3,
        "several sentences": len(by_sentence) > 1,
    }
    against = {
        "contradiction": weigh_odds(max(forth.contradicts, back.contradicts)),
        "words lost": min(lost, 6) / 3,
        "same words": not (added or lost),
        "one edit": len(diff.edits) <= 1,
        "one exchange in one frame": (diff.exchanges == [diff.own]) * diff.frame,
        "a word replaced by no synonym": _changes_sense(diff, judge),
        "one word for another": added == lost == 1,
        "dropped from the frame": any(not a and set(b) & set(diff.own[1]) for a, b in diff.edits) * diff.frame,
        "frame": diff.frame,
        "shuffled": (diff.disorder > 0) * min(diff.shares) ** 4,
        "better the other way round": _probe_roles(diff, forth, judge),
        "rewired": diff.is_rewired * min(diff.shares),
        "displaced": diff.is_displaced * min(diff.shares),
    }
    return in_favour | {name: -value for name, value in against.items()}


def _probe_roles(diff: Diff, forth: Entailment, judge: Judging) -> float:
    """How much better the judge likes the copy with two of its names or numbers exchanged.

    It takes "Ivo is Ana's boss" to follow from "Ivo reports to Ana", but less readily than "Ana is Ivo's boss".
    """
    probes = islice(list_role_swaps(diff), _MOST_PROBES)
    scores = (judge.score(diff.texts[0], probe) for probe in probes)
    return max([0, *(weigh_odds(score.entails) - weigh_odds(forth.entails) for score in scores if score)])


def _find_unexplained(diff: Diff, judge: Judging, likeness: Likeness) -> tuple[str, str] | None:
    """One phrase in the place of another, where nothing else differs, unless the two are shown to mean the same.

    The judge and the grader both take "postponed" for "cancelled", so their word alone does not show that.
    """
    is_edit = diff.is_close and diff.exchanges == [diff.own]
    if diff.is_negated_once or not (is_edit or len(diff.own[0]) == len(diff.own[1]) == 1):
        return None
    ours, theirs = (" ".join(token.text for token in own) for own in diff.own)
    is_shown = are_alike(*diff.texts, judge, _INTERCHANGEABLE) and (not is_edit or likeness(ours, theirs) >= _SYNONYMS)
    return None if is_shown else (ours, theirs)


def _changes_sense(diff: Diff, judge: Judging) -> bool:
    """Whether a replaced word matters. The judge sees that best when nothing else has changed."""
    if not diff.replacement:
        return False
    (ours, theirs), copy = diff.replacement, diff.texts[1]
    return not are_alike(substitute(copy, [(theirs, ours.text)]), copy, judge)


def _weigh(signs: Signs | Finding) -> Finding:
    if isinstance(signs, Finding):
        return signs
    calibration = load_calibration("merge")
    score = calibration.score(signs)
    if score < calibration.doubt:
        return _APART
    if score < calibration.threshold:
        is_likely = min(signs["entailment of the weakest sentence"], signs["entailment back"]) >= weigh_odds(SURE)
        return Finding(
            "likely" if is_likely else "unsure", "The notes seem to say the same, in words that may differ.", score
        )
    if signs["entailment back"] < weigh_odds(_UNSUPPORTED):
        return Finding("covers", "The note that stays says all that this one says, and more.", score)
    return Finding("covers", "The two notes say the same in other words.", score)
