"""Middleware in front of every route: the key, and requests that are sent twice."""

import asyncio
import weakref
from typing import Any

import msgspec
from litestar import Request
from litestar.types import ASGIApp, Message, Receive, Scope, Send
from msgspec.structs import replace

from appliance.core.access import OWNER
from appliance.core.errors import Invalid
from appliance.core.files import digest
from appliance.librarian.keys import authenticate
from appliance.librarian.library import Library
from appliance.nervous import replies
from appliance.web.door import CALLER, ON_THE_BOX, AnyRequest

OPEN = "open"  # a route's option: it needs no key
MAX_IDEMPOTENCY_KEY = 255


class Gate:
    def __init__(
        self, app: ASGIApp, library: Library, in_flight: "weakref.WeakValueDictionary[str, asyncio.Lock]"
    ) -> None:
        self._app = app
        self._library = library
        self._in_flight = in_flight

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["route_handler"].opt.get(OPEN):
            await self._app(scope, receive, send)
            return
        request: AnyRequest = Request(scope, receive)
        secret = _secret_of(request)
        on_the_box = scope["state"].get(ON_THE_BOX) and not secret
        scope["state"][CALLER] = OWNER if on_the_box else authenticate(self._library, secret)
        token = request.headers.get("idempotency-key") if request.method == "POST" else None
        if token is None:
            await self._app(scope, receive, send)
        elif not 0 < len(token) <= MAX_IDEMPOTENCY_KEY:
            raise Invalid(f"An Idempotency-Key has 1 to {MAX_IDEMPOTENCY_KEY} characters. A UUID does well.")
        else:
            async with self._in_flight.setdefault(f"{secret} {token}", asyncio.Lock()):
                await self._once(request, secret or "", token, send)

    async def _once(self, request: AnyRequest, secret: str, token: str, send: Send) -> None:
        """Answer as the first time. Should the box have died before storing that reply, the records that the request
        made are found again by their ids, which follow from `Caller.request`."""
        scope, nervous, seal = request.scope, self._library.nervous, f"{secret} {token}"
        asked = digest(repr((scope["path"], scope["query_string"], await request.body())).encode())
        messages: list[Any] = []
        if stored := await asyncio.to_thread(replies.find, nervous, seal, asked):
            messages = msgspec.msgpack.decode(stored)
            messages[0]["headers"].append((b"idempotent-replayed", b"true"))
        else:

            async def collect(message: Message) -> None:
                messages.append(message)

            caller = scope["state"][CALLER]
            scope["state"][CALLER] = replace(caller, request=f"{caller.agent} {token} {asked}")
            await self._app(scope, request.receive, collect)
            if messages[0]["status"] < 300:
                reply = msgspec.msgpack.encode(messages)
                await asyncio.to_thread(replies.store, nervous, seal, asked, reply, self._library.clock.now())
        for message in messages:
            await send(message)


def _secret_of(request: AnyRequest) -> str | None:
    scheme, _, secret = request.headers.get("authorization", "").strip().partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else None
