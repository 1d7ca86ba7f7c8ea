"""The keyword side of a search: BM25, with its statistics taken from the caller's shelves alone."""

import contextlib
import itertools
import math
from collections.abc import Iterable
from typing import Any

import apsw
import msgspec

from appliance.index.query import LONGEST_PHRASE, Query
from appliance.index.schema import LENGTH_MASK, PASSAGE_MASK, PASSAGE_SHIFT, SHELF_SHIFT, as_json
from appliance.index.scope import FEW, Scope

SATURATION = 1.2  # BM25's k1
LENGTH_EFFECT = 0.3  # BM25's b
# The rarest terms are read in full, up to this many postings. Commoner ones are read only where they meet others.
POSTINGS = 2000

_IN_ORDER = """
    SELECT passage, note FROM json_each(?) AS ties CROSS JOIN json_each(ties.value) AS tied
    CROSS JOIN passages INDEXED BY passages_brief ON passage = tied.value
    CROSS JOIN notes INDEXED BY notes_brief USING (note) ORDER BY ties.key, age DESC, position
"""
_decode_numbers = msgspec.json.Decoder(list[int]).decode


class Keywords:
    """One query's terms within one scope."""

    def __init__(self, db: apsw.Connection, scope: Scope, query: Query) -> None:
        self._db = db
        self._query = query
        self._mean_length = max(scope.length / scope.passages, 1)
        first, last = min(scope.shelves), max(scope.shelves)
        self._values = scope.values | {"low": first << SHELF_SHIFT, "high": (last + 1 << SHELF_SHIFT) - 1}
        self._shelved = "FROM words WHERE words MATCH :match AND rowid BETWEEN :low AND :high"
        if last - first >= len(scope.shelves):
            self._shelved += f" AND rowid >> {SHELF_SHIFT} IN (SELECT value FROM json_each(:shelves))"
        passage = f"posting >> {PASSAGE_SHIFT} & {PASSAGE_MASK}"
        self._allowed = "true"
        if scope.at_most is not None and scope.at_most < FEW:
            allowed = f"SELECT json_group_array(passage) FROM ({scope.notes}) CROSS JOIN passages USING (note)"
            self._values["allowed"] = db.execute(allowed, scope.values).get
            self._allowed = f"{passage} IN (SELECT value FROM json_each(:allowed))"
        elif scope.condition:
            self._allowed = (
                "EXISTS (SELECT 1 FROM passages INDEXED BY passages_brief CROSS JOIN notes INDEXED BY notes_brief"
                f" USING (note) WHERE passage = {passage} {scope.condition})"
            )
        self._counts: dict[str, int] = {
            term: db.execute(f"SELECT count(*) {self._shelved}", self._values | {"match": _all([term])}).get
            for term in query.terms
        }
        self.weights = {
            term: query.terms[term] * math.log(1 + (scope.passages - count + 0.5) / (count + 0.5))
            for term, count in self._counts.items()
        }
        self._present = [(f" {term} ", weight) for term, weight in self.weights.items() if self._counts[term]]

    def score(self, tokens: str, length: int) -> float:
        """BM25 of a passage, given its tokens with a space at each end."""
        damping = self._damping(length)
        score = 0.0
        for term, weight in self._present:
            if count := tokens.count(term):
                score += weight * count * (SATURATION + 1) / (count + damping)
        return score

    def all_in(self, tokens: str) -> bool:
        return len(self._present) == len(self.weights) and all(term in tokens for term, _ in self._present)

    def coverage(self, tokens: str) -> float:
        """The share of the query's weight that these tokens hold."""
        held = sum(weight for term, weight in self._present if term in tokens)
        return held / sum(self.weights.values()) if held else 0.0

    def candidates(self, wanted: int) -> set[int]:
        """The most promising passage of each of about `wanted` notes, and of those that hold the query verbatim."""
        found = self._best(self._rough_scores(wanted), wanted)
        phrase = self._query.phrase.split()
        if len(phrase) > 1 and self._present:
            verbatim = self._shortest(_all([" ".join(phrase[:LONGEST_PHRASE])]), wanted)
            found |= self._best({posting: -(posting & LENGTH_MASK) for posting in verbatim}, wanted)
        return found

    def _rough_scores(self, wanted: int) -> dict[int, float]:
        """By posting: BM25 as if each term occurred once."""
        terms = sorted((term for term, count in self._counts.items() if count), key=lambda t: (self._counts[t], t))
        rare: list[str] = []
        budget = POSTINGS
        for term in terms:
            if (budget := budget - self._counts[term]) >= 0:
                rare.append(term)
        common = terms[len(rare) :]
        sums: dict[int, float] = {}
        for term in terms if rare else ():
            match = _all([term]) if term in rare else f"{_all([term])} AND ({_any(rare)})"
            weight = self.weights[term]
            for posting in self._postings(match):
                sums[posting] = sums.get(posting, 0.0) + weight
        # Passages with common terms only: those with all of them, then with fewer while there are too few.
        groups = [common[:size] for size in range(len(common), 1, -1)] + [[term] for term in common]
        for group in groups:
            weight = sum(self.weights[term] for term in group)
            if sum(other > weight for other in sums.values()) < wanted:
                for posting in self._shortest(_all(group), wanted):
                    sums.setdefault(posting, weight)
            if len(sums) >= wanted:
                break
        damping = [1 + self._damping(length) for length in range(LENGTH_MASK + 1)]
        return {posting: total / damping[posting & LENGTH_MASK] for posting, total in sums.items()}

    def _postings(self, match: str, tail: str = "", *, most: int = -1) -> list[int]:
        """The filter is the dear part, so it comes after `tail`, and stops at `most`. OFFSET keeps SQLite to that."""
        limit = most if self._allowed == "true" else -1
        query = (
            "SELECT json_group_array(posting) FROM (SELECT posting"
            f" FROM (SELECT rowid AS posting {self._shelved} {tail} LIMIT :limit OFFSET 0)"
            f" WHERE {self._allowed} LIMIT :most)"
        )
        return _decode_numbers(
            self._db.execute(query, self._values | {"match": match, "limit": limit, "most": most}).get
        )

    def _shortest(self, match: str, wanted: int) -> list[int]:
        """The postings of the shortest passages that match: all of one length or none, whatever the order of rows."""
        most = 8 * wanted
        postings = self._postings(match, f"ORDER BY rowid & {LENGTH_MASK}", most=most)
        if len(postings) < most:
            return postings
        longest = max(posting & LENGTH_MASK for posting in postings)
        shorter = [posting for posting in postings if posting & LENGTH_MASK < longest]
        return shorter if len(shorter) >= wanted else self._postings(match, f"AND rowid & {LENGTH_MASK} <= {longest}")

    def _best(self, scores: dict[int, float], wanted: int) -> set[int]:
        """The best passage of each of the best notes. Among equals the newest note wins."""
        best: dict[int, int] = {}
        ties: list[list[int]] = []
        left = len(scores)
        unseen = 0
        for _, equals in itertools.groupby(sorted(scores, key=scores.__getitem__, reverse=True), scores.__getitem__):
            ties.append([posting >> PASSAGE_SHIFT & PASSAGE_MASK for posting in equals])
            unseen += len(ties[-1])
            if unseen < min(wanted, left):
                continue
            cursor: Any = self._db.execute(_IN_ORDER, (as_json(ties),))
            with contextlib.closing(cursor) as found:
                for passage, note in found:
                    best.setdefault(note, passage)
                    if len(best) == wanted:
                        return set(best.values())
            ties, left, unseen = [], left - unseen, 0
        return set(best.values())

    def _damping(self, length: int) -> float:
        return SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * length / self._mean_length)


def _all(terms: Iterable[str]) -> str:
    """Tokens hold no ASCII punctuation, so a pair of quotes is all the quoting that they need."""
    return " AND ".join(f'"{term}"' for term in terms)


def _any(terms: Iterable[str]) -> str:
    return " OR ".join(f'"{term}"' for term in terms)
