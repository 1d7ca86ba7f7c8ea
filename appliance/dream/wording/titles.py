"""What a given title says beyond its note's body."""

import re

from appliance.core.note import Note, derive_title
from appliance.core.text import normal_form
from appliance.core.wording.diff import Diff, measure_overlap
from appliance.core.wording.tokens import Token, find_content
from appliance.dream.wording.vetoes import list_lost_values

# Words that say what sort of note it is, and nothing about its subject.
_LABELS = find_content(
    """note memo reminder update info information detail summary overview fact decision task todo preference
    rule policy terms status schedule time date copy duplicate again about re"""
)
# An imported or distilled note has the heading that it stood under, which often names only a part of a diary.
_SECTIONS = find_content(
    """work log journal diary session entry today daily day activity progress recap report lesson learned
    learning finding observation highlight takeaway key important misc other general memory done happened"""
)
# Bodies that share this much leave only the titles to tell the notes apart.
_ONE_BODY = 0.9
# How many characters of a body are searched for its title's words. A word that is not found keeps the note.
_OPENING = 2500


def find_lost_value(survivor: Note, copy: Note) -> str | None:
    """A name, number, date or identifier that only the copy's title holds."""
    diff = Diff(_read_whole(survivor), _read_own_title(copy, beside=survivor))
    capitalised = all(token.text[0].isupper() for token in diff.content[1] if token.sort in ("word", "name"))
    # In A Title Like This a capital marks no name, but a lone letter or an acronym still does.
    lost = (t.text for t in list_lost_values(diff) if t.sort != "name" or not capitalised or t.text.isupper())
    return next(lost, None)


def list_lost_words(survivor: Note, copy: Note) -> list[str]:
    """The words that only the copy's title holds, if they may be all that tells the two notes apart.

    Whoever retells a fact in other words titles it anew too, so there a new word in the title means nothing.
    """
    lost = _list_unshared(copy, beside=survivor)
    if not lost:
        return []
    one_body = not find_content(copy.body[:_OPENING]) or (
        measure_overlap(survivor.body[:_OPENING], copy.body[:_OPENING]) >= _ONE_BODY
    )
    return [token.text for token in lost] if one_body or _differ_in_one_word(survivor, copy) else []


def name_different_things(first: Note, second: Note) -> bool:
    """Whether the titles say what the bodies do not: that one note is about "Host A" and the other about "Host B"."""
    own = {token.text for token in (*_list_unshared(first, beside=second), *_list_unshared(second, beside=first))}
    return bool({find_lost_value(second, first), find_lost_value(first, second)} & own) or _differ_in_one_word(
        first, second
    )


def pair_titles(survivor: Note, copy: Note) -> tuple[str, str] | None:
    """The two titles, if a model may be asked whether they mean the same."""
    titles = survivor.given_title or "", copy.given_title or ""
    # A model cannot tell whether two bare words are synonyms or the names of two hosts.
    return titles if find_content(titles[0]) & find_content(titles[1]) else None


def _differ_in_one_word(first: Note, second: Note) -> bool:
    """Whether the titles are equal but for one word each, which neither body explains."""
    diff = Diff(first.given_title or "", second.given_title or "")
    is_own = _list_unshared(first, beside=second) and _list_unshared(second, beside=first)
    return bool(is_own) and len(diff.own[0]) == len(diff.own[1]) == 1 and bool(diff.exchanges)


def _list_unshared(note: Note, *, beside: Note) -> list[Token]:
    title = _read_own_title(note, beside=beside)
    if not title:
        return []
    diff = Diff(title, f"{note.body[:_OPENING]}\n{_read_whole(beside)}")
    labels = _LABELS | _SECTIONS if note.origin else _LABELS
    negations = [token for token in diff.rows[0] if token.sort == "negation" and not diff.negations[1]]
    return [*negations, *(token for token in diff.own[0] if token.key not in labels)]


def _read_own_title(note: Note, *, beside: Note) -> str:
    title = note.given_title or ""
    if note.origin:  # the time of a diary's entry is in `created`
        title = re.sub(r"^\d\d?:\d\d\b\W*", "", title)
    repeats = (beside.given_title or "", derive_title(note.body))
    return "" if normal_form(title) in map(normal_form, repeats) else title


def _read_whole(note: Note) -> str:
    return f"{note.given_title or ''}\n{note.body[:_OPENING]}"
