"""Commonplace beside other memory servers, with the same notes and questions, through HTTP.

Each is filled once and kept under --keep. Calls alternate between two servers, so a busy machine slows both alike.
"""

import argparse
import contextlib
import functools
import shutil
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import mean, median

from appliance.core.settings import Settings
from appliance.inference.cache import cache_dir
from appliance.measuring import corpus, readings, serving, suite
from appliance.measuring.serving import Running, Wire, timed
from bench.rivals import RIVALS, Rival

CALLS = 200
REALLY_WRITTEN = 100  # notes; a peer takes so long over more that they go straight into its database

Rows = dict[str, tuple[float, float]]
Calls = dict[str, tuple[Callable[[Wire, int], object], tuple[Sequence[int], Sequence[int]]]]  # with each side's notes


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


def alternate(first: Running, second: Running, calls: Calls) -> Rows:
    """The median time of each kind of call, and the processor time that the server had used when it replied."""
    times: dict[str, tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))
    for step in range(CALLS):
        for side, server in enumerate((first, second)):
            for name, (call, numbers) in calls.items():
                corpus.note_and_question(number := numbers[side][step])
                before = readings.processor_seconds(server.pid)
                times[f"{name}, median ms"][side].extend(timed(functools.partial(call, server.wire), [number]))
                times[f"{name}, processor ms"][side].append(readings.processor_seconds(server.pid) - before)
    return {name: (1000 * median(ours), 1000 * median(theirs)) for name, (ours, theirs) in times.items()}


def side_by_side(us: Running, peer: Running, notes: int, *, has_stand_ins: bool) -> Rows:
    new, asked = range(notes, notes + CALLS), suite.spread(notes, CALLS)
    calls: Calls = {"write": (lambda wire, number: wire.write(number), (new, new))}
    calls["search"] = lambda wire, number: wire.search(number), (asked, asked)
    rows = alternate(us, peer, calls)

    def found(server: Running) -> float:
        among = suite.spread(notes, 50)
        return mean(corpus.note_and_question(number)[0] in server.wire.search(number) for number in among)

    if not has_stand_ins:
        rows["share of notes found"] = found(us), found(peer)
    for number in asked:
        arguments = {"name": "memory_search", "arguments": {"query": corpus.note_and_question(number)[1]}}
        us.wire.call("POST", "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": arguments})
    rows["resident, with MCP in use, MB"] = readings.resident_mb(us.pid), readings.resident_mb(peer.pid)
    return rows


def print_rows(names: tuple[str, str], rows: Rows) -> None:
    print(f"\n{'':32}{names[0]:>16}{names[1]:>22}   ratio")
    for name, (first, second) in rows.items():
        print(f"{name:32}{first:16.2f}{second:22.2f}{second / first:8.2f}", flush=True)


def filled_theirs(keep: Path, notes: int, rival: Rival, venv: Path) -> Path:
    filled = keep / f"{rival.name}-{notes}"
    theirs = filled.with_name(f"{filled.name}-copy")
    if not filled.exists():  # filled where it will be used, as a server may store the path of its folder
        shutil.rmtree(theirs, ignore_errors=True)
        if rival.copy_in and notes > REALLY_WRITTEN:
            shutil.copytree(filled_theirs(keep, REALLY_WRITTEN, rival, venv), theirs)
            rival.copy_in(theirs, range(REALLY_WRITTEN, notes))
        else:
            theirs.mkdir()
            with rival.serve(venv, theirs) as server:
                timed(server.wire.write, range(notes))
        theirs.rename(filled)
    return filled


def compare(keep: Path, notes: int, rival: Rival, venv: Path, *, starts: int) -> None:
    with borrowed(filled_ours(keep, notes)) as ours, borrowed(filled_theirs(keep, notes, rival, venv)) as theirs:
        key = serving.owner_key(ours)  # which also reads the copied files again
        with serving.our_server(ours, key) as us, rival.serve(venv, theirs) as peer:
            rows = side_by_side(us, peer, notes, has_stand_ins=bool(rival.copy_in) and notes > REALLY_WRITTEN)
        seconds: tuple[list[float], list[float]] = [], []
        for _ in range(starts):
            for side, starting in enumerate((serving.our_server(ours, key), rival.serve(venv, theirs))):
                with starting as server:
                    seconds[side].append(server.start_seconds)
        if starts:
            rows["start to first answer, s"] = median(seconds[0]), median(seconds[1])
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
    parser.add_argument("--starts", type=int, default=9, help="how many of each server to time")
    chosen = parser.parse_args()
    for rival in RIVALS:
        if chosen.only in (None, rival.name):
            venv = rival.installed(chosen.keep, chosen.python)
            for notes in chosen.notes or rival.sizes:
                compare(chosen.keep, notes, rival, venv, starts=chosen.starts)


if __name__ == "__main__":
    main()
