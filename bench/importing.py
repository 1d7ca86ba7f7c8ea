"""What an import waits for the disk, whether its time grows in step with its files, and what an idle sync costs."""

import argparse
import contextlib
import statistics
import sys
import tempfile
import time
from pathlib import Path

from appliance.client import Client
from appliance.client.workspace.send import import_path
from appliance.client.workspace.sync import sync
from appliance.measuring import corpus
from bench.harness import QUIET, RunningBox

SIZES = (1000, 10_000)
MOST_GROWTH = 1.5  # of the time for each file, from the smallest import to the largest
# Vectors are made in the background, after an import has ended.
WITHOUT_VECTORS = QUIET.replace("[models]", '[models]\nembedder = "absent.gguf"')


def write_workspace(folder: Path, topics: int, days: int) -> None:
    """A topic file has one section, and becomes a note."""
    corpus.write_workspace(folder, range(topics, topics + days * corpus.SECTIONS_A_DAY))
    for number in range(topics):
        (folder / "memory" / f"topic-{number}.md").write_text(corpus.note_and_question(number)[0][1:])


def measure(files: int, daily: float, scratch: Path) -> float:
    """Prints the times, and returns the first import's seconds for each file."""
    folder, days = scratch / "workspace", round(daily * files)
    write_workspace(folder, files - days, days)
    with contextlib.closing(RunningBox(scratch / "data", WITHOUT_VECTORS)) as box:
        client = Client(box.url, box.agent("scout").key)
        times = []
        for label, expected in (("import", files - days), ("again", 0)):
            started, worked = time.perf_counter(), time.process_time()
            report = import_path(client, folder, {"project": "ops", "dry_run": False}, lambda *_: None)
            times.append(time.perf_counter() - started)
            if report["notes"] != expected or report["remarks"]:
                raise SystemExit(f"The import went wrong: {report}")
            print(
                f"{files} files, {label}: {times[-1]:.1f} s, processor {time.process_time() - worked:.1f} s", flush=True
            )
        if files <= min(SIZES):
            idle = []
            for _ in range(8):
                started = time.perf_counter()
                sync(client, folder, identity="", project="ops", dry_run=False)
                idle.append(time.perf_counter() - started)
            print(f"{files} files, a sync with nothing to do: {statistics.median(idle[1:]):.2f} s", flush=True)
    return times[0] / files


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=int, nargs="*", default=SIZES)
    parser.add_argument("--daily", type=float, default=0, help="the share of daily files, which take longer to read")
    chosen, costs = parser.parse_args(), []
    for files in sorted(chosen.files):
        with tempfile.TemporaryDirectory() as scratch:
            costs.append(measure(files, chosen.daily, Path(scratch)))
    print(f"A file costs {costs[-1] / costs[0]:.2f} times as much in the largest import as in the smallest.")
    sys.exit(costs[-1] / costs[0] > MOST_GROWTH)


if __name__ == "__main__":
    main()
