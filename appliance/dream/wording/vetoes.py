"""Differences in wording that forbid a merge, whatever the models say. None of them can bring one about."""

import unicodedata
from collections.abc import Callable, Iterator
from itertools import combinations, pairwise

from appliance.core.language import words
from appliance.core.wording.diff import ARTICLES, Diff, Phrase
from appliance.core.wording.tokens import Token


def _group(groups: str) -> dict[str, int]:
    return {word: number for number, group in enumerate(groups.split("|")) for word in words(group)}


# The words of one group qualify a statement in the same way.
_QUALIFIERS = _group(
    """may might could can maybe perhaps possibly probably likely | some several few | most | least | only | or
    | if unless | before until | after | about roughly approximately around | us"""
)
_QUALIFIERS |= {"no more than": _QUALIFIERS["most"], "no less than": _QUALIFIERS["least"]}
# Retellings trade these freely, so they count only where nothing else has changed.
_GRAMMAR = _group("should | will | was were had been | from | by")
_TO_COME = words("will going plan plans planned scheduled intend intends")
_DONE = words("was were has have had did took")
# What may join a further statement to one that stays whole.
_ASIDES = words(", and because which who that")
_FULL_STOPS = (".", "。")
# A picture that opens a note is an ornament, unless it is one of these.
_REFUSALS = frozenset("❌❎✗✘✖☒🚫⛔🛑🔴👎❓❔⏳🚧")


def find_veto(diff: Diff) -> str | None:
    """Why the first text cannot stand for the second, as a clause; None if the words do not tell."""
    return next((objection for veto in VETOES for objection in veto(diff)), None)


def find_firm_veto(diff: Diff) -> str | None:
    """As `find_veto`, but only for what the checker and the night model both overlook, however sure they are."""
    vetoes = (_lose_name_or_number, _differ_in_unit, _add_mark, _differ_in_tense, _differ_in_time)
    swaps = _SWAPS if diff.is_close else ()
    return next((objection for veto in (*vetoes, *swaps) for objection in veto(diff)), None)


def has_swap(diff: Diff) -> bool:
    """Whether two things seem to have changed places."""
    return any(objection for veto in _SWAPS for objection in veto(diff))


def may_narrow(diff: Diff) -> bool:
    """Whether the first text's further words stand within a clause of the second: "is closed", "is closed on Mondays".

    They may then limit what it says. A clause of their own, or the date of an event, only adds to it.
    """
    clauses: list[list[Token]] = [[]]
    for token in diff.rows[0]:
        if token.key in _ASIDES:
            clauses.append([])
        elif token.has_content:
            clauses[-1].append(token)
    own = set(diff.own[0])
    limiting = {token for token in own if not (token.key.startswith("month ") or token.sort == "identifier")}
    mixed = (clause for clause in clauses if limiting.intersection(clause) and not own.issuperset(clause))
    return any(2 * len(own.intersection(clause)) <= len(clause) + 1 for clause in mixed)


def list_lost_values(diff: Diff) -> list[Token]:
    """The numbers, dates, identifiers and names that only the second text has."""
    said = {token.text for token in diff.content[0]}  # "retries=5" is also "retries is set to 5"
    lost = (token for token in diff.own[1] if token.is_value and not said.issuperset(token.text.split("=")))
    return [token for token in lost if not (token.sort == "name" and _has_other_form(token.text, diff.content[0]))]


def _lose_value(diff: Diff) -> Iterator[str]:
    for token in list_lost_values(diff):
        yield f"only one of them says “{token.text}”"


def _lose_name_or_number(diff: Diff) -> Iterator[str]:
    """A sign such as ">" is left to the models, as the other text may have a word for it."""
    for token in list_lost_values(diff):
        if unicodedata.category(token.text[0]) != "Sm" or len(token.text) > 1:
            yield f"only one of them says “{token.text}”"


def _differ_in_unit(diff: Diff) -> Iterator[str]:
    """A bare number may leave its unit unsaid, but the word after it may also be a unit that the box does not know."""
    for side in (0, 1):
        measured = {
            token.digits for token in diff.rows[1 - side] if token.sort == "number" and token.key != token.digits
        }
        for number, word in pairwise(diff.rows[side]):
            is_bare = number.key == number.digits and number.key not in {token.key for token in diff.rows[1 - side]}
            if is_bare and number.digits in measured and word in diff.own[side]:
                yield f"only one of them says “{number.text} {word.text}”"


def _lose_words(diff: Diff) -> Iterator[str]:
    """The models overlook a dropped word, above all the second of two: "encrypted and verified", "encrypted"."""
    joined = {word.key for word, link in pairwise(diff.rows[0]) if link.text in ("and", "or", ",", ";", "&")}
    for word, link, lost in zip(diff.rows[1], diff.rows[1][1:], diff.rows[1][2:], strict=False):
        is_shared = word.has_content and word not in diff.own[1]
        if link.key == "and" and lost in diff.own[1] and is_shared and word.key not in joined:
            yield f"only one of them says “{lost.text}”"
    if diff.own[1] and not diff.own[0]:
        yield f"only one of them says “{diff.own[1][0].text}”"


