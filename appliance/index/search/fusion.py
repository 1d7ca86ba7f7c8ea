"""From a candidate's keyword score and cosine to its rank."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum

from appliance.index.schema import TIME_KEY_LENGTH
from appliance.index.search.query import telling_words, title_tokens

# Among a few candidates, z-scores would blow a trifling difference up to a whole deviation. So each spread is taken
# as if there were some more candidates, with a usual one.
USUAL_COSINE_SPREAD = 0.15  # of the range from unrelated texts to equal ones
IMAGINED_CANDIDATES = 4
WHOLE_QUERY = 7.0  # deviations of the cosine that holding every term once is worth
LENGTH_BONUS = 0.2  # times the logarithm of a passage's length: a few words seem near to anything, and say little
USUAL_LENGTH = 25  # words

# How far a note is drawn toward a better one that is this many steps before it (+) or after it (-) in its thread.
# What follows a match tends to answer it, so it gets more than what precedes.
NEIGHBOUR_SHARES = {-2: 0.35, -1: 0.45, 1: 0.65, 2: 0.5}
# How far a candidate is drawn toward the best note of its thread, wherever in the thread that is.
THREAD_SHARE = 0.3
# For a note whose subject the query names. A subject that many notes share means little to BM25, yet a note about
# the backup answers a question about the backup better than one that mentions it.
SUBJECT_BONUS = 1.0
# A record of the period that a query names scores as if it held a word that only such records hold, this many times.
PERIOD_WEIGHT = 2.0
# What a bullet gains from the terms that only others under its heading hold.
SIBLING_SHARE = 0.8


class Match(IntEnum):
    """How plainly a passage holds the query. It outranks any score."""

    PART = 0
    EVERY_IDENTIFIER = 1  # an embedder can hardly tell DEC-0054 from DEC-0045, so it must not outvote them
    EVERY_TERM = 2
    PHRASE = 3
    SPELLING = 4
    ASKED_FOR = 5  # by its id, or by its day and nothing else


@dataclass(slots=True)
class Candidate:
    """One passage of a note."""

    passage: int
    note: int
    age: str
    position: int
    siblings: int  # the passages of its note, itself included
    partition: int
    thread: str | None
    list_key: int | None
    status: str
    is_history: bool
    is_derived: bool  # by an import or a dream
    has_marks: bool  # False saves asking whether it is outdated
    title: str | None
    text: str
    tokens: str  # of the title and the text
    length: int  # words
    cosine: float | None
    terms: frozenset[str] = frozenset()  # those of the query that it holds
    keyword: float = 0.0
    match: Match = Match.PART
    on_subject: bool = False
    in_span: bool = False
    created: str = ""  # the key of that time; empty, and so the oldest, if it is beyond the horizon
    score: float = 0.0
    _words: frozenset[str] | None = None

    @property
    def id(self) -> str:
        return self.age[2 * TIME_KEY_LENGTH :]

    @property
    def words(self) -> frozenset[str]:
        """The telling words of the text, without those that only the title has."""
        if self._words is None:
            self._words = telling_words(self.tokens[len(title_tokens(self.title or "")) :])
        return self._words


def share_terms(pool: Sequence[Candidate], weights: dict[str, float]) -> None:
    """An import cuts a section into bullets, and a query's words may be spread over several of them."""
    sections: dict[object, set[str]] = {}
    listed = [each for each in pool if each.list_key is not None]
    for each in listed:
        sections.setdefault((each.partition, each.list_key, each.title), set()).update(each.terms)
    for each in listed:
        others = sections[each.partition, each.list_key, each.title] - each.terms
        each.keyword += SIBLING_SHARE * math.fsum(weights[term] for term in others)


def build_fusion(pool: Sequence[Candidate], query_weight: float, cosine_range: float) -> Callable[[Candidate], float]:
    """The cosine's z-score over the candidates, plus points for the share of the query's weight that BM25 reaches.

    So keywords decide when a passage holds the query, and meaning does when the query is in other words.
    """

    def points(candidate: Candidate) -> float:
        share = candidate.keyword / query_weight
        return WHOLE_QUERY * share * math.sqrt(min(share, 1))  # one word of many is mostly there by chance

    usual = math.fsum(map(points, pool)) / max(len(pool), 1)
    cosine = build_standardiser(
        [each.cosine for each in pool if each.cosine is not None], cosine_range * USUAL_COSINE_SPREAD
    )

    def fuse(candidate: Candidate) -> float:
        by_keyword = points(candidate) - usual
        if candidate.cosine is None:
            return 2 * by_keyword
        return by_keyword + cosine(candidate.cosine) + LENGTH_BONUS * math.log((candidate.length + 5) / USUAL_LENGTH)

    return fuse


def best_passages(pool: Sequence[Candidate], fuse: Callable[[Candidate], float]) -> dict[int, Candidate]:
    """Score the candidates, and keep the best of each note."""
    for candidate in pool:
        candidate.score = fuse(candidate)
    return {each.note: each for each in sorted(pool, key=lambda each: (each.match, each.score, -each.position))}


def raise_neighbours(notes: dict[int, Candidate], neighbours: Iterable[tuple[Candidate, int, int]]) -> None:
    """Draw notes toward the better notes of their thread, given each (better note, steps from it, note).

    No note passes its neighbour and the best of a thread gains nothing, so notes without a thread compete fairly.
    """
    best: dict[tuple[int, str], float] = {}
    for each in notes.values():
        if each.thread:
            best[each.partition, each.thread] = max(each.score, best.get((each.partition, each.thread), each.score))
    gains: dict[int, float] = {}
    for anchor, steps, note in neighbours:
        gains[note] = max(gains.get(note, 0.0), NEIGHBOUR_SHARES[steps] * (anchor.score - notes[note].score))
    for each in notes.values():
        if each.thread:
            each.score += gains.get(each.note, 0.0)
            each.score += THREAD_SHARE * (best[each.partition, each.thread] - each.score)


def rank_candidates(pool: Iterable[Candidate]) -> list[Candidate]:
    """Best first, and the newer of two equals first."""
    order = list(pool)
    for each in order:
        each.score += SUBJECT_BONUS * each.on_subject
    return sorted(order, key=lambda each: (each.match, each.score, each.age, -each.position), reverse=True)


def raise_scores(order: Sequence[Candidate]) -> None:
    """Make the scores agree with the order."""
    offset = 0.0
    below = -math.inf
    for each in reversed(order):
        if each.score + offset < below:
            offset = below - each.score + 0.01
        below = each.score = each.score + offset


def build_standardiser(values: Sequence[float], usual_spread: float) -> Callable[[float], float]:
    # `fsum` gives the same sum in any order.
    mean = math.fsum(values) / max(len(values), 1)
    squares = math.fsum((value - mean) ** 2 for value in values) + IMAGINED_CANDIDATES * usual_spread**2
    spread = math.sqrt(squares / (len(values) + IMAGINED_CANDIDATES))
    return lambda value: (value - mean) / spread
