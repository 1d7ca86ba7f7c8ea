"""Ranking passages: gather candidates by keyword and by vector, score each both ways, and add thread neighbours."""

import dataclasses
import heapq
import math
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import apsw

from appliance.index import words
from appliance.index.database import select
from appliance.index.outdated import Outdating, select_marks
from appliance.index.passages import label_of
from appliance.index.schema import as_json, time_key
from appliance.index.scope import IN_PARTITIONS, Filter, Scope, scope_of
from appliance.index.search import fusion, recency
from appliance.index.search.fusion import Candidate, Match
from appliance.index.search.keywords import Keywords
from appliance.index.search.nearest import find_nearest
from appliance.index.search.query import Query
from appliance.index.signs import Signs
from appliance.index.vectors import direction_of

CANDIDATES = 40  # notes from each side, or twice the limit if that is more
DAY = 5  # records; a named day counts as rare, however busy it was
LONGEST_DAY = timedelta(hours=25)
OUTDATED_AMONG = 100  # of the best passages; further down, one is marked but draws no other up
ANCHORS = 10  # the best notes, whose neighbours in their threads join the candidates


class Meaning(NamedTuple):
    """A query's vector. One that is still being made is waited for after the keywords."""

    vector: Sequence[float] | Future[Any]
    unrelated: float = 0.0  # the embedder's mean cosine of texts on different subjects


Vector = Sequence[float] | Meaning


