"""When the nightly dream is due."""

import contextlib
from datetime import UTC, date, datetime, timedelta

from appliance.core.errors import StorageFailed
from appliance.librarian.library import Library

_LAST_NIGHT = "last night"  # the moment up to which no dream is owed; format 1 stored a date
NOTED_EVERY = timedelta(minutes=10)


def due_night(library: Library) -> datetime | None:
    """The latest dream time, if it still lacks its dream. A new box owes none for the nights before it began.

    An hour that the clocks skip or repeat gives one dream, as does any time off. The hours that pass without a dream
    are noted too, so that a changed dream time counts from when it was changed.
    """
    now = library.clock.now()
    today = library.clock.local(now).date()
    times = (_dream_time(library, today - timedelta(days=ago)) for ago in range(3))
    night, last = next(moment for moment in times if moment <= now), _recall_last(library)
    if last is None or last > now + timedelta(days=1):  # new, or the clock was wrong
        mark_dreamt(library, now)
    elif night > last:
        return night
    elif now - last > NOTED_EVERY:
        with contextlib.suppress(StorageFailed):
            mark_dreamt(library, now)
    return None


def find_next_start(library: Library) -> datetime:
    now = library.clock.now()
    today = library.clock.local(now).date()
    times = (_dream_time(library, today + timedelta(days=ahead)) for ahead in range(3))
    return next(moment for moment in times if moment > now)


def mark_dreamt(library: Library, until: datetime) -> None:
    library.nervous.remember(_LAST_NIGHT, until.isoformat())


def _recall_last(library: Library) -> datetime | None:
    if not (stored := library.nervous.recall(_LAST_NIGHT)):
        return None
    last = datetime.fromisoformat(stored)
    return last if last.tzinfo else _dream_time(library, last.date())


def _dream_time(library: Library, day: date) -> datetime:
    return library.clock.on_day(day, library.settings.dream.local_time).astimezone(UTC)
