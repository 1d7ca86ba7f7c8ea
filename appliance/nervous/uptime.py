"""Since when the box has been answering. Nobody is blamed for keeping silent before that."""

import time
from datetime import datetime, timedelta

from appliance.core.clock import Clock

BEAT_EVERY = 5.0  # seconds
FROZEN_IF_LATE = 2 * BEAT_EVERY


class Uptime:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._since = clock.monotonic()
        self._started = clock.now()
        self._next_beat: float | None = None  # in real time, which a moved clock does not touch

    def beat(self, next_within: float = BEAT_EVERY) -> None:
        """The server says when it will call again. If it is late, it was stopped or its machine paused."""
        self.since()
        self._next_beat = time.monotonic() + next_within

    def expect_beat(self) -> None:
        """There is something to watch, so a server that has been resting will call `beat` soon."""
        self.since()
        if self._next_beat is not None:
            self._next_beat = min(self._next_beat, time.monotonic() + BEAT_EVERY)

    def start_over(self) -> None:
        self._since, self._started = self._clock.monotonic(), self._clock.now()

    def started(self) -> datetime:
        """What the clock said then, unless it has since been put back."""
        return min(self.since_on_the_wall(), self._started)

    def since(self) -> float:
        """A reading of the monotonic clock."""
        if self._next_beat is not None and time.monotonic() - self._next_beat > FROZEN_IF_LATE:
            self.start_over()
        return self._since

    def since_on_the_wall(self) -> datetime:
        """Counted back from now, so the hours that a corrected clock jumps over are not hours of being up."""
        since = self.since()
        return self._clock.now() - timedelta(seconds=self._clock.monotonic() - since)
