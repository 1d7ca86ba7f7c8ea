"""The tools, behind the official SDK. Only `sdk.load` imports this module."""

import asyncio
from typing import Any

import mcp_types as types
import msgspec
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel.server import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.shared.exceptions import MCPError

from appliance import __version__
from appliance.core.access import Caller
from appliance.core.errors import CommonplaceError, Unavailable
from appliance.librarian.library import Library
from appliance.web.mcp.tools import INSTRUCTIONS, TOOLS

_Context = ServerRequestContext[Any, Any]
_VISIT = "commonplace"  # the key of the ASGI scope that holds a `_Visit`

_LISTED = [
    types.Tool(
        name=tool.name,
        title=tool.title,
        description=tool.description,
        input_schema=tool.schema,
        annotations=types.ToolAnnotations(
            read_only_hint=tool.read_only,
            destructive_hint=tool.destructive,
            idempotent_hint=tool.idempotent,
            open_world_hint=False,
        ),
    )
    for tool in TOOLS.values()
]


class _Visit(msgspec.Struct):
    library: Library
    caller: Caller
    outage: Unavailable | None = None


async def answer(library: Library, caller: Caller, scope: Any, body: bytes) -> tuple[int, bytes]:
    """The status and the JSON of the reply to one message."""
    sent: list[Any] = []
    incoming: asyncio.Queue[Any] = asyncio.Queue()
    incoming.put_nowait({"type": "http.request", "body": body, "more_body": False})

    async def send(message: Any) -> None:
        sent.append(message)

    visit = _Visit(library, caller)
    # Without sessions a manager holds nothing, and one for each request leaves no task behind on an idle box.
    manager = StreamableHTTPSessionManager(_SERVER, json_response=True, stateless=True)
    async with manager.run():
        await manager.handle_request({**scope, _VISIT: visit}, incoming.get, send)
    if visit.outage and caller.request:
        raise visit.outage  # as a tool error it would be stored, and be the reply to every retry
    return sent[0]["status"], b"".join(message.get("body", b"") for message in sent[1:])


async def _list_tools(_: _Context, __: types.PaginatedRequestParams | None) -> types.ListToolsResult:
    return types.ListToolsResult(tools=_LISTED)


async def _call_tool(context: _Context, params: types.CallToolRequestParams) -> types.CallToolResult:
    if params.name not in TOOLS:
        raise MCPError(types.INVALID_PARAMS, f"There is no tool {params.name[:70]!a}. These are: {', '.join(TOOLS)}.")
    assert context.request is not None
    visit: _Visit = context.request.scope[_VISIT]
    try:
        result = await asyncio.to_thread(TOOLS[params.name].call, visit.library, visit.caller, params.arguments or {})
    except CommonplaceError as error:
        visit.outage = error if isinstance(error, Unavailable) else None
        detail = error.detail.encode(errors="replace").decode()
        return types.CallToolResult(content=[types.TextContent(text=detail)], is_error=True)
    if isinstance(result, str):
        return types.CallToolResult(content=[types.TextContent(text=result)])
    text = msgspec.json.encode(result).decode()
    return types.CallToolResult(content=[types.TextContent(text=text)], structured_content=result)


_SERVER: Server[Any] = Server(
    "commonplace",
    title="Commonplace",
    version=__version__,
    instructions=INSTRUCTIONS,
    on_list_tools=_list_tools,
    on_call_tool=_call_tool,
)
