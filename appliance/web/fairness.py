"""One runaway agent must not starve the others: each key has a rate, and a few places among the worker threads."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass, field

from appliance.core.errors import TooMany

AT_ONCE = 4
MOST_WAITING = 256


@dataclass
class _Share:
    allowance: float  # requests that may be made at this moment; it refills, up to a minute's worth
    counted_at: float
    present: int = 0
    places: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(AT_ONCE))


class Shares:
    """Used from the event loop alone, and only for keys that exist, so it cannot be made to grow."""

    def __init__(self) -> None:
        self._by_key: dict[str, _Share] = {}

    @contextlib.asynccontextmanager
    async def turn(self, key: str, per_minute: int, *, takes_a_thread: bool) -> AsyncIterator[None]:
        now = time.monotonic()
        share = self._by_key.get(key) or self._by_key.setdefault(key, _Share(per_minute, now))
        share.allowance = min(per_minute, share.allowance + (now - share.counted_at) * per_minute / 60)
        share.counted_at = now
        if share.allowance < 1:
            raise TooMany(f"This key is over its {per_minute:,} requests a minute. Slow down, and try again.")
        share.allowance -= 1
        if not takes_a_thread:
            yield
            return
        if share.present >= AT_ONCE + MOST_WAITING:
            raise TooMany(f"This key has {MOST_WAITING} requests waiting. Let them finish before sending more.")
        share.present += 1
        try:
            async with share.places:
                yield
        finally:
            share.present -= 1
