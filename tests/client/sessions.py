"""Sessions of the official Python MCP client."""

import contextlib

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

HANDSHAKE, STATELESS = "legacy", "auto"


@contextlib.asynccontextmanager
async def over_http(box, key, mode=STATELESS):
    headers = {"Authorization": f"Bearer {key}"}
    async with (
        httpx2.AsyncClient(headers=headers, trust_env=False, verify=False, timeout=120) as http,
        Client(streamable_http_client(f"{box.url}/mcp", http_client=http), mode=mode) as session,
    ):
        yield session


async def use(session, tool, **arguments):
    """A tool's structured content, or else its text."""
    result = await session.call_tool(f"memory_{tool}", arguments)
    assert not result.is_error, result.content[0].text
    return result.structured_content or result.content[0].text
