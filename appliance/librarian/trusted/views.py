"""Writing `MEMORY.md` and the daily notes into the notebook. They have nothing private in them."""

import contextlib
import contextvars
import logging
import weakref
from collections.abc import Callable, Collection, Iterable
from datetime import date, datetime, timedelta

from appliance import __version__
from appliance.core import files
from appliance.core.access import Caller
from appliance.core.errors import CommonplaceError, StorageFailed
from appliance.core.place import Place, place_of_path
from appliance.index import changed, lookup, sweeps
from appliance.index.recent import find_touched_times
from appliance.librarian.library import Library
from appliance.librarian.reviews.open_questions import list_open_questions
from appliance.librarian.trusted.view_files import write_view
from appliance.librarian.views.daily import as_markdown, read_daily
from appliance.librarian.views.excerpts import has_expired
from appliance.librarian.views.memory_md import FILE_TOKENS, render_readable
from appliance.notebook import layout

log = logging.getLogger(__name__)

_NOBODY = Caller(agent="")  # reads every project and history, and has no private place
MOST_DAYS = 500  # that are rewritten at one look

_DAYS, _MEMORY = "daily notes", "memory views"  # bookmarks
_begun: "weakref.WeakKeyDictionary[Library, dict[str, object]]" = weakref.WeakKeyDictionary()


def write_daily(library: Library, day: date) -> None:
    """Bring `daily/<day>.md` up to date. It holds nothing private, and a day on which nothing happened has none."""
    daily, path = read_daily(library, _NOBODY, day), f"daily/{day}.md"
    if daily.agents or (library.notebook / path).exists():
        write_view(library, path, as_markdown(daily))


def write_changed_days(library: Library, *, since: datetime) -> datetime:
    """Rewrite the days of what has been written since then. Returns the moment to pass next time."""
    with library.writing(wait=False):  # whatever took its time from the clock before now is in the index
        now = library.clock.now()
    days = {library.clock.local(created).date() for created in find_touched_times(library.index, since, now)}
    for day in sorted(days)[-MOST_DAYS:]:
        write_daily(library, day)
    return now


def write_last_day(library: Library, until: datetime) -> None:
    """`write_changed_days` for the 24 hours before then, unless no record has changed since this was last done."""
    state = changed.describe_state(library.index).encode()
    if state != changed.load_bookmark(library.index, _DAYS):
        write_changed_days(library, since=until - timedelta(days=1))
        with contextlib.suppress(StorageFailed):
            changed.store_bookmark(library.index, _DAYS, state)


def write_memory_views(library: Library, places: Collection[Place] | None = None) -> None:
    """The notebook's own, and those of these projects or of all. That of a project with no note left is emptied."""
    _write_memory(library, "MEMORY.md", lambda _: True, None)
    filled = lookup.count_by_place(library.index, lookup.Filter(readable=lambda _: True))
    for folder in sorted((library.notebook / "projects").glob("*/")):
        place = place_of_path(path := f"projects/{folder.name}/MEMORY.md")
        is_wanted = (places is None or place in places) and not library.closing.is_set()
        if is_wanted and (place in filled or (folder / "MEMORY.md").exists()):
            _write_memory(library, path, place.__eq__, place.project)


def write_changed_memory_views(library: Library) -> None:
    """`write_memory_views`, unless neither they nor what they are made of have changed since this was last done."""
    sources = _describe_sources(library)
    if _sign(library, sources) != changed.load_bookmark(library.index, _MEMORY):
        write_memory_views(library)
        if not library.closing.is_set():
            with contextlib.suppress(StorageFailed):
                changed.store_bookmark(library.index, _MEMORY, _sign(library, sources))


def _describe_sources(library: Library) -> tuple[object, ...]:
    """Of `MEMORY.md`: the notes, which of them are outdated or disputed, and what the clock makes of them."""
    index, clock = library.index, library.clock
    ahead = lookup.Filter(readable=lambda _: True, since=clock.horizon())
    return (
        __version__,
        changed.describe_state(index),
        changed.describe_marks(index),
        [question.note_ids for question in list_open_questions(library) if question.kind == "conflict"],
        [note.id for note in sweeps.list_having(index, "expires") if has_expired(library, note)],
        [note.id for note in lookup.iterate(index, ahead)],
        str(clock.local().tzinfo),
    )


def _sign(library: Library, sources: tuple[object, ...]) -> bytes:
    paths = ["MEMORY.md", *(f"{folder}/MEMORY.md" for folder in layout.find(library.notebook, "projects/*"))]
    signatures = [layout.file_signature(library.notebook, path) for path in paths]
    return files.digest(ascii((sources, signatures)).encode()).encode()


def refresh_memory_views(library: Library, ids: Iterable[str] | None = None) -> None:
    """After a decision or an undo about these notes, or about any. Call it when no longer the writer.

    The views are on no key's quota, and the change stands even if they cannot be written.
    """
    if (library.notebook / "MEMORY.md").exists():
        notes = [lookup.get(library.index, note_id) for note_id in ids or ()]
        places = {note.place for note in notes if note} if notes and all(notes) else None
        start_memory_views(library, places)


def start_memory_views(library: Library, places: Collection[Place] | None = None) -> None:
    """The same, also before the first dream has written any."""
    try:
        contextvars.Context().run(write_memory_views, library, places)
    except CommonplaceError as error:
        log.warning("MEMORY.md is out of date until the next dream. %s", error.detail)


def _write_memory(library: Library, path: str, readable: Callable[[Place], bool], project: str | None) -> None:
    """Writes go on while it is worded. Of two that overlap, the one that began later knows more, and is kept."""
    begun = _begun.setdefault(library, {})
    begun[path] = own = object()
    text = render_readable(library, readable, project, FILE_TOKENS)
    with library.writing(wait=False):
        if begun[path] is own:
            write_view(library, path, text)
