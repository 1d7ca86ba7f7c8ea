"""The owner's news: what the agents have learned since the last visit, and what has changed."""

import contextlib
import dataclasses
from datetime import datetime
from typing import NamedTuple

from appliance.core.access import OWNER_AGENT, Caller
from appliance.core.errors import StorageFailed
from appliance.index.newly_outdated import list_marked_from
from appliance.index.recent import list_news
from appliance.librarian.library import Library
from appliance.librarian.notes.changed import Changed, as_change, list_revisions
from appliance.librarian.notes.read import Selection, build_filter
from appliance.librarian.notes.served import ServedNote, serve
from appliance.nervous import runs
from appliance.notebook.outdated_file import name_file

MOST_READ = 300

_VISITOR = "(console)"  # no agent can have this name


class News(NamedTuple):
    learned: list[ServedNote]
    notes: int  # all that were written or edited
    changes: list[Changed]
    entries: int  # of the histories


def note_visit(library: Library, caller: Caller) -> datetime:
    """Returns the end of the last visit. A visit lasts as an agent's run does, so looking twice hides nothing."""
    caller.require_owner("visit the console")
    with contextlib.suppress(StorageFailed):
        return runs.wake(library.nervous, _VISITOR, "", library.clock.now())
    return runs.wake(library.nervous, _VISITOR, "", library.clock.now(), record=False)


def read_news(library: Library, caller: Caller, since: datetime, *, limit: int) -> News:
    """The agents take turns. What the owner wrote is no news, and a note that changes another is told as a change."""
    among, now = build_filter(library, caller, Selection()), library.clock.now()
    notes, total = list_news(library.index, among, since, now, reader=OWNER_AGENT, limit=MOST_READ)
    histories = dataclasses.replace(among, forms=("history",))
    _, entries = list_news(library.index, histories, since, now, reader=OWNER_AGENT, limit=1)
    changes = [change for note in notes for change in list_revisions(library, caller, note)]
    marks = list_marked_from(library.index, name_file(library.clock.local(since)), caller.may_read, limit=MOST_READ)
    changes += map(as_change, marks)
    changes.sort(key=lambda change: (change.after.at, change.before.at))
    latest = {(change.after.id, change.after.text): change for change in changes}
    told = {note_id for note_id, _ in latest}
    learned = [note for note in notes if note.id not in told and note.written >= since][:limit]
    return News([serve(library, note, caller) for note in learned], total, list(latest.values())[::-1], entries)
