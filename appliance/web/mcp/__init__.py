"""MCP over Streamable HTTP. The box keeps no session: each request stands alone, with its key."""

import ipaddress
from urllib.parse import urlsplit

import msgspec
from litestar import Response, Router, post
from msgspec.structs import replace

from appliance.core.access import Caller
from appliance.core.errors import Forbidden, Invalid
from appliance.librarian.library import Library
from appliance.web.arguments import mend_surrogates
from appliance.web.mcp.messages import REVISION_HEADER
from appliance.web.mcp.protocol import answer
from appliance.web.routing import AnyRequest, TheCaller, TheLibrary

LAN_SUFFIXES = (".local", ".lan", ".home.arpa", ".internal", ".localhost")
BATCH_REVISION = "2025-03-26"  # the only one that has batches
MAX_BATCH = 20  # a batch counts as one request against the key's rate


@post("/mcp", status_code=200, media_type="application/json")
async def mcp(request: AnyRequest, library: TheLibrary, caller: TheCaller) -> Response[bytes]:
    """One JSON-RPC message of the Model Context Protocol, in a handshake revision or a stateless one."""
    origin = request.headers.get("origin")
    if origin is not None and not _is_the_box(origin, request.headers.get("host", "")):
        raise Forbidden("A web page from another origin may not use MCP here. Call from a program, without Origin.")
    body = mend_surrogates(await request.body())
    body.decode()  # the refusal names the faulty byte
    caller = replace(caller, over_mcp=True)
    # A request that names no revision counts as that one.
    if body.lstrip().startswith(b"[") and request.headers.get(REVISION_HEADER, BATCH_REVISION) == BATCH_REVISION:
        return await _answer_batch(library, caller, request, body)
    status, reply = await answer(library, caller, request.headers, body)
    return Response(reply, status_code=status)


async def _answer_batch(library: Library, caller: Caller, request: AnyRequest, body: bytes) -> Response[bytes]:
    try:
        messages = msgspec.json.decode(body, type=list[msgspec.Raw])
    except (msgspec.DecodeError, RecursionError) as error:
        raise Invalid(f"The batch is not JSON: {error}") from None
    if not 0 < len(messages) <= MAX_BATCH:
        raise Invalid(f"A batch holds 1 to {MAX_BATCH} messages. Send more in another request.")
    replies = []
    for number, message in enumerate(messages):
        its_caller = replace(caller, request=caller.request and f"{caller.request} {number}")  # ids follow from it
        replies.append((await answer(library, its_caller, request.headers, bytes(message)))[1])
    joined = b",".join(filter(None, replies))  # a notification has no reply
    return Response(b"[%b]" % joined, status_code=200) if joined else Response(b"", status_code=202)


def _is_the_box(origin: str, host: str) -> bool:
    """A page whose own name was pointed at the box has a matching Host too, so the name must not be a public one."""
    try:
        page = urlsplit(origin.lower())
        name = page.hostname or ""
        if not name or page.netloc != host.lower():
            return False
        return "." not in name or name.endswith(LAN_SUFFIXES) or bool(ipaddress.ip_address(name))
    except ValueError:
        return False


router = Router("/", tags=["mcp"], route_handlers=[mcp])
