"""Search: gather candidates by keyword and by vector, score each both ways, and let threads lend context."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import apsw

from appliance.core.note import Note
from appliance.index import rows
from appliance.index.keywords import Keywords
from appliance.index.lookup import Filter, Scope, read_note, scope_of
from appliance.index.nearest import nearest
from appliance.index.query import Query, parse
from appliance.index.schema import as_json
from appliance.index.store import Index
from appliance.index.vectors import quantize

CANDIDATES = 50
VECTOR_WEIGHT = 0.8
LENDERS = 10
SHARES = {-2: 0.3, -1: 0.4, 1: 0.6, 2: 0.4}
THREAD_SHARE = 0.3


@dataclass(frozen=True)
class Hit:
    note: Note
    score: float  # orders the hits of one search, and means nothing beyond it
    passage: str  # the part of the body that matches best
    cosine: float | None  # between that passage and the query
    coverage: float  # the share of the query's terms that the note holds, rare terms counting for more


@dataclass(slots=True)
class Candidate:
    note: int
    age: str
    position: int
    thread: tuple[int, str] | None
    text: str
    tokens: str
    keyword: float
    cosine: float | None
    exactness: int
    own: float = 0.0
    score: float = 0.0


def search(index: Index, query: str, vector: Sequence[float] | None, filter: Filter, *, limit: int) -> list[Hit]:
    """The best notes, best first. Without a vector, or with one of another embedder's size, only keywords count."""
    asked = parse(query)
    wanted = max(CANDIDATES, limit)
    with index.reading(slow=True) as db:
        scope = scope_of(db, filter)
        if not scope.shelves or not asked.terms or limit < 1:
            return []
        embedder = rows.embedder(db)
        direction = quantize(vector) if vector and embedder and len(vector) == embedder[1] else None
        keywords = Keywords(db, scope, asked)
        passages = keywords.candidates(wanted) | (nearest(db, scope, direction, wanted) if direction else set())
        pool = _load(db, passages, asked, keywords, direction)
        if not pool:
            return []
        fuse = _fusion(pool)
        notes = _best_of_each(pool, fuse)
        lenders = sorted((c for c in notes.values() if c.thread), key=lambda c: (c.own, c.age), reverse=True)[:LENDERS]
        around = [(lender, *found) for lender in lenders for found in _around(db, scope, lender)]
        extra = {passage for _, _, note, passage in around if note not in notes}
        notes |= _best_of_each(_load(db, extra, asked, keywords, direction), fuse)
        _lend(notes, around, keywords)
        ranked = sorted(notes.values(), key=lambda c: (c.score, c.age), reverse=True)[:limit]
        return [_hit(db, candidate, keywords) for candidate in ranked]


def _load(db, passages, query, keywords, direction):
    found = db.execute(
        "SELECT note, age, position, shelf, thread, title, text, tokens, context, length,"
        " iif(vector IS NULL OR :vector IS NULL, NULL, 1 - vec_distance_cosine(vec_int8(vector), vec_int8(:vector)))"
        " FROM json_each(:passages) CROSS JOIN passages ON passage = value JOIN notes USING (note)",
        {"passages": as_json(sorted(passages)), "vector": direction},
    )
    pool = []
    for note, age, position, shelf, thread, title, text, tokens, context, length, cosine in found:
        exactness = 0
        if f" {query.phrase} " in f" {tokens} ":
            exactness = 2 if query.spelling.search(" ".join(f"{title or ''} {text}".casefold().split())) else 1
        held = f" {tokens}  {context} "
        pool.append(
            Candidate(
                note,
                age,
                position,
                thread and (shelf, thread),
                text,
                held,
                keywords.score(held, length),
                cosine,
                exactness,
            )
        )
    return pool


def _standard(values, floor):
    mean = math.fsum(values) / max(len(values), 1)
    spread = max(math.sqrt(math.fsum((value - mean) ** 2 for value in values) / max(len(values), 1)), floor)
    return lambda value: (value - mean) / spread


def _fusion(pool):
    keyword = _standard([c.keyword for c in pool], 0.1)
    cosine = _standard([c.cosine for c in pool if c.cosine is not None], 0.05)
    return lambda c: keyword(c.keyword) + VECTOR_WEIGHT * (keyword(c.keyword) if c.cosine is None else cosine(c.cosine))


def _best_of_each(pool, fuse):
    for c in pool:
        c.own = c.score = fuse(c)
    return {c.note: c for c in sorted(pool, key=lambda c: (c.exactness, c.own, -c.position))}


def _around(db, scope, lender):
    for sign, test, order in ((-1, "<", "DESC"), (1, ">", "ASC")):
        found = db.execute(
            "SELECT note, (SELECT passage FROM passages WHERE note = notes.note AND position = 0) FROM notes"
            f" WHERE shelf = :shelf AND thread = :within AND age {test} :age {scope.condition} ORDER BY age {order} LIMIT 2",
            scope.values | {"shelf": lender.thread[0], "within": lender.thread[1], "age": lender.age},
        ).fetchall()
        for step, (note, passage) in enumerate(found, 1):
            yield sign * step, note, passage


def _lend(notes, around, keywords):
    for lender, step, note, _ in around:
        c = notes[note]
        c.score = max(c.score, c.own + SHARES[step] * (lender.own - c.own))
    span = max(c.score for c in notes.values()) - min(c.score for c in notes.values()) + 1
    for c in notes.values():
        c.score += span * c.exactness


def _hit(db, c, keywords):
    found = db.execute("SELECT tokens FROM passages WHERE note = ? AND position != ?", (c.note, c.position))
    tokens = c.tokens + "".join(f" {other} " for (other,) in found)
    return Hit(read_note(db, c.note), c.score, c.text, c.cosine, keywords.coverage(tokens))
