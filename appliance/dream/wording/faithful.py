"""Whether a model's words keep to their source. Code rules out invention, and two other models look for misreading."""

import math
import operator
import re

from appliance.core.language import has_negation
from appliance.dream.models import NightModels
from appliance.index import words
from appliance.index.search.english import STOP_WORDS
from appliance.index.statements import find_terms
from appliance.librarian.library import Library

LEAST_ENTAILED = 0.5
MOST_CONTRADICTED = 0.5
OWN_PAIRS = 0.7  # the share of its pairs of characters that the source must have, in a script without spaces

# What a retelling may add. Any other new word could be a name or a command.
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

    The judge reads only English, so in other languages the embedder alone has a say.
    """
    if not keeps_to_words(text, source):
        return False
    embedder = library.require_embedder("A model's wording cannot be checked without the embedder.")
    ours, theirs = embedder.embed(text), embedder.embed(source)
    cosine = sum(map(operator.mul, ours, theirs)) / (math.hypot(*ours) * math.hypot(*theirs) or 1)
    if cosine < (embedder.thresholds.same_fact if is_claim else embedder.thresholds.same_subject):
        return False
    if not models.judge_reads(text):
        return embedder.thresholds.multilingual
    verdict = models.judge(source, text)
    if verdict is None:
        return False
    return verdict.entails >= LEAST_ENTAILED if is_claim else verdict.contradicts < MOST_CONTRADICTED


def keeps_to_words(text: str, source: str) -> bool:
    """Its numbers, paths and flags are the source's to the letter, and its other words by their stems."""
    if not _list_exact(text) <= _list_exact(source) or (has_negation(text) and not has_negation(source)):
        return False
    own, theirs = find_terms(text), find_terms(source).keys()
    known = theirs | _LINKS
    new = [word for term, word in own.items() if term not in known and word not in STOP_WORDS]
    pairs = sum(bool(_UNSPACED.match(word)) for word in own.values())
    return bool(own.keys() & theirs) and all(map(_UNSPACED.match, new)) and len(new) <= (1 - OWN_PAIRS) * pairs


def _list_exact(text: str) -> set[str]:
    found = (word.rstrip(".:") for word in _WORD.findall(text.replace("**", "")))
    return {word for word in found if _EXACT.search(word)}
