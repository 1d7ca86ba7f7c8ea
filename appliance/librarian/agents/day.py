"""A history entry in its day."""

import dataclasses
import itertools
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from appliance.core.access import Caller
from appliance.core.note import Note
from appliance.index import schema
from appliance.index.search import timeline
from appliance.index.search.sections import headings_in
from appliance.librarian.credentials.unmask import unmask_for
from appliance.librarian.library import Library
from appliance.librarian.notes.changed import Changed, list_changes_from
from appliance.librarian.notes.read import Selection, build_filter

MOST_ON_A_SIDE = 100  # sections
ROOM_ON_A_SIDE = 60_000  # characters


class Part(NamedTuple):
    headings: tuple[str, ...]
    entries: list[Note]


class Day(NamedTuple):
    date: date
    parts: list[Part]
    outdated: list[Changed]
    is_whole: bool


def open_day(library: Library, caller: Caller, entry: Note) -> Day:
    """The file that it was imported from, or else what its agent logged on that day, in order."""
    caller.require_read(entry.place)
    day = library.clock.local(entry.created).date()
    start = library.clock.placed(datetime.combine(day, time()))
    end = library.clock.placed(datetime.combine(day + timedelta(days=1), time())) if day < date.max else None
    among = dataclasses.replace(build_filter(library, caller, Selection()), since=start, until=end)
    before, own, after = timeline.around(library.index, entry, among, MOST_ON_A_SIDE)
    around = [one for section in (*before, own, *after) for one in section]
    at = [one.id for one in around].index(entry.id)
    near = [*reversed(_fit(around[:at][::-1])), entry, *_fit(around[at + 1 :])]
    entries = [unmask_for(library, one, caller) for one in near]
    grouped = itertools.groupby(entries, lambda one: (headings_in(one.given_title), schema.list_key(one) or one.id))
    is_cut = max(len(before), len(after)) == MOST_ON_A_SIDE or max(at, len(around) - at - 1) >= timeline.REACH
    return Day(
        day,
        [Part(headings, list(some)) for (headings, _), some in grouped],
        list_changes_from(library, caller, (one.id for one in near)),
        is_whole=len(near) == len(around) and not is_cut,
    )


def _fit(entries: list[Note]) -> list[Note]:
    sizes = itertools.accumulate(len(one.body) for one in entries)
    return [one for one, size in zip(entries, sizes, strict=True) if size <= ROOM_ON_A_SIDE]
