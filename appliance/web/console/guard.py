"""Middleware in front of every page: the session, the token that each form must carry, and acting once."""

import asyncio
import hmac
import re
from dataclasses import replace
from urllib.parse import parse_qs

from litestar import Request
from litestar.datastructures import MutableScopeHeaders
from litestar.types import ASGIApp, Message, Receive, Scope, Send

from appliance.core.errors import CommonplaceError, Invalid
from appliance.core.files import digest
from appliance.nervous import sessions
from appliance.web.console.once import Answers
from appliance.web.console.visit import VISIT, Shared, Visit, cookie_name, sign_token
from appliance.web.routing import AnyRequest

OPEN = "open"  # a route's option: it needs no session
UPLOAD = "upload"  # a route's option: its body is a file, so the token comes in a header
MAX_HELD = 300_000  # bytes of a form that is read without a session, to be given back after signing in

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class SignedOut(CommonplaceError):
    status = 401


class Forged(CommonplaceError):
    status = 403


class Guard:
    def __init__(self, app: ASGIApp, shared: Shared) -> None:
        self._app = app
        self._shared = shared
        self._answers = Answers()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request: AnyRequest = Request(scope, receive)
        options = scope["route_handler"].opt
        visit = scope["state"][VISIT] = await asyncio.to_thread(visit_of, self._shared, request)
        is_let_in = visit.signed_in or options.get(OPEN)
        is_reading = request.method in ("GET", "HEAD")
        is_form, key = not is_reading and not options.get(UPLOAD), ""
        if is_form and (is_let_in or 0 < (request.content_length or 0) <= MAX_HELD):
            body = await request.body()
            visit = scope["state"][VISIT] = replace(visit, form=_fields(body))
            key = digest(b"\n".join([_token_of(visit).encode(), visit.path.encode(), scope["query_string"], body]))
        is_genuine = is_reading or _is_genuine(visit, is_open=bool(options.get(OPEN)))
        if not is_let_in and not (is_genuine and self._answers.knows(key)):  # a new password ends its own session
            raise SignedOut("Sign in first.")
        if not is_genuine:
            raise Forged("This form is out of date, or did not come from this box. Load its page again.")

        async def act(reply: Send) -> None:
            if not is_let_in:
                raise SignedOut("Sign in first.")
            await self._app(scope, receive, reply)

        await (self._answers.give(key, visit, act, send) if is_form else act(send))


def visit_of(shared: Shared, request: AnyRequest) -> Visit:
    library, secret = shared.console.library, request.cookies.get(cookie_name(request), "")
    if not re.fullmatch("[0-9a-f]{48}", secret):
        return Visit(shared, request, sessions.new_secret(), signed_in=False)
    return Visit(shared, request, secret, sessions.is_open(library.nervous, secret, library.clock.now()))


async def add_headers(message: Message, _: Scope) -> None:
    if message["type"] == "http.response.start":
        headers = MutableScopeHeaders.from_message(message)
        headers.update(HEADERS)
        headers.setdefault("Cache-Control", "no-store")


def _fields(body: bytes) -> dict[str, list[str]]:
    try:
        return parse_qs(body.decode(errors="replace"), keep_blank_values=True, max_num_fields=1000)
    except ValueError:
        raise Invalid("This form has too many fields. Load its page again.") from None


def _token_of(visit: Visit) -> str:
    return visit.request.headers.get("x-token") or visit.field("token")


def _is_genuine(visit: Visit, *, is_open: bool) -> bool:
    """A tab from before the last sign-in still works, if the browser says where it is from or it needs no session."""
    token, is_vouched = _token_of(visit), is_open or "origin" in visit.request.headers
    cookies = (visit.secret, *(visit.shared.former.get(visit.secret, ()) if is_vouched else ()))
    return not is_from_elsewhere(visit.request) and any(
        hmac.compare_digest(token.encode(), sign_token(cookie, token[:16]).encode()) for cookie in cookies
    )


def is_from_elsewhere(request: AnyRequest) -> bool:
    """Another port of this machine can plant a cookie here, and so know its token. The browser's word settles it."""
    if site := request.headers.get("sec-fetch-site"):
        return site != "same-origin"
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")
