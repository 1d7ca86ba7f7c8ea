"""Giving out keys, taking them back, and telling who holds one."""

from datetime import datetime

from msgspec import Struct
from msgspec.structs import asdict, replace

from appliance.core.access import OWNER_AGENT, Caller, Role
from appliance.core.errors import Conflict, Invalid, NotFound, Unauthenticated
from appliance.core.names import checked_name, fold_name, new_id
from appliance.librarian.library import Library
from appliance.nervous.keys import Key


class NewKey(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    agent: str
    owner: bool = False
    read_only: bool = False
    projects: tuple[str, ...] | None = None
    role: str | None = None


class IssuedKey(Key, frozen=True, kw_only=True):
    key: str  # the secret, shown this once


class ListedKey(Key, frozen=True, kw_only=True):
    last_used: datetime | None


class KeyHolder(Caller, frozen=True, kw_only=True):
    """A caller that came with a key, unlike the owner on the box itself."""

    key_id: str


def authenticate(library: Library, secret: str | None) -> Caller:
    if not secret:
        raise Unauthenticated(
            "Send your key as `Authorization: Bearer KEY`. The owner makes one with `commonplace key add`."
        )
    key = library.keys.find(secret)
    if key is None or key.revoked:
        raise Unauthenticated(f"This key is {'revoked' if key else 'unknown'}. Ask the owner for a new one.")
    library.presence.renew(key.id, library.clock.now())
    return caller_of(library, key)


def key_id_of(caller: Caller) -> str | None:
    return caller.key_id if isinstance(caller, KeyHolder) else None


def caller_of(library: Library, key: Key) -> Caller:
    """A role that has left the settings allows no writing, rather than all of it."""
    return KeyHolder(
        key_id=key.id,
        agent=key.agent,
        owner=key.owner,
        read_only=key.read_only,
        projects=None if key.projects is None else frozenset(key.projects),
        role=Role() if key.role is None else library.settings.roles.get(key.role, Role(places=())),
    )


def add_key(library: Library, caller: Caller, wanted: NewKey) -> IssuedKey:
    caller.require_owner("add a key")
    agent = checked_name(wanted.agent, "an agent")
    if wanted.owner and (wanted.read_only or wanted.projects is not None or wanted.role):
        raise Invalid("An owner key has no limits. Leave out either the owner flag or the limits.")
    if agent == OWNER_AGENT and not wanted.owner:
        raise Invalid(f"The name {OWNER_AGENT!r} is kept for owner keys. Choose another name.")
    if wanted.role is not None and wanted.role not in library.settings.roles:
        known = ", ".join(library.settings.roles) or "none"
        raise Invalid(f"There is no role {wanted.role!r} (known: {known}). Define it under [roles] in the settings.")
    projects = wanted.projects and tuple(sorted({checked_name(name, "a project") for name in wanted.projects}))
    key = Key(**asdict(replace(wanted, agent=agent, projects=projects)), id=new_id(), created=library.clock.now())
    with library.lock:
        return IssuedKey(**asdict(key), key=library.keys.change(add=key, now=key.created))


def list_keys(library: Library, caller: Caller) -> list[ListedKey]:
    caller.require_owner("list the keys")
    return [ListedKey(**asdict(key), last_used=library.presence.last_used(key.id)) for key in library.keys.all()]


def rotate_key(library: Library, caller: Caller, which: str) -> IssuedKey:
    """Replace a key, named by its id or its agent, with a new one that has the same rights."""
    caller.require_owner("rotate a key")
    with library.lock:
        old = _live_keys(library, which)
        if len(old) > 1:
            raise Conflict(f"{which} has {len(old)} keys. Name one by its id: {', '.join(key.id for key in old)}.")
        key = replace(old[0], id=new_id(), created=library.clock.now())
        secret = library.keys.change(add=key, revoke=old, now=key.created)
    library.bell.ring()  # so that the old key's streams end
    return IssuedKey(**asdict(key), key=secret)


def revoke_keys(library: Library, caller: Caller, which: str) -> list[Key]:
    """Revoke one key by its id, or all of an agent's by its name. What the agent wrote stays."""
    caller.require_owner("revoke a key")
    with library.lock:
        keys, now = _live_keys(library, which), library.clock.now()
        library.keys.change(revoke=keys, now=now)
    library.bell.ring()  # so that their streams end
    return [replace(key, revoked=now) for key in keys]


def _live_keys(library: Library, which: str) -> tuple[Key, ...]:
    keys = tuple(key for key in library.keys.all() if not key.revoked and fold_name(which) in (key.id, key.agent))
    if not keys:
        raise NotFound(f"No key in use has the id or agent {which[:70]!r}. `commonplace key list` shows them.")
    return keys
