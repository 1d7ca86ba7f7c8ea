"""What a dream costs in a small and in a large memory that earlier nights have worked through.

The memories are those of `bench.scale`, and the new notes stay in them.
"""

import contextlib
import itertools
import time
from pathlib import Path
from statistics import median

from appliance.core.clock import Clock
from appliance.core.settings import load_settings
from appliance.dream.passes.order import PASSES
from appliance.dream.problems.labels import name_reader
from appliance.index.changed import list_changed
from appliance.librarian.library import Library
from appliance.measuring import readings, serving, suite
from appliance.measuring.serving import Latency, Running, timed
from appliance.nervous.problems import store_mentions
from bench import peers, scale

QUIET_NIGHTS = 7
ADVISOR_SECONDS = 1  # it follows each dream
USUAL_SEARCHES = 10  # before each dream, and after it


def worked_through(keep: Path, notes: int) -> Path:
    """To examine so many made-up records would take the models weeks of nights, so they are marked as examined."""
    data = scale.filled(keep, notes)
    if not (data / "dreamt").exists():
        with contextlib.closing(Library(data, load_settings(data), Clock())) as library:
            records = list(list_changed(library.index, "records"))
            for one in PASSES:
                library.nervous.each(
                    "INSERT OR REPLACE INTO examined VALUES (?, ?, ?)", [(one.name, *record) for record in records]
                )
            reader = name_reader(library.require_embedder("The dream cannot be measured."))
            store_mentions(library.nervous, dict(list_changed(library.index, "entries")), reader, [])
        with serving.our_server(data) as server:
            server.wire.call("POST", "/dreams?wait=true")  # finds the topics
        (data / "dreamt").touch()
    return data


def search_slowly(server: Running, numbers: list[int]) -> list[float]:
    time.sleep(suite.SEARCH_PAUSE)
    return timed(server.wire.search, numbers)


def measure(server: Running, notes: int, facts: int) -> None:
    """Searches in the pauses take turns with those during the dreams, so that a busy machine slows both alike."""
    numbers = itertools.cycle(suite.spread(notes, 2000))
    usual: list[float] = []
    meanwhile: list[float] = []
    seconds, start = [], time.time_ns()

    def search_as_usual() -> None:
        for _ in range(USUAL_SEARCHES * (10 if facts else 1)):
            usual.extend(search_slowly(server, [next(numbers)]))

    with readings.peak_memory(server.pid) as memory:
        for _ in range(1 if facts else QUIET_NIGHTS):
            suite.write_twice(server.wire, range(start, start + facts))
            search_as_usual()
            report = server.wire.call("POST", "/dreams")
            while (report := server.wire.call("GET", f"/dreams/{report['id']}"))["state"] == "running":
                meanwhile += search_slowly(server, [next(numbers)])
            time.sleep(ADVISOR_SECONDS)
            seconds.append(report["seconds"])
            search_as_usual()
    print(
        f"{notes:7}  {2 * facts:3}  {median(seconds):7.2f}  {max(memory):7.0f}"
        f"  {Latency.of(usual).p95_ms:17.1f}  {Latency.of(meanwhile).p95_ms:9.1f}  {len(meanwhile):8}",
        flush=True,
    )


def main() -> None:
    parser = peers.options(__doc__, [10_000, 100_000])
    parser.add_argument("--facts", type=int, nargs="+", default=[0, 20], help="new ones; each is written twice")
    chosen = parser.parse_args()
    print("  notes  new  seconds  peak MB  search p95: usual  meanwhile  searches")
    for notes in chosen.notes:
        with serving.our_server(worked_through(chosen.keep, notes)) as server:
            for facts in chosen.facts:
                measure(server, notes, facts)


if __name__ == "__main__":
    main()
