"""The board: events as they come, and sources, jobs, leases and drafts."""

from typing import TypeVar
from urllib.parse import urlencode

from litestar import get, post
from msgspec.structs import replace

from appliance.advisor.changes import span
from appliance.core.access import OWNER, Caller
from appliance.core.errors import Invalid, NotFound
from appliance.core.names import fold_name
from appliance.librarian.board import drafts, events, jobs, leases, listen, sources
from appliance.librarian.board.schedules import check_seconds
from appliance.web.console.field_errors import InvalidField, at_field
from appliance.web.console.templating import segment
from appliance.web.console.visit import Page, Segment, TheVisit, Visit

Record = TypeVar("Record", jobs.Job, sources.Source, drafts.DraftHeading)

WAIT = 20  # seconds; the page is fetched again by then, as jobs and leases also change without an event
MOST_RUNS = 30


@get("/board", sync_to_thread=True)
def read_board(visit: TheVisit) -> Page:
    library, topic = visit.library, (visit.query("topic") or "").strip().rstrip("*")
    return visit.page(
        "board",
        events=events.read_events(library, OWNER, topic=f"{topic}*", limit=50, newest=True),
        sources=sorted(sources.list_sources(library, OWNER), key=lambda source: source.state != "failing"),
        jobs=sorted(jobs.list_jobs(library, OWNER), key=lambda job: job.state not in ("missed", "failed")),
        leases=leases.list_leases(library, OWNER),
        drafts=drafts.list_drafts(library, OWNER),
        path_of=_path_of_record,
    )


@get("/board/news", status_code=204)
async def wait_for_news(visit: TheVisit) -> None:
    after = visit.number("after")
    await listen.wait_for_events(visit.library, OWNER, after=after, topic=None, project=None, limit=1, seconds=WAIT)


@get("/drafts/{name:str}", sync_to_thread=True)
def read_draft(visit: TheVisit, name: Segment) -> Page:
    found, owner = _find(visit, drafts.list_drafts(visit.library, OWNER), name, "draft")
    return visit.page("draft", draft=drafts.read_draft(visit.library, owner, name, project=found.project))


@get("/sources/{name:str}", sync_to_thread=True)
def read_source(visit: TheVisit, name: Segment) -> Page:
    source, owner = _find(visit, sources.list_sources(visit.library, OWNER), name, "source")
    changes = sources.list_source_changes(visit.library, owner, name, project=source.project, limit=MOST_RUNS)
    return visit.page("source", source=source, changes=changes, path_of=_path_of_record)


@post("/sources/{name:str}/mute", sync_to_thread=True)
def mute_source(visit: TheVisit, name: Segment) -> Page:
    source, owner = _find(visit, sources.list_sources(visit.library, OWNER), name, "source")
    muted = visit.given("muted") == "yes"
    sources.edit_source(visit.library, owner, name, sources.SourceEdit(muted=muted, project=source.project))
    said = f"The source {source.name} is {'muted' if muted else 'announced again'}."
    undo = _path_of_record("sources", source, "/mute", muted="no" if muted else "yes")
    return visit.go(visit.came_from or "/board", said, undo=undo)


@post("/sources/{name:str}/remove", sync_to_thread=True)
def remove_source(visit: TheVisit, name: Segment) -> Page:
    source, owner = _find(visit, sources.list_sources(visit.library, OWNER), name, "source")
    sources.remove_source(visit.library, owner, name, project=source.project)
    return visit.go("/board", f"The source {source.name} is removed. It comes back if an agent reports on it.")


@get("/jobs/{name:str}", sync_to_thread=True)
def read_job(visit: TheVisit, name: Segment) -> Page:
    job, owner = _find(visit, jobs.list_jobs(visit.library, OWNER), name, "job")
    runs = jobs.list_runs(visit.library, owner, name, project=job.project, limit=MOST_RUNS)
    return visit.page("job", job=job, terms=_show_terms(job), runs=runs, path_of=_path_of_record)


@post("/jobs/{name:str}", sync_to_thread=True)
def change_job(visit: TheVisit, name: Segment) -> Page:
    """An undo has the earlier terms in its query."""
    old, owner = _find(visit, jobs.list_jobs(visit.library, OWNER), name, "job")
    before, query = _show_terms(old), visit.request.query_params
    typed = visit.edited(before) or {term: query[term] for term in before if term in query}
    grace = _read_grace(typed["grace"]) if "grace" in typed else None
    with at_field("schedule"):
        new = jobs.change_terms(
            visit.library, owner, name, project=old.project, schedule=typed.get("schedule"), grace=grace
        )
    changed = {term: text for term, text in _show_terms(new).items() if text != before[term]}
    said = " ".join(
        f"The {term} is now {text or 'none'}, and was {before[term] or 'none'}." for term, text in changed.items()
    )
    undo = _path_of_record("jobs", old, **{term: before[term] for term in changed}) if changed else None
    return visit.go(_path_of_record("jobs", old), said or "Nothing was changed.", undo=undo)


@post("/jobs/{name:str}/remove", sync_to_thread=True)
def remove_job(visit: TheVisit, name: Segment) -> Page:
    job, owner = _find(visit, jobs.list_jobs(visit.library, OWNER), name, "job")
    jobs.remove_job(visit.library, owner, name, project=job.project)
    return visit.go("/board", f"The job {job.name} is no longer watched.")


def path_of(register: str, name: str, project: str | None, agent: str | None, action: str = "", **more: str) -> str:
    """Each agent has its own `private`, so there the agent is part of the address."""
    query = {"project": project or "global"} | ({"agent": agent} if project == "private" and agent else {}) | more
    return f"/{register}/{segment(name)}{action}?{urlencode(query)}"


def _path_of_record(register: str, record: Record, action: str = "", **more: str) -> str:
    return path_of(register, record.name, record.project, record.agent, action, **more)


def _find(visit: Visit, records: list[Record], name: str, what: str) -> tuple[Record, Caller]:
    """With the owner under the name of the record's agent, so that `private` means that agent's."""
    project, agent = visit.given("project") or "global", visit.given("agent")
    for record in records:
        if (record.name, record.project or "global") == (fold_name(name), project) and agent in ("", record.agent):
            return record, replace(OWNER, agent=record.agent)
    raise NotFound(f"There is no such {what} on the board. It may have been removed.")


def _show_terms(job: jobs.Job) -> dict[str, str]:
    return {"schedule": job.schedule or "", "grace": span(job.grace)}


def _read_grace(text: str) -> float:
    try:
        return check_seconds(text, "The grace")
    except Invalid:
        raise InvalidField("grace", "Write the grace with its unit, such as 90s, 10m or 1h30m.") from None


HANDLERS = [
    *(read_board, wait_for_news, read_draft),
    *(read_source, mute_source, remove_source, read_job, change_job, remove_job),
]
