"""The server: uvicorn, on a TCP port for agents and on the owner-only socket for commands."""

import asyncio
import contextlib
import signal
import socket
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, cast

import uvicorn

from appliance.app import folder
from appliance.app.background import run_in_background
from appliance.app.box import Box
from appliance.app.system.mdns import announce
from appliance.app.system.readiness import reporting_to_systemd
from appliance.core.errors import Invalid
from appliance.core.tls import tls_context
from appliance.web.connections import Connection, allow_enough_files

WORKER_THREADS = 16
GRACE_SECONDS = 10
STALLED_SECONDS = 1


class Server(uvicorn.Server):
    """Sleeps until it is told to stop, where uvicorn's own wakes ten times a second."""

    def __init__(self, box: Box, listener: socket.socket) -> None:
        config = uvicorn.Config(
            self._application,
            interface="asgi3",
            http=Connection,
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,  # a URL may hold a query, or a key
            proxy_headers=False,
            date_header=False,
            server_header=False,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=GRACE_SECONDS,
        )
        super().__init__(config)
        allow_enough_files()
        self._box = box
        self._listener = listener
        self._tls = tls_context(box.library.data, box.library.settings.server)
        self.url = url_of(listener, tls=self._tls is not None)
        self.restarting = False
        self._loop = asyncio.new_event_loop()
        self._loop.set_default_executor(ThreadPoolExecutor(WORKER_THREADS, "request"))
        self._stopping = asyncio.Event()

    def serve_until_stopped(self, on_ready: Callable[[], None]) -> None:
        with _owners_socket(self._box.library.data) as local, run_in_background(self._box):
            announce(self.url)
            on_ready()
            with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                runner.run(self.serve([self._listener, local]))

    def stop(self) -> None:
        """Safe from any thread, and from a signal handler."""
        with contextlib.suppress(RuntimeError):  # it has stopped already
            self._loop.call_soon_threadsafe(self._stopping.set)

    def restart(self) -> None:
        """Stop, and tell whoever runs this server to start another."""
        self.restarting = True
        self.stop()

    def stop_on_signals(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            self._loop.add_signal_handler(number, self.stop)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        """uvicorn has one TLS setting for all its sockets, and the owner's socket takes none."""
        await super().startup([local for local in sockets or () if local is not self._listener])
        plain, self.config.ssl = self.servers, self._tls
        await super().startup([self._listener])
        self.servers += plain

    async def main_loop(self) -> None:
        with reporting_to_systemd(self._loop, self.url):
            await self._stopping.wait()
        self._box.library.closing.set()
        self._box.library.notifier.ring()
        self._loop.call_later(STALLED_SECONDS, self._drop_stalled)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """asyncio sets up a connection two turns after accepting it, and leaks it if the listener is closed by then."""
        for listener in sockets or ():
            self._loop.remove_reader(listener)
        for _ in range(2):
            await asyncio.sleep(0)
        await super().shutdown(sockets)

    def _drop_stalled(self) -> None:
        for connection in list(self.server_state.connections):
            cast(Connection, connection).drop_if_stalled()

    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # uvicorn's would raise the signal again afterwards, before the stores are closed

    async def _application(self, scope: Any, receive: Any, send: Any) -> None:
        through_socket_file = scope["server"] is not None and scope["server"][1] is None
        await (self._box.as_owner if through_socket_file else self._box.from_the_network)(scope, receive, send)


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0][0] if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, UnicodeError, TypeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise Invalid(f"Cannot listen on {host} port {port}: {cause}. Choose another with --host or --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # inherited by each connection
    return listener


def url_of(listener: socket.socket, *, tls: bool = False) -> str:
    host, port = listener.getsockname()[:2]
    if host in ("0.0.0.0", "::"):
        host = socket.gethostname()
    scheme = "https" if tls else "http"
    return f"{scheme}://[{host}]:{port}" if ":" in host else f"{scheme}://{host}:{port}"


@contextlib.contextmanager
def _owners_socket(data: Path) -> Iterator[socket.socket]:
    path = data / folder.SOCKET
    path.unlink(missing_ok=True)  # we hold the lock, so it is a dead server's
    with socket.socket(socket.AF_UNIX) as local, folder.socket_address(data) as address:
        local.bind(address)
        path.chmod(0o600)  # before it listens
        local.listen()
        try:
            yield local
        finally:
            path.unlink(missing_ok=True)
