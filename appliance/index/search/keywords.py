"""The keyword side of a search: BM25, with its statistics taken from the caller's partitions alone."""

import contextlib
import itertools
import math
from collections.abc import Collection, Iterable
from typing import Any

import apsw
import msgspec

from appliance.index.schema import LENGTH_MASK, PARTITION_SHIFT, PASSAGE_MASK, PASSAGE_SHIFT, SAMPLE_EVERY, as_json
from appliance.index.scope import FEW, Scope
from appliance.index.search import vocabulary
from appliance.index.search.query import LONGEST_PHRASE, Query, Term

SATURATION = 0.6  # BM25's k1
LENGTH_EFFECT = 0.3  # BM25's b
# The rarest terms are read in full, up to this many postings. Commoner ones are read only where they meet others.
POSTINGS = 1000
# In a memory of so many passages, a term that has so many in the sample is counted there. That is within a quarter
# nineteen times in twenty, and only its logarithm counts.
WORTH_A_SAMPLE, ENOUGH_IN_SAMPLE = 8000, 64
TELLING_SHARE = 0.25  # of the weight of the rarest term. A term with less counts only once candidates are scored.
FEWEST_PASSAGES = 20  # a smaller memory counts as this large: a word that both of its two notes hold is not common
MOST_GUESSES = 6  # words of the memory that one word of a query may stand for
MOST_GUESSED = 12  # words of one query
COMPOUND_SHARE = 0.5  # what a compound counts for, beside the word itself
ABSENT_PAIR_WEIGHT = 0.4  # of two characters that no passage has together; most lie across the end of a word
GUESS_WEIGHT = 0.7
PASSAGES_OF_A_NOTE = 3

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
        first, last = min(scope.partitions), max(scope.partitions)
        self._values = scope.values | {"low": first << PARTITION_SHIFT, "high": (last + 1 << PARTITION_SHIFT) - 1}
        within = "rowid BETWEEN :low AND :high"
        if last - first >= len(scope.partitions):
            within += f" AND rowid >> {PARTITION_SHIFT} IN (SELECT value FROM json_each(:partitions))"
        self._in_partitions = f"FROM words WHERE words MATCH :match AND {within}"
        self._in_sample = f"FROM sampled_words WHERE sampled_words MATCH :match AND {within}"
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
        self._passages = max(scope.passages, FEWEST_PASSAGES)
        self.terms = dict(query.terms)
        self._forms: dict[str, dict[str, float]] = {}  # by term: each text that stands for it, and what it counts for
        self._counts: dict[str, int] = {}
        self._counted: dict[str, list[int]] = {}  # the postings that were read to count them, by what they match
        self.weights: dict[str, float] = {}
        for position, (phrase, term) in enumerate(query.terms.items()):
            self._look_up(phrase, term, may_guess=position < MOST_GUESSED)
        self._present = [
            (phrase, list(self._forms[phrase].items()), weight)
            for phrase, weight in self.weights.items()
            if self._counts[phrase]
        ]

    def rarity(self, count: int) -> float:
        """BM25's weight of what so many passages share."""
        return math.log(1 + (max(self._passages - count, 0) + 0.5) / (count + 0.5))

    def score(self, tokens: str, length: int) -> tuple[float, frozenset[str]]:
        """BM25 of a passage, given its tokens with a space at each end; and the terms that it holds."""
        damping = self._damping(length)
        score, held = 0.0, []
        for phrase, forms, weight in self._present:
            count = 0.0
            for form, share in forms:
                count += share * tokens.count(form)
            if count:
                score += weight * count * (SATURATION + 1) / (count + damping)
                held.append(phrase)
        return score, frozenset(held)

    def coverage(self, held: Iterable[str]) -> float:
        """The share of the query's weight that these terms have."""
        weight = math.fsum(map(self.weights.__getitem__, held))
        return weight / math.fsum(self.weights.values()) if weight else 0.0

    def _look_up(self, phrase: str, term: Term, *, may_guess: bool) -> None:
        """A word that is there also stands for its compounds. One that is not stands for what it may have meant."""
        forms = {f" {spelling} ": 1.0 for spelling in (phrase, *term.spellings)}
        count, weight = self._count(forms), term.weight
        if count and term.word:
            if compounds := self._within_reach(vocabulary.find_compounds(self._db, phrase)):
                forms |= dict.fromkeys(compounds, COMPOUND_SHARE)
                count = self._count(forms)
        elif term.word and may_guess:
            unfinished = [form[:-1] for form in forms if form.count(" ") > 2 and len(form.split()[-1]) > 1]
            groups = map(self._within_reach, vocabulary.guess_words(self._db, term.word))
            guessed = unfinished if unfinished and self._count(unfinished) else next(filter(None, groups), None)
            if guessed:
                forms, weight = dict.fromkeys(guessed, 1.0), GUESS_WEIGHT * weight
                count = self._count(forms)
            elif not term.spellings and self._look_up_halves(phrase, term):
                return
        if not count and term.is_pair:
            weight *= ABSENT_PAIR_WEIGHT
        self._forms[phrase], self._counts[phrase], self.weights[phrase] = forms, count, weight * self.rarity(count)

    def _look_up_halves(self, phrase: str, term: Term) -> bool:
        for halves in vocabulary.split_in_two(self._db, term.word or ""):
            if len(self._within_reach(halves)) == 2:
                del self.terms[phrase]
                for half in set(halves) - self.terms.keys():
                    self.terms[half] = Term(term.weight / 2, is_needed=term.is_needed)
                    self._look_up(half, self.terms[half], may_guess=False)
                return True
        return False

    def _within_reach(self, phrases: Iterable[str]) -> list[str]:
        query = f"SELECT 1 {self._in_partitions} LIMIT 1"
        forms = (f" {phrase} " for phrase in phrases)
        held = (form for form in forms if self._db.execute(query, self._values | {"match": _either([form])}).get)
        return list(itertools.islice(held, MOST_GUESSES))

    def _count(self, forms: Collection[str]) -> int:
        values = self._values | {"match": _either(forms)}
        if self._passages >= WORTH_A_SAMPLE:
            in_sample: int = self._db.execute(f"SELECT count(*) {self._in_sample}", values).get
            if in_sample >= ENOUGH_IN_SAMPLE:
                return in_sample * SAMPLE_EVERY
        postings = _decode_numbers(
            self._db.execute(f"SELECT json_group_array(rowid) {self._in_partitions}", values).get
        )
        self._counted[_either(forms)] = postings
        return len(postings)

    def candidates(self, wanted: int) -> set[int]:
        """The most promising passages of about `wanted` notes, and of those that hold the query verbatim."""
        found = self._best(self._rough_scores(wanted), wanted)
        tokens = self._query.phrase.split()
        phrase = f" {' '.join(tokens[:LONGEST_PHRASE])} "
        if len(tokens) > 1 and self._present and self._may_be_elsewhere(phrase, found):
            verbatim = self._shortest(_either([phrase]), wanted)
            found |= self._best({posting: -(posting & LENGTH_MASK) for posting in verbatim}, wanted)
        return found

    def _may_be_elsewhere(self, phrase: str, found: set[int]) -> bool:
        """Not if these are all the passages that hold its rarer terms, which is quicker to tell."""
        its_own = (forms for term, forms in self._forms.items() if f" {term} " in phrase and f" {term} " in forms)
        lists = sorted((self._counted[one] for one in map(_either, its_own) if one in self._counted), key=len)
        return not lists or not found.issuperset(map(_passage_of, set(lists[0]).intersection(*lists[1:])))

    def _rough_scores(self, wanted: int) -> dict[int, float]:
        """By posting: BM25 as if each term occurred once."""
        terms = sorted((term for term, count in self._counts.items() if count), key=lambda t: (self._counts[t], t))
        rare: list[str] = []
        budget = POSTINGS
        for term in terms:
            if (budget := budget - self._counts[term]) >= 0:
                rare.append(term)
        common = terms[len(rare) :]
        any_rare = _either(form for term in rare for form in self._forms[term])
        sums: dict[int, float] = {}
        telling = TELLING_SHARE * max(map(self.weights.__getitem__, rare), default=math.inf)
        for term in (*rare, *(term for term in common if self.weights[term] >= telling)):
            match, weight = self._all([term]), self.weights[term]
            if match in self._counted and self._allowed == "true":
                postings = self._counted[match] if term in rare else list(sums.keys() & self._counted[match])
            else:
                postings = self._postings(match if term in rare else f"{match} AND {any_rare}")
            held_before = {posting: sums[posting] + weight for posting in sums.keys() & postings}
            sums |= dict.fromkeys(postings, weight) | held_before
        # Passages with common terms only: those with all of them, then with fewer while there are too few.
        groups = [common[:size] for size in range(len(common), 1, -1)] + [[term] for term in common]
        for group in groups:
            weight = sum(self.weights[term] for term in group if not rare or self.weights[term] >= telling)
            if sum(other > weight for other in sums.values()) < wanted:
                for posting in self._shortest(self._all(group), wanted):
                    sums.setdefault(posting, weight)
            if len(sums) >= wanted:
                break
        least, each = 1 + self._damping(0), self._damping(1) - self._damping(0)
        return {posting: total / (least + each * (posting & LENGTH_MASK)) for posting, total in sums.items()}

    def _postings(self, match: str, tail: str = "", *, most: int = -1) -> list[int]:
        """The filter is the dear part, so it comes after `tail`, and stops at `most`. OFFSET keeps SQLite to that."""
        limit = most if self._allowed == "true" else -1
        query = (
            "SELECT json_group_array(posting) FROM (SELECT posting"
            f" FROM (SELECT rowid AS posting {self._in_partitions} {tail} LIMIT :limit OFFSET 0)"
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
        """The best passages of the best notes. Among equals the newest note wins."""
        best: dict[int, list[int]] = {}
        ties: list[list[int]] = []
        left = len(scores)
        unseen = 0
        for _, equals in itertools.groupby(sorted(scores, key=scores.__getitem__, reverse=True), scores.__getitem__):
            ties.append(list(map(_passage_of, equals)))
            unseen += len(ties[-1])
            if unseen < min(wanted, left):
                continue
            cursor: Any = self._db.execute(_IN_ORDER, (as_json(ties),))
            with contextlib.closing(cursor) as found:
                for passage, note in found:
                    best.setdefault(note, []).append(passage)
                    if len(best) == wanted:
                        break
            if len(best) == wanted:
                break
            ties, left, unseen = [], left - unseen, 0
        return {passage for passages in best.values() for passage in passages[:PASSAGES_OF_A_NOTE]}

    def _all(self, terms: Iterable[str]) -> str:
        return " AND ".join(_either(self._forms[term]) for term in terms)

    def _damping(self, length: int) -> float:
        return SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * length / self._mean_length)


def _passage_of(posting: int) -> int:
    return posting >> PASSAGE_SHIFT & PASSAGE_MASK


def _either(forms: Iterable[str]) -> str:
    """Tokens hold no ASCII punctuation, so quotes are all the quoting that they need. An open end is a prefix."""
    return "(" + " OR ".join(f'"{form}"' if form.endswith(" ") else f'"{form}"*' for form in forms) + ")"
