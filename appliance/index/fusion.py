"""From a candidate's keyword score and cosine to its rank."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum

# Among a few candidates, z-scores would blow a trifling difference up to a whole deviation. So each spread is taken
# as if there were some more candidates, with a usual one.
USUAL_KEYWORD_SPREAD = 1.0
USUAL_COSINE_SPREAD = 0.15
IMAGINED_CANDIDATES = 4

# How far a note is drawn toward a better one that is this many steps before it (+) or after it (-) in its thread.
# What follows a match tends to answer it, so it gets more than what precedes.
NEIGHBOUR_SHARES = {-2: 0.3, -1: 0.4, 1: 0.6, 2: 0.4}
# How far a candidate is drawn toward the best note of its thread, wherever in the thread that is.
THREAD_SHARE = 0.2
# For a note whose subject the query names. A subject that many notes share means little to BM25, yet a note about
# the backup answers a question about the backup better than one that mentions it.
SUBJECT_BONUS = 1.0


class Holding(IntEnum):
    """How plainly a passage holds the query. It outranks any score."""

    PART = 0
    EVERY_IDENTIFIER = 1  # an embedder can hardly tell DEC-0054 from DEC-0045, so it must not outvote them
    EVERY_TERM = 2
    PHRASE = 3
    SPELLING = 4


@dataclass(slots=True)
class Candidate:
    """One passage of a note."""

    note: int
    age: str
    position: int
    thread: tuple[int, str] | None  # its shelf and name
    text: str
    tokens: str
    keyword: float
    cosine: float | None
    holding: Holding
    on_subject: bool
    score: float = 0.0


def fusion(pool: Sequence[Candidate]) -> Callable[[Candidate], float]:
    """A sum of z-scores. They are taken over the candidates, so their balance does not drift as the memory grows."""
    keyword = standardiser([each.keyword for each in pool], USUAL_KEYWORD_SPREAD)
    cosine = standardiser([each.cosine for each in pool if each.cosine is not None], USUAL_COSINE_SPREAD)

    def fuse(candidate: Candidate) -> float:
        by_keyword = keyword(candidate.keyword)
        return by_keyword + (by_keyword if candidate.cosine is None else cosine(candidate.cosine))

    return fuse


def best_passages(pool: Sequence[Candidate], fuse: Callable[[Candidate], float]) -> dict[int, Candidate]:
    """Score the candidates, and keep the best of each note."""
    for candidate in pool:
        candidate.score = fuse(candidate)
    return {each.note: each for each in sorted(pool, key=lambda each: (each.holding, each.score, -each.position))}


def lend(notes: dict[int, Candidate], neighbours: Iterable[tuple[Candidate, int, int]]) -> None:
    """Draw notes toward the better notes of their thread, given each (lender, steps from it, note).

    No note passes its lender and the best of a thread gains nothing, so notes without a thread compete fairly.
    """
    best: dict[tuple[int, str], float] = {}
    for each in notes.values():
        if each.thread:
            best[each.thread] = max(each.score, best.get(each.thread, each.score))
    gains: dict[int, float] = {}
    for lender, steps, note in neighbours:
        gains[note] = max(gains.get(note, 0.0), NEIGHBOUR_SHARES[steps] * (lender.score - notes[note].score))
    for each in notes.values():
        if each.thread:
            each.score += gains.get(each.note, 0.0)
            each.score += THREAD_SHARE * (best[each.thread] - each.score)


def ranked(notes: Iterable[Candidate]) -> list[Candidate]:
    """Best first, and the newer of two equals first. Scores are raised to agree with the order."""
    order = list(notes)
    for each in order:
        each.score += SUBJECT_BONUS * each.on_subject
    order.sort(key=lambda each: (each.holding, each.score, each.age))
    lift = 0.0
    below = -math.inf
    for each in order:
        if each.score + lift < below:
            lift = below - each.score + 0.01
        below = each.score = each.score + lift
    return order[::-1]


def standardiser(values: Sequence[float], usual_spread: float) -> Callable[[float], float]:
    # `fsum` gives the same sum in any order.
    mean = math.fsum(values) / max(len(values), 1)
    squares = math.fsum((value - mean) ** 2 for value in values) + IMAGINED_CANDIDATES * usual_spread**2
    spread = math.sqrt(squares / (len(values) + IMAGINED_CANDIDATES))
    return lambda value: (value - mean) / spread