def _differ_in_negation(diff: Diff) -> Iterator[str]:
    if diff.negations[0] != diff.negations[1] and (not diff.own[0] or not diff.own[1]):
        yield "they differ in a negation"


def _swap_roles(diff: Diff) -> Iterator[str]:
    if diff.swapped:
        yield f"“{diff.swapped[0]}” and “{diff.swapped[1]}” have changed places"


def _swap_neighbours(diff: Diff) -> Iterator[str]:
    """Two things have traded the words before them ("to A from B"), or two numbers those after them."""
    dates = {token.key for token in diff.content[0] if token.sort == "date"}
    for step in (-1, 1):
        ours, theirs = (_map_neighbours(row[::step], only_numbers=step == 1) for row in diff.rows)
        for x, y in combinations([key for key in ours if key in theirs], 2):
            is_traded = ours[x] == theirs[y] != ours[y] == theirs[x] and not {ours[x], ours[y]} & {"and", "or"}
            if is_traded and (x in dates) == (y in dates):  # a date may stand anywhere
                yield "two things have changed places"


def _map_neighbours(row: Phrase, *, only_numbers: bool) -> dict[str, str]:
    """The key that follows each word or value that occurs once."""
    said = [token for token in row if (token.sort != "stop" or token.text in _FULL_STOPS) and token.key not in ARTICLES]
    keys = ["" if token.sort == "stop" else token.key for token in said]
    return {
        token.key: following
        for token, following in zip(said, [*keys[1:], ""], strict=False)
        if (token.sort == "number" if only_numbers else token.has_content) and keys.count(token.key) == 1
    }


def _differ_in_qualifier(diff: Diff) -> Iterator[str]:
    if diff.is_close or not any(diff.own):
        yield from _compare_groups(diff, _QUALIFIERS)
    if diff.is_close and not any(diff.own):
        ours, theirs = ({b.key for a, b in pairwise(row) if a.text.lower() == "only"} for row in diff.content)
        if ours and theirs and ours.isdisjoint(theirs) and diff.rows[0][0].key != diff.rows[1][0].key:
            yield "“only” limits different things"


def _differ_in_grammar(diff: Diff) -> Iterator[str]:
    if _differs_only_in_form(diff):
        yield from _compare_groups(diff, _GRAMMAR)


def _differ_in_tense(diff: Diff) -> Iterator[str]:
    for ours, theirs in zip(*diff.content, strict=False) if _differs_only_in_form(diff) else ():
        if ours.key == theirs.key and ours.text.endswith("ed") != theirs.text.endswith("ed"):
            yield f"one says “{ours.text}” where the other says “{theirs.text}”"


def _differs_only_in_form(diff: Diff) -> bool:
    own = (token.text.lower() for own in diff.own for token in own)
    return diff.is_close and not diff.disorder and all(word in _GRAMMAR for word in own)


def _differ_in_time(diff: Diff) -> Iterator[str]:
    ours, theirs = ({token.text.lower() for token in row} for row in diff.rows)
    for one, other in ((ours, theirs), (theirs, ours)):
        if one & _TO_COME and not other & _TO_COME and other & _DONE - one:
            yield "one of them is about a plan and the other about what was done"


def _compare_groups(diff: Diff, groups: dict[str, int]) -> Iterator[str]:
    ours, theirs = ({groups[t.text.lower()]: t.text for t in row if t.text.lower() in groups} for row in diff.rows)
    for group in sorted(ours.keys() ^ theirs.keys()):
        yield f"only one of them says “{(ours | theirs)[group]}”"


def _add_mark(diff: Diff) -> Iterator[str]:
    if len({text.endswith("?") for text in diff.texts}) > 1:
        yield "only one of them is a question"
    for token in diff.own[0]:
        is_picture = unicodedata.category(token.text[0]) == "So"
        if token.key == "~~" or token.key in _REFUSALS or (is_picture and token != diff.rows[0][0]):
            yield f"only one of them says “{token.text}”"


_SWAPS = (_swap_roles, _swap_neighbours)
VETOES: list[Callable[[Diff], Iterator[str]]] = [
    _lose_value,
    _differ_in_unit,
    _lose_words,
    _differ_in_negation,
    *_SWAPS,
    _differ_in_qualifier,
    _differ_in_grammar,
    _differ_in_tense,
    _differ_in_time,
    _add_mark,
]


def _has_other_form(name: str, within: Phrase) -> bool:
    """Whether the text spells out this acronym ("CFO", "DB"), or has this product's other name ("Mongo", "MongoDB")."""
    if name.isupper() and len(name) > 1:
        is_compound = len(name) == 2 and any(
            t.text[0] == name[0].lower() and name[1].lower() in t.text[4:] for t in within
        )
        return is_compound or name in "".join(token.text[0] for token in within).upper()
    pairs = (sorted((name, token.text), key=len) for token in within)
    return any(len(short) > 3 and full[-2:].isupper() and full[:-2].lower() == short.lower() for short, full in pairs)
