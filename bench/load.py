"""Fifty agents for twenty minutes on loopback, with dreams and backups running."""

import argparse
import contextlib
import http.client
import random
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from appliance.core.errors import Unavailable
from appliance.core.settings import Settings
from appliance.measuring import corpus, readings, serving, suite
from appliance.measuring.serving import Wire
from bench.kills import faults

SAMPLES = 10
WARM = 3  # samples, after which every cache and connection is there
MORE_MEMORY = 1.15
MORE_HANDLES = 10


@dataclass(frozen=True)
class Sample:
    records: int
    heap_mb: float
    handles: int
    dream: str


def work(
    wire: Wire, seed: int, pause: float, stop: threading.Event, written: dict[str, str], errors: list[str]
) -> None:
    chance = random.Random(seed)
    with contextlib.closing(wire):
        while not stop.wait(chance.uniform(0, 2 * pause)):
            number, action = chance.randrange(3000), chance.randrange(10)
            body = corpus.note_and_question(number)[0]
            try:
                if action < 2:
                    written[wire.call("POST", "/m/ops", {"body": body})["id"]] = body
                elif action < 3:
                    written[wire.call("POST", "/history", {"body": body, "project": "ops"})["id"]] = body
                elif action < 4:
                    wire.call("POST", "/events", {"topic": "work.done", "body": body})
                elif action < 5:
                    wire.call("GET", "/briefing")
                else:
                    wire.search(number)
            except (OSError, http.client.HTTPException, Unavailable) as error:
                errors.append(repr(error))


def run(agents: int, seconds: float, pause: float, *, samples: int, sampled: Callable[[Sample], None]) -> list[str]:
    """The errors and the losses. Each sample also makes a backup, and starts a dream unless one is running."""
    written: dict[str, str] = {}
    errors: list[str] = []
    stop = threading.Event()
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder) / "data"
        suite.prepare(data, Settings())
        with serving.our_server(data) as server, ThreadPoolExecutor(agents) as pool:
            owner = server.wire
            wires = [Wire(owner.port, owner.call("POST", "/keys", {"agent": f"a{n}"})["key"]) for n in range(agents)]
            working = [pool.submit(work, wire, seed, pause, stop, written, errors) for seed, wire in enumerate(wires)]
            try:
                for _ in range(samples):
                    time.sleep(seconds / samples)
                    owner.close()  # the server has dropped so idle a connection
                    handles = len(list(Path(f"/proc/{server.pid}/fd").iterdir()))
                    latest = next(iter(owner.call("GET", "/dreams?limit=1")["results"]), {"state": "", "summary": ""})
                    sampled(Sample(len(written), readings.heap_mb(server.pid), handles, latest["summary"]))
                    owner.call("POST", "/backups")
                    if latest["state"] != "running":
                        owner.call("POST", "/dreams")
            finally:
                stop.set()
            for agent in working:
                agent.result()
            return errors + faults(owner, written)


def growth(samples: Sequence[Sample]) -> list[str]:
    warm, last = samples[WARM - 1], samples[-1]
    found = [f"The heap grew from {warm.heap_mb:.0f} MB."] * (last.heap_mb > MORE_MEMORY * warm.heap_mb)
    return found + [f"The handles grew from {warm.handles}."] * (last.handles > warm.handles + MORE_HANDLES)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", type=int, default=50)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--pause", type=float, default=5, help="seconds between an agent's calls, on average")
    options = parser.parse_args()
    samples: list[Sample] = []

    def show(sample: Sample) -> None:
        samples.append(sample)
        print(f"{sample.records:7}  {sample.heap_mb:7.1f}  {sample.handles:7}  {sample.dream[:70]}", flush=True)

    print("records  heap MB  handles  latest dream")
    errors = run(options.agents, options.minutes * 60, options.pause, samples=SAMPLES, sampled=show)
    print(f"{len(errors)} errors or losses")
    raise SystemExit("\n".join([*errors[:20], *growth(samples)]) or None)


if __name__ == "__main__":
    main()
