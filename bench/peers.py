"""Commonplace beside other memory servers, with the same notes and questions, through HTTP.

Each is filled once and kept under --keep. Calls alternate between two servers, so a busy machine slows both alike.
"""

import argparse
import contextlib
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import mean, median

from appliance.core.settings import Settings
from appliance.inference.cache import cache_dir
from appliance.measuring import corpus, readings, serving, suite
from appliance.measuring.serving import Latency, Running, timed
from bench.rivals import RIVALS, Rival

CALLS = 200
STARTS = 9
LIST_TOOLS = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}


def filled_ours(keep: Path, notes: int) -> Path:
    data = keep / f"ours-{notes}"
    if not data.exists():
        suite.prepare(data, Settings())
        corpus.write_notebook(data, notes)
    with serving.our_server(data) as server:
        serving.wait_for_vectors(server.wire)
    return data


@contextlib.contextmanager
def borrowed(data: Path) -> Iterator[Path]:
    """A copy to write to, so that the filled one serves the next run too."""
    copy = data.with_name(f"{data.name}-copy")
    shutil.rmtree(copy, ignore_errors=True)
    try:
        yield Path(shutil.copytree(data, copy))
    finally:
        shutil.rmtree(copy)


def side_by_side(first: Running, second: Running, notes: tuple[int, int]) -> dict[str, tuple[float, float]]:
    times: dict[str, tuple[list[float], list[float]]] = {"write": ([], []), "search": ([], [])}
    for step in range(CALLS):
        for side, server in enumerate((first, second)):
            times["write"][side].extend(timed(server.wire.write, [notes[side] + step]))
            times["search"][side].extend(timed(server.wire.search, [suite.spread(notes[side], CALLS)[step]]))

    def found(server: Running, count: int) -> float:
        return mean(corpus.note_and_question(n)[0] in server.wire.search(n) for n in suite.spread(count, 50))

    rows = {f"{name}, median ms": (Latency.of(a).median_ms, Latency.of(b).median_ms) for name, (a, b) in times.items()}
    rows["share of notes found"] = found(first, notes[0]), found(second, notes[1])
    rows["memory (PSS), MB"] = readings.memory_mb(first.pid), readings.memory_mb(second.pid)
    return rows


def print_rows(names: tuple[str, str], rows: dict[str, tuple[float, float]]) -> None:
    print(f"\n{'':28}{names[0]:>16}{names[1]:>22}   ratio")
    for name, (first, second) in rows.items():
        print(f"{name:28}{first:16.2f}{second:22.2f}{second / first:8.2f}", flush=True)


def compare(keep: Path, notes: int, rival: Rival, venv: Path) -> None:
    filled = keep / f"{rival.name}-{notes}"
    theirs = filled.with_name(f"{filled.name}-copy")
    if not filled.exists():  # filled where it will be used, as a server may store the path of its folder
        shutil.rmtree(theirs, ignore_errors=True)
        theirs.mkdir()
        with rival.serve(venv, theirs) as server:
            timed(server.wire.write, range(notes))
        theirs.rename(filled)
    with borrowed(filled_ours(keep, notes)) as ours, borrowed(filled) as theirs:
        key = serving.owner_key(ours)  # which also reads the copied files again
        starts: tuple[list[float], list[float]] = [], []
        for _ in range(STARTS + 1):  # the first warms the disk's cache
            for side, starting in enumerate((serving.our_server(ours, key), rival.serve(venv, theirs))):
                with starting as server:
                    starts[side].append(server.start_seconds)
        with serving.our_server(ours, key) as us, rival.serve(venv, theirs) as peer:
            rows = side_by_side(us, peer, (notes, notes))
            us.wire.call("POST", "/mcp", LIST_TOOLS)
            rows["memory with MCP in use, MB"] = readings.memory_mb(us.pid), readings.memory_mb(peer.pid)
        rows["start to first answer, s"] = median(starts[0][1:]), median(starts[1][1:])
    print_rows((f"{notes:,} notes", rival.name), rows)


def options(description: str | None, sizes: list[int]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--notes", type=int, nargs="+", default=sizes, help="the sizes of memory")
    parser.add_argument("--keep", type=Path, default=cache_dir().with_name("bench"), help="where filled memories stay")
    return parser


def main() -> None:
    parser = options(__doc__, [])
    parser.add_argument("--python", default=sys.executable, help="for the peers: 3.12, with extensions in its sqlite3")
    parser.add_argument("--only", choices=[rival.name for rival in RIVALS])
    chosen = parser.parse_args()
    for rival in RIVALS:
        if chosen.only in (None, rival.name):
            venv = rival.installed(chosen.keep, chosen.python)
            for notes in chosen.notes or rival.sizes:
                compare(chosen.keep, notes, rival, venv)


if __name__ == "__main__":
    main()
