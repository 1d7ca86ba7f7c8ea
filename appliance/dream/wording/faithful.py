"""Whether a model's words keep to their source. Code rules out invention, and two other models look for misreading."""

import math
import operator
import re
from collections.abc import Sequence

from appliance.core.language import has_negation
from appliance.dream.models import NightModels
from appliance.index import words
from appliance.index.search.english import STOP_WORDS
from appliance.index.statements import find_terms
from appliance.librarian.library import Library

LEAST_ENTAILED = 0.5
SURELY_ENTAILED = 0.8
MOST_CONTRADICTED = 0.5
OWN_WORDS = 0.25  # the greatest share of its terms whose stems the source lacks
OWN_PAIRS = 0.7  # the share of its pairs of characters that the source must have, in a script without spaces

# What any retelling may add. Any other new word could be a name or a command.
_LINKS = find_terms(
    """problem issue error failure fail cause because due fix solve resolve solution workaround avoid prevent ensure
    use need require remain still occur happen instead always first then via status result lead make keep
    command process step task system"""
).keys()
_WORD = re.compile(r"[A-Za-z0-9_./\\:@$~=+%#|&*-]+")
_EXACT = re.compile(r"[\d/\\@_$~=|&*]|\w[.:]\w|^-+\w|^\.\w")
_UNSPACED = re.compile(f"[{words.UNSPACED}]")


def is_faithful(library: Library, models: NightModels, text: str, source: str, *, is_claim: bool) -> bool:
    """A claim must follow from the source, and a title or an order must not contradict it. Raises `ModelUnavailable`.

    The judge reads only English, so in other languages the embedder alone has a say. Only a text that the judge is
    sure of may have words of its own.
    """
    own = list_own_words(text, source)
    if own is None:
        return False
    embedder = library.require_embedder("A model's wording cannot be checked without the embedder.")
    cosine = measure_cosine(embedder.embed(text), embedder.embed(source))
    if cosine < (embedder.thresholds.same_fact if is_claim else embedder.thresholds.same_subject):
        return False
    if not models.judge_reads(text):
        return embedder.thresholds.multilingual and not own
    verdict = models.judge(source, text)
    if verdict is None:
        return False
    if own:
        return verdict.entails >= SURELY_ENTAILED
    return verdict.entails >= LEAST_ENTAILED if is_claim else verdict.contradicts < MOST_CONTRADICTED


def list_own_words(text: str, source: str) -> list[str] | None:
    """Its few plain words whose stems the source lacks. None if it has more, or a new name, number, path or flag."""
    exact = _list_exact(source) | _list_exact(source.replace(" / ", "/"))
    if not _list_exact(text) <= exact or (has_negation(text) and not has_negation(source)):
        return None
    said, theirs = find_terms(text), find_terms(source).keys()
    known = theirs | _LINKS
    new = [word for term, word in said.items() if term not in known and word not in STOP_WORDS]
    own = [word for word in new if not _UNSPACED.match(word)]
    pairs = sum(bool(_UNSPACED.match(word)) for word in said.values())
    is_plain = set(own) <= set(re.findall(r"\w+", text))  # a name would have a capital
    is_few = len(own) <= max(1, OWN_WORDS * len(said)) and len(new) - len(own) <= (1 - OWN_PAIRS) * pairs
    return own if said.keys() & theirs and is_plain and is_few else None


def measure_cosine(ours: Sequence[float], theirs: Sequence[float]) -> float:
    return float(sum(map(operator.mul, ours, theirs))) / (math.hypot(*ours) * math.hypot(*theirs) or 1)


def _list_exact(text: str) -> set[str]:
    found = (word.rstrip(".:") for word in _WORD.findall(text.replace("**", "")))
    return {word for word in found if _EXACT.search(word)}
