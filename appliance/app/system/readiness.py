"""Telling systemd that the server is ready, and that it still turns. Without systemd this does nothing."""

import asyncio
import contextlib
import os
import socket
from collections.abc import Iterator


@contextlib.contextmanager
def reporting_to_systemd(loop: asyncio.AbstractEventLoop, url: str) -> Iterator[None]:
    """The watchdog is fed from the event loop, so a loop that hangs gets the server restarted.

    It never says STOPPING=1: a restart from the console keeps this process, which systemd would then kill.
    """
    patience = int(os.environ.get("WATCHDOG_USEC") or 0) / 1e6

    async def feed_watchdog() -> None:
        while patience:
            _notify("WATCHDOG=1")
            await asyncio.sleep(patience / 3)

    _notify(f"READY=1\nSTATUS={url}")  # `install` and the box's screen read the address from here
    feeding = loop.create_task(feed_watchdog())
    try:
        yield
    finally:
        feeding.cancel()


def _notify(state: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
            manager.sendto(state.encode(), socket.MSG_DONTWAIT, "\0" + address[1:] if address[0] == "@" else address)
