"""How a command reaches the memory: through the running server's socket, or else by opening the folder itself.

Either way it speaks to the same HTTP application, so a command behaves the same with and without a server.
"""

import contextlib
import re
import socket
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from appliance.app import folder
from appliance.client import ClientError
from appliance.client.printing import say
from appliance.core.errors import CommonplaceError, Invalid, NotFound, Unavailable
from appliance.core.heap import lasting

if TYPE_CHECKING:
    import asyncio

    import httpx  # imported at first use: `serve` does without its 12 MB

    from appliance.app.box import Box

PATIENCE = 120  # seconds to wait for another command to let go of the folder


@dataclass(frozen=True)
class Connection:
    client: "httpx.AsyncClient"
    runner: "asyncio.Runner"
    box: "Box | None"  # when there is no server, and this process has the folder open

    def call(
        self, method: str, path: str, *, json: Any = None, headers: dict[str, str] | None = None, **query: Any
    ) -> Any:
        """The reply's JSON. A refusal is raised with the server's own words."""
        import httpx

        params = {name: value for name, value in query.items() if value not in (None, ())}
        try:
            reply = self.runner.run(self.client.request(method, path, json=json, params=params, headers=headers))
        except UnicodeEncodeError:
            raise Invalid("An argument is not UTF-8 text. Check the terminal's encoding.") from None
        except httpx.TransportError as error:
            raise Unavailable(f"The server went away ({error!r}). Run the command again.") from None
        if reply.is_error:
            raise CommonplaceError(reply.json()["detail"])
        return reply.json() if reply.content else None


@contextlib.contextmanager
def running_the_client() -> Iterator[None]:
    """For a command that borrows the client's code: its errors become the box's own."""
    try:
        yield
    except (ClientError, OSError) as error:
        raise Invalid(str(error)) from None


@contextlib.contextmanager
def connect(data: Path, *, create: bool = False) -> Iterator[Connection]:
    with lasting():
        import asyncio

        import httpx

    if not create and not (data / "notebook").is_dir():
        raise NotFound(f"There is no memory in {data}. Pass its folder with --data, or start one: commonplace serve")
    with contextlib.ExitStack() as stack:
        transport, box = _reach(data, stack)
        runner = stack.enter_context(asyncio.Runner())
        client = httpx.AsyncClient(transport=transport, base_url="http://box", timeout=None, trust_env=False)
        stack.callback(lambda: runner.run(client.aclose()))
        if box:
            stack.callback(box.library.closing.set)
        yield Connection(client, runner, box)


def _reach(data: Path, stack: contextlib.ExitStack) -> tuple["httpx.AsyncBaseTransport", "Box | None"]:
    import httpx

    started, told = time.monotonic(), False
    while True:
        if (data / folder.SOCKET).exists():
            address = stack.enter_context(folder.socket_address(data))
            if _answers(address):
                return httpx.AsyncHTTPTransport(uds=address, verify=False), None  # no TLS, so no certificates to load
        with lasting():
            from appliance.app.box import open_box

        try:
            box = stack.enter_context(open_box(data, "a command"))
        except folder.Taken as taken:
            waited = time.monotonic() - started
            if waited > PATIENCE:
                raise
            if waited > 3 and not told:
                say(f"Waiting for {taken.holder} to finish with {data}.", err=True)
                told = True
            time.sleep(0.1)
        else:
            box.catch_up()
            return httpx.ASGITransport(box.as_owner), box


def served_port(data: Path) -> int | None:
    """The running server's, which a flag may have chosen. The lock's holder names its address."""
    if not (data / folder.SOCKET).exists():
        return None
    with folder.socket_address(data) as address:
        found = _answers(address) and re.search(r"://\S+:(\d+)", (data / folder.LOCK).read_text(encoding="utf-8"))
    return int(found[1]) if found else None


def _answers(address: str) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(address) == 0
