"""What stands around a record on its page: its day, its links, and what was said before and after it."""

from typing import Any

from appliance.core.access import OWNER
from appliance.core.note import Note
from appliance.librarian.agents.day import open_day
from appliance.librarian.library import Library
from appliance.librarian.notes.changed import list_changes_from, list_changes_to
from appliance.librarian.notes.links import list_backlinks
from appliance.web.console.note_links import NoteLinks
from appliance.web.console.visit import Page, Visit


def gather_evidence(library: Library, note: Note) -> dict[str, Any]:
    """Its earlier versions, and the notes that it replaced, have their own lists."""
    changes = list_changes_to(library, OWNER, [note.id])
    return {
        "links": NoteLinks(library, note),
        "backlinks": list_backlinks(library, OWNER, note),
        "outdated": list_changes_from(library, OWNER, [note.id]),
        "outdates": [one for one in changes if one.before.id not in (note.id, *note.supersedes)],
    }


def show_entry(visit: Visit, entry: Note) -> Page:
    library = visit.library
    return visit.page(
        "entry",
        entry=entry,
        day=open_day(library, OWNER, entry),
        links=NoteLinks(library, entry),
        outdates=list_changes_to(library, OWNER, [entry.id]),
    )
