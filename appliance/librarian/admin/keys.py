"""Giving out keys, taking them back, and telling who holds one."""

import contextlib
from datetime import datetime
from typing import Annotated

from msgspec import UNSET, Meta, Struct, UnsetType
from msgspec.structs import asdict, replace

from appliance.core.access import OWNER_AGENT, Caller, Role
from appliance.core.errors import Conflict, Invalid, NotFound, StorageFailed, Unauthenticated
from appliance.core.names import check_name, fold_name, new_id
from appliance.librarian.admin.quotas import find_quota
from appliance.librarian.library import Library
from appliance.nervous.keys import Key

Quota = Annotated[int, Meta(ge=1, le=10**9, description="The most that it may store, in MB. Null is the default.")]
Rate = Annotated[int, Meta(ge=1, le=10**9, description="Null is the box's `server.requests_per_minute`.")]


class NewKey(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    agent: str
    owner: bool = False
    read_only: bool = False
    projects: tuple[str, ...] | None = None
    role: str | None = None
    quota_mb: Quota | None = None
    requests_per_minute: Rate | None = None
    backups_only: bool = False


class KeyChange(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """What is left out stays as it is."""

    read_only: bool | UnsetType = UNSET
    projects: tuple[str, ...] | UnsetType | None = UNSET
    role: str | UnsetType | None = UNSET
    quota_mb: Quota | UnsetType | None = UNSET
    requests_per_minute: Rate | UnsetType | None = UNSET
    reset_usage: bool = False  # count from nothing again, as after removing its files by hand


class IssuedKey(Key, frozen=True, kw_only=True):
    key: str  # the secret, shown this once


class ListedKey(Key, frozen=True, kw_only=True):
    last_used: datetime | None
    stored_bytes: int
    quota_bytes: int | None  # the quota in force; an owner key has none


class KeyHolder(Caller, frozen=True, kw_only=True):
    """A caller that came with a key, unlike the owner on the box itself."""

    key_id: str
    backups_only: bool = False


def authenticate(library: Library, secret: str | None) -> Caller:
    if not secret:
        raise Unauthenticated(
            "Send your key as `Authorization: Bearer KEY`. The owner makes one with `commonplace key add`."
        )
    key = library.keys.find(secret)
    if key and key.revoked:
        why = "It sent a key that has been replaced or revoked."
        library.presence.note_refusal(key.id, why, library.clock.now())
    if key is None or key.revoked:
        raise Unauthenticated(f"This key is {'revoked' if key else 'unknown'}. Ask the owner for a new one.")
    library.presence.renew(key.id, library.clock.now())
    return caller_of(library, key)


def note_refusal(library: Library, caller: Caller, why: str) -> None:
    """So that the owner can see why a new key does not work."""
    if key_id := key_id_of(caller):
        library.presence.note_refusal(key_id, why, library.clock.now())


def key_id_of(caller: Caller) -> str | None:
    return caller.key_id if isinstance(caller, KeyHolder) else None


def caller_of(library: Library, key: Key) -> Caller:
    """A role that has left the settings allows no writing, rather than all of it."""
    return KeyHolder(
        key_id=key.id,
        backups_only=key.backups_only,
        agent=key.agent,
        owner=key.owner,
        read_only=key.read_only,
        projects=None if key.projects is None else frozenset(key.projects),
        role=Role() if key.role is None else library.settings.roles.get(key.role, Role(places=())),
    )


def add_key(library: Library, caller: Caller, wanted: NewKey) -> IssuedKey:
    caller.require_owner("add a key")
    agent = check_name(wanted.agent, "an agent")
    if agent == OWNER_AGENT and not wanted.owner:
        raise Invalid(f"The name {OWNER_AGENT!r} is kept for owner keys. Choose another name.")
    if wanted.backups_only:
        if wanted.owner or wanted.projects or wanted.role:
            raise Invalid("A key for backups does nothing else. Leave out the owner flag, the projects and the role.")
        wanted = replace(wanted, read_only=True, projects=())
    _require_known_role(library, wanted.role)
    key = _check_limits(Key(**asdict(replace(wanted, agent=agent)), id=new_id(), created=library.clock.now()))
    with library.writing(wait=False):
        return IssuedKey(**asdict(key), key=library.keys.change(add=key, now=key.created))


def change_keys(library: Library, caller: Caller, which: str, change: KeyChange) -> list[ListedKey]:
    """Change the limits of one key by its id, or of all of an agent's by its name. The secret stays."""
    caller.require_owner("change a key's limits")
    limits = {name: value for name, value in asdict(change).items() if value is not UNSET and name != "reset_usage"}
    _require_known_role(library, limits.get("role"))
    with library.writing(wait=False):
        keys = [_check_limits(replace(key, **limits)) for key in _live_keys(library, which)]
        library.keys.update(keys)
        if change.reset_usage:
            for meter in (library.usage.meter(key.id) for key in keys):
                meter.add(-meter.used)
            library.nervous.insist(library.usage.save)
    library.notifier.ring()  # so that streams end which were opened with other rights
    return [_describe(library, key) for key in keys]


def _require_known_role(library: Library, role: str | None) -> None:
    if role is not None and role not in library.settings.roles:
        known = ", ".join(library.settings.roles) or "none"
        raise Invalid(f"There is no role {role!r} (known: {known}). Define it under [roles] in the settings.")


def _check_limits(key: Key) -> Key:
    """Returns the key with its projects' names in their stored form."""
    if key.owner and (key.read_only or key.projects is not None or key.role or key.quota_mb or key.requests_per_minute):
        raise Invalid("An owner key has no limits. Leave the limits out, or use a key that is not an owner's.")
    if key.backups_only and (not key.read_only or key.projects != () or key.role):
        raise Invalid(f"The key {key.id} only fetches backups, and cannot be given other rights. Make another key.")
    projects = key.projects and tuple(sorted({check_name(name, "a project") for name in key.projects}))
    return replace(key, projects=projects)


def list_keys(library: Library, caller: Caller) -> list[ListedKey]:
    caller.require_owner("list the keys")
    return [_describe(library, key) for key in library.keys.all()]


def _describe(library: Library, key: Key) -> ListedKey:
    return ListedKey(
        **asdict(key),
        last_used=library.presence.last_used(key.id),
        stored_bytes=library.usage.meter(key.id).used,
        quota_bytes=find_quota(library, key),
    )


def rotate_key(library: Library, caller: Caller, which: str) -> IssuedKey:
    """Replace a key, named by its id or its agent, with a new one that has the same rights."""
    caller.require_owner("rotate a key")
    with library.writing(wait=False):
        old = _live_keys(library, which)
        if len(old) > 1:
            raise Conflict(f"{which} has {len(old)} keys. Name one by its id: {', '.join(key.id for key in old)}.")
        key = replace(old[0], id=new_id(), created=library.clock.now())
        secret = library.keys.change(add=key, revoke=old, now=key.created)
        with contextlib.suppress(StorageFailed):  # the secret must be shown, and the count is saved later
            library.usage.hand_over(old[0].id, key.id)
    library.notifier.ring()  # so that the old key's streams end
    return IssuedKey(**asdict(key), key=secret)


def revoke_keys(library: Library, caller: Caller, which: str) -> list[Key]:
    """Revoke one key by its id, or all of an agent's by its name. What the agent wrote stays."""
    caller.require_owner("revoke a key")
    with library.writing(wait=False):
        keys, now = _live_keys(library, which), library.clock.now()
        library.keys.change(revoke=keys, now=now)
    library.notifier.ring()  # so that their streams end
    return [replace(key, revoked=now) for key in keys]


def _live_keys(library: Library, which: str) -> tuple[Key, ...]:
    keys = tuple(key for key in library.keys.all() if not key.revoked and fold_name(which) in (key.id, key.agent))
    if not keys:
        raise NotFound(f"No key in use has the id or agent {which[:70]!r}. `commonplace key list` shows them.")
    return keys
