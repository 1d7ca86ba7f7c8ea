"""Whether import time grows in step with the number of files, and what a sync with nothing to do costs.

python -m bench.importing [FILES...]
"""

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


def write_workspace(folder: Path, files: int) -> None:
    """Four topic files of one section for each daily file."""
    days = len(range(0, files, 5))
    corpus.write_workspace(folder, range(files, files + days * corpus.SECTIONS_A_DAY))
    for number in range(files - days):
        (folder / "memory" / f"topic-{number}.md").write_text(corpus.note_and_question(number)[0][1:])


def measure(files: int, scratch: Path) -> float:
    """Prints the times, and returns the first import's seconds for each file."""
    folder = scratch / "workspace"
    write_workspace(folder, files)
    with contextlib.closing(RunningBox(scratch / "data", WITHOUT_VECTORS)) as box:
        client = Client(box.url, box.agent("scout").key)
        times = []
        for label, expected in (("import", files - len(range(0, files, 5))), ("again", 0)):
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
    costs = []
    for files in sorted(map(int, sys.argv[1:] or SIZES)):
        with tempfile.TemporaryDirectory() as scratch:
            costs.append(measure(files, Path(scratch)))
    print(f"A file costs {costs[-1] / costs[0]:.2f} times as much in the largest import as in the smallest.")
    sys.exit(costs[-1] / costs[0] > MOST_GROWTH)


if __name__ == "__main__":
    main()
