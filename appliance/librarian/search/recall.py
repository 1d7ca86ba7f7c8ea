"""Recall: one search over notes and histories, which answers in sections."""

import dataclasses
from typing import Literal

from msgspec import Struct

from appliance.core.access import Caller
from appliance.core.names import ID_LENGTH
from appliance.core.note import Form
from appliance.core.notices import join_notices
from appliance.index import lookup
from appliance.index.outdated import find_outdating
from appliance.index.search.recall import GENEROUS, THRIFTY, Section, recall
from appliance.index.search.reranking import RERANKED, rerank
from appliance.librarian.credentials.unmask import unmask_for
from appliance.librarian.library import Library
from appliance.librarian.notes.outdated import list_outdating
from appliance.librarian.notes.read import Selection, build_filter
from appliance.librarian.projects import unknown_project_notice
from appliance.librarian.search import relevance
from appliance.librarian.search.notes_only import (
    Found,
    Results,
    count_as_found,
    explain_missing_models,
    prepare,
    put_outdated_after,
    serve_hit,
)
from appliance.librarian.search.sections import short_title

Source = Literal["note", "history"]

NOTHING = "Nothing matches."

_FORMS: dict[Source | None, tuple[Form, ...]] = {
    "note": ("note", "plain"),
    "history": ("history",),
    None: ("note", "plain", "history"),
}


class Recollection(Struct, frozen=True):
    sections: list[Section]
    notice: str | None


class FoundSection(Found, frozen=True, kw_only=True):
    """The record that matched, with its section as `passage`."""

    heading: str
    file: str
    repeats: int
    varies: bool


def sources_filter(library: Library, caller: Caller, selection: Selection, source: Source | None) -> lookup.Filter:
    return dataclasses.replace(build_filter(library, caller, selection), forms=_FORMS[source])


def find_sections(
    library: Library,
    caller: Caller,
    text: str,
    selection: Selection,
    *,
    limit: int,
    source: Source | None = None,
    deep: bool = False,
    generous: bool = False,
) -> Recollection:
    """The best first. What is not near the query at all is left out.

    The sections of later hits are cut shorter, unless the reader is `generous` with its tokens.
    """
    among = sources_filter(library, caller, selection, source)
    query, vector = prepare(library, text, among)
    if selection.status == "active":  # a note that is named by its id is found wherever it is now
        named = filter(None, (lookup.get(library.index, word) for word in query.ids if len(word) >= ID_LENGTH))
        statuses = {note.status for note in named if among.readable(note.place)}
        among = dataclasses.replace(among, statuses=tuple({"active", *statuses}))
    reranker = library.models.reranker() if deep and not query.goes_by_time else None
    most, rooms = max(limit, RERANKED if reranker else 0), GENEROUS if generous else THRIFTY
    found = recall(library.index, query, vector, among, limit=most, rooms=rooms)
    found = [
        each
        for each in relevance.drop_strays(library, query, found)
        if selection.status != "active" or each.note.status == "active" or each.note.id in query.ids
    ]
    found = rerank(query.spelling, found, reranker.score) if reranker else found
    if any(each.has_marks for each in found):
        marks = find_outdating(library.index, (one for each in found for one in each.records), caller.may_read)
        found = put_outdated_after(marks, query, found, lambda each: each.records)
    found = found[:limit]
    is_near = count_as_found(library, caller, query, found)
    notices = [
        unknown_project_notice(library, caller, selection.project) if not found else None,
        _how_near(found, is_near=is_near),
        _more_of_the_span(caller) if query.asks_for_span and len(found) == limit else None,
        explain_missing_models(library, caller, deep=deep),
    ]
    return Recollection([_unmasked(library, caller, each) for each in found], join_notices(*notices))


def search_everything(
    library: Library, caller: Caller, text: str, selection: Selection, *, limit: int, deep: bool = False
) -> Results:
    """The same, with all the fields of each record."""
    found = find_sections(library, caller, text, selection, limit=limit, deep=deep, generous=True)
    results: list[Found] = [
        FoundSection(
            **serve_hit(library, caller, each, list_outdating(library, caller, each.records)),
            heading=short_title(each.headings, each.passage),
            file=each.note.file,
            repeats=each.repeats,
            varies=each.varies,
        )
        for each in found.sections
    ]
    return Results(results, found.notice)


def _unmasked(library: Library, caller: Caller, section: Section) -> Section:
    """Line by line, as a section may hold only part of a record."""
    text = section.passage
    for record in section.masked:
        shown, whole = record.body, unmask_for(library, record, caller).body
        lines = zip(shown.split("\n"), whole.split("\n"), strict=True) if shown.count("\n") == whole.count("\n") else ()
        for masked, original in [(shown, whole)] if shown in text else lines:
            text = text.replace(masked.strip(), original.strip(), 1)
    return dataclasses.replace(section, passage=text) if section.masked else section


def _how_near(found: list[Section], *, is_near: bool) -> str | None:
    if not found:
        return NOTHING
    return None if is_near else "Nothing matches closely; these are only the nearest."


def _more_of_the_span(caller: Caller) -> str:
    listing = caller.word(http="GET /recall with `since` and `until`", mcp="memory_timeline")
    return f"{listing} lists all of that time in order."
