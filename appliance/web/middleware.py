"""Middleware in front of every route: the key and its share, markdown on request, and requests that are sent twice."""

import asyncio
import contextlib
import functools
import weakref
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, urlencode

import msgspec
from litestar import Request
from litestar.datastructures import MutableScopeHeaders
from litestar.types import ASGIApp, Message, Receive, Scope, Send
from msgspec.structs import replace

from appliance.advisor.answers import Answerer
from appliance.client import hook_kinds
from appliance.core import metering
from appliance.core.access import OWNER, Caller
from appliance.core.errors import Forbidden, Invalid, StorageFailed, Unauthenticated
from appliance.core.files import digest
from appliance.dream.service import Dreamer
from appliance.librarian.admin.keys import KeyHolder, authenticate, key_id_of
from appliance.librarian.admin.quotas import explain_no_room, require_room
from appliance.librarian.library import Library
from appliance.librarian.notes.write import require_clock_near
from appliance.nervous import replies
from appliance.web import markdown
from appliance.web.litestar_internals import forget_body
from appliance.web.rate_limits import LARGE_BYTES, Shares
from appliance.web.reply_formats import wants_markdown
from appliance.web.requests import interpret_query
from appliance.web.routing import CALLER, ON_THE_BOX, AnyRequest

# A route's options.
OPEN = "open"  # it needs no key
LASTS = "lasts"  # it stays open for long, without a thread
POLLS = "polls"  # it does so when `wait` is above zero
FREES = "frees"  # it removes or ends something, so a key may use it beyond its quota
BACKUPS = "backups"  # a key that only fetches backups may use it, and no other

MAX_IDEMPOTENCY_KEY = 255
WRITTEN_AT = "Commonplace-Written-At"  # of a spooled write, by its sender's clock
SERVICES, _KEY_IN_URL = "services", "key_in_url"  # of the scope's state


@dataclass(frozen=True)
class Services:
    """What the routes of one box work with. It travels in the scope's state, so the routes themselves hold no box."""

    library: Library
    dreamer: Dreamer
    answerer: Answerer
    shares: Shares = field(default_factory=Shares)
    in_flight: "weakref.WeakValueDictionary[str, asyncio.Lock]" = field(default_factory=weakref.WeakValueDictionary)


def find_services(scope: Scope) -> Services:
    services: Services = scope["state"][SERVICES]
    return services


def check_keys(app: ASGIApp) -> ASGIApp:
    return lambda scope, receive, send: _KeyCheck(app, find_services(scope))(scope, receive, send)


class _KeyCheck:
    def __init__(self, app: ASGIApp, services: Services) -> None:
        self._app = app
        self._library = services.library
        self._shares = services.shares
        self._in_flight = services.in_flight

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        handler, settings, send = scope["route_handler"], self._library.settings, _until_read(send)
        rate = settings.server.requests_per_minute
        if handler.opt.get(OPEN):
            takes_a_thread = getattr(handler, "sync_to_thread", False)
            async with self._shares.turn(None, rate) if takes_a_thread else contextlib.nullcontext():
                await self._app(scope, receive, send)
            return
        in_url = _prepare_query(scope)
        request: AnyRequest = Request(scope, receive)
        if in_url is not None and request.method != "GET":
            raise Unauthenticated("A key in the URL only reads, by GET. Send it as `Authorization: Bearer KEY`.")
        in_header = _secret_of(request)
        secret = in_header or in_url
        on_the_box = scope["state"].get(ON_THE_BOX) and not secret
        caller = OWNER if on_the_box else authenticate(self._library, secret)
        if isinstance(caller, KeyHolder):
            rate = self._library.keys.get(caller.key_id).requests_per_minute or rate
            if (hook := request.headers.get(hook_kinds.HEADER, "")) in hook_kinds.KINDS:
                self._library.presence.note_hook(caller.key_id, hook, self._library.clock.now())
            if caller.backups_only and not (BACKUPS in handler.opt and in_header):
                raise Forbidden("This key only fetches backups, with `backup pull`. Ask the owner for another key.")
        # URLs end up in histories, logs and transcripts, so a key that came in one does no more than read.
        scope["state"][CALLER] = replace(caller, owner=False, read_only=True) if in_url and not in_header else caller
        asked_format: Any = request.query_params.get("format")
        if request.method == "GET" and wants_markdown(request, asked_format):
            send = markdown.rendering(send)
        if _may_last(request):
            share = self._shares.wait(secret or "", rate, settings)
        else:
            share = self._shares.turn(secret or "", rate, body_bytes=_body_bytes(request))
        async with share:
            try:
                await self._pass(request, secret, send)
            finally:
                self._shares.done_with(forget_body(scope))

    async def _pass(self, request: AnyRequest, secret: str | None, send: Send) -> None:
        token = request.headers.get("idempotency-key") if request.method == "POST" else None
        if written := request.headers.get(WRITTEN_AT):
            require_clock_near(self._library, self._library.clock.parse(written, f"The {WRITTEN_AT} header"))
        if token is None:
            await self._run_metered(request, send)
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
            had_room = await self._run_metered(request, collect)
            if messages[0]["status"] < 300 and had_room:
                reply, now = msgspec.msgpack.encode(messages), self._library.clock.now()
                usage, key = self._library.usage, key_id_of(caller)
                with contextlib.suppress(StorageFailed):  # the work is done, and a refusal would say that it is not
                    await asyncio.to_thread(replies.store, nervous, seal, asked, reply, now, usage, key)
        for message in messages:
            await send(message)

    async def _run_metered(self, request: AnyRequest, send: Send) -> bool:
        """Returns whether there was room. It is judged once, at the start, so that a write is whole or refused."""
        caller: Caller = request.scope["state"][CALLER]
        usage, key_id = self._library.usage, key_id_of(caller)
        if key_id is None:  # the owner on the box, who may use the last of the disk
            await self._app(request.scope, request.receive, send)
            return True
        if (refusal := explain_no_room(self._library, key_id)) and FREES not in request.route_handler.opt:
            request.scope["state"][CALLER] = replace(caller, no_room=refusal)
        with metering.charging(usage.meter(key_id), functools.partial(require_room, self._library, key_id)):
            await self._app(request.scope, request.receive, send)
        if usage.is_far_ahead(key_id):
            with contextlib.suppress(StorageFailed):
                await asyncio.to_thread(usage.save)
        return refusal is None


