"""How one wording was made from another: what was exchanged, added or moved."""

import re
from difflib import SequenceMatcher
from itertools import combinations, groupby, product
from typing import NamedTuple

from appliance.dream.wording.english import COORDINATORS
from appliance.dream.wording.tokens import Token, content, tokens

# The share of their content words that two texts have in common when one is an edit of the other, not a retelling.
_CLOSE = 0.75
_ARTICLES = ("a", "an", "the")

Phrase = tuple[Token, ...]


def overlap(first: str, second: str) -> float:
    """The share of the longer text's content words that the other has too."""
    ours, theirs = content(first), content(second)
    return len(ours & theirs) / max(1, len(ours), len(theirs))


def is_close(first: str, second: str) -> bool:
    """Whether the texts differ in a few words only. Then each of those words was probably chosen on purpose."""
    ours, theirs = content(first), content(second)
    few, many = sorted((len(ours - theirs), len(theirs - ours)))
    return overlap(first, second) >= _CLOSE or few == 0 or many == 1


def written(phrase: Phrase) -> str:
    return " ".join(dict.fromkeys(token.text for token in phrase))


def edits(first: str, second: str) -> list[tuple[Phrase, Phrase]]:
    """The stretches where the texts differ, side by side. One side is empty where words were only added."""
    ours, theirs = _bare(first), _bare(second)
    matcher = SequenceMatcher(None, [token.key for token in ours], [token.key for token in theirs], autojunk=False)
    return [(ours[a:b], theirs[c:d]) for change, a, b, c, d in matcher.get_opcodes() if change != "equal"]


def exchanges(first: str, second: str) -> list[tuple[Phrase, Phrase]]:
    """Words that took the place of others: "wrote the report", "presented the report"."""
    shared = content(first) & content(second)
    ours, theirs = _gaps(first, shared), _gaps(second, shared)
    if len(ours) == len(theirs) == 1 and len(ours[0].words) == len(theirs[0].words) == 1:
        return [(ours[0].words, theirs[0].words)]
    close = is_close(first, second)
    return [
        (here.words, there.words)
        for here, there in product(ours, theirs)
        if (here.before, here.after) == (there.before, there.after)
        and (close or (len(here.words) == len(there.words) == 1 and shared & {here.before, here.after}))
    ]


def variants(survivor: str, copy: str) -> list[str]:
    """The copy with one of the survivor's exchanged words put in, for each of them.

    Beside the copy, each shows a model that one difference and no other. Only true synonyms pass that test.
    """
    changed = (_replaced(copy, written(theirs), written(ours)) for ours, theirs in exchanges(survivor, copy))
    return [variant for variant in changed if variant != copy]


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


def respelled(text: str, *, like: str) -> str:
    """The text with its amounts and dates spelled as in the other. The models take 2:30 pm and 14:30 for two times."""
    spellings = _spellings(like)
    for keys, spelling in _spellings(text).items():
        text = _replaced(text, spelling, spellings.get(keys, spelling))
    return text


class _Gap(NamedTuple):
    """A run of content words that the other text lacks, and the keys on either side of it."""

    before: str
    words: Phrase
    after: str


def _gaps(text: str, shared: frozenset[str]) -> list[_Gap]:
    edge = Token("small", ",", "")
    row = [edge, *(token for token in tokens(text) if token.key not in _ARTICLES), edge]
    runs = [(own, tuple(run)) for own, run in groupby(row, lambda t: t.sort != "small" and t.key not in shared)]
    return [_Gap(runs[at - 1][1][-1].key, run, runs[at + 1][1][0].key) for at, (own, run) in enumerate(runs) if own]


def _spellings(text: str) -> dict[tuple[str, ...], str]:
    values = (token for token in tokens(text) if token.sort in ("number", "date"))
    return {tuple(token.key for token in run): spelling for spelling, run in groupby(values, lambda token: token.text)}


def _replaced(text: str, old: str, new: str) -> str:
    pattern = r"(?<!\w)(?<!\w[.,:/])" + re.escape(old).replace(r"\ ", "[ -]") + r"(?!\w|[.,:/]\w)"
    return re.sub(pattern, lambda _: new, text, count=1)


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
