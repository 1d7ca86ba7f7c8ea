"""Whether two short texts state different things about one subject, in any language that the embedder reads."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from operator import mul

from appliance.core.vector import Vector
from appliance.core.wording.contrast import Contrast, Point, add_point, list_contrasts
from appliance.core.wording.diff import Diff
from appliance.inference.calibration import Name, Signs, load_calibration, weigh_odds
from appliance.inference.embedder import Embedder
from appliance.inference.scores import Entailment, Judging

# From 0 for texts on different subjects to 1 for equal ones.
Likeness = Callable[[str, str], float]

LONGEST = 12_000  # characters of a text that is compared at all
# Texts are two documents, and not two tellings of one fact, if they differ in more sentences than this, or if one has
# more words of its own than this and they are most of it. The calibration has seen no such pair, and would only guess.
_MOST_SENTENCES, _MOST_OWN_WORDS = 8, 15
_EQUAL = Entailment(1, 0, 0)


@dataclass(frozen=True)
class Disagreement:
    point: Point
    score: float  # from 0 to 1
    is_likely: bool  # the score reaches the calibrated threshold
    is_minimal: bool  # the texts are one pattern, filled in differently, as the members of a series are
    sentences: tuple[str, str]  # in which the texts differ most


def find_disagreement(first: str, second: str, likeness: Likeness, judge: Judging | None = None) -> Disagreement | None:
    """None if the texts clearly do not disagree, as when they say the same or are about different things.

    The judge is asked only if the rest leaves a doubt and it can read the texts. It may raise `ModelUnavailable`.
    """
    contrasts = compare_tellings(first, second)
    if not contrasts or contrasts[0].is_reading:
        return None
    name: Name = "conflict without the judge"
    contrast = contrasts[0]
    signs = list_signs(contrast, likeness)
    if load_calibration(name).score(signs) < load_calibration(name).doubt:
        return None
    if judge and (judged := list_judged_signs(contrasts, likeness, judge)):
        name, (contrast, signs) = "conflict", judged
    calibration = load_calibration(name)
    score = calibration.score(signs)
    if score < calibration.doubt:
        return None
    return Disagreement(
        point=contrast.point,
        score=score,
        is_likely=score >= calibration.threshold,
        is_minimal=contrast.is_minimal,
        sentences=contrast.sentences.texts,
    )


def compare_tellings(first: str, second: str) -> list[Contrast]:
    """Where the texts differ. Empty if they do not, or if they are too far apart to tell of one fact."""
    if max(len(first), len(second)) > LONGEST:
        return []
    whole = Diff(first, second)
    if any(len(own) > _MOST_OWN_WORDS and share < 0.5 for own, share in zip(whole.own, whole.shares, strict=True)):
        return []
    contrasts = list_contrasts(first, second)
    return contrasts if len(contrasts) <= _MOST_SENTENCES else []


def make_likeness(embedder: Embedder) -> Likeness:
    """It remembers the latest vectors, so keep it for a run of comparisons."""
    embed: Callable[[str], Vector] = lru_cache(maxsize=256)(embedder.embed)
    return lambda first, second: scale_cosine(sum(map(mul, embed(first), embed(second))), embedder.thresholds.unrelated)


def scale_cosine(cosine: float, unrelated: float) -> float:
    """A cosine as a likeness, which means much the same in every embedder."""
    return (cosine - unrelated) / max(1 - unrelated, 0.01)


def list_signs(contrast: Contrast, likeness: Likeness, more: Signs | None = None) -> Signs:
    own_words = contrast.own_words
    signs = {
        "likeness": 5 * likeness(*contrast.whole.texts) - 3.5,
        "likeness of the rest": 5 * likeness(*contrast.masked) - 3.5,
        "likeness of own words": 5 * likeness(*own_words) - 2.5 if all(own_words) else 0,
    }
    return add_point({**contrast.list_signs(), **signs, **(more or {})}, contrast.point)


def list_judged_signs(contrasts: list[Contrast], likeness: Likeness, judge: Judging) -> tuple[Contrast, Signs] | None:
    """The signs of the sentences that contradict each other most. None if the judge cannot read them all."""
    if not judge.reads("\n".join(text for contrast in contrasts for text in contrast.sentences.texts)):
        return None
    scored = []
    for contrast in contrasts:
        if not (scores := _score_both_ways(judge, *contrast.sentences.texts)):
            return None
        scored.append((sorted(weigh_odds(score.contradicts) for score in scores), scores, contrast))
    (least, most), scores, contrast = max(scored, key=lambda one: sum(one[0]))
    signs = {
        "least contradiction": least,
        "most contradiction": most,
        "entailment": weigh_odds(max(score.entails for score in scores)),
    }
    # The judge calls most different facts contradictions. With the values made equal, it tells whether the rest agrees.
    if (equalised := contrast.equalised) and (rest := _score_both_ways(judge, contrast.sentences.texts[0], equalised)):
        odds = weigh_odds(max(score.entails for score in rest))
        signs |= {"entailment of the rest": max(odds, 0), "doubt about the rest": min(odds, 0)}
    # To the judge, "plays chess" contradicts "plays tennis". But only of opposites does "not" one imply the other.
    if contrast.point == "claim" and (denials := contrast.list_denials()):
        answers = (judge.score(*pair) for pair in denials)
        signs["opposites"] = 2 * max(answer.entails if answer else 0 for answer in answers)
    return contrast, list_signs(contrast, likeness, signs)


def _score_both_ways(judge: Judging, first: str, second: str) -> tuple[Entailment, Entailment] | None:
    if first == second:
        return _EQUAL, _EQUAL
    forth, back = judge.score(first, second), judge.score(second, first)
    return (forth, back) if forth and back else None