def _may_last(request: AnyRequest) -> bool:
    options = request.route_handler.opt
    try:
        return LASTS in options or (POLLS in options and float(request.query_params.get("wait", 0)) > 0)
    except ValueError:
        return False


def _body_bytes(request: AnyRequest) -> int:
    """The most that will be read. One that is announced as too large is refused unread, so it need not queue."""
    most = request.route_handler.resolve_request_max_body_size() or 0
    if "transfer-encoding" in request.headers:
        return most
    announced = request.content_length or 0
    return announced if announced <= most else 0


def _until_read(send: Send) -> Send:
    """A large reply keeps its key's place until the client has taken it, so unread replies cannot pile up."""

    async def sending(message: Message) -> None:
        if (
            message["type"] == "http.response.body"
            and len(message["body"]) > LARGE_BYTES
            and not message.get("more_body")
        ):
            await send({"type": "http.response.body", "body": message["body"], "more_body": True})
            message = {"type": "http.response.body", "body": b"", "more_body": False}  # waits for the buffer to empty
        await send(message)

    return sending


async def keep_out_of_caches(message: Message, scope: Scope) -> None:
    """For every reply to a URL that holds a key, refusals and unknown routes among them."""
    if message["type"] == "http.response.start" and _has_key_in_url(scope):
        headers = MutableScopeHeaders.from_message(message)
        headers["Cache-Control"] = "no-store"
        headers["Referrer-Policy"] = "no-referrer"


def _query(scope: Scope) -> list[tuple[str, str]]:
    """In Latin-1, so that it can be put together again byte for byte."""
    return parse_qsl(scope["query_string"].decode("latin-1"), keep_blank_values=True, encoding="latin-1")


def _has_key_in_url(scope: Scope) -> bool:
    return scope["state"][_KEY_IN_URL] if _KEY_IN_URL in scope["state"] else "key" in dict(_query(scope))


def _prepare_query(scope: Scope) -> str | None:
    """Make the query what was meant, and return the key that it held.

    No route sees that key, so none can echo it. Whoever sends one gets markdown, unless `format` says otherwise.
    """
    sent = _query(scope)
    meant = interpret_query(sent, scope["route_handler"]) if scope.get("method") == "GET" else sent
    if (key := dict(meant).get("key")) is not None:
        meant = [pair for pair in meant if pair[0] != "key"]
        meant += [] if "format" in dict(meant) else [("format", "markdown")]
    if meant != sent or not scope["query_string"].isascii():
        scope["query_string"] = urlencode(meant, encoding="latin-1").encode()
    scope["state"][_KEY_IN_URL] = key is not None
    return key


def _secret_of(request: AnyRequest) -> str | None:
    scheme, _, secret = request.headers.get("authorization", "").strip().partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else None
