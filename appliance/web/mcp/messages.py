"""JSON-RPC as MCP uses it: reading one message, and checking it against its HTTP headers."""

import base64
import json
from collections.abc import Mapping
from typing import Any, Literal, TypeVar

import msgspec
from msgspec import UNSET, Struct, UnsetType

T = TypeVar("T")

HANDSHAKE_REVISIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
STATELESS_REVISION = "2026-07-28"
REVISION_HEADER = "mcp-protocol-version"
META_PREFIX = "io.modelcontextprotocol/"

PARSE_ERROR, INVALID_REQUEST, NO_METHOD, INVALID_PARAMS, INTERNAL_ERROR = -32700, -32600, -32601, -32602, -32603
HEADER_MISMATCH, UNSUPPORTED_REVISION = -32020, -32022


class Refusal(Exception):
    """A JSON-RPC error, with the HTTP status that carries it."""

    def __init__(self, code: int, message: str, *, status: int = 400, data: object = None) -> None:
        self.status = status
        self.error = {"code": code, "message": message} | ({} if data is None else {"data": data})


class Message(Struct, frozen=True):
    """A request, or without `id` a notification."""

    jsonrpc: Literal["2.0"]
    method: str
    id: int | str | UnsetType = UNSET
    params: dict[str, Any] | None = None


def is_stateless(headers: Mapping[str, str]) -> bool:
    """Any revision that has no handshake counts, so that a later one is told which this box speaks."""
    return headers.get(REVISION_HEADER, HANDSHAKE_REVISIONS[0]) not in HANDSHAKE_REVISIONS


def decode_body(body: bytes, headers: Mapping[str, str]) -> Any:
    accepted = {kind.partition(";")[0].strip().lower() for kind in headers.get("accept", "*/*").split(",")}
    if accepted.isdisjoint(("application/json", "application/*", "*/*", "")):
        raise Refusal(INVALID_REQUEST, "The box replies in JSON. Add application/json to `Accept`.", status=406)
    if not headers.get("content-type", "").lower().startswith("application/json"):
        raise Refusal(INVALID_REQUEST, "Send the message with `Content-Type: application/json`.")
    try:
        return json.loads(body.decode())
    except (ValueError, RecursionError) as error:
        raise Refusal(PARSE_ERROR, f"The message is not JSON: {error}.") from None


def find_id(decoded: Any) -> int | str | None:
    """The id of what may be a request, for its reply."""
    found = decoded.get("id") if isinstance(decoded, dict) and "method" in decoded else None
    return found if type(found) in (int, str) else None


def read_message(decoded: Any, headers: Mapping[str, str]) -> Message | None:
    """None for a notification or a client's reply, neither of which is answered."""
    is_reply = isinstance(decoded, dict) and "method" not in decoded and ("result" in decoded or "error" in decoded)
    if is_reply and not is_stateless(headers):
        return None
    try:
        message = msgspec.convert(decoded, Message)
    except msgspec.ValidationError as error:
        raise Refusal(INVALID_REQUEST, f"The body must be one JSON-RPC request or notification: {error}.") from None
    if is_stateless(headers):
        if message.id is not UNSET:
            _require_agreement(message, headers)
        if (revision := headers[REVISION_HEADER]) != STATELESS_REVISION:
            revisions = {"supported": [STATELESS_REVISION], "requested": revision}
            raise Refusal(UNSUPPORTED_REVISION, "Unsupported protocol version", data=revisions)
    return None if message.id is UNSET else message


def read_params(message: Message, shape: type[T]) -> T:
    try:
        return msgspec.convert(message.params or {}, shape)
    except msgspec.ValidationError as error:
        raise Refusal(INVALID_PARAMS, f"The `params` of {message.method} are wrong: {error}.", status=200) from None


def _require_agreement(message: Message, headers: Mapping[str, str]) -> None:
    """Without a handshake each request says what it speaks, and its headers repeat what a proxy may route it by."""
    params, needed = message.params or {}, (f"{META_PREFIX}protocolVersion", f"{META_PREFIX}clientCapabilities")
    if not isinstance(meta := params.get("_meta"), dict) or not meta.keys() >= set(needed):
        raise Refusal(INVALID_PARAMS, f"`params._meta` must be an object with {' and '.join(needed)}.")
    said = {REVISION_HEADER: meta[needed[0]], "mcp-method": message.method}
    if message.method == "tools/call" and isinstance(params.get("name"), str):
        said["mcp-name"] = params["name"]
    for header, value in said.items():
        if headers.get(header) not in (str(value), f"=?base64?{base64.b64encode(str(value).encode()).decode()}?="):
            raise Refusal(HEADER_MISMATCH, f"The {header} header is missing, or differs from what the message says.")
