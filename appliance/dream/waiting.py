"""Finding the records that a pass has yet to examine, among those that have changed since it last looked."""

import contextlib
import functools
from collections.abc import Callable, Iterable

import msgspec

from appliance.core.errors import StorageFailed
from appliance.index import changed
from appliance.librarian.library import Library
from appliance.nervous import examined

MOST_CARRIED = 2000  # ids in a bookmark; with a longer backlog it stays where it was

Pick = Callable[[Iterable[tuple[str, str]]], Iterable[str]]  # of ids with their text hashes, the ids that wait


def find_waiting(library: Library, name: str, sort: changed.Sort, pick: Pick | None = None) -> list[str]:
    """By default a record waits unless the pass of this name has examined its text.

    The bookmark has a moment and what waited then. It counts only while the index and `nervous.db` both have it, so
    after either has lost anything, every record is looked at.
    """
    index, nervous = library.index, library.nervous
    pick = pick or functools.partial(examined.find_unexamined, nervous, name)
    bookmark, since, carried = examined.open_bookmark(nervous, name), 0, []
    if bookmark.encode() == changed.load_bookmark(index, name):
        since, carried = msgspec.json.decode(bookmark)
    moment = changed.find_moment(index)
    waiting = list(pick(changed.list_changed(index, sort, since=since, also=carried)))
    if len(waiting) <= MOST_CARRIED and (moment, waiting) != (since, carried):
        moved = msgspec.json.encode([moment, waiting])
        with contextlib.suppress(StorageFailed):  # the next night is slower, and that is all
            changed.store_bookmark(index, name, moved)
            examined.move_bookmark(nervous, name, moved.decode())
    return waiting
