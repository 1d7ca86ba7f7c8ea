"""Keys. Only a secret's hash is stored; at 192 random bits, a fast hash is enough."""

import hashlib
import secrets
from datetime import datetime

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from appliance.nervous.database import Nervous


class Key(Struct, frozen=True, kw_only=True):
    id: str
    agent: str
    owner: bool = False
    read_only: bool = False
    projects: tuple[str, ...] | None = None  # None is every project
    role: str | None = None
    created: datetime
    revoked: datetime | None = None


class Keys:
    """Held in memory as well, so that checking a request never waits for the database."""

    def __init__(self, nervous: Nervous) -> None:
        self._nervous = nervous
        self._load()
        nervous.after_loss.append(lambda: self._store(self._by_hash))

    def all(self) -> list[Key]:
        return list(self._by_hash.values())

    def find(self, secret: str) -> Key | None:
        return self._by_hash.get(_hash(secret))

    def change(self, *, add: Key | None = None, revoke: tuple[Key, ...] = (), now: datetime) -> str:
        """Revoke some keys and add one, as one step. Returns the new key's secret."""
        secret = f"cp_{secrets.token_hex(24)}"
        changed = {hashed: replace(key, revoked=now) for hashed, key in self._by_hash.items() if key in revoke}
        if add:
            changed[_hash(secret)] = add
        self._store(changed)
        self._load()
        return secret

    def _store(self, keys: dict[str, Key]) -> None:
        self._nervous.each(
            "INSERT INTO keys VALUES (?, ?) ON CONFLICT DO UPDATE SET record = excluded.record",
            [(hashed, msgspec.json.encode(key).decode()) for hashed, key in keys.items()],
        )

    def _load(self) -> None:
        with self._nervous.transaction():
            rows = self._nervous.rows("SELECT hash, record FROM keys ORDER BY rowid")
            self._by_hash = {hashed: msgspec.json.decode(record, type=Key) for hashed, record in rows}


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
