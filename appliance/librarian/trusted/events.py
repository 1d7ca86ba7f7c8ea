"""What the box itself does on the board: announcing its news, and rolling old events into files."""

from datetime import timedelta
from typing import Any

import msgspec

from appliance.core.place import Place
from appliance.librarian.board.events import FOR_THE_OWNER
from appliance.librarian.library import Library
from appliance.nervous.events import Event as Event


def announce(
    library: Library, topic: str, body: str, *, data: dict[str, Any] | None = None, place: Place = FOR_THE_OWNER
) -> Event:
    """Post one of the box's own events. To make it one step with a change, use `library.events.transaction()`."""
    now, plain = library.clock.now(), msgspec.to_builtins(data)
    event = Event(id=0, topic=topic, body=body, data=plain, agent=None, project=place.label, to=None, created=now)
    library.activity.stir()
    return library.events.append(event, place)


def roll_old_events(library: Library) -> None:
    older_than = library.clock.now() - timedelta(days=library.settings.board.roll_after_days)
    while not library.closing.is_set() and library.events.roll(older_than):
        pass
