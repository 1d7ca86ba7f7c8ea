"""Commonplace beside mcp-memory-service, with the same notes, questions and embedding model, through HTTP.

Both are filled once and kept under --keep. Calls alternate between the two, so that a busy machine slows both alike.
"""

import argparse
import contextlib
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import mean, median

import httpx

from appliance.core.settings import Settings
from appliance.inference.cache import cache_dir
from appliance.measuring import corpus, readings, serving, suite
from appliance.measuring.serving import Latency, Running, Wire, timed

PEER = ["mcp-memory-service==12.4.0", "onnxruntime", "tokenizers<1"]
PEER_MODEL = "https://huggingface.co/Xenova/all-MiniLM-L6-v2/resolve/main"
CALLS = 200
STARTS = 3
LIST_TOOLS = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}


class PeerWire(Wire):
    def write(self, number: int) -> None:
        note = {"content": corpus.note_and_question(number)[0], "tags": [corpus.project_of(number)]}
        reply = self.call("POST", "/api/memories", note)
        if not reply["success"] and "uplicate" not in reply["message"]:  # it answers 200 whatever happened
            raise RuntimeError(f"The peer did not store note {number}: {reply['message']}")

    def search(self, number: int) -> list[str]:
        reply = self.call("POST", "/api/search", {"query": corpus.note_and_question(number)[1], "n_results": 10})
        return [result["memory"]["content"] for result in reply["results"]]


def install_peer(keep: Path, python: str) -> None:
    if not (keep / "peer" / "bin" / "memory").exists():
        subprocess.run([python, "-m", "venv", keep / "peer"], check=True)
        subprocess.run([keep / "peer" / "bin" / "pip", "install", "--quiet", *PEER], check=True)
    model = keep / "home" / ".cache" / "mcp_memory" / "onnx_models" / "all-MiniLM-L6-v2" / "onnx"
    model.mkdir(parents=True, exist_ok=True)
    for name in ("onnx/model.onnx", "tokenizer.json", "config.json"):
        if not (file := model / Path(name).name).exists():
            file.write_bytes(
                httpx.get(f"{PEER_MODEL}/{name}", follow_redirects=True, timeout=600).raise_for_status().read()
            )


def peer_server(keep: Path, data: Path) -> contextlib.AbstractContextManager[Running]:
    """With its defaults, but on loopback, announcing nothing, and storing notes that are merely alike."""
    wire = PeerWire(serving.free_port())
    env = {
        "PATH": os.environ["PATH"],
        "HOME": str(keep / "home"),
        "MCP_MEMORY_BASE_DIR": str(data),
        "MCP_HTTP_HOST": "127.0.0.1",
        "MCP_HTTP_PORT": str(wire.port),
        "MCP_ALLOW_ANONYMOUS_ACCESS": "true",
        "MCP_MDNS_ENABLED": "false",
        "MCP_MEMORY_USE_ONNX": "1",
        "MCP_MEMORY_ONNX_ALLOW_DOWNLOAD": "0",
        "MCP_SEMANTIC_DEDUP_ENABLED": "false",
    }
    data.mkdir(parents=True, exist_ok=True)
    return serving.running([str(keep / "peer" / "bin" / "memory"), "server", "--http"], wire, data / "server.log", env)


def filled_peer(keep: Path, notes: int) -> Path:
    data = keep / f"peer-{notes}"
    if not (data / "filled").exists():
        with peer_server(keep, data) as server:
            timed(server.wire.write, range(notes))
        (data / "filled").touch()
    return data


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


def compare(keep: Path, notes: int) -> None:
    with borrowed(filled_ours(keep, notes)) as ours, borrowed(filled_peer(keep, notes)) as theirs:
        starts: tuple[list[float], list[float]] = [], []
        for _ in range(STARTS + 1):  # the first reads the copy's files again
            for side, starting in enumerate((serving.our_server(ours), peer_server(keep, theirs))):
                with starting as server:
                    starts[side].append(server.start_seconds)
        with serving.our_server(ours) as us, peer_server(keep, theirs) as peer:
            rows = side_by_side(us, peer, (notes, notes))
            us.wire.call("POST", "/mcp", LIST_TOOLS)
            rows["memory with MCP in use, MB"] = readings.memory_mb(us.pid), readings.memory_mb(peer.pid)
        rows["start to first answer, s"] = median(starts[0][1:]), median(starts[1][1:])
    print_rows((f"{notes:,} notes", "mcp-memory-service"), rows)


def options(description: str | None, sizes: list[int]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--notes", type=int, nargs="+", default=sizes, help="the sizes of memory")
    parser.add_argument("--keep", type=Path, default=cache_dir().with_name("bench"), help="where filled memories stay")
    return parser


def main() -> None:
    parser = options(__doc__, [1000, 10_000])
    parser.add_argument("--python", default=sys.executable, help="for the peer; its sqlite3 must load extensions")
    chosen = parser.parse_args()
    install_peer(chosen.keep, chosen.python)
    for notes in chosen.notes:
        compare(chosen.keep, notes)


if __name__ == "__main__":
    main()
