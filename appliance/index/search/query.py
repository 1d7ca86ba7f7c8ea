"""What a query asks for, as phrases of tokens. Nothing in a query is syntax."""

import functools
import itertools
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from appliance.core.dates.periods import Period
from appliance.index import words
from appliance.index.search.english import STOP_WORDS
from appliance.index.search.question_words import ASKING, HAPPENING, NEWEST

MOST_TERMS = 64
LONGEST_PHRASE = 32
LONGEST_QUERY = 8192
LONGEST_SUBJECT = 200
FEWEST_FRAMES = 4  # lines

PART_WEIGHT = 0.7  # of each part of a name such as `worker_connections`, beside the whole
CHARACTER_WEIGHT = 0.3

_UNSPACED_RUN = re.compile(f"[{words.UNSPACED}]+")
_WORD = re.compile(f"{words.LETTER}+")
_COMPOUND = re.compile(rf"{words.LETTER}+(?:[-_./:@=+#\\]+{words.LETTER}+)*")
_HASH = re.compile(r"(?=.*\d)(?=.*[a-f])[0-9a-f]{7,}")
_ID = re.compile(r"(?<![\w-])[A-Za-z0-9][\w-]{5,63}(?![\w-])", re.ASCII)


@dataclass(frozen=True)
class Term:
    weight: float = 1.0
    spellings: tuple[str, ...] = ()  # other phrases that are the same name
    word: str | None = None  # as it was typed, if it may be a part or a misspelling of some word of the memory
    is_needed: bool = True  # for a passage to hold the whole query
    is_identifier: bool = False  # it names one thing
    is_pair: bool = False  # of characters of a script without spaces


@dataclass(frozen=True)
class Query:
    terms: dict[str, Term]  # by their phrases
    phrase: str  # the whole query, as tokens
    spelling: str  # the whole query, with its accents and endings
    ids: list[str] = field(default_factory=list)  # the words that could be a note's id
    wants_newest: bool = False
    span: tuple[datetime, datetime] | None = None  # of the period that it names
    asks_for_span: bool = False  # and for nothing else

    @property
    def goes_by_time(self) -> bool:
        """Then a reranker, which knows no dates, would only spoil the order."""
        return self.wants_newest or self.asks_for_span

    def names(self, subject: str) -> bool:
        """Whether the query holds every telling word of a title or a label."""
        telling = telling_words(title_tokens(subject[:LONGEST_SUBJECT]))
        return bool(telling) and all(word in self.terms for word in telling)

    def may_name_opening(self, tokens: str) -> bool:
        """A quick no for `names`, as a passage's tokens begin with those of its subject."""
        for token in tokens.split(" ", 6)[:6]:
            if token.isalnum() and token not in _stop_tokens():
                return token in self.terms
        return True

    def is_spelled_in(self, text: str) -> bool:
        text = " ".join(text.casefold().split())
        start = text.find(self.spelling)
        while start >= 0:
            end = start + len(self.spelling)
            if not (_WORD.match(text[start - 1 : start]) or _WORD.match(text[end : end + 1])):
                return True
            start = text.find(self.spelling, start + 1)
        return False


def parse(text: str, period: Period | None = None, span: tuple[datetime, datetime] | None = None) -> Query:
    """`period` is one that the text names, and `span` its bounds."""
    text = text[:LONGEST_QUERY]
    folded = words.fold(" ".join(text.split()))
    parts = words.split(folded)
    subject = NEWEST.sub(" ", ASKING.sub(" ", text))
    terms, asks_for_span = dict(_telling_terms(subject)), False
    if period and period.recurs and len(parts) == len(words.split(words.fold(text[period.start : period.end]))):
        period = span = None  # "Monday" alone is a word to look for
    if period:
        rest = ASKING.sub(" ", f"{text[: period.start]} {text[period.end :]}")
        about = dict(_telling_terms(NEWEST.sub(" ", HAPPENING.sub(" ", rest))))
        asks_for_span = not any(len(phrase) > 1 or not _is_particle(phrase) for phrase in about)
        if asks_for_span or not period.recurs:
            terms = ({} if asks_for_span else about) | _mention(period, text[period.start : period.end])
        else:
            span = None
    terms = (
        terms
        or dict(_telling_terms(text))
        or {words.token(part): Term() for part in parts if _WORD.match(part)}
        or {words.token(part): Term() for part in parts}
    )
    asked = words.split(folded.rstrip("?!. ").strip('"')) or parts
    return Query(
        terms=dict(itertools.islice(terms.items(), MOST_TERMS)),
        phrase=" ".join(map(words.token, asked)),
        spelling=" ".join(text.split()).casefold(),
        ids=_ID.findall(text)[:MOST_TERMS],
        wants_newest=bool(NEWEST.search(text)),
        span=span,
        asks_for_span=asks_for_span,
    )


