"""The parts of two notes that the models should compare."""

import re
import unicodedata
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import combinations

from appliance.core.sentences import split_sentences
from appliance.core.text import normal_form
from appliance.core.wording.diff import Diff, respell, substitute
from appliance.core.wording.tokens import Token, find_content, make_plain

_SIGN = re.compile(r"[~{}<\\^`]|[^\x00-\x7f\w\s°]")
_WORD = re.compile(r"\w+")
_MOST_PREMISES = 3  # sentences of the survivor that one sentence of the copy may be spread over


def find_passages(survivor: str, copy: str) -> tuple[str, str]:
    """The sentences in which the texts differ. A model overlooks a changed word far more often in a paragraph.

    Where sentences were only added or dropped, their neighbours are kept, since "it" may now be something else.
    """
    ours, theirs = split_sentences(make_plain(survivor)), split_sentences(make_plain(copy))
    matcher = SequenceMatcher(None, [*map(normal_form, ours)], [*map(normal_form, theirs)], autojunk=False)
    kept: tuple[set[int], set[int]] = set(), set()
    for change, a, b, c, d in matcher.get_opcodes():
        if change != "equal":
            margin = change != "replace"
            kept[0].update(range(a - margin, b + margin))
            kept[1].update(range(c - margin, d + margin))
    here, there = (
        "\n".join(sentence for at, sentence in enumerate(side) if at in places or not places)
        for side, places in zip((ours, theirs), kept, strict=True)
    )
    return here, respell(there, like=here)


def pair_with_premises(survivor: str, copy: str) -> list[tuple[str, str]]:
    """Each sentence of the copy, after those few of the survivor that have most of its words."""
    ours, theirs = split_sentences(survivor), split_sentences(copy)
    if len(theirs) <= 1:
        return [(survivor, copy)]
    contents = [*map(find_content, ours)]
    pairs = []
    for sentence in theirs:
        wanted, picked = set(find_content(sentence)), set[int]()
        while len(picked) < _MOST_PREMISES and any(wanted & content for content in contents):
            best = max(range(len(ours)), key=lambda at: (len(wanted & contents[at]), -len(ours[at])))
            picked.add(best)
            wanted -= contents[best]
        pairs.append((" ".join(one for at, one in enumerate(ours) if at in picked or not picked), sentence))
    return pairs


def list_role_swaps(diff: Diff) -> Iterator[str]:
    """The second text with two names, or two numbers, in each other's place. Both texts have them."""
    text, things = diff.texts[1], list[Token]()
    for token in diff.content[1]:
        if token in diff.own[1] or not (token.is_value or token.text[0].isupper()):
            continue
        if things and token.sort == "name" and text[things[-1].end : token.start] == " ":  # a name of several words
            things[-1] = things[-1]._replace(sort="name", text=text[things[-1].start : token.end])
        else:
            things.append(token)
    for first, second in combinations(things, 2):
        sorts = {"name" if token.sort in ("word", "identifier") else token.sort for token in (first, second)}
        if len(sorts) == 1 and first.key != second.key and first.start != second.start:
            yield substitute(text, [(first, second.text), (second, first.text)])


def make_legible(survivor: str, copy: str) -> tuple[str, str]:
    """Both texts for a model that lacks most signs and accents: signs by name, and shared words without accents."""
    shared = set(_WORD.findall(survivor)) & set(_WORD.findall(copy))

    def strip_accents(word: re.Match[str]) -> str:
        letters = unicodedata.normalize("NFD", word[0]) if word[0] in shared else word[0]
        return "".join(letter for letter in letters if not unicodedata.combining(letter))

    ours, theirs = (
        _SIGN.sub(_name_sign, _WORD.sub(strip_accents, text.replace("\ufe0f", ""))) for text in (survivor, copy)
    )
    return ours, theirs


def _name_sign(sign: re.Match[str]) -> str:
    is_sign = sign[0].isascii() or unicodedata.category(sign[0]) in ("So", "Sm")
    return f"({unicodedata.name(sign[0], 'sign').lower()})" if is_sign else sign[0]
