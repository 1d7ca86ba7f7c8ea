"""Search, by keyword and by meaning."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from msgspec import Struct

from appliance.core.access import Caller
from appliance.core.dates.periods import find_period
from appliance.core.errors import Invalid
from appliance.core.notices import join_notices
from appliance.index import lookup
from appliance.index.outdated import Outdating, find_outdating
from appliance.index.search.query import Query, parse, without_frames
from appliance.index.search.ranking import Meaning
from appliance.index.search.records import Hit, search
from appliance.index.search.reranking import RERANKED, rerank
from appliance.inference.catalogue import Role
from appliance.librarian.library import Library
from appliance.librarian.notes.outdated import OutdatedBy, tell_outdating
from appliance.librarian.notes.read import Selection, build_filter
from appliance.librarian.notes.served import ServedNote, served_fields
from appliance.librarian.projects import unknown_project_notice
from appliance.librarian.search.relevance import H, measure_closeness

MAX_QUERY = 2000  # characters
USED = 3  # only the first results count as used
YEARS_BACK = 5  # in which a day without a year is looked for


class Found(ServedNote, frozen=True, kw_only=True):
    score: float
    passage: str  # the part of the body that matched best


class Results(Struct, frozen=True, omit_defaults=True):
    results: list[Found]
    notice: str | None = None  # why this search did less than usual


def search_notes(
    library: Library, caller: Caller, query: str, selection: Selection, *, limit: int, deep: bool = False
) -> Results:
    """The best first."""
    among = build_filter(library, caller, selection)
    asked, vector = prepare(library, query, among)
    reranker = library.models.reranker() if deep and not asked.goes_by_time else None
    hits = search(library.index, asked, vector, among, limit=max(limit, RERANKED if deep else 0))
    hits = rerank(query, hits, reranker.score) if reranker else hits
    marked = [hit.note.id for hit in hits if hit.has_marks]
    marks = find_outdating(library.index, marked, caller.may_read) if marked else {}
    hits = put_outdated_after(marks, asked, hits, lambda hit: [hit.note.id])[:limit]
    count_as_found(library, caller, asked, hits)
    unknown = None if hits else unknown_project_notice(library, caller, selection.project)
    notice = join_notices(unknown, explain_missing_models(library, caller, deep=deep))
    served = (serve_hit(library, caller, hit, tell_outdating(marks.get(hit.note.id, ()))) for hit in hits)
    return Results([Found(**fields) for fields in served], notice)


def prepare(library: Library, text: str, among: lookup.Filter) -> tuple[Query, Meaning | None]:
    """A caller's query, with the period that it names. Its vector is made meanwhile."""
    text = check_query(without_frames(text))
    meaning = _meaning(library, text)
    period = find_period(text, library.clock.local().date())
    if period is None:
        return parse(text), meaning
    years = (period.years_back(years).bounds(library.clock) for years in range(YEARS_BACK if period.any_year else 0))
    span = next((span for span in years if _holds_any(library, among, span)), period.bounds(library.clock))
    return parse(text, period, span), meaning


def put_outdated_after(
    marks: dict[str, list[Outdating]], query: Query, hits: list[H], records: Callable[[H], Sequence[str]]
) -> list[H]:
    """A hit goes before those that it outdates, whatever a reranker or the rest of a section says. Scores stay put."""
    if not marks or query.span:
        return hits
    places = {one: place for place, hit in enumerate(hits) for one in records(hit)}
    seen: set[int] = set()
    order: list[H] = []

    def put(place: int) -> None:
        if place not in seen:
            seen.add(place)
            hit = hits[place]
            for mark in (mark for one in records(hit) if one not in query.ids for mark in marks.get(one, ())):
                if mark.later.id in places:
                    put(places[mark.later.id])
            order.append(hit)

    for place in range(len(hits)):
        put(place)
    return [replace(hit, score=former.score) for hit, former in zip(order, hits, strict=True)]


def serve_hit(library: Library, caller: Caller, hit: Hit, outdated_by: list[OutdatedBy]) -> dict[str, Any]:
    fields = served_fields(library, hit.note, caller, outdated_by)
    return fields | {"score": round(hit.score, 4), "passage": hit.passage}


def count_as_found(library: Library, caller: Caller, query: Query, hits: Sequence[Hit]) -> bool:
    """Count a use of those of the first hits that bear on the query, and tell whether any does."""
    near = [
        hit for hit in hits[:USED] if hit.holds_query or measure_closeness(library, query, hit).relevance() != "nothing"
    ]
    library.uses.count((hit.note.id for hit in near), caller.agent, "found", library.clock.now())
    return bool(near) or any(measure_closeness(library, query, hit).relevance() != "nothing" for hit in hits[USED:])


def check_query(query: str) -> str:
    if not query.strip():
        raise Invalid("The query is empty. Say what to look for, such as 'backup schedule'.")
    if len(query) > MAX_QUERY:
        raise Invalid(f"The query has {len(query):,} characters, and the limit is {MAX_QUERY:,}. Shorten it.")
    return query


def find_best_hits(library: Library, query: str, among: lookup.Filter, *, limit: int) -> list[Hit]:
    """For the box's own questions, in which a date is only text."""
    return search(library.index, query, _meaning(library, query), among, limit=limit)


def explain_missing_models(library: Library, caller: Caller, *, deep: bool = False) -> str | None:
    if not library.models.embedder():
        return _without(library, caller, "embedder", "Searched by keyword only.")
    return _without(library, caller, "reranker", "Not reranked.") if deep and not library.models.reranker() else None


def _meaning(library: Library, text: str) -> Meaning | None:
    if embedder := library.embedder():
        return Meaning(library.models.meanwhile.submit(embedder.embed, text), embedder.thresholds.unrelated)
    return None


def _holds_any(library: Library, among: lookup.Filter, span: tuple[datetime, datetime]) -> bool:
    return bool(lookup.list_page(library.index, replace(among, since=span[0], until=span[1]), limit=1)[0])


def _without(library: Library, caller: Caller, role: Role, effect: str) -> str:
    cause = library.models.trouble(role) if caller.owner else f"The box has no {role}; its status says why."
    return f"{effect} {cause}"
