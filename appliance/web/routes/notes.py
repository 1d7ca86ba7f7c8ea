"""Routes for writing, reading and searching notes."""

from dataclasses import replace
from typing import Annotated

from litestar import Response, Router, get, patch, post
from litestar.di import NamedDependency, Provide
from litestar.openapi import ResponseSpec
from litestar.params import FromPath, FromQuery, HeaderParameter, JSONBody, QueryParameter, SkipValidation
from msgspec import Struct, structs

from appliance.core.note import Kind
from appliance.librarian import projects
from appliance.librarian.notes import edit, read, write
from appliance.librarian.notes.read import NotePage, Selection, StatusChoice
from appliance.librarian.notes.served import ServedNote
from appliance.librarian.notes.write import NewNote, Written
from appliance.librarian.search import notes_only
from appliance.librarian.search.notes_only import Results
from appliance.librarian.search.recall import search_everything
from appliance.web.routing import Cursor, Limit, TheCaller, TheLibrary

TheSelection = NamedDependency[SkipValidation[Selection]]
Deep = Annotated[bool, QueryParameter(description="Rerank the best results with a second model; slower.")]
When = Annotated[str | None, QueryParameter(description="Bounds `created`: a time, or a day such as `yesterday`.")]


class Projects(Struct, frozen=True):
    results: list[projects.Project]


def selection_of(
    caller: TheCaller,  # only to join the chain of dependencies in web/api.py
    status: FromQuery[StatusChoice] = "active",
    task: FromQuery[str | None] = None,
    kind: FromQuery[Kind | None] = None,
    agent: FromQuery[str | None] = None,
    tag: FromQuery[list[str] | None] = None,
    thread: FromQuery[str | None] = None,
    since: When = None,
    until: When = None,
) -> Selection:
    tags = tuple(tag or ())
    return Selection(
        status=status, task=task, kind=kind, agent=agent, tags=tags, thread=thread, since=since, until=until
    )


def reply_with_etag(note: ServedNote) -> Response[ServedNote]:
    return Response(note, headers={"ETag": note.etag})


@post(
    "/m/{project:str}",
    sync_to_thread=True,
    responses={200: ResponseSpec(Written, generate_examples=False, description="The note was there already.")},
)
def write_note(
    library: TheLibrary, caller: TheCaller, project: FromPath[str], data: JSONBody[NewNote]
) -> Response[Written]:
    """Write a note. `global` and `private` name those places instead of a project."""
    note = write.write_note(library, caller, project, data)
    headers = {"ETag": note.etag, "Location": f"/notes/{note.id}"}
    return Response(note, status_code=201 if note.new else 200, headers=headers)


@get("/m/{project:str}", sync_to_thread=True)
def list_or_search_project(
    library: TheLibrary,
    caller: TheCaller,
    selection: TheSelection,
    project: FromPath[str],
    q: FromQuery[str | None] = None,
    limit: Annotated[int | None, QueryParameter(ge=1, le=1000, description="10 with `q`, else 50.")] = None,
    cursor: Cursor = None,
    deep: Deep = False,
) -> Results | NotePage:
    """With `q`, search the project, best first. Without, list its notes, newest first."""
    selection = replace(selection, project=project)
    if q is None:
        page = read.list_notes(library, caller, selection, limit=limit or 50, cursor=cursor)
        return structs.replace(page, notice=projects.unknown_project_notice(library, caller, project))
    return notes_only.search_notes(library, caller, q, selection, limit=limit or 10, deep=deep)


@get("/search", sync_to_thread=True)
def search(
    library: TheLibrary,
    caller: TheCaller,
    selection: TheSelection,
    q: FromQuery[str],
    project: FromQuery[str | None] = None,
    limit: Limit = 10,
    deep: Deep = False,
    histories: Annotated[bool, QueryParameter(description="Also histories, each `passage` a section.")] = False,
) -> Results:
    """Search all the notes that the key may read, best first."""
    find = search_everything if histories else notes_only.search_notes
    return find(library, caller, q, replace(selection, project=project), limit=limit, deep=deep)


@get("/m", sync_to_thread=True)
def list_projects(library: TheLibrary, caller: TheCaller) -> Projects:
    """The projects that the key may read."""
    return Projects(projects.list_projects(library, caller))


@get("/m/{project:str}/named/{name:str}", sync_to_thread=True)
def read_named(
    library: TheLibrary,
    caller: TheCaller,
    project: FromPath[str],
    name: FromPath[str],
    agent: FromQuery[str | None] = None,
) -> Response[ServedNote]:
    """The current note under a stable name: the caller's own, or that of `agent`."""
    return reply_with_etag(read.read_named(library, caller, project, name, agent=agent))


@get("/notes/{note_id:str}", sync_to_thread=True)
def read_note(library: TheLibrary, caller: TheCaller, note_id: FromPath[str]) -> Response[ServedNote]:
    """A note, archived or not."""
    return reply_with_etag(read.read_note(library, caller, note_id))


@patch("/notes/{note_id:str}", sync_to_thread=True)
def edit_note(
    library: TheLibrary,
    caller: TheCaller,
    note_id: FromPath[str],
    data: JSONBody[edit.Edit],
    if_match: Annotated[str | None, HeaderParameter(name="If-Match", description="The note's `etag`.")] = None,
) -> Response[ServedNote]:
    """Edit a note. The earlier text is kept; an edit of a version that is no longer current is refused."""
    return reply_with_etag(edit.edit_note(library, caller, note_id, data, if_match=if_match))


@get("/notes/{note_id:str}/versions", sync_to_thread=True)
def earlier_texts(
    library: TheLibrary, caller: TheCaller, note_id: FromPath[str], limit: Limit = 1000, cursor: Cursor = None
) -> read.EarlierTexts:
    """What the note said before each edit, oldest first."""
    return read.list_earlier_texts(library, caller, note_id, limit=limit, cursor=cursor)


@post("/notes/{note_id:str}/archive", sync_to_thread=True, status_code=200)
def archive_note(library: TheLibrary, caller: TheCaller, note_id: FromPath[str]) -> Response[ServedNote]:
    """Set a note aside. Nothing is deleted."""
    return reply_with_etag(edit.archive_note(library, caller, note_id))


@post("/notes/{note_id:str}/restore", sync_to_thread=True, status_code=200)
def restore_note(library: TheLibrary, caller: TheCaller, note_id: FromPath[str]) -> Response[ServedNote]:
    """Owner. Bring a note back from the archive. Of an outdated record, take the mark away; its author may too."""
    return reply_with_etag(edit.restore_note(library, caller, note_id))


router = Router(
    "/",
    tags=["notes"],
    dependencies={"selection": Provide(selection_of, sync_to_thread=False)},
    route_handlers=[
        *(write_note, list_or_search_project, search, list_projects, read_named),
        *(read_note, edit_note, earlier_texts, archive_note, restore_note),
    ],
)
