"""Routes of the bulletin board: events, their stream, and the inbox."""

import asyncio
from typing import Annotated

from litestar import Router, get, post
from litestar.params import FromQuery, HeaderParameter, JSONBody, QueryParameter
from msgspec import Meta, Struct

from appliance.librarian import board, listening
from appliance.librarian.board import Event, EventPage, InboxPage, NewEvent
from appliance.web import nervous
from appliance.web.door import Limit, TheCaller, TheLibrary
from appliance.web.event_stream import EventStream

LAST_ID = 2**63 - 1

After = Annotated[int, QueryParameter(ge=0, le=LAST_ID, description="The `next` of the page before, or an event's id.")]
Topic = Annotated[str | None, QueryParameter(description="One topic, or the start of several and *, as in `job.*`.")]
Wait = Annotated[float, QueryParameter(ge=0, le=600, description="Seconds to wait while there is nothing to return.")]


class Acknowledgement(Struct, frozen=True, forbid_unknown_fields=True):
    ids: Annotated[list[int], Meta(max_length=1000)]


class Acknowledged(Struct, frozen=True):
    acknowledged: list[int]


@post("/events", sync_to_thread=True)
def post_event(library: TheLibrary, caller: TheCaller, data: JSONBody[NewEvent]) -> Event:
    """Post an event: for every key, for a project, or with `to` for one agent's inbox."""
    return board.post_event(library, caller, data)


@get("/events")
async def read_events(
    library: TheLibrary,
    caller: TheCaller,
    after: After = 0,
    topic: Topic = None,
    project: FromQuery[str | None] = None,
    limit: Limit = 50,
    wait: Wait = 0,
    newest: Annotated[bool, QueryParameter(description="The last `limit` events instead of the first.")] = False,
) -> EventPage:
    """The events after a cursor, oldest first. `next` is always the cursor to go on from."""
    if newest:
        page = await asyncio.to_thread(
            board.read_events, library, caller, after=after, topic=topic, project=project, limit=limit, newest=True
        )
        if page.results or not wait:
            return page
        after = page.next
    return await listening.wait_for_events(
        library, caller, after=after, topic=topic, project=project, limit=limit, seconds=wait
    )


@get("/events/stream", media_type="text/event-stream")
async def stream_events(
    library: TheLibrary,
    caller: TheCaller,
    after: Annotated[int | None, QueryParameter(ge=0, description="Where to start; by default, now.")] = None,
    topic: Topic = None,
    project: FromQuery[str | None] = None,
    last_event_id: Annotated[
        int | None, HeaderParameter(name="Last-Event-ID", ge=0, description="Overrides `after`.")
    ] = None,
) -> EventStream:
    """Server-sent events, with heartbeats. A reader that reconnects with `Last-Event-ID` misses none."""
    wanted = board.event_filter(caller, topic=topic, project=project)
    return EventStream(library, caller, wanted, after=after if last_event_id is None else last_event_id)


@get("/inbox")
async def read_inbox(
    library: TheLibrary, caller: TheCaller, after: After = 0, limit: Limit = 50, wait: Wait = 0
) -> InboxPage:
    """The events addressed to the key's agent that it has not acknowledged, oldest first."""
    return await listening.wait_for_inbox(library, caller, after=after, limit=limit, seconds=wait)


@post("/inbox/ack", sync_to_thread=True, status_code=200)
def acknowledge(library: TheLibrary, caller: TheCaller, data: JSONBody[Acknowledgement]) -> Acknowledged:
    """Take events out of the inbox. The reply names those that were in it."""
    return Acknowledged(board.acknowledge(library, caller, data.ids))


router = Router(
    "/",
    tags=["board"],
    route_handlers=[post_event, read_events, stream_events, read_inbox, acknowledge, nervous.router],
)
