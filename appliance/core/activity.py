"""What is going on: background tasks sleep until something has happened, and night work stands back for requests."""

import contextlib
import threading
import time
from collections.abc import Iterator

QUICK = 0.05  # seconds; a request that takes longer, as a stream or an import does, is not waited for
MOST_GIVEN = 0.5  # of night work's time, so that a busy box still gets its dream


class Activity:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self.count = 0  # of the times that it has been stirred
        self._requests: dict[object, float] = {}  # when each began, the latest last
        self._night_thread: int | None = None
        self._night_began = self._given = 0.0

    def stir(self) -> None:
        with self._changed:
            self.count += 1
            self._changed.notify_all()

    def wait(self, seen: int, seconds: float) -> None:
        """Until the count is no longer `seen`, or for so long."""
        with self._changed:
            self._changed.wait_for(lambda: self.count != seen, seconds)

    @contextlib.contextmanager
    def serving(self) -> Iterator[None]:
        """A request stirs it at both ends, as a stream may last for days."""
        with self._changed:
            self._requests[request := object()] = time.monotonic()
            self.stir()
        try:
            yield
        finally:
            with self._changed:
                del self._requests[request]
                self.stir()

    @contextlib.contextmanager
    def night_work(self) -> Iterator[None]:
        """Meanwhile this thread heeds `give_way`. One thread at a time does night work."""
        self._night_thread, self._night_began, self._given = threading.get_ident(), time.monotonic(), 0.0
        try:
            yield
        finally:
            self._night_thread = None
            self.stir()

    def give_way(self) -> None:
        """Night work waits here for quick requests to end.

        Threads take turns at Python's one lock. A search lets go of it hundreds of times, and beside a busy thread it
        would have to wait each time to get it back.
        """
        while self._requests and self._night_thread == threading.get_ident():
            with self._changed:
                now = time.monotonic()
                left = next(reversed(self._requests.values()), 0.0) + QUICK - now
                if left <= 0 or self._given > QUICK + MOST_GIVEN * (now - self._night_began):
                    return
                self._changed.wait(left)
                self._given += time.monotonic() - now
