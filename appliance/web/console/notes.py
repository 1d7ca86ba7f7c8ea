"""One note: reading, editing, endorsing, archiving and restoring it."""

import itertools

from litestar import get, post

from appliance.core.access import OWNER
from appliance.core.errors import CommonplaceError
from appliance.core.note import Note
from appliance.index import lookup
from appliance.librarian.credentials.unmask import unmask_for
from appliance.librarian.library import Library
from appliance.librarian.notes import edit, read
from appliance.librarian.notes.edit import Edit
from appliance.librarian.notes.served import etag, serve
from appliance.librarian.search import timeline
from appliance.web.console.evidence import gather_evidence, show_entry
from appliance.web.console.templating import segment
from appliance.web.console.visit import Notice, Page, Segment, TheVisit, check_form

MOST_VERSIONS = 20


@get("/notes/{note_id:str}", sync_to_thread=True)
def read_note(visit: TheVisit, note_id: Segment) -> Page:
    library = visit.library
    note = read.find_note(library, OWNER, note_id)  # a glance is no use of it, and must not keep it from ageing
    if note.form == "history":
        return show_entry(visit, note)
    versions = read.read_earlier_texts(library, OWNER, note_id, newest_first=True)
    differing = (old for old in versions if (old.title, old.body) != (note.title, note.body))
    return visit.page(
        "note",
        note=serve(library, note, OWNER),
        near=timeline.open_around(library, OWNER, note_id, 1) if note.thread else None,
        **gather_evidence(library, note),
        has_title=bool(note.given_title),
        earlier=list(itertools.islice(differing, MOST_VERSIONS)),
        has_older=any(differing),
        absorbed=lookup.predecessors(library.index, note_id),
    )


@get("/notes/{note_id:str}/edit", sync_to_thread=True)
def edit_form(visit: TheVisit, note_id: Segment) -> Page:
    note = read.find_note(visit.library, OWNER, note_id)
    return visit.page("edit", note=note, typed=_as_typed(visit.library, note), etag=etag(note), changed=False)


@post("/notes/{note_id:str}/edit", sync_to_thread=True)
def edit_note(visit: TheVisit, note_id: Segment) -> Page:
    """A refusal keeps what was typed. If the note has changed meanwhile, it also shows the note as it now is."""
    library = visit.library
    note = read.find_note(library, OWNER, note_id)
    before = _as_typed(library, note)
    typed = {name: visit.field(name) for name in before}
    changes = {name: _parsed(name, text) for name, text in typed.items() if text != before[name]}
    try:
        if changes:
            edit.edit_note(library, OWNER, note_id, check_form(changes, Edit), if_match=visit.field("etag"))
    except CommonplaceError as error:
        note = read.find_note(library, OWNER, note_id)
        changed, notice = etag(note) != visit.field("etag"), Notice(error.detail, bad=True)
        return visit.page(
            "edit", code=error.status, notice=notice, note=note, typed=typed, etag=etag(note), changed=changed
        )
    return visit.go(_page_of(note_id), "Saved. The earlier version is kept." if changes else "Nothing was changed.")


@post("/notes/{note_id:str}/endorse", sync_to_thread=True)
def endorse_note(visit: TheVisit, note_id: Segment) -> Page:
    endorsed = visit.field("endorsed") == "yes"
    edit.edit_note(visit.library, OWNER, note_id, Edit(endorsed=endorsed), if_match=visit.field("etag"))
    return visit.go(_page_of(note_id), "Endorsed." if endorsed else "No longer endorsed.")


@post("/notes/{note_id:str}/archive", sync_to_thread=True)
def archive_note(visit: TheVisit, note_id: Segment) -> Page:
    edit.archive_note(visit.library, OWNER, note_id)
    return visit.go(_page_of(note_id), "Archived. Agents no longer find it.", undo=f"{_page_of(note_id)}/restore")


@post("/notes/{note_id:str}/restore", sync_to_thread=True)
def restore_note(visit: TheVisit, note_id: Segment) -> Page:
    edit.restore_note(visit.library, OWNER, note_id)
    return visit.go(visit.came_from or _page_of(note_id), "Restored. No dream will archive it again as it stands.")


def _as_typed(library: Library, note: Note) -> dict[str, str]:
    """Each field as the form holds it. Only those that come back different are changed."""
    note = unmask_for(library, note, OWNER)
    return {
        "title": note.given_title or "",
        "body": note.body.replace("\r\n", "\n").replace("\r", "\n"),
        "kind": note.kind,
        "tags": ", ".join(note.tags),
        "triggers": ", ".join(note.triggers),
        "expires": library.clock.local(note.expires).date().isoformat() if note.expires else "",
    }


def _parsed(name: str, text: str) -> object:
    if name in ("tags", "triggers"):
        return [label.strip() for label in text.split(",") if label.strip()]
    return text.strip() or None if name in ("title", "expires") else text


def _page_of(note_id: str) -> str:
    return f"/notes/{segment(note_id)}"


HANDLERS = [read_note, edit_form, edit_note, endorse_note, archive_note, restore_note]
