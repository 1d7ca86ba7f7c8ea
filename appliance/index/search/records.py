"""Search for whole records: each note or history entry ranks by its best passage."""

from dataclasses import dataclass

import apsw

from appliance.core.note import Note
from appliance.index import rows
from appliance.index.database import select
from appliance.index.scope import Filter, scope_of
from appliance.index.search.fusion import Candidate, Match
from appliance.index.search.keywords import Keywords
from appliance.index.search.query import Query, parse
from appliance.index.search.ranking import CANDIDATES, Ranking, Vector
from appliance.index.store import Index


@dataclass(frozen=True, kw_only=True)
class Hit:
    note: Note
    passage: str  # the part of the body that matches best
    score: float = 0.0  # orders the hits of one search, and means nothing beyond it
    cosine: float | None = None  # between that passage and the query
    coverage: float = 0.0  # the share of the query's terms that the note holds, rare terms counting for more
    terms: frozenset[str] = frozenset()  # those that the passage holds, in any spelling
    holds_query: bool = False  # it holds every term or every identifier, or the query names its id or its day
    is_exact: bool = False  # it holds the query word for word, or the query names its id or its day
    in_span: bool = False  # it is of the period that the query names
    has_marks: bool = True  # False saves asking whether one of its records is outdated


def search(index: Index, query: str | Query, vector: Vector | None, filter: Filter, *, limit: int) -> list[Hit]:
    """The best notes, best first."""
    asked = parse(query) if isinstance(query, str) else query
    with index.reading(slow=True) as db:
        scope = scope_of(db, filter)
        if not scope.partitions or not asked.terms or limit < 1:
            return []
        ranking = Ranking(db, index.signs, filter, scope, asked, vector)
        best: dict[int, Candidate] = {}
        for candidate in ranking.ranked(max(CANDIDATES, 2 * limit)):
            best.setdefault(candidate.note, candidate)
        page = rows.read_page(db, list(best)[:limit])
        return [_hit(db, note, each, ranking.keywords) for note, each in zip(page, best.values(), strict=False)]


def _hit(db: apsw.Connection, note: Note, best: Candidate, keywords: Keywords) -> Hit:
    query = "SELECT tokens FROM passages WHERE note = ? AND position != ?"
    others = select(db, query, (best.note, best.position)) if best.siblings > 1 else []
    terms = best.terms | keywords.score("".join(f" {other} " for (other,) in others), 0)[1] if others else best.terms
    return Hit(
        note=note,
        passage=best.text,
        score=best.score,
        cosine=best.cosine,
        coverage=keywords.coverage(terms),
        terms=best.terms,
        holds_query=best.match > Match.PART,
        is_exact=best.match >= Match.PHRASE,
        in_span=best.in_span,
        has_marks=best.has_marks,
    )
