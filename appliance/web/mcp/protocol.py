"""The methods of MCP that a server of tools has. The tests hold them to the official clients."""

import asyncio
import logging
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import Struct

from appliance import __version__
from appliance.core.access import Caller
from appliance.core.errors import CommonplaceError, Unavailable
from appliance.librarian.admin.keys import note_refusal
from appliance.librarian.library import Library
from appliance.web.mcp import messages
from appliance.web.mcp.messages import HANDSHAKE_REVISIONS, Message, Refusal
from appliance.web.mcp.offer import offer_tools
from appliance.web.mcp.tool import Tool
from appliance.web.mcp.tools import INSTRUCTIONS, READ_ONLY_INSTRUCTIONS, TOOLS

log = logging.getLogger(__name__)

_SERVER = {"name": "commonplace", "title": "Commonplace", "version": __version__}
_COMPLETE = {"resultType": "complete", "_meta": {f"{messages.META_PREFIX}serverInfo": _SERVER}}
_UNCACHED = {"cacheScope": "private", "ttlMs": 0}  # what is offered depends on the key


class _Greeting(Struct, frozen=True, rename="camel"):
    protocol_version: str


class _Call(Struct, frozen=True):
    name: str
    arguments: dict[str, Any] | None = None


async def answer(library: Library, caller: Caller, headers: Mapping[str, str], body: bytes) -> tuple[int, bytes]:
    """The status and the JSON of the reply to one message."""
    decoded = None
    try:
        decoded = messages.decode_body(body, headers)
        message = messages.read_message(decoded, headers)
        if message is None:
            return 202, b""
        respond = _respond_statelessly if messages.is_stateless(headers) else _respond_after_handshake
        status, outcome = 200, {"result": await respond(library, caller, message)}
    except Refusal as refusal:
        status, outcome = refusal.status, {"error": refusal.error}
    return status, msgspec.json.encode({"jsonrpc": "2.0", "id": messages.find_id(decoded), **outcome})


async def _respond_after_handshake(library: Library, caller: Caller, message: Message) -> dict[str, Any]:
    match message.method:
        case "initialize":
            wanted = messages.read_params(message, _Greeting).protocol_version
            revision = wanted if wanted in HANDSHAKE_REVISIONS else HANDSHAKE_REVISIONS[-1]
            return {"protocolVersion": revision, "serverInfo": _SERVER} | _introduce(caller)
        case "ping":
            return {}
        case "tools/list":
            return _list_tools(caller)
        case "tools/call":
            return await _call_tool(library, caller, messages.read_params(message, _Call))
    raise Refusal(messages.NO_METHOD, "Method not found", status=200, data=message.method)


async def _respond_statelessly(library: Library, caller: Caller, message: Message) -> dict[str, Any]:
    match message.method:
        case "server/discover":
            return {"supportedVersions": [messages.STATELESS_REVISION]} | _introduce(caller) | _UNCACHED | _COMPLETE
        case "tools/list":
            return _list_tools(caller) | _UNCACHED | _COMPLETE
        case "tools/call":
            return await _call_tool(library, caller, messages.read_params(message, _Call)) | _COMPLETE
    raise Refusal(messages.NO_METHOD, "Method not found", status=404, data=message.method)


def _introduce(caller: Caller) -> dict[str, Any]:
    instructions = READ_ONLY_INSTRUCTIONS if caller.read_only else INSTRUCTIONS
    return {"capabilities": {"tools": {"listChanged": False}}, "instructions": instructions}


def _list_tools(caller: Caller) -> dict[str, Any]:
    return {"tools": [_describe(tool) for tool in offer_tools(caller)]}


def _describe(tool: Tool) -> dict[str, Any]:
    hints = {"readOnlyHint": tool.read_only, "destructiveHint": tool.destructive, "idempotentHint": tool.idempotent}
    return {
        "name": tool.name,
        "title": tool.title,
        "description": tool.description,
        "inputSchema": tool.schema,
        "annotations": hints | {"openWorldHint": False},
    }


async def _call_tool(library: Library, caller: Caller, call: _Call) -> dict[str, Any]:
    if call.name not in TOOLS:
        offered = ", ".join(tool.name for tool in offer_tools(caller))
        detail = f"There is no tool {call.name[:70]!a}. These are: {offered}."
        raise Refusal(messages.INVALID_PARAMS, detail, status=200)
    try:
        result = await asyncio.to_thread(TOOLS[call.name].call, library, caller, call.arguments or {})
    except CommonplaceError as error:
        if isinstance(error, Unavailable) and caller.request:
            raise  # as a tool error it would be stored, and be the reply to every retry
        note_refusal(library, caller, error.detail)
        return _as_text(error.detail.encode(errors="replace").decode(), is_error=True)
    except Exception as error:  # after an HTTP error, a client may give up the whole server
        log.exception("The tool %s failed.", call.name)
        detail = "The box failed at this call. Its log has the cause; please report it."
        raise Refusal(messages.INTERNAL_ERROR, detail, status=200) from error
    if isinstance(result, str):
        return _as_text(result)
    return _as_text(msgspec.json.encode(result).decode()) | {"structuredContent": result}


def _as_text(text: str, *, is_error: bool = False) -> dict[str, Any]:
    return {"content": [{"type": "text", "text": text}], "isError": is_error}
