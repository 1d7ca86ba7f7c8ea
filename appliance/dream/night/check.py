"""The check on a night model's merge: the vetoes, the embedder and the checker. The night model has no say here.

The checker and the night model each read the two notes both ways, and seldom err on the same pair. Their four answers
are added up with `weigh_odds`, by which 0.5 weighs nothing, 0.95 weighs 1, and none weighs more than 2.3.
"""

from typing import NamedTuple

from appliance.core.note import Note
from appliance.core.sentences import split_sentences
from appliance.core.sharing import are_bound_alike
from appliance.core.wording.diff import Diff
from appliance.dream.audit import Verdict
from appliance.dream.night.reading import LONGEST
from appliance.dream.plan import Merge
from appliance.dream.view import View
from appliance.dream.wording.nouns import respell_nouns
from appliance.dream.wording.passages import find_passages
from appliance.dream.wording.titles import find_lost_value, list_lost_words
from appliance.dream.wording.vetoes import find_firm_veto, find_veto, has_swap
from appliance.inference.calibration import weigh_odds
from appliance.librarian.notes.disagreement import LONGEST as LONGEST_NOTE

# What the four answers must add up to:
RETOLD = 3
SUSPECT = 4.5  # the wording gives a reason for doubt
EDITED = 7  # one wording in the place of another, or a few words moved, which is where both models err most
_MOST_FROM_THE_NIGHT_MODEL = 2 * weigh_odds(1)
_ALIKE = 0.6  # by the embedder
_SUPPORTED = 0.05  # by the checker, each way


class Check(NamedTuple):
    verdict: Verdict
    shortfall: float = 0  # what the night model's two answers must add up to


def check_merge(merge: Merge, view: View) -> Verdict:
    """Raises `ModelUnavailable`."""
    return check_pair(merge.survivor, merge.copy, view).verdict


def check_pair(survivor: Note, copy: Note, view: View) -> Check:
    """Raises `ModelUnavailable`."""
    if objection := _object_to_notes(survivor, copy):
        return _refuse(objection)
    diff = Diff(*find_passages(survivor.body, copy.body))
    ours, theirs = diff.texts
    if len(ours) + len(theirs) > LONGEST:
        return _refuse("The notes differ in too much text.")
    if view.likeness(ours, theirs) < _ALIKE:
        return _refuse("The embedder finds the notes unlike.")
    is_english = view.judge_reads(f"{ours}\n{theirs}")
    is_shuffle = is_english and diff.is_shuffle  # in other languages the order is freer
    respelled = diff if is_english else respell_nouns(diff, view.likeness)
    if veto := (find_veto if is_shuffle else find_firm_veto)(respelled):
        return _refuse(f"The notes differ: {veto}.")
    if is_shuffle or (is_english and has_swap(diff)) or (len(diff.edits) == 1 and diff.exchanges):
        needed: float = EDITED
    else:
        is_one_for_one = len(diff.own[0]) == len(diff.own[1]) == 1
        # If a model overlooks a detail, that is most likely in the longer note.
        is_shortened = len(survivor.body) < len(copy.body)
        needed = SUSPECT if is_one_for_one or is_shortened or find_veto(respelled) else RETOLD
    return _ask_checker(ours, theirs, needed, view)


def _ask_checker(ours: str, theirs: str, needed: float, view: View) -> Check:
    """On balance it must agree by itself, so that no note can be merged by swaying the night model."""
    forth = _find_support(ours, theirs, view)
    back = _find_support(theirs, ours, view) if forth >= _SUPPORTED else 0
    weight, least = weigh_odds(forth) + weigh_odds(back), min(forth, back)
    if least < _SUPPORTED or weight < max(0, needed - _MOST_FROM_THE_NIGHT_MODEL):
        return Check(Verdict(False, least, "The checker doubts that the two notes say the same."))
    return Check(Verdict(True, least, "The checker agrees, and no value is lost."), needed - weight)


def _find_support(premise: str, text: str, view: View) -> float:
    """How surely the text follows, and its weakest sentence. In a paragraph, a changed word is easily overlooked."""
    least = 1.0
    for part in dict.fromkeys([text, *split_sentences(text)]):
        score = view.check(premise, part)
        if (least := min(least, score.entails if score else 0)) < _SUPPORTED:
            break
    return least


def _refuse(reason: str) -> Check:
    return Check(Verdict(False, None, reason))


def _object_to_notes(survivor: Note, copy: Note) -> str | None:
    if survivor.id == copy.id or survivor.place != copy.place or not are_bound_alike(survivor, copy):
        return "The notes do not stand in the same place, on the same terms."
    if survivor.is_masked or copy.is_masked:
        return "The notes may differ in what is masked."
    if find_lost_value(survivor, copy) or list_lost_words(survivor, copy):
        return "The titles differ."
    return "The notes are too long." if max(len(survivor.body), len(copy.body)) > LONGEST_NOTE else None
