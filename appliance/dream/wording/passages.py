"""The parts of two notes that the models should compare."""

import re
from difflib import SequenceMatcher

from appliance.core.text import normal_form, without_markup
from appliance.dream.wording.changes import respelled
from appliance.dream.wording.english import PRONOUNS
from appliance.dream.wording.tokens import tokens

_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+(?=[A-Z])|\n+")


def passages(survivor: str, copy: str) -> list[tuple[str, str]]:
    """The whole texts, or, when most sentences are shared, those that are not.

    A model overlooks one changed word in a paragraph far more often than in a sentence.
    """
    whole = without_markup(survivor), without_markup(copy)
    return [(ours, respelled(theirs, like=ours)) for ours, theirs in _differing(*whole) or [whole]]


def _differing(survivor: str, copy: str) -> list[tuple[str, str]]:
    """Empty when the sentences cannot safely be read apart from the rest."""
    ours, theirs = _SENTENCE_BREAK.split(survivor), _SENTENCE_BREAK.split(copy)
    matcher = SequenceMatcher(None, [*map(normal_form, ours)], [*map(normal_form, theirs)], autojunk=False)
    if 2 * sum(block.size for block in matcher.get_matching_blocks()) <= len(theirs):
        return []
    differing = []
    for change, a, b, c, d in matcher.get_opcodes():
        if change == "equal":
            continue
        if change != "replace":
            # An added sentence is read with the one before it, unless it may change what the next one is about.
            following = [token.key for sentence in ours[b : b + 1] for token in tokens(sentence)[:1]]
            if not (a and c) or PRONOUNS.intersection(following):
                return []
            a, c = a - 1, c - 1
        differing.append(("\n".join(ours[a:b]), "\n".join(theirs[c:d])))
    return differing
