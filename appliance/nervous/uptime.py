"""Since when the box has been answering. Nobody is blamed for keeping silent before that."""

import time
from datetime import datetime, timedelta

from appliance.core.clock import Clock

BEAT_EVERY = 5.0  # seconds
FROZEN_AFTER = 3 * BEAT_EVERY


class Uptime:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._since = clock.monotonic()
        self._started = clock.now()
        self._last_beat: float | None = None  # in real time, which a moved clock does not touch

    def beat(self) -> None:
        """The server calls this steadily. A gap shows that it was stopped or its machine paused."""
        self.since()
        self._last_beat = time.monotonic()

    def start_over(self) -> None:
        self._since, self._started = self._clock.monotonic(), self._clock.now()

    def started(self) -> datetime:
        """What the clock said then, unless it has since been put back."""
        return min(self.since_on_the_wall(), self._started)

    def since(self) -> float:
        """A reading of the monotonic clock."""
        if self._last_beat is not None and time.monotonic() - self._last_beat > FROZEN_AFTER:
            self.start_over()
        return self._since

    def since_on_the_wall(self) -> datetime:
        """Counted back from now, so the hours that a corrected clock jumps over are not hours of being up."""
        since = self.since()
        return self._clock.now() - timedelta(seconds=self._clock.monotonic() - since)
