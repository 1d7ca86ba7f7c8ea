"""Kill a busy server at random moments. After each restart, `check` must pass and every acknowledged write be there."""

import argparse
import contextlib
import http.client
import itertools
import os
import random
import signal
import tempfile
import threading
import time
from pathlib import Path

from appliance.core.errors import Unavailable
from appliance.core.settings import Settings
from appliance.measuring import serving, suite
from appliance.measuring.serving import Wire

WRITERS = 3


def keep_busy(wire: Wire, label: str, acknowledged: dict[str, str]) -> None:
    """Until the server dies. A reflection and a named note each change several files."""
    with contextlib.closing(wire), contextlib.suppress(OSError, http.client.HTTPException):
        for number in itertools.count():
            body = f"Reading {label}-{number} was taken."
            if number % 3 == 0:
                run = wire.call("POST", "/reflect", {"summary": body, "project": "ops", "learned": [body]})
                acknowledged |= {run["entry"]["id"]: body, run["learned"][0]["id"]: body}
            else:
                named = {"name": label.partition(".")[2]} if number % 3 == 1 else {}
                acknowledged[wire.call("POST", "/m/ops", {"body": body, **named})["id"]] = body


def faults(wire: Wire, acknowledged: dict[str, str]) -> list[str]:
    found = [f"{fault['where']}: {fault['what']}" for fault in wire.call("GET", "/check")["faults"]]
    for note_id, body in acknowledged.items():
        try:
            found += [f"{note_id} reads otherwise"] * (wire.call("GET", f"/notes/{note_id}")["body"] != body)
        except Unavailable:
            found.append(f"{note_id} is lost")
    names = [note["name"] for note in wire.call("GET", "/m/ops?limit=1000")["results"] if note["name"]]
    return found + ["a stable name has two current notes"] * (len(names) > len(set(names)))


def run(kills: int, seed: int) -> tuple[int, list[str]]:
    """The number of acknowledged writes, and the faults."""
    chance, found = random.Random(seed), []
    everything: dict[str, str] = {}
    latest: dict[str, str] = {}
    with tempfile.TemporaryDirectory() as folder:
        suite.prepare(Path(folder), Settings())
        key = serving.owner_key(Path(folder))
        for kill in range(kills):
            with serving.our_server(Path(folder), key) as server:
                found += faults(server.wire, latest)
                latest = {}
                wires = [Wire(server.wire.port, key) for _ in range(WRITERS)]
                writers = [
                    threading.Thread(target=keep_busy, args=(wire, f"{kill}.{number}", latest))
                    for number, wire in enumerate(wires)
                ]
                for writer in writers:
                    writer.start()
                while not latest and all(writer.is_alive() for writer in writers):
                    time.sleep(0.005)
                time.sleep(chance.uniform(0, 0.1))
                os.kill(server.pid, signal.SIGKILL)
                for writer in writers:
                    writer.join()
            everything |= latest
        with serving.our_server(Path(folder), key) as server:
            return len(everything), found + faults(server.wire, everything)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    writes, found = run(options.kills, options.seed)
    print(f"{options.kills} kills, {writes} acknowledged records, {len(found)} faults")
    raise SystemExit("\n".join(found) or None)


if __name__ == "__main__":
    main()
