"""A limit on guesses at the password and the claim code."""

import contextlib
import math
import threading
from collections.abc import Iterator

from appliance.core.clock import Clock
from appliance.core.errors import TooMany, Unauthenticated

WINDOW = 600  # seconds
PER_ADDRESS = 5
IN_ALL = 50  # addresses are cheap on a LAN


class Attempts:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._wrong: list[tuple[float, str]] = []
        self._at = ""
        self._lock = threading.Lock()

    @contextlib.contextmanager
    def counted(self, address: str, *, at: str) -> Iterator[None]:
        """Guesses take turns, and none waits for its turn: a flood holds one thread and cannot outrun the count.

        `at` names the password that is guessed at. A new one starts a new count.
        """
        if not self._lock.acquire(blocking=False):
            raise TooMany("Someone else is signing in just now. Try again.")
        try:
            if at != self._at:
                self._wrong, self._at = [], at
            self._require_room(address)
            yield
        except Unauthenticated:
            self._wrong.append((self._clock.monotonic(), address))
            raise
        finally:
            self._lock.release()

    def _require_room(self, address: str) -> None:
        now = self._clock.monotonic()
        self._wrong = [guess for guess in self._wrong if guess[0] > now - WINDOW]
        own = [guess for guess in self._wrong if guess[1] == address]
        for guesses, limit in ((own, PER_ADDRESS), (self._wrong, IN_ALL)):
            if len(guesses) >= limit:
                minutes = math.ceil((guesses[0][0] + WINDOW - now) / 60)
                raise TooMany(f"Too many wrong attempts. Try again in {minutes} min, or run `commonplace password`.")
