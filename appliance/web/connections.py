"""Limits on a connection, which hold before any key is looked at.

uvicorn's own protocol buffers headers without end, and waits for ever for a request that has begun. It offers no
public way to change that, so its version is pinned, and tests/test_pinned.py names the parts that are used here.
"""

import asyncio
import resource
from typing import Any

from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from appliance.web.routing import PROBLEM_JSON, problem

MOST_CONNECTIONS = 1000
MAX_HEAD_BYTES = 32_000  # the URL and the headers; the longest query, percent-encoded, has 24,000
MAX_PATH_BYTES = 4000
MAX_HEAD_PARTS = 300  # headers, cookies and query parameters, each of which costs far more memory than its bytes
MOST_PIPELINED = 32
PATIENCE = 30  # seconds
LEAST_BYTES = 30_000  # that an unfinished request must grow by in that time
READ_BYTES = 65_536  # at a time, and so about what a request holds while it waits for its turn
LINGER = 2  # seconds

_LONG_HEAD = (
    f"The URL and the headers may have {MAX_HEAD_BYTES:,} bytes, and {MAX_HEAD_PARTS} headers, cookies and "
    "parameters. Shorten them."
)


class _Refused(Exception):
    """Stops the parser."""


def allow_enough_files() -> None:
    """A process usually starts with 1,024, and connections must not take those that the notebook needs."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 8 * MOST_CONNECTIONS if hard == resource.RLIM_INFINITY else min(8 * MOST_CONNECTIONS, hard)
    if 0 <= soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


class Connection(HttpToolsProtocol):
    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        transport.max_size = READ_BYTES
        self._heard_at = self.loop.time()
        self._head = 0  # bytes since the last that were a body's
        self._received = 0  # since the last look
        self._unsent = 0  # at the last look
        self._was_owing = True  # at the last look, and ever since
        self._refused = False
        self._timer: asyncio.TimerHandle = self.loop.call_later(PATIENCE, self._look)
        if self.client and len(self.connections) > MOST_CONNECTIONS:  # the owner's socket has no client address
            self._make_room()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        if self._refused:
            return
        self._heard_at = self.loop.time()
        self._received += len(data)
        self._head += len(data)
        super().data_received(data)
        if self._head > 2 * MAX_HEAD_BYTES or len(self.headers or ()) > MAX_HEAD_PARTS:
            self._refuse(431, _LONG_HEAD)

    def on_headers_complete(self) -> None:
        self._head = 0
        size = len(self.url) + sum(len(name) + len(value) for name, value in self.headers)
        cookies = sum(value.count(b";") for name, value in self.headers if name == b"cookie")
        if size > MAX_HEAD_BYTES or len(self.headers) + cookies + self.url.count(b"&") > MAX_HEAD_PARTS:
            self._refuse(431, _LONG_HEAD)
        elif len(self.url.partition(b"?")[0]) > MAX_PATH_BYTES:
            self._refuse(414, f"A path may have {MAX_PATH_BYTES:,} bytes. /openapi.json lists the routes.")
        elif len(self.pipeline) >= MOST_PIPELINED:
            self._refuse(429, f"{MOST_PIPELINED} requests wait on this connection. Read their replies first.")
        if self._refused:
            raise _Refused
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._head = 0
        super().on_body(body)

    def on_response_complete(self) -> None:
        self._was_owing = False
        super().on_response_complete()

    def resume_writing(self) -> None:
        self._unsent = 0
        super().resume_writing()

    def send_400_response(self, msg: str) -> None:
        self._refuse(
            400, "This is not well-formed HTTP. Percent-encode the URL, and use http or https as the box does."
        )

    def shutdown(self) -> None:
        if not self.transport.is_closing():  # a TLS transport that is closed twice can no longer be aborted
            super().shutdown()

    def drop_if_stalled(self) -> None:
        """A client that does not read would hold up a shutdown for the whole grace. With TLS, so would an idle one."""
        if self.cycle is None or self.cycle.response_complete or self.transport.get_write_buffer_size():
            self.transport.abort()

    def _owes_a_request(self) -> bool:
        """Whether the box waits for the client, and not the client for the box."""
        cycle = self.cycle
        if cycle is None or cycle.response_complete:
            return not self.transport.get_write_buffer_size()
        return cycle.more_body and not (self.flow.read_paused or cycle.waiting_for_100_continue)

    def _look(self) -> None:
        """One slow timer a connection, so that a request costs none. Between requests, uvicorn's own is running."""
        unsent = self.transport.get_write_buffer_size()
        owing = self._owes_a_request() and self.timeout_keep_alive_task is None
        self._timer = self.loop.call_later(PATIENCE, self._look)
        if unsent and unsent == self._unsent:
            self.transport.abort()
        elif owing and self._was_owing and not (self.cycle or self._received):
            self.transport.close()  # a browser opens spare connections, and would take a refusal for its reply
        elif owing and self._was_owing and self._received < LEAST_BYTES:
            self._refuse(408, f"The request stood unfinished for {PATIENCE} seconds. Send it again, without pauses.")
        self._was_owing, self._received, self._unsent = owing, 0, unsent

    def _make_room(self) -> None:
        """The longest silent makes way, so that idle connections cannot shut an agent out."""
        others = (one for one in self.connections if isinstance(one, Connection) and one.client and one is not self)
        idle = [one for one in others if one._owes_a_request()]
        leaving = min(idle, key=lambda one: one._heard_at, default=self)
        if leaving is self:
            self._refuse(503, f"The box is serving {MOST_CONNECTIONS:,} connections. Try again in a moment.")
        self.connections.discard(leaving)
        leaving.transport.abort()

    def _refuse(self, status: int, detail: str) -> None:
        """Closing at once, with input unread, would reset the connection before the client has read why."""
        if self._refused:
            return
        self._refused = True
        cycle = self.cycle
        if cycle and not cycle.response_complete:
            cycle.disconnected = True
            cycle.message_event.set()
            if cycle.response_started or self.pipeline or not cycle.more_body:
                self.transport.abort()  # the refusal would be taken for the reply to an earlier request
                return
        body = problem(status, detail)
        head = f"content-type: {PROBLEM_JSON}\r\ncontent-length: {len(body)}\r\nconnection: close\r\n\r\n"
        self.transport.write(STATUS_LINE[status] + head.encode() + body)
        self._timer.cancel()
        self._timer = self.loop.call_later(LINGER, self.transport.abort)
