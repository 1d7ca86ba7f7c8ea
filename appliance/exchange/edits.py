"""Telling an entry that was edited from one that was removed and another that was added.

In doubt both stay: the dream can still merge them or ask, whereas a wrong supersession hides a true note.
"""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from appliance.core.note import Note

LEAST_LIKENESS = 0.5
CLEAR_LEAD = 0.1
MOST_PAIRS = 10_000
MOST_WORDS = 400

_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+")
_LABEL = re.compile(r"([^\n:：]{1,60})(?::[\s*]|：)")
_ARTICLES = frozenset({"the", "a", "an", "der", "die", "das", "x"})  # and the mark of a ticked box


def edits(gone: Sequence[Note], new: Sequence[Note]) -> Iterator[tuple[int, int]]:
    """The positions of the pairs in which each is clearly the other's best match.

    Both lists are from one stretch of a file, between the same unchanged entries.
    """
    if len(gone) * len(new) > MOST_PAIRS:
        return
    likeness = [[_likeness(old, note) for note in new] for old in gone]
    for was, row in enumerate(likeness):
        for now, score in enumerate(row):
            if score >= LEAST_LIKENESS:
                rivals = [*row[:now], *row[now + 1 :], *(other[now] for other in likeness if other is not row)]
                if all(score - rival >= CLEAR_LEAD or rival < score == 1 for rival in rivals):
                    yield was, now


def _likeness(old: Note, new: Note) -> float:
    if old.place != new.place:
        return 0
    if old.body == new.body:
        return 1 if old.given_title == new.given_title else 0.9
    before, after = _words(old.body), _words(new.body)
    if old.given_title != new.given_title or not before or not after:
        return 0
    labels = [_words(label[1]) for note in (old, new) if (label := _LABEL.match(note.body))]
    if len(labels) == 2 and labels[0] != labels[1]:
        return 0
    if before[0] not in after and after[0] not in before:  # "Ana likes tea" and "Bob likes tea"
        return 0
    shared = sum(block.size for block in SequenceMatcher(None, before, after, autojunk=False).get_matching_blocks())
    score = 2 * shared / (len(before) + len(after))
    only_grew = shared == len(before) > 2
    return max(score, LEAST_LIKENESS) if len(labels) == 2 or only_grew else score


def _words(text: str) -> list[str]:
    return [word for word in _WORD.findall(text[: 20 * MOST_WORDS].lower())[:MOST_WORDS] if word not in _ARTICLES]
