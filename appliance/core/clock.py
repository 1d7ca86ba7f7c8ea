"""The one source of time."""

from datetime import UTC, datetime, timedelta, tzinfo


class Clock:
    """Wall time, which tests and replays can move. It keeps ticking from wherever it is set."""

    def __init__(self, zone: tzinfo | None = None) -> None:
        self.zone = zone  # None is the machine's own
        self._offset = timedelta()

    def now(self) -> datetime:
        return datetime.now(UTC) + self._offset

    def local(self, moment: datetime | None = None) -> datetime:
        """A moment, by default this one, as the clock on the owner's wall shows it."""
        return (moment or self.now()).astimezone(self.zone)

    def set(self, moment: datetime) -> None:
        self._offset = moment - datetime.now(UTC)

    def advance(self, span: timedelta) -> None:
        self._offset += span
