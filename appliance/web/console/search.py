"""Listing and searching the notes and the histories."""

from typing import Any, NamedTuple

from litestar import get

from appliance.core.access import OWNER
from appliance.librarian import projects
from appliance.librarian.agents.authors import list_authors
from appliance.librarian.agents.read_history import read_history
from appliance.librarian.notes.changed import Changed, list_changes_from, list_changes_to
from appliance.librarian.notes.read import Selection, list_notes
from appliance.librarian.search.recall import NOTHING, Source, find_sections
from appliance.librarian.search.sections import ServedSection, serve_found
from appliance.web.console.field_errors import check_form
from appliance.web.console.visit import Page, TheVisit, Visit

PAGE = 30
FILTERS = ("project", "agent", "kind", "status", "since", "until")


class Hit(NamedTuple):
    section: ServedSection
    before: list[Changed]  # what its statements replaced
    since: list[Changed]  # what has replaced them


@get("/notes", sync_to_thread=True)
def find_notes(visit: TheVisit) -> Page:
    if asked := _asked(visit):
        hits, caveat = _search(visit, asked, None)
        return visit.page("notes", notes=hits, next=None, caveat=caveat, **_choices(visit))
    page = list_notes(visit.library, OWNER, _selection(visit), limit=PAGE, cursor=visit.query("cursor"))
    return visit.page("notes", notes=page.results, next=page.next, caveat=None, **_choices(visit))


@get("/histories", sync_to_thread=True)
def find_entries(visit: TheVisit) -> Page:
    if asked := _asked(visit):
        hits, caveat = _search(visit, asked, "history")
        return visit.page("histories", entries=hits, next=None, caveat=caveat, **_choices(visit))
    page = read_history(visit.library, OWNER, _selection(visit), limit=PAGE, cursor=visit.query("cursor"))
    return visit.page("histories", entries=page.results, next=page.next, caveat=None, **_choices(visit))


def _search(visit: Visit, asked: str, source: Source | None) -> tuple[list[Hit], str]:
    library = visit.library
    found = find_sections(library, OWNER, asked, _selection(visit), limit=PAGE, source=source, generous=True)
    hits = []
    for section in found.sections:
        before, since = (find(library, OWNER, section.records) for find in (list_changes_to, list_changes_from))
        before = [one for one in before if one.after.id == section.note.id or one.after.text in section.passage]
        since = [one for one in since if one.before.text in section.passage]
        hits.append(Hit(serve_found(library, OWNER, section), before, since))
    return hits, (found.notice or "").replace(NOTHING, "").strip()  # the page says that itself


def _asked(visit: Visit) -> str | None:
    return (visit.query("q") or "").strip() or None


def _selection(visit: Visit) -> Selection:
    chosen = {name: value for name in FILTERS if (value := visit.query(name))}
    tag = (visit.query("tag") or "").strip()
    return check_form({**chosen, "tags": [tag] if tag else []}, Selection)


def _choices(visit: Visit) -> dict[str, Any]:
    agents = {key.agent for key in visit.library.keys.all()} | set(list_authors(visit.library, OWNER))
    return {
        "asked": _asked(visit),
        "projects": [project.name for project in projects.list_projects(visit.library, OWNER)],
        "agents": sorted(agents | set(filter(None, [visit.query("agent")]))),
    }


HANDLERS = [find_notes, find_entries]
