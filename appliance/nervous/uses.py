"""Who has used which note. Counted in memory and stored now and then, so that reading writes nothing."""

import threading
from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from appliance.nervous.database import Nervous

How = Literal["found", "read", "served"]  # by a search, by its id, in a briefing or a sync


class Uses:
    def __init__(self, nervous: Nervous) -> None:
        self._nervous = nervous
        self._lock = threading.Lock()
        self._unsaved: dict[tuple[str, str, How], tuple[int, float]] = {}

    def count(self, note_ids: Iterable[str], agent: str, how: How, now: datetime) -> None:
        with self._lock:
            for note_id in note_ids:
                count, _ = self._unsaved.get((note_id, agent, how), (0, 0))
                self._unsaved[note_id, agent, how] = count + 1, now.timestamp()

    def save(self) -> None:
        with self._lock:
            unsaved, self._unsaved = self._unsaved, {}
        if unsaved:
            self._nervous.each(
                "INSERT INTO uses VALUES (?, ?, ?, ?, ?)"
                " ON CONFLICT DO UPDATE SET count = count + excluded.count, last = excluded.last",
                [(*use, *tally) for use, tally in unsaved.items()],
            )
