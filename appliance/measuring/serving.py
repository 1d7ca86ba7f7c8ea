"""A server in a process of its own, and a light client to time it with."""

import contextlib
import http.client
import json
import os
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from appliance.core.errors import Unavailable
from appliance.measuring import corpus

START_PATIENCE = 600  # seconds
_OURSELVES = [sys.executable] if getattr(sys, "frozen", False) else [sys.executable, "-m", "appliance"]


class Wire:
    """One connection to a port on loopback, kept open."""

    def __init__(self, port: int, key: str = "") -> None:
        self.port, self.key = port, key
        self._connection = http.client.HTTPConnection("127.0.0.1", port, timeout=3600)

    def call(self, method: str, path: str, body: object = None, more_headers: Mapping[str, str] | None = None) -> Any:
        headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        headers |= {"Authorization": f"Bearer {self.key}"} if self.key else {}
        headers |= more_headers or {}
        try:
            self._connection.request(method, path, None if body is None else json.dumps(body).encode(), headers)
            reply = self._connection.getresponse()
            text = reply.read()
        except OSError:
            self.close()
            raise
        if reply.status >= 400:
            raise Unavailable(f"{method} {path} was answered with {reply.status}: {text[:300]!r}")
        return json.loads(text)

    def write(self, number: int) -> None:
        self.call("POST", f"/m/{corpus.project_of(number)}", {"body": corpus.note_and_question(number)[0]})

    def search(self, number: int) -> list[str]:
        """The texts that are found for the question about this note."""
        query = urlencode({"q": corpus.note_and_question(number)[1], "limit": 10})
        return [note["body"] for note in self.call("GET", f"/search?{query}")["results"]]

    def close(self) -> None:
        self._connection.close()


@dataclass(frozen=True)
class Running:
    pid: int
    wire: Wire
    start_seconds: float  # until the first answer to a search


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextlib.contextmanager
def running(command: list[str], wire: Wire, log: Path, env: Mapping[str, str] | None = None) -> Iterator[Running]:
    started = time.monotonic()
    with log.open("wb") as output, contextlib.closing(wire):
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=env)
        try:
            while not _answers(wire):
                if process.poll() is not None or time.monotonic() - started > START_PATIENCE:
                    raise Unavailable(f"The server to be measured did not start: {log.read_text()[-1000:]}")
                time.sleep(0.01)
            yield Running(process.pid, wire, time.monotonic() - started)
        finally:
            process.terminate()
            process.wait()


def owner_key(data: Path) -> str:
    made = subprocess.run([*_OURSELVES, "key", "add", "bench", "--owner", "--data", data], capture_output=True)
    if made.returncode:
        raise Unavailable(f"The memory to be measured could not be opened: {made.stderr.decode()}")
    return str(json.loads(made.stdout)["key"])


def our_server(data: Path, key: str | None = None) -> contextlib.AbstractContextManager[Running]:
    wire = Wire(free_port(), key or owner_key(data))
    command = [*_OURSELVES, "serve", "--data", str(data), "--host", "127.0.0.1", "--port", str(wire.port)]
    # As when installed, a start reads compiled modules.
    return running(command, wire, data / "server.log", os.environ | {"PYTHONDONTWRITEBYTECODE": ""})


def wait_for_vectors(wire: Wire) -> None:
    while (health := wire.call("GET", "/health"))["pending"]:
        if health["status"] != "ok":
            raise Unavailable(" ".join(wire.call("GET", "/status")["troubles"]))
        time.sleep(0.2)


@dataclass(frozen=True)
class Latency:
    median_ms: float
    p95_ms: float

    @staticmethod
    def of(seconds: list[float]) -> "Latency":
        return Latency(statistics.median(seconds) * 1000, sorted(seconds)[int(0.95 * len(seconds))] * 1000)


def timed(action: Callable[[int], object], numbers: Iterable[int]) -> list[float]:
    seconds = []
    for number in numbers:
        started = time.perf_counter()
        action(number)
        seconds.append(time.perf_counter() - started)
    return seconds


def _answers(wire: Wire) -> bool:
    try:
        wire.search(0)
    except (OSError, Unavailable):
        return False
    return True
