"""A low-priority child process for heavy work, so that its memory goes when it does, and a crash or hang is its own."""

import contextlib
import gc
import os
import signal
import socket
import struct
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, TypeVar

from appliance.core.errors import CommonplaceError, ModelUnavailable

T = TypeVar("T")

_POLL = 0.2  # seconds between looks at whether to give up
_SEND_PATIENCE = 120  # seconds
_parent: Connection | None = None


class Child:
    """Starts at its first call. Functions travel by name, so they must be at a module's top level."""

    def __init__(self, stop: threading.Event) -> None:
        self._stop = stop
        self._running: tuple[subprocess.Popen[bytes], Connection] | None = None

    def call(
        self,
        function: Callable[..., T],
        *arguments: Any,
        deadline: float | None = None,
        on_report: Callable[[Any], None] = lambda _: None,
    ) -> T:
        """Run a function in the child. At `deadline`, on the monotonic clock, the child is killed."""
        process, connection = self._running or self._start()
        try:
            connection.send((function, arguments))
            while True:
                self._wait(connection, deadline)
                kind, value = connection.recv()
                if kind == "error":
                    raise value
                if kind == "result":
                    return value  # type: ignore[no-any-return]
                on_report(value)
        except (EOFError, OSError):
            self.close()
            raise ModelUnavailable(
                f"The model process crashed (exit status {process.returncode}). "
                "Check the box's free memory, and run `commonplace models pull` to verify the models."
            ) from None

    def close(self) -> None:
        if self._running:
            process, connection = self._running
            self._running = None
            process.kill()
            process.communicate()
            connection.close()

    def _wait(self, connection: Connection, deadline: float | None) -> None:
        while not self._stop.is_set() and (deadline is None or time.monotonic() < deadline):
            if connection.poll(_POLL):
                return
        self.close()
        if self._stop.is_set():
            raise ModelUnavailable("The box is stopping.")
        raise ModelUnavailable("The model process timed out. If this recurs, raise dream.minutes in the settings.")

    def _start(self) -> tuple["subprocess.Popen[bytes]", Connection]:
        ours, theirs = socket.socketpair()
        # A child that has been stopped takes nothing in, and a large argument would wait for it for ever.
        ours.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, struct.pack("ll", _SEND_PATIENCE, 0))
        with theirs:
            process = subprocess.Popen(
                [*_command(), str(theirs.fileno())],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            )
        self._running = process, Connection(ours.detach())
        return self._running


def _command() -> list[str]:
    if unpacked := getattr(sys, "_MEIPASS", None):  # the binary's folder
        return [f"{unpacked}/commonplace", "--child"]
    return [sys.executable, "-P", "-c", f"import sys, {__name__} as child; child.serve_parent(int(sys.argv[1]))"]


def report(progress: object) -> None:
    """In the child: hand something to the caller's `on_report`."""
    if _parent:
        _parent.send(("report", progress))


def serve_parent(descriptor: int) -> None:
    """The child's whole life."""
    global _parent
    _parent = Connection(descriptor)
    gc.set_threshold(100_000)  # it makes few cycles, and its exit frees them
    os.nice(10)  # yields to the day, yet a busy box does not starve it altogether
    with contextlib.suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")  # when memory runs out, Linux takes us and not the server
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the parent ends us in good order
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    while True:
        try:
            function, arguments = _parent.recv()
        except EOFError:
            return
        try:
            _parent.send(("result", function(*arguments)))
        except CommonplaceError as error:
            _parent.send(("error", error))


def _exit_with_parent() -> None:
    os.read(0, 1)  # nothing is ever written; this returns when the parent is gone, however it went
    os._exit(0)
