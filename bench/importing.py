"""Whether import time grows in step with the number of files, and what a sync with nothing to do costs.

python -m bench.importing [FILES...]
"""

import random
import statistics
import sys
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

from appliance.client import Client
from appliance.client.moving.sending import import_path
from appliance.client.moving.syncing import sync
from bench.harness import scratch_box

SIZES = (1000, 10_000)
MOST_GROWTH = 1.5  # of the time for each file, from the smallest import to the largest


def write_workspace(folder: Path, files: int) -> None:
    """Four topic files for each daily file of five bullets."""
    chance = random.Random(files)
    words = ["".join(chance.choices("aeioubdklmnrst", k=chance.randint(3, 9))) for _ in range(5000)]
    (folder / "memory").mkdir()
    for number in range(files):
        bullets = "".join(f"- {' '.join(chance.choices(words, k=10))}\n" for _ in range(5))
        name = f"topic-{number}" if number % 5 else date(2000, 1, 1) + timedelta(days=number // 5)
        (folder / "memory" / f"{name}.md").write_text(f"# {name}\n\n{bullets}")


def measure(files: int) -> float:
    """Prints one row, and returns the first import's seconds for each file. The box embeds meanwhile."""
    with tempfile.TemporaryDirectory() as name, scratch_box() as box:
        folder, client = Path(name), Client(box.url, box.agent("scout").key)
        write_workspace(folder, files)
        seconds = []
        for expected in (files - len(range(0, files, 5)), 0):
            started = time.perf_counter()
            report = import_path(client, folder, {"project": "ops", "dry_run": False}, lambda *_: None)
            seconds.append(time.perf_counter() - started)
            if report["notes"] != expected or report["remarks"]:
                raise SystemExit(f"The import went wrong: {report}")
        first, again = seconds
        print(f"{files:>6} files: import {first:.1f} s ({first / files * 1000:.2f} ms a file), again {again:.1f} s")
        if files <= min(SIZES):
            box.settle()
            idle = []
            for _ in range(8):
                started = time.perf_counter()
                sync(client, folder, identity="", project="ops", dry_run=False)
                idle.append(time.perf_counter() - started)
            print(f"{files:>6} files: a sync with nothing to do {statistics.median(idle[1:]) * 1000:.0f} ms")
    return seconds[0] / files


def main() -> None:
    costs = [measure(files) for files in sorted(map(int, sys.argv[1:] or SIZES))]
    print(f"A file costs {costs[-1] / costs[0]:.2f} times as much in the largest import as in the smallest.")
    sys.exit(costs[-1] / costs[0] > MOST_GROWTH)


if __name__ == "__main__":
    main()
