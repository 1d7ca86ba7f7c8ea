"""Differences in wording that no model may overrule."""

from collections.abc import Iterator
from itertools import pairwise

from appliance.dream.wording.changes import edits, exchanges, is_close, swapped, written
from appliance.dream.wording.english import HEDGES, LEAD_INS, NEGATIONS, OPPOSED, SCALES
from appliance.dream.wording.language import shows_english
from appliance.dream.wording.tokens import Token, content, spoken, tokens

_FUTURE = frozenset({"will", "shall", "would", "plans", "plan", "intends", "going"})
_PAST = frozenset({"was", "were", "had", "did", "has", "have"})


def veto(survivor: str, copy: str) -> str | None:
    """Why the survivor cannot stand for the copy, as a clause for the owner; None if the words do not tell."""
    return next(_objections(survivor, copy), None)


def missing(text: str, *, within: str) -> list[Token]:
    """The numbers, dates, identifiers and names of a text that another does not have."""
    keys = {token.key for token in tokens(within)}
    keys |= {key.partition(" day ")[0] for key in keys}  # "3 March" also says "March"
    initials = "".join(token.text[0] for token in tokens(within) if token.sort != "small").upper()

    def abbreviates(token: Token) -> bool:
        return token.sort == "name" and len(token.text) > 2 and token.text.isupper() and token.text in initials

    return [token for token in tokens(text) if token.particular and token.key not in keys and not abbreviates(token)]


def only_adds(survivor: str, copy: str) -> bool:
    """Whether the survivor has every content word of the copy, and its other words stand apart from those.

    "The deputy treasurer" does not say all that "the treasurer" says, whatever a model thinks.
    """
    kept = content(copy)
    if not kept <= content(survivor):
        return False
    pairs = pairwise(tokens(survivor))
    return not any(word.sort != "small" and word.key not in kept and head.key in kept for word, head in pairs)


def _objections(survivor: str, copy: str) -> Iterator[str]:
    for token in missing(copy, within=survivor):
        yield f"only one of them says “{token.text}”"
    ours, theirs = spoken(survivor), spoken(copy)
    if bool(ours & NEGATIONS) != bool(theirs & NEGATIONS):
        yield "only one of them is negated"
    if bool(_hedges(survivor)) != bool(_hedges(copy)):
        yield f"only one of them says “{min(_hedges(survivor) | _hedges(copy))}”"
    for token in missing(survivor, within=copy):
        if token.key == "~~":
            yield "one of them is struck out"
    for scale in SCALES:
        only_ours = [step & ours for step in scale if step & ours and not step & theirs]
        only_theirs = [step & theirs for step in scale if step & theirs and not step & ours]
        if only_ours and only_theirs:
            yield _against(min(only_ours[0]), min(only_theirs[0]))
    if pair := swapped(survivor, copy):
        yield f"“{pair[0]}” and “{pair[1]}” have changed places"
    if is_close(survivor, copy):
        yield from _objections_to_edit(survivor, copy)


def _objections_to_edit(survivor: str, copy: str) -> Iterator[str]:
    if _negated(survivor) != _negated(copy):
        yield "they negate different things"
    leads = _lead_ins(survivor)
    for value, lead in _lead_ins(copy).items():
        if value in leads and not any({lead, leads[value]} <= step for step in LEAD_INS):
            yield _against(leads[value], lead)
    for ours, theirs in exchanges(survivor, copy):
        both_capitals = ours[0].text[0].isupper() and theirs[0].text[0].isupper()
        if both_capitals or not (shows_english(survivor) and shows_english(copy)):
            yield _against(written(ours), written(theirs))
    for ours, theirs in edits(survivor, copy):
        here, there = ({token.text.lower() for token in phrase} for phrase in (ours, theirs))
        if len(here) == len(there) == 1 and here | there in OPPOSED:
            yield _against(written(ours), written(theirs))
        for coming, gone in ((here, there), (there, here)):
            if coming & _FUTURE and gone & _PAST:
                yield "one of them is about the future and the other about the past"


def _against(ours: str, theirs: str) -> str:
    return f"one says “{ours}” where the other says “{theirs}”"


def _hedges(text: str) -> set[str]:
    return {token.text.lower() for token in tokens(text) if token.sort == "word"} & HEDGES


def _lead_ins(text: str) -> dict[str, str]:
    return {
        value.key: word.text.lower()
        for word, value in pairwise(tokens(text))
        if value.sort in ("number", "date") and any(word.text.lower() in step for step in LEAD_INS)
    }


def _negated(text: str) -> list[str]:
    """The first content word after each negation."""
    said = [token for token in tokens(text) if token.sort != "small"]
    return sorted(after.key for word, after in pairwise([*said, *said[-1:]]) if word.text.lower() in NEGATIONS)
