"""What a query asks for, as phrases of tokens. Nothing in a query is syntax."""

import functools
import itertools
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from appliance.index import words
from appliance.index.english import MONTHS, STOP_WORDS

MOST_TERMS = 64
LONGEST_PHRASE = 32
LONGEST_QUERY = 8192
LONGEST_SUBJECT = 200

_UNSPACED_RUN = re.compile(f"[{words.UNSPACED}]+")
_WORD = re.compile(f"{words.LETTER}+")
_COMPOUND = re.compile(rf"{words.LETTER}+(?:[-_./:@=+#\\]+{words.LETTER}+)*")
_MONTH = "|".join(f"{month[:3]}(?:{month[3:]})?" for month in MONTHS)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_ISO_DATE = re.compile(r"\b\d{4}-(?P<month>\d\d)-(?P<day>\d\d)(?!\d)")
_DATES = (
    re.compile(rf"\b{_DAY} (?:of )?(?P<month>{_MONTH})\b"),
    re.compile(rf"\b(?P<month>{_MONTH})\.? {_DAY}\b"),
    _ISO_DATE,
)


@dataclass(frozen=True)
class Query:
    terms: dict[str, float]  # each phrase and its weight
    identifiers: tuple[str, ...]  # those of the terms that name one thing
    phrase: str  # the whole query, as tokens
    spelling: str  # the whole query, with its accents and endings

    def names(self, subject: str) -> bool:
        """Whether the query holds every telling word of a title or a label."""
        telling = _telling_words(subject[:LONGEST_SUBJECT])
        return bool(telling) and all(word in self.terms for word in telling)

    def is_spelled_in(self, text: str) -> bool:
        text = " ".join(text.casefold().split())
        start = text.find(self.spelling)
        while start >= 0:
            end = start + len(self.spelling)
            if not (_WORD.match(text[start - 1 : start]) or _WORD.match(text[end : end + 1])):
                return True
            start = text.find(self.spelling, start + 1)
        return False


def parse(text: str) -> Query:
    text = " ".join(text[:LONGEST_QUERY].split())
    folded = words.fold(text)
    parts = words.split(folded)
    terms = (
        dict(_telling_terms(folded, parts))
        or {words.token(part): 1.0 for part in parts if _WORD.match(part)}
        or {words.token(part): 1.0 for part in parts}
    )
    asked = words.split(folded.rstrip("?!. ").strip('"')) or parts
    return Query(
        terms=dict(itertools.islice(terms.items(), MOST_TERMS)),
        identifiers=tuple(words.tokens(name) for name in _COMPOUND.findall(folded) if _is_identifier(name)),
        phrase=" ".join(map(words.token, asked)),
        spelling=text.casefold(),
    )


def _telling_terms(folded: str, parts: list[str]) -> Iterator[tuple[str, float]]:
    for part in parts:
        is_word = _WORD.match(part) and part not in STOP_WORDS
        if is_word or unicodedata.category(part[0]) == "So":  # emoji
            yield words.token(part), 1.0
    for name in _COMPOUND.findall(folded):
        if 1 < len(words.split(name)) <= LONGEST_PHRASE:
            yield words.tokens(name), 1.0
    for pattern in _DATES:
        for date in pattern.finditer(folded):
            yield words.day_token(_month_number(date["month"]), int(date["day"])), 1.0
    # Most words of these scripts have two characters. Some have one, so single characters count a little.
    runs = _UNSPACED_RUN.findall(folded)
    for run in runs:
        yield from ((f"{first} {second}", 1.0) for first, second in itertools.pairwise(run))
    for run in runs:
        yield from ((character, 1.0 if character in runs else 0.3) for character in run)


@functools.lru_cache(maxsize=512)
def _telling_words(text: str) -> tuple[str, ...]:
    parts = words.split(words.fold(text))
    return tuple(words.token(part) for part in parts if part[0].isalnum() and part not in STOP_WORDS)


def _is_identifier(compound: str) -> bool:
    """True for `dec-0054` and `nginx.conf`; false for `long-term`, `and/or`, `e.g`, `3.5` and a date."""
    parts = _WORD.findall(compound)
    is_prose = compound.replace("-", "").isalpha() or STOP_WORDS.issuperset(parts)
    return len(parts) > 1 and len(compound) > 4 and not is_prose and not _ISO_DATE.match(compound)


def _month_number(month: str) -> int:
    return int(month) if month.isdigit() else [name[:3] for name in MONTHS].index(month[:3]) + 1
