"""The notebook's other pages: daily notes, tasks and topics."""

from litestar import get

from appliance.core.access import OWNER
from appliance.core.errors import Invalid
from appliance.core.names import fold_name
from appliance.librarian.agents import tasks, topics
from appliance.librarian.library import Library
from appliance.librarian.projects import list_projects
from appliance.librarian.views import daily
from appliance.notebook import layout
from appliance.web.console.visit import Page, Segment, TheVisit


@get("/daily", sync_to_thread=True)
def read_day(visit: TheVisit) -> Page:
    library = visit.library
    day = daily.read_daily(library, OWNER, visit.query("day") or "today")
    before, after = daily.find_busy_days_beside(library, OWNER, day.date)
    today = library.clock.local().date()
    return visit.page("daily", day=day, before=before, after=after or (today if day.date < today else None))


@get("/tasks", sync_to_thread=True)
def list_tasks(visit: TheVisit) -> Page:
    library = visit.library
    with_state = {fold_name(path).split("/")[1] for path in layout.find(library.notebook, "projects/*/tasks")}
    with_notes = {project.name for project in list_projects(library, OWNER)} - {"global", "private"}
    found = [task for name in sorted(with_state | with_notes) for task in _tasks_of(library, name)]
    return visit.page("tasks", tasks=sorted(found, key=lambda task: task.status != "open"))


@get("/tasks/{project:str}/{task:str}", sync_to_thread=True)
def read_task(visit: TheVisit, project: Segment, task: Segment) -> Page:
    return visit.page("task", task=tasks.read_task(visit.library, OWNER, project, task, cursor=visit.query("cursor")))


@get("/topics", sync_to_thread=True)
def list_topics(visit: TheVisit) -> Page:
    return visit.page("topics", page=topics.list_topics(visit.library, OWNER, limit=30, cursor=visit.query("cursor")))


def _tasks_of(library: Library, project: str) -> list[tasks.ListedTask]:
    """A folder that was made by hand may have a name that no project can."""
    try:
        return tasks.list_tasks(library, OWNER, project).results
    except Invalid:
        return []


HANDLERS = [read_day, list_tasks, read_task, list_topics]
