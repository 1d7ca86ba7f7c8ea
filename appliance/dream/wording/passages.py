"""The parts of two notes that the models should compare."""

import re
import unicodedata
from difflib import SequenceMatcher

from appliance.core.text import normal_form, without_markup
from appliance.dream.wording.changes import respelled
from appliance.dream.wording.english import PRONOUNS
from appliance.dream.wording.tokens import tokens

_WORD = re.compile(r"\w+")
_TYPED_QUOTE = re.compile(r"(?<!`)``(?!`)|''")
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+(?=[A-Z])|\n+")


def passages(survivor: str, copy: str) -> list[tuple[str, str]]:
    """The whole texts, or, when most sentences are shared, those that are not.

    A model overlooks one changed word in a paragraph far more often than in a sentence.
    """
    whole = _plain(survivor), _plain(copy)
    return [(ours, respelled(theirs, like=ours)) for ours, theirs in _differing(*whole) or [whole]]


def unaccented(survivor: str, copy: str) -> tuple[str, str]:
    """Both texts without the accents of the words that they share, for a model that lacks most accented letters."""
    shared = set(_WORD.findall(survivor)) & set(_WORD.findall(copy))

    def plain(word: re.Match[str]) -> str:
        letters = unicodedata.normalize("NFD", word[0]) if word[0] in shared else word[0]
        return "".join(letter for letter in letters if not unicodedata.combining(letter))

    return _WORD.sub(plain, survivor), _WORD.sub(plain, copy)


def _plain(text: str) -> str:
    return without_markup(_TYPED_QUOTE.sub('"', text))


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
