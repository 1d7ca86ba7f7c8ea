"""Leases: one holder, a fencing number that only grows, and deputies who get their turns in order.

No deadline is stored. A term runs on the monotonic clock, from the last renewal or from when the box came up,
whichever is later. So a renewal writes nothing, and only a whole term of silence towards a running box ends a lease.
"""

import contextlib
from datetime import datetime, timedelta
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from appliance.core.access import Caller
from appliance.core.errors import Conflict, StorageFailed
from appliance.core.names import fold_name
from appliance.core.notices import join_notices
from appliance.core.place import GLOBAL
from appliance.librarian.board.access import (
    agent_with_access,
    get_record,
    list_readable,
    named_to_write,
    warn_of_namesakes,
)
from appliance.librarian.library import Library
from appliance.librarian.projects import unknown_project_notice
from appliance.librarian.trusted.events import announce
from appliance.nervous.registers import Named, Register


class LeaseRequest(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """What is left out stays as it was."""

    seconds: Annotated[float, Meta(ge=1, le=31 * 86_400, description="The term; at first 60.")] | None = None
    deputies: Annotated[tuple[str, ...], Meta(max_length=20, description="Who takes over, in order.")] | None = None
    project: str | None = None


class LeaseRelease(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    project: str | None = None


class Terms(Struct, frozen=True, kw_only=True):
    name: str
    holder: str | None = None
    former: str | None = None  # the last holder, who may come back until someone else has taken over
    fence: int = 0
    seconds: float = 60.0
    deputies: tuple[str, ...] = ()


class Lease(Struct, frozen=True, kw_only=True):
    name: str
    project: str | None
    held: bool  # by the caller
    holder: str | None
    fence: int
    seconds: float
    expires: datetime | None
    deputies: tuple[str, ...]
    turn: str | None  # while there is no holder: the last deputy who may take it so far; None is anybody
    notice: str | None = None


LEASES = Register("leases", Terms)


def take_lease(library: Library, caller: Caller, name: str, wanted: LeaseRequest) -> Lease:
    """Take or renew. Losing is not an error: the reply says who holds the lease."""
    named = named_to_write(caller, wanted.project, name, "a lease")
    unknown = unknown_project_notice(library, caller, wanted.project, only_slips=True)
    holders = {
        other.place: terms.holder
        for other, terms in list_readable(library, caller, LEASES, None)
        if other.name == named.name and other != named and terms.holder and GLOBAL in (other.place, named.place)
    }  # two projects may each have their own coordinator
    notice = join_notices(warn_of_namesakes("lease", named.place, holders), unknown)
    return replace(_take(library, caller, named, wanted), notice=notice)


def _take(library: Library, caller: Caller, named: Named, wanted: LeaseRequest) -> Lease:
    with library.events.transaction():
        known = LEASES.get(library.nervous, named)
        old = _unless_lapsed(library, named, known) if known else Terms(name=named.name)
        deputies = old.deputies if wanted.deputies is None else _deputies(library, caller, named, wanted.deputies, old)
        renewing = old.holder == caller.agent
        if not renewing and not _may_take(library, named, old, caller.agent):
            return _served(library, caller, named, old)
        terms = Terms(
            name=named.name,
            holder=caller.agent,
            fence=old.fence if renewing else old.fence + 1,
            seconds=wanted.seconds or old.seconds,
            deputies=tuple(deputy for deputy in deputies if deputy != caller.agent),
        )
        if terms != old:
            LEASES.put(library.nervous, named, terms)
        if not renewing:
            _announce(library, named, terms, "taken", f"{caller.agent} has taken the lease {named.name}.")
        library.lease_timers.restart(named)
        return _served(library, caller, named, terms)


def release_lease(library: Library, caller: Caller, name: str, *, project: str | None = None) -> Lease:
    """For the holder or the owner. The first deputy's turn begins at once."""
    named = named_to_write(caller, project, name, "a lease")
    with library.events.transaction():
        terms = get_record(library, LEASES, named, advice="Give the name and the `project` with which it was taken.")
        if terms.holder not in (None, caller.agent) and not caller.owner and _left(library, named, terms) > 0:
            raise Conflict(f"{terms.holder} holds the lease {named.name}. Only its holder or the owner can release it.")
        terms = _unless_lapsed(library, named, terms)
        if terms.holder:
            body = f"{caller.agent} has released the lease {named.name}."
            terms = _vacate(library, named, terms, "released", body)
        return _served(library, caller, named, terms)


def list_leases(library: Library, caller: Caller, *, project: str | None = None) -> list[Lease]:
    with contextlib.suppress(StorageFailed):  # on a full disk nobody can take one over either
        notice_lapses(library)
    with library.nervous.transaction():
        return [
            _served(library, caller, named, terms) for named, terms in list_readable(library, caller, LEASES, project)
        ]


def notice_lapses(library: Library) -> bool:
    """Returns whether any lease is still held."""
    with library.events.transaction():
        watched = [_unless_lapsed(library, named, terms) for named, terms in LEASES.all(library.nervous)]
    return any(terms.holder for terms in watched)


def _deputies(library: Library, caller: Caller, named: Named, names: tuple[str, ...], old: Terms) -> tuple[str, ...]:
    """One who is listed already is not checked again: revoking a deputy's key must not fail the holder's renewals."""
    agents = (
        name if fold_name(name) in old.deputies else agent_with_access(library, caller, name, named.place)
        for name in names
    )
    return tuple(dict.fromkeys(map(fold_name, agents)))


def _left(library: Library, named: Named, terms: Terms) -> float:
    return terms.seconds - library.lease_timers.elapsed(named)


def _unless_lapsed(library: Library, named: Named, terms: Terms) -> Terms:
    if terms.holder is None or (left := _left(library, named, terms)) > 0:
        return terms
    body = f"{terms.holder} has not renewed the lease {named.name}."
    return _vacate(library, named, terms, "expired", body, ago=-left)


def _vacate(library: Library, named: Named, terms: Terms, news: str, body: str, *, ago: float = 0) -> Terms:
    free = replace(terms, holder=None, former=terms.holder)
    LEASES.put(library.nervous, named, free)
    _announce(library, named, terms, news, body)
    library.lease_timers.restart(named, ago=ago)
    return free


def _called(library: Library, named: Named, terms: Terms) -> tuple[str, ...] | None:
    """The deputies whose turns have come, each a term after the last; None once all have been passed over."""
    turn = int(library.lease_timers.elapsed(named) // terms.seconds)
    return terms.deputies[: turn + 1] if turn < len(terms.deputies) else None


def _may_take(library: Library, named: Named, terms: Terms, agent: str) -> bool:
    called = _called(library, named, terms)
    return terms.holder is None and (called is None or agent in (*called, terms.former))


def _served(library: Library, caller: Caller, named: Named, terms: Terms) -> Lease:
    called = None if terms.holder else _called(library, named, terms)
    return Lease(
        name=named.name,
        project=named.place.label,
        held=terms.holder == caller.agent,
        holder=terms.holder,
        fence=terms.fence,
        seconds=terms.seconds,
        expires=library.clock.now() + timedelta(seconds=_left(library, named, terms)) if terms.holder else None,
        deputies=terms.deputies,
        turn=called[-1] if called else None,
    )


def _announce(library: Library, named: Named, terms: Terms, news: str, body: str) -> None:
    data = {"lease": named.name, "holder": terms.holder, "fence": terms.fence, "deputies": terms.deputies}
    announce(library, f"lease.{news}", body, data=data, place=named.place)
