"""The night model's pass: the pairs that the small models left open or cannot read.

It keeps its own record of the notes that it has examined, so it also takes up those from before the model came.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from appliance.core.errors import ModelUnavailable
from appliance.core.note import Note
from appliance.core.sentences import split_sentences
from appliance.core.wording.contrast import list_contrasts
from appliance.dream.night.check import check_pair
from appliance.dream.night.reading import read_pair
from appliance.dream.night_model import NightModel
from appliance.dream.passes.conflicts import find_conflicts
from appliance.dream.plan import Merge, Plan
from appliance.dream.view import FEW_FRESH, View
from appliance.dream.wording.passages import find_passages
from appliance.inference.calibration import weigh_odds
from appliance.librarian.reviews.questions import Question, are_kept_apart, was_asked

LEAST_SAME = 0.5  # for each of its two answers, however sure the checker is
# The small models flag a few restatements as conflicts. To overrule that, this model must be sure.
_TO_OVERRULE = 2 * weigh_odds(0.97)
# Its mean odds, read both ways, plus the small models' score. Alone it takes many a mere difference for a conflict.
CONFLICT = 1.1
FEW_SENTENCES = 2

_MERGED = "The night model finds that the two notes say the same."
_CONFLICTING = "The night model finds that the notes are about the same thing, and cannot both be true."


class _Pair(NamedTuple):
    kind: Literal["merge", "conflict"]
    notes: tuple[Note, Note]  # of a merge, the one that would stay comes first
    score: float  # how likely the small models find it, from 0 to 1


def decide_open_pairs(view: View) -> Plan:
    """What agents wrote comes before what was imported, and within each the likeliest pairs come first."""
    plan, night = Plan(), view.models.night
    assert night
    view.fresh = view.fresh[:FEW_FRESH]
    waiting: list[_Pair] = []
    looked_at: set[str] = set()
    try:
        for note in view.fresh:
            if view.out_of_time():
                break
            waiting += _find_restatements(view, night, note)
            looked_at.add(note.id)
        suspects = find_conflicts(view)
        plan.trouble = suspects.trouble
        plan.examined = [note for note in suspects.examined if note.id in looked_at]
        waiting += (_Pair("conflict", (one.older, one.newer), one.score) for one in suspects.undecided)
        waiting = list({(pair.kind, pair.notes[0].id, pair.notes[1].id): pair for pair in waiting}.values())
        # A contradiction that goes unseen misleads, while a duplicate only takes room.
        waiting.sort(key=lambda one: (not all(note.origin for note in one.notes), one.kind == "conflict", one.score))
        _decide(view, night, waiting, plan, {frozenset(one.note_ids) for one in suspects.questions})
    except ModelUnavailable as error:
        plan.trouble = night.trouble or error.detail
    unfinished = {note.id for pair in waiting for note in pair.notes}
    plan.examined = [note for note in plan.examined if note.id not in unfinished]
    plan.read = [note for note in plan.examined if night.may_read([note])]
    return plan


def _find_restatements(view: View, night: NightModel, note: Note) -> Iterator[_Pair]:
    """Only those that would pass the check, as the night model's time is scarce."""
    for other, _ in view.nearby(note):
        if not night.may_read([note]) or not view.leaving.isdisjoint((note.id, other.id)):
            continue
        shorter, longer = sorted((note, other), key=lambda one: (len(one.body), one.age_key))
        for survivor, copy in ((longer, shorter), (shorter, longer)):
            if (verdict := check_pair(survivor, copy, view).verdict).upheld:
                yield _Pair("merge", (survivor, copy), verdict.score or 0)
                break


def _decide(view: View, night: NightModel, waiting: list[_Pair], plan: Plan, flagged: set[frozenset[str]]) -> None:
    """Take pairs off the end of `waiting`. Those that stay in it wait for another night."""
    merged: set[str] = set()
    disputed = {note_id for pair in flagged for note_id in pair}
    postponed = []
    try:
        while waiting and not view.out_of_time():
            kind, notes, score = pair = waiting[-1]
            ids = frozenset(note.id for note in notes)
            is_flagged = ids in flagged or was_asked(view.library, Question.between("conflict", notes, ""))
            if ids & merged:
                postponed.append(pair)
            elif kind == "conflict":
                if not (is_flagged or ids & disputed) and _contradict(night, notes, CONFLICT - score):
                    plan.questions.append(Question.between("conflict", notes, _CONFLICTING))
                    flagged.add(ids)
                    disputed |= ids
            elif not are_kept_apart(view.library, notes) and _can_stand_for(view, night, *notes, is_flagged=is_flagged):
                plan.merges.append(Merge(notes[1], notes[0], _MERGED))
                merged |= ids
            waiting.pop()
    finally:
        waiting += postponed


def _can_stand_for(view: View, night: NightModel, survivor: Note, copy: Note, *, is_flagged: bool) -> bool:
    """Also for all that the copy stands for, or a chain of merges could drift."""
    return _say_the_same(view, night, survivor, copy, least=_TO_OVERRULE if is_flagged else 0) and all(
        _say_the_same(view, night, survivor, earlier) for earlier in view.stood_for(copy)
    )


def _say_the_same(view: View, night: NightModel, survivor: Note, copy: Note, *, least: float = 0) -> bool:
    """Read one way only, a near synonym passes for the same."""
    check = check_pair(survivor, copy, view)
    if not check.verdict.upheld:
        return False
    passages, weight = find_passages(survivor.body, copy.body), 0.0
    for texts in (passages[::-1], passages):
        reading = read_pair(night, *texts, [survivor, copy])
        if not reading or reading.same < LEAST_SAME:
            return False
        weight += weigh_odds(reading.same)
    return weight >= max(least, check.shortfall)


def _contradict(night: NightModel, notes: tuple[Note, Note], least: float) -> bool:
    """The embedder and the wording have raised the suspicion. Of longer notes it reads the most suspect sentences."""
    texts = [(notes[0].body, notes[1].body)]
    if max(len(split_sentences(note.body)) for note in notes) > FEW_SENTENCES:
        texts = [contrast.sentences.texts for contrast in list_contrasts(*texts[0])[:FEW_SENTENCES]]

    def weigh(first: str, second: str) -> float:
        return reading.conflict if (reading := read_pair(night, first, second, notes)) else 0

    # A reading takes seconds, so none is made that could not reach the threshold.
    return least <= 1 and any(
        (forth := weigh(*pair)) + 1 >= 2 * least and forth + weigh(*pair[::-1]) >= 2 * least for pair in texts
    )