class Ranking:
    """One query within one scope, which is not empty.

    Without a vector, or with one of another embedder's size, only keywords count.
    """

    def __init__(
        self, db: apsw.Connection, signs: Signs, filter: Filter, scope: Scope, query: Query, vector: Vector | None
    ) -> None:
        self._db = db
        self._signs = signs
        self._filter = filter
        self._scope = scope
        self._query = query
        self._meaning = vector if vector is None or isinstance(vector, Meaning) else Meaning(vector)
        self.keywords = Keywords(db, scope, query)
        terms = self.keywords.terms
        self._needed = frozenset(phrase for phrase, term in terms.items() if term.is_needed)
        self._identifiers = frozenset(phrase for phrase, term in terms.items() if term.is_identifier)
        self._span = tuple(map(time_key, query.span or ()))
        self._horizon = time_key(filter.horizon or datetime.max.replace(tzinfo=UTC))
        self._span_weight = 0.0
        self._phrase = f" {query.phrase} "
        self._direction: bytes | None = None
        self._named = self._named_by_id()

    def ranked(self, wanted: int, *, by_days: bool = False) -> list[Candidate]:
        """The best passages of about `wanted` notes from each side, best first.

        `by_days` is for logs, which return to a subject day after day: a later day's word on it comes first.
        """
        passages = self.keywords.candidates(wanted) | self._named
        self._direction = self._direction or self._quantized()
        passages |= self._nearest(self._scope, wanted) | self._of_the_period(wanted // 2)
        pool = self._candidates(passages)
        fusion.share_terms(pool, self.keywords.weights)
        weight = math.fsum(self.keywords.weights.values()) + self._span_weight
        cosine_range = 1 - self._meaning.unrelated if self._meaning else 1
        fuse = fusion.build_fusion(pool, weight, cosine_range)
        notes = fusion.best_passages(pool, fuse)

        best = heapq.nlargest(ANCHORS, notes.values(), key=lambda each: (each.score, each.age))
        around = [(anchor, *neighbour) for anchor in best for neighbour in self._around(anchor)]
        unseen = self._candidates({passage for _, _, note, passage in around if note not in notes}) if around else []
        notes |= fusion.best_passages(unseen, fuse)
        fusion.raise_neighbours(notes, [(anchor, steps, note) for anchor, steps, note, _ in around])

        order = fusion.rank_candidates([*pool, *unseen])
        if self._query.wants_newest:
            order = recency.favour_newest(order, self.keywords.coverage)
        else:
            order = recency.put_newer_first(order)
        if not self._query.span:
            if by_days:
                order = recency.put_later_days_first(order, self.keywords, cosine_range)
            order = self._with_what_outdates(order)
        fusion.raise_scores(order)
        return order

    def _with_what_outdates(self, order: list[Candidate]) -> list[Candidate]:
        """Before an outdated passage stands the one that outdates it, if the filter lets that through."""
        marked = {each.id for each in order if each.has_marks}
        if not (marked and (marks := select_marks(self._db, "earlier", marked, self._filter.readable))):
            return order
        known, placed = {each.passage: each for each in order}, dict[int, Candidate]()

        def place(old: Candidate, marks: dict[str, list[Outdating]]) -> None:
            for mark in marks.get(old.id, ()) if old.match is not Match.ASKED_FOR else ():
                passage = self._bears_on(mark, old) and self._passage_of(mark)
                if passage and passage not in placed:
                    new = known.get(passage) or self._candidates([passage])[0]
                    new.score, new.terms = old.score, new.terms | old.terms
                    place(new, select_marks(self._db, "earlier", [new.id], self._filter.readable))
            placed.setdefault(old.passage, old)

        for at, each in enumerate(order):
            place(each, marks if at < OUTDATED_AMONG else {})
        return list(placed.values())

    def _bears_on(self, mark: Outdating, old: Candidate) -> bool:
        """Whether the outdated statement may be what the passage was found for."""
        if mark.earlier_text not in old.text:
            return False
        held = self.keywords.score(f" {words.tokenize(mark.earlier_text)} ", 0)[1]
        return 2 * len(mark.earlier_text) >= len(old.text) or 2 * self.keywords.coverage(held) > self.keywords.coverage(
            old.terms
        )

    def _passage_of(self, mark: Outdating) -> int | None:
        passage: int | None = self._db.execute(
            "SELECT passage FROM notes CROSS JOIN passages USING (note)"
            f" WHERE id = :id AND {IN_PARTITIONS} {self._scope.condition}"
            " ORDER BY instr(text, :said) = 0, position LIMIT 1",
            self._scope.values | {"id": mark.later.id, "said": mark.later_text},
        ).get
        return passage

    def _quantized(self) -> bytes | None:
        vector = self._meaning.vector if self._meaning else None
        return direction_of(self._db, vector.result() if isinstance(vector, Future) else vector)

    def _nearest(self, scope: Scope, wanted: int) -> set[int]:
        return find_nearest(self._db, self._signs, scope, self._direction, wanted) if self._direction else set()

    def _named_by_id(self) -> set[int]:
        if not self._query.ids:
            return set()
        found = select(
            self._db,
            "SELECT passage FROM json_each(:ids) CROSS JOIN notes ON notes.id = value CROSS JOIN passages USING (note)"
            f" WHERE position = 0 AND {IN_PARTITIONS} {self._scope.condition}",
            self._scope.values | {"ids": as_json(self._query.ids)},
        )
        return {passage for (passage,) in found}

    def _of_the_period(self, wanted: int) -> set[int]:
        """The most promising of its records, which may hold none of the query's words."""
        if self._query.span is None:
            return set()
        (start, end), filter = self._query.span, self._filter
        since, until = max(start, filter.since or start), min(end, filter.until or end)
        scope = scope_of(self._db, dataclasses.replace(filter, since=since, until=until))
        count = self._db.execute(f"SELECT count(*) FROM ({scope.notes})", scope.values).get
        if not count:
            return set()
        self._span_weight = fusion.PERIOD_WEIGHT * self.keywords.rarity(
            min(count, DAY) if end - start <= LONGEST_DAY else count
        )
        latest = select(
            self._db,
            f"SELECT passage FROM ({scope.notes} ORDER BY age DESC LIMIT :wanted) CROSS JOIN passages USING (note)"
            " WHERE position = 0",
            scope.values | {"wanted": 2 * wanted},
        )
        worded = Keywords(self._db, scope, self._query).candidates(wanted)
        return {passage for (passage,) in latest} | worded | self._nearest(scope, wanted)

    def _candidates(self, passages: Iterable[int]) -> list[Candidate]:
        found = select(
            self._db,
            "SELECT passage, note, age, position, siblings, partition, thread, list_key, status, form = 'history',"
            " written < '1', EXISTS (SELECT 1 FROM outdated WHERE earlier = notes.id),"
            " title, text, tokens, passages.length, iif(vector IS NULL OR :vector IS NULL, NULL,"
            " 1 - vec_distance_cosine(vec_int8(vector), vec_int8(:vector))), context"
            " FROM json_each(:passages) CROSS JOIN passages ON passage = value JOIN notes USING (note)"
            " JOIN partitions USING (partition)",
            {"passages": as_json(sorted(passages)), "vector": self._direction},
        )
        return [self._weigh(Candidate(*row[:-1]), row[-1]) for row in found]

    def _weigh(self, each: Candidate, context: str) -> Candidate:
        query, held = self._query, f" {each.tokens}  {context} "  # two spaces, so that no phrase spans the two
        each.keyword, each.terms = self.keywords.score(held, each.length)
        if each.age < self._horizon:
            each.created = each.age[: len(self._horizon)]
        if self._span and self._span[0] <= each.age < self._span[1]:
            # Of a day that is asked for whole, a line that only repeats the date says the least.
            each.in_span, each.keyword = True, self._span_weight + (0 if query.asks_for_span else each.keyword)
        if each.passage in self._named or (each.in_span and query.asks_for_span):
            is_bullet = each.list_key is not None and not each.is_history  # whose date an import may have guessed
            each.match = Match.SPELLING if is_bullet and each.passage not in self._named else Match.ASKED_FOR
        elif self._phrase in held:
            is_spelled = query.is_spelled_in(f"{each.title or ''} {each.text}")
            each.match = Match.SPELLING if is_spelled else Match.PHRASE
        elif self._needed and each.terms >= self._needed and (each.in_span or not self._span_weight):
            each.match = Match.EVERY_TERM
        elif self._identifiers and each.terms >= self._identifiers:
            each.match = Match.EVERY_IDENTIFIER
        if each.terms and each.list_key is None and query.may_name_opening(each.tokens):
            each.on_subject = query.names(each.title or label_of(each.text))
        return each

    def _around(self, anchor: Candidate) -> Iterator[tuple[int, int, int]]:
        """The notes next to one in its thread: how many steps away, the note, and its first passage.

        A bullet's neighbours need no place of their own, as they are in its section.
        """
        if anchor.thread is None or anchor.list_key is not None:
            return
        for sign, side, order in ((-1, "<", "DESC"), (1, ">", "ASC")):
            found = select(
                self._db,
                "SELECT note, (SELECT passage FROM passages WHERE note = notes.note AND position = 0)"
                f" FROM notes INDEXED BY notes_by_thread WHERE partition = :partition AND thread = :within"
                f" AND age {side} :age {self._scope.condition}"
                f" ORDER BY age {order} LIMIT {max(fusion.NEIGHBOUR_SHARES)}",
                self._scope.values | {"partition": anchor.partition, "within": anchor.thread, "age": anchor.age},
            )
            for steps, (note, passage) in enumerate(found, 1):
                yield sign * steps, note, passage
