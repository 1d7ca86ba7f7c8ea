"""How long a well-behaved agent waits while another key floods the server, on loopback, in each of several ways."""

import argparse
import contextlib
import http.client
import itertools
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

from appliance.core.errors import Unavailable
from appliance.core.settings import Settings
from appliance.librarian.notes.fields import MAX_BODY
from appliance.measuring import corpus, readings, serving, suite
from appliance.measuring.serving import Latency, Wire

NOTES = 100
PAUSE = 0.05  # seconds between the well-behaved agent's calls

Flood = Callable[[Wire, int], object]

_LONG = " ".join(corpus.note_and_question(number)[0] for number in range(500))[: MAX_BODY - 20]
FLOODS: dict[str, Flood | None] = {
    "nothing": None,
    "searches": lambda wire, number: wire.search(number % NOTES),
    "writes": lambda wire, number: wire.write(number),
    "inbox": lambda wire, _: wire.call("GET", "/inbox"),
    "longest notes": lambda wire, number: wire.call("POST", "/m/flood", {"body": f"{number} {_LONG}"}),
}


def flood(wire: Wire, action: Flood, numbers: "itertools.count[int]", stop: threading.Event) -> None:
    """It ignores refusals, as a runaway does."""
    with contextlib.closing(wire):
        while not stop.is_set():
            with contextlib.suppress(Unavailable, OSError, http.client.HTTPException):
                action(wire, next(numbers))


def behave(wire: Wire, numbers: "itertools.count[int]", seconds: float) -> tuple[Latency, Latency]:
    """The times of searches and of writes. A refusal ends the benchmark."""
    searches, writes, deadline = [], [], time.monotonic() + seconds
    while time.monotonic() < deadline:
        searches += serving.timed(wire.search, [next(numbers) % NOTES])
        time.sleep(PAUSE)
        writes += serving.timed(wire.write, [next(numbers)])
        time.sleep(PAUSE)
    return Latency.of(searches), Latency.of(writes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--connections", type=int, default=200, help="that the runaway keeps busy")
    parser.add_argument("--seconds", type=float, default=8, help="for each flood")
    options, numbers = parser.parse_args(), itertools.count(NOTES)
    with tempfile.TemporaryDirectory() as folder:
        suite.prepare(Path(folder), Settings())
        with serving.our_server(Path(folder)) as server:
            serving.timed(server.wire.write, range(NOTES))
            key = server.wire.call("POST", "/keys", {"agent": "runaway"})["key"]
            print(f"{'flood of':14}  search ms (p95)   write ms (p95)  server MB")
            for name, action in FLOODS.items():
                stop = threading.Event()
                wires = [Wire(server.wire.port, key) for _ in range(options.connections if action else 0)]
                threads = [threading.Thread(target=flood, args=(one, action, numbers, stop)) for one in wires]
                for thread in threads:
                    thread.daemon = True
                    thread.start()
                try:
                    times = behave(server.wire, numbers, options.seconds)
                finally:
                    stop.set()
                cells = "".join(f"{one.median_ms:9.0f} ({one.p95_ms:5.0f})" for one in times)
                print(f"{name:14}{cells}{readings.own_memory_mb(server.pid):11.0f}", flush=True)
                if name != list(FLOODS)[-1]:  # whose backlog would take minutes
                    for thread in threads:
                        thread.join()


if __name__ == "__main__":
    main()
