"""Fifty agents for twenty minutes on loopback, with dreams and backups running."""

import argparse
import contextlib
import http.client
import random
import tempfile
import threading
import time
from pathlib import Path

from appliance.core.errors import Unavailable
from appliance.core.settings import Settings
from appliance.measuring import corpus, readings, serving, suite
from appliance.measuring.serving import Wire
from bench.kills import faults

PAUSE = 5.0  # seconds between an agent's calls, on average
SAMPLES = 10


def work(wire: Wire, seed: int, stop: threading.Event, written: dict[str, str], errors: list[str]) -> None:
    chance = random.Random(seed)
    with contextlib.closing(wire):
        while not stop.wait(chance.uniform(0, 2 * PAUSE)):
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", type=int, default=50)
    parser.add_argument("--minutes", type=float, default=20)
    options = parser.parse_args()
    written: dict[str, str] = {}
    errors: list[str] = []
    stop = threading.Event()
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder) / "data"
        suite.prepare(data, Settings())
        with serving.our_server(data) as server:
            owner = server.wire
            keys = [owner.call("POST", "/keys", {"agent": f"agent{n}"})["key"] for n in range(options.agents)]
            agents = [
                threading.Thread(target=work, args=(Wire(owner.port, key), seed, stop, written, errors))
                for seed, key in enumerate(keys)
            ]
            for agent in agents:
                agent.start()
            try:
                print("minute  records  server MB  handles  errors  latest dream")
                for sample in range(1, SAMPLES + 1):
                    time.sleep(options.minutes * 60 / SAMPLES)
                    owner.close()  # the server has dropped so idle a connection
                    owner.call("POST", "/backups")
                    latest = next(iter(owner.call("GET", "/dreams?limit=1")["results"]), None)
                    if latest is None or latest["state"] != "running":
                        owner.call("POST", "/dreams")
                    handles = len(list(Path(f"/proc/{server.pid}/fd").iterdir()))
                    print(
                        f"{options.minutes * sample / SAMPLES:6.1f}  {len(written):7}"
                        f"  {readings.own_memory_mb(server.pid):9.0f}  {handles:7}"
                        f"  {len(errors):6}  {latest['summary'][:70] if latest else ''}",
                        flush=True,
                    )
            finally:
                stop.set()
                for agent in agents:
                    agent.join()
            errors += faults(owner, written)
    print(f"{len(written)} records written, {len(errors)} errors or losses")
    raise SystemExit("\n".join(errors[:20]) or None)


if __name__ == "__main__":
    main()
