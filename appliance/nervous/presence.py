"""When each key was last used. Kept in memory and stored now and then, so that a call writes nothing."""

from datetime import UTC, datetime

from appliance.nervous.database import Nervous


class Presence:
    def __init__(self, nervous: Nervous) -> None:
        self._nervous = nervous
        rows = nervous.rows("SELECT key, last FROM key_uses")
        self._last = {key: datetime.fromtimestamp(last, UTC) for key, last in rows}
        self._saved = dict(self._last)

    def renew(self, key: str, now: datetime) -> None:
        self._last[key] = now

    def last_used(self, key: str) -> datetime | None:
        return self._last.get(key)

    def save(self) -> None:
        last = dict(self._last)
        if changed := [(key, at.timestamp()) for key, at in last.items() if self._saved.get(key) != at]:
            self._nervous.each("INSERT OR REPLACE INTO key_uses VALUES (?, ?)", changed)
            self._saved = last
