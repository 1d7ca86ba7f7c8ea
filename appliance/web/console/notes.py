"""One note: reading, editing, endorsing, archiving and restoring it."""

import itertools
from collections.abc import Iterator
from urllib.parse import urlencode

from litestar import get, post

from appliance.core.access import OWNER
from appliance.core.errors import CommonplaceError, Stale
from appliance.core.note import Note
from appliance.core.telling_apart import name_apart
from appliance.index import lookup
from appliance.librarian.credentials.unmask import unmask_for
from appliance.librarian.library import Library
from appliance.librarian.notes import edit, read
from appliance.librarian.notes.edit import Edit
from appliance.librarian.notes.read import EarlierText
from appliance.librarian.notes.served import etag, serve
from appliance.librarian.search import timeline
from appliance.web.console.evidence import gather_evidence, show_entry
from appliance.web.console.field_errors import StaleField
from appliance.web.console.note_form import read_edit, show_fields
from appliance.web.console.templating import segment
from appliance.web.console.visit import Page, Segment, TheVisit, Visit

MOST_VERSIONS = 20


@get("/notes/{note_id:str}", sync_to_thread=True)
def read_note(visit: TheVisit, note_id: Segment) -> Page:
    library = visit.library
    note = read.find_note(library, OWNER, note_id)  # a glance is no use of it, and must not keep it from ageing
    if note.form == "history":
        return show_entry(visit, note)
    differing = _list_versions(library, note)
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
    return _edit_page(visit, note)


@post("/notes/{note_id:str}/edit", sync_to_thread=True)
def edit_note(visit: TheVisit, note_id: Segment) -> Page:
    """Only the fields that the owner changed are saved, so what others changed meanwhile stays."""
    library = visit.library
    note = read.find_note(library, OWNER, note_id)
    try:
        changes = visit.edited(show_fields(library, unmask_for(library, note, OWNER)))
        if not changes:
            return visit.go(_page_of(note_id), "Nothing was changed.")
        saved = edit.edit_note(library, OWNER, note_id, read_edit(library, changes), if_match=etag(note))
    except CommonplaceError as error:
        return _edit_page(visit, read.find_note(library, OWNER, note_id), error)
    if saved.etag == etag(note):
        return visit.go(_page_of(note_id), "Nothing was changed.")
    undo = f"{_page_of(note_id)}/revert?{urlencode({'etag': saved.etag})}"
    return visit.go(_page_of(note_id), "Saved. The earlier version is kept.", undo=undo)


@post("/notes/{note_id:str}/revert", sync_to_thread=True)
def revert_note(visit: TheVisit, note_id: Segment) -> Page:
    """Undo the last edit by another."""
    library = visit.library
    note = read.find_note(library, OWNER, note_id)
    old = next(read.read_earlier_texts(library, OWNER, note_id, newest_first=True), None)
    if old is None or visit.given("etag") != etag(note):
        raise Stale("The note has changed since that save, so nothing was undone. Its earlier versions are below.")
    fields = Edit(
        title=show_fields(library, old)["title"] or None,
        body=old.body,
        kind=old.kind,
        tags=old.tags,
        triggers=old.triggers,
        expires=old.expires.isoformat() if old.expires else None,
    )
    edit.edit_note(library, OWNER, note_id, fields, if_match=etag(note))
    return visit.go(_page_of(note_id), "The note is as it was before that save.")


@post("/notes/{note_id:str}/endorse", sync_to_thread=True)
def endorse_note(visit: TheVisit, note_id: Segment) -> Page:
    endorsed = visit.given("endorsed") == "yes"
    try:
        note = edit.edit_note(visit.library, OWNER, note_id, Edit(endorsed=endorsed), if_match=visit.given("etag"))
    except Stale:
        return visit.go(_page_of(note_id), "The note changed while your page was open. Read it first.", warn=True)
    undo = f"{_page_of(note_id)}/endorse?{urlencode({'endorsed': 'no' if endorsed else 'yes', 'etag': note.etag})}"
    return visit.go(_page_of(note_id), "Endorsed." if endorsed else "No longer endorsed.", undo=undo)


@post("/notes/{note_id:str}/archive", sync_to_thread=True)
def archive_note(visit: TheVisit, note_id: Segment) -> Page:
    if read.find_note(visit.library, OWNER, note_id).status != "active":
        return visit.go(_page_of(note_id), "It was in the archive already.", warn=True)
    edit.archive_note(visit.library, OWNER, note_id)
    return visit.go(_page_of(note_id), "Archived. Agents no longer find it.", undo=f"{_page_of(note_id)}/restore")


@post("/notes/{note_id:str}/restore", sync_to_thread=True)
def restore_note(visit: TheVisit, note_id: Segment) -> Page:
    library, back = visit.library, visit.came_from or _page_of(note_id)
    note = read.find_note(library, OWNER, note_id)
    successor = lookup.get(library.index, lookup.last_successor(library.index, note) or "")
    edit.restore_note(library, OWNER, note_id)
    if note.status == "active":
        return visit.go(back, "It is no longer marked as outdated.")
    undo = f"{_page_of(note_id)}/archive"
    if note.status == "superseded" and successor and successor.status == "active":
        said = (
            f"Restored, but “{name_apart([note, successor])[1]}”, which replaced it, is current too. "
            "Agents now get both, so archive the one that is wrong."
        )
        return visit.go(back, said, warn=True, undo=undo, link=("See the other", _page_of(successor.id)))
    if note.expires and note.expires > library.clock.now():
        return visit.go(back, "Restored. It stays until it expires.", undo=undo)
    return visit.go(back, "Restored. No dream will archive it again as it stands.", undo=undo)


def _edit_page(visit: Visit, note: Note, error: CommonplaceError | None = None) -> Page:
    return visit.page(
        "edit",
        code=error.status if error else 200,
        notice=visit.refusal(error) if error else None,
        note=note,
        fields=show_fields(visit.library, unmask_for(visit.library, note, OWNER)),
        clash=isinstance(error, StaleField) and error.field == "body",
    )


def _list_versions(library: Library, note: Note) -> Iterator[tuple[EarlierText, dict[str, str], dict[str, str]]]:
    """The newest first, each with its fields that the next edit changed, and with all of the next version's."""
    following = show_fields(library, unmask_for(library, note, OWNER))
    for old in read.read_earlier_texts(library, OWNER, note.id, newest_first=True):
        fields = show_fields(library, old)
        if changed := {name: value for name, value in fields.items() if value != following[name]}:
            yield old, changed, following
        following = fields


def _page_of(note_id: str) -> str:
    return f"/notes/{segment(note_id)}"


HANDLERS = [read_note, edit_form, edit_note, revert_note, endorse_note, archive_note, restore_note]
