"""Checking that what is cited is there, and that a model's words stay within it."""

import re
from collections.abc import Iterable

from appliance.advisor.histories import terms_of
from appliance.advisor.symptom import Evidence
from appliance.index import lookup
from appliance.librarian.library import Library

GROUNDED_SHARE = 0.8

_EXACT = re.compile(r"(?<!\S)\S*(?:[\d/@_]|\w\.\w)\S*|(?<![.?!:] )(?<!^)\b[A-Z]\w+")
_NEGATION = re.compile(r"\b(?:no|not|never|none|without|cannot)\b|n['’]t\b", re.IGNORECASE)


def broken_citation(library: Library, evidence: Iterable[Evidence]) -> Evidence | None:
    """The first cited note or entry that no longer says what it said."""
    for cited in evidence:
        if cited.text_hash:
            note = lookup.get(library.index, cited.id)
            if note is None or note.text_hash != cited.text_hash:
                return cited
    return None


def is_grounded(text: str, sources: str, *, asked: str = "") -> bool:
    """Whether its numbers, names and addresses all come from the sources, and nearly all its other words do.

    It may borrow words from what was `asked`, but must add something to them. This catches invention, not misreading.
    """
    own = terms_of(text) - terms_of(asked)
    exact = (found.strip("\"'`“”()[].,;:!?").lower() for found in _EXACT.findall(text))
    if not all(re.search(rf"(?<!\w){re.escape(word)}(?!\w)", sources.lower()) for word in exact):
        return False
    if _NEGATION.search(text) and not _NEGATION.search(sources):
        return False
    return bool(own) and len(own & terms_of(sources)) >= GROUNDED_SHARE * len(own)


def keeps_negation(text: str, source: str) -> bool:
    return bool(_NEGATION.search(text)) == bool(_NEGATION.search(source))
