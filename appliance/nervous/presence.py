"""When each key was last used, and by which hooks. Kept in memory and stored now and then, so a call writes nothing."""

from datetime import UTC, datetime

from appliance.nervous.database import Nervous


class Presence:
    def __init__(self, nervous: Nervous) -> None:
        self._nervous = nervous
        rows = nervous.rows("SELECT key, last FROM key_uses")
        self._last = {key: datetime.fromtimestamp(last, UTC) for key, last in rows}
        self._saved = dict(self._last)
        rows = nervous.rows("SELECT key, kind, last FROM hook_arrivals")
        self._hooks = {(key, kind): datetime.fromtimestamp(last, UTC) for key, kind, last in rows}
        self._saved_hooks = dict(self._hooks)
        self._refusals: dict[str, tuple[datetime, str]] = {}

    def note_refusal(self, key: str, why: str, now: datetime) -> None:
        self._refusals[key] = now, why[:500]

    def last_refusal(self, key: str) -> tuple[datetime, str] | None:
        """Since the server started."""
        return self._refusals.get(key)

    def renew(self, key: str, now: datetime) -> None:
        self._last[key] = now

    def last_used(self, key: str) -> datetime | None:
        return self._last.get(key)

    def note_hook(self, key: str, kind: str, now: datetime) -> None:
        self._hooks[key, kind] = now

    def last_hook(self, key: str, kind: str) -> datetime | None:
        return self._hooks.get((key, kind))

    def save(self) -> None:
        hooks = dict(self._hooks)
        if arrived := [(*which, at.timestamp()) for which, at in hooks.items() if self._saved_hooks.get(which) != at]:
            self._nervous.each("INSERT OR REPLACE INTO hook_arrivals VALUES (?, ?, ?)", arrived)
            self._saved_hooks = hooks
        last = dict(self._last)
        if changed := [(key, at.timestamp()) for key, at in last.items() if self._saved.get(key) != at]:
            self._nervous.each("INSERT OR REPLACE INTO key_uses VALUES (?, ?)", changed)
            self._saved = last
