"""When a job is due: an interval such as 15m, or a cron expression in the box's zone."""

import functools
import os
from datetime import UTC, datetime, timedelta, tzinfo
from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from appliance.core.clock import Clock
from appliance.core.dates.durations import parse_seconds
from appliance.core.errors import Invalid

LONGEST = timedelta(days=400)

_SECOND = timedelta(seconds=1)
_ALIASES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


def check_seconds(span: str | float, what: str) -> float:
    seconds = parse_seconds(span.strip()) if isinstance(span, str) else span
    if seconds is None or not 0 <= seconds <= LONGEST.total_seconds():
        raise Invalid(f'{what} is not a span of 0 to {LONGEST.days} days. Give seconds, or text such as "10m" or "2h".')
    return float(seconds)


def next_due(schedule: str, after: datetime, clock: Clock) -> datetime:
    """The first due time after this moment. An interval counts from it."""
    if (seconds := parse_seconds(schedule)) is None:
        return _next_by_cron(schedule, after, _zone_of(clock))
    if not 0 < seconds <= LONGEST.total_seconds():
        raise _refusal(schedule, f"an interval is 1 second to {LONGEST.days} days")
    return after + timedelta(seconds=seconds)


def is_on_schedule(schedule: str, due: datetime, clock: Clock) -> bool:
    """A cron job's due time no longer is once the box's zone has changed."""
    if parse_seconds(schedule) is not None or _names(schedule, clock.local(due).replace(tzinfo=UTC)):
        return True
    return next_due(schedule, due - _SECOND, clock) == due  # summer time may have skipped the hour that it names


@functools.lru_cache(4096)
def _names(schedule: str, wall_time: datetime) -> bool:
    return _next_by_cron(schedule, wall_time - _SECOND, UTC) == wall_time


def _next_by_cron(schedule: str, after: datetime, zone: tzinfo) -> datetime:
    from cronsim import CronSim, CronSimError

    expression = _ALIASES.get(schedule, schedule)
    if len(expression.split()) != 5:
        raise _refusal(schedule, "it is neither an interval nor five cron fields")
    try:
        moments = (moment.astimezone(UTC) for moment in CronSim(expression, after.astimezone(zone)))
        return next(moment for moment in moments if moment > after)  # in a repeated hour, the first may be past
    except (CronSimError, ValueError) as error:
        raise _refusal(schedule, str(error).lower()) from None
    except StopIteration:
        raise _refusal(schedule, "it never comes") from None


def _zone_of(clock: Clock) -> tzinfo:
    """With its rules for summer time, which the offset that Python gives for the machine's own zone lacks."""
    if clock.zone:
        return clock.zone
    try:
        if name := os.environ.get("TZ"):
            return ZoneInfo(name.removeprefix(":"))
        with Path("/etc/localtime").open("rb") as rules:
            return ZoneInfo.from_file(rules)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return clock.local().tzinfo or UTC


def _refusal(schedule: str, cause: str) -> Invalid:
    return Invalid(f'{schedule[:80]!r} is not a schedule: {cause}. Write it as "15m", "1d" or "30 6 * * mon-fri".')
