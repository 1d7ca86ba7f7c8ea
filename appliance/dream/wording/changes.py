"""How one wording was made from another: what was exchanged, added or moved."""

import re
from difflib import SequenceMatcher
from itertools import combinations

from appliance.core.text import normal_form, without_markup
from appliance.dream.wording.english import COORDINATORS, PRONOUNS
from appliance.dream.wording.tokens import Token, content, tokens

# The share of their content words that two texts have in common when one is an edit of the other, not a retelling.
_CLOSE = 0.7
_ARTICLES = ("a", "an", "the")
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+(?=[A-Z])|\n+")

Phrase = tuple[Token, ...]


def overlap(first: str, second: str) -> float:
    """The share of the shorter text's content words that the other has too."""
    ours, theirs = content(first), content(second)
    return len(ours & theirs) / max(1, min(len(ours), len(theirs)))


def is_close(first: str, second: str) -> bool:
    """Whether the texts differ in a few words only. Then each of those words was probably chosen on purpose."""
    ours, theirs = content(first), content(second)
    return overlap(first, second) >= _CLOSE or min(len(ours - theirs), len(theirs - ours)) <= 1


def written(phrase: Phrase) -> str:
    return " ".join(dict.fromkeys(token.text for token in phrase))


def edits(first: str, second: str) -> list[tuple[Phrase, Phrase]]:
    """The stretches where the texts differ, side by side. One side is empty where words were only added."""
    ours, theirs = _bare(first), _bare(second)
    matcher = SequenceMatcher(None, [token.key for token in ours], [token.key for token in theirs], autojunk=False)
    return [(ours[a:b], theirs[c:d]) for change, a, b, c, d in matcher.get_opcodes() if change != "equal"]


def exchanges(first: str, second: str) -> list[tuple[Phrase, Phrase]]:
    """Words that took the place of others between close texts: "wrote the report", "presented the report"."""
    if not is_close(first, second):
        return []
    shared = content(first) & content(second)

    def own(phrase: Phrase) -> Phrase:
        return tuple(token for token in phrase if token.sort != "small" and token.key not in shared)

    in_place = [(own(ours), own(theirs)) for ours, theirs in edits(first, second) if own(ours) and own(theirs)]
    ours, theirs = own(tokens(first)), own(tokens(second))
    return in_place or ([(ours, theirs)] if len(ours) == len(theirs) == 1 else [])


def is_reordered(first: str, second: str) -> bool:
    """Whether close texts have their shared words in a different order."""
    shared = content(first) & content(second)
    ours, theirs = ([token.key for token in tokens(text) if token.key in shared] for text in (first, second))
    return is_close(first, second) and ours != theirs


def swapped(first: str, second: str) -> tuple[str, str] | None:
    """Two particulars that took each other's place, other than in a list: "from A to B", "from B to A"."""
    ours, theirs = _with_whole_names(first), _with_whole_names(second)
    here, there = _single_positions(ours), _single_positions(theirs)
    movable = [key for key in here if key in there and (ours[here[key]].particular or theirs[there[key]].particular)]

    def before(row: list[Token], position: int) -> str:
        return row[position - 1].key if position else ""

    for x, y in combinations(movable, 2):
        if there[x] < there[y]:
            continue
        if (before(ours, here[x]), before(ours, here[y])) != (before(theirs, there[y]), before(theirs, there[x])):
            continue
        between = [token.key for token in ours[here[x] + 1 : here[y]] if not token.particular]
        same_between = between == [token.key for token in theirs[there[y] + 1 : there[x]] if not token.particular]
        if same_between and not COORDINATORS.issuperset(between):
            return ours[here[x]].text, ours[here[y]].text
    return None


def passages(survivor: str, copy: str) -> list[tuple[str, str]]:
    """What the models should compare: the whole texts, or, when most sentences are shared, those that are not.

    A model overlooks one changed word in a paragraph far more often than in a sentence.
    """
    whole = [(without_markup(survivor), without_markup(copy))]
    ours, theirs = (_SENTENCE_BREAK.split(text) for text in whole[0])
    matcher = SequenceMatcher(None, [*map(normal_form, ours)], [*map(normal_form, theirs)], autojunk=False)
    if 2 * sum(block.size for block in matcher.get_matching_blocks()) <= len(theirs):
        return whole
    differing = []
    for change, a, b, c, d in matcher.get_opcodes():
        if change == "equal":
            continue
        if change != "replace":
            # Added sentences are read with the one before them, unless they change what the next one is about.
            following = [token.key for sentence in ours[b : b + 1] for token in tokens(sentence)[:1]]
            if not (a and c) or PRONOUNS.intersection(following):
                return whole
            a, c = a - 1, c - 1
        differing.append((" ".join(ours[a:b]), " ".join(theirs[c:d])))
    return differing or whole


def _bare(text: str) -> Phrase:
    return tuple(token for token in tokens(text) if token.key not in (*_ARTICLES, ","))


def _with_whole_names(text: str) -> list[Token]:
    row: list[Token] = []
    for token in tokens(text):
        if token.sort == "name" and row and row[-1].sort in ("name", "word") and row[-1].text[0].isupper():
            row[-1] = Token("name", f"{row[-1].key} {token.key}", f"{row[-1].text} {token.text}")
        elif token.key not in _ARTICLES:
            row.append(token)
    return row


def _single_positions(row: list[Token]) -> dict[str, int]:
    keys = [token.key for token in row]
    return {key: position for position, key in enumerate(keys) if keys.count(key) == 1}
