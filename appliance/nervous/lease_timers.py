"""When each lease was last renewed or fell free. It is kept in memory alone, so that a renewal writes nothing."""

from appliance.core.clock import Clock
from appliance.nervous.registers import Named
from appliance.nervous.uptime import Uptime


class LeaseTimers:
    def __init__(self, clock: Clock, uptime: Uptime) -> None:
        self._clock = clock
        self._uptime = uptime
        self._started: dict[Named, float] = {}  # on the monotonic clock

    def restart(self, lease: Named, *, ago: float = 0) -> None:
        self._uptime.expect_beat()
        self._started[lease] = self._clock.monotonic() - ago

    def elapsed(self, lease: Named) -> float:
        """The seconds that the box has been up since then."""
        up_since = self._uptime.since()
        return self._clock.monotonic() - max(self._started.get(lease, up_since), up_since)