def without_frames(text: str) -> str:
    """Of a pasted stack trace, the lines that say what went wrong. In most languages its frames are indented."""
    lines = [line for line in text.strip().splitlines() if line.strip()]
    messages = [line for line in lines if not line[0].isspace()]
    return "\n".join(messages) if len(lines) - len(messages) >= max(FEWEST_FRAMES, len(messages)) else text


def telling_words(tokens: str) -> frozenset[str]:
    """Those of some tokens that are neither symbols nor stop words."""
    return frozenset(filter(str.isalnum, tokens.split())) - _stop_tokens()


@functools.cache
def _stop_tokens() -> frozenset[str]:
    return frozenset(map(words.token, STOP_WORDS))


title_tokens = functools.lru_cache(maxsize=256)(words.tokenize)  # many passages share one


def _telling_terms(text: str) -> Iterator[tuple[str, Term]]:
    folded = words.fold(text)
    for part in words.split(folded):
        if _WORD.match(part) and part not in STOP_WORDS:
            yield words.token(part), Term(word=part, is_identifier=bool(_HASH.fullmatch(part)))
        elif unicodedata.category(part[0]) == "So":  # emoji
            yield part, Term()
    camels = {words.fold(word): words.split_humps(word) for word in _WORD.findall(text) if not word.islower()}
    for name in _COMPOUND.findall(folded):
        pieces = [words.fold(part) for word in _WORD.findall(name) for part in camels.get(word, [word])]
        if 1 < len(pieces) <= LONGEST_PHRASE // 2:
            yield from _name_terms(name, pieces)
    # Most words of these scripts have two characters. Some have one, so single characters count a little.
    runs = _UNSPACED_RUN.findall(folded)
    for run in runs:
        yield from ((f"{first} {second}", Term(is_pair=True)) for first, second in itertools.pairwise(run))
    for run in runs:
        yield from ((character, Term(1.0 if character in runs else CHARACTER_WEIGHT)) for character in run)


def _name_terms(name: str, pieces: list[str]) -> Iterator[tuple[str, Term]]:
    """A name of several parts: each of them, and the whole in camelCase, snake_case, kebab-case or plain words."""
    for piece in pieces:
        if piece not in STOP_WORDS:
            yield words.token(piece), Term(PART_WEIGHT, word=piece, is_needed=False)
    phrase, joined = words.tokenize(name), "".join(pieces)
    is_words = re.sub("[-_]", "", name) == joined and not joined.isdigit()
    styles = (words.tokenize(mark.join(pieces)) for mark in ("", " ", "_", "-") if is_words)
    is_prose = re.sub("-", "", name).isalpha() and ("-" in name or len(pieces) < 3)  # long-term, GitHub
    is_identifier = len(name) > 4 and not is_prose and not STOP_WORDS.issuperset(pieces)
    spellings = tuple(style for style in dict.fromkeys(styles) if style != phrase)
    yield phrase, Term(1.0, spellings, joined if is_words else None, is_identifier=is_identifier)


def _mention(period: Period, said: str) -> dict[str, Term]:
    """A text that speaks of the day bears on it too. Another day's "yesterday" does not."""
    phrase = words.tokenize(period.first.isoformat()[: 10 if period.first == period.last else 7])
    is_fixed = any(map(str.isdigit, said)) or period.any_year or period.recurs
    return {phrase: Term(spellings=(words.tokenize(said),) * is_fixed, is_needed=False)}


def _is_particle(character: str) -> bool:
    return bool(_UNSPACED_RUN.match(character))
