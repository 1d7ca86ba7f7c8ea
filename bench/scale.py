"""A small memory beside a large one: search, recall, write and memory, through HTTP.

Each has one section in its histories for 20 notes, or with --history the other way round. The vectors of both are
stand-ins, so only the queries are embedded.
They are filled once, kept under --keep and used in place, as a copy of the large one would be read all over again.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urlencode

from appliance.core.settings import ModelSettings, Settings
from appliance.measuring import corpus, readings, serving, suite
from appliance.measuring.serving import Wire
from bench import peers, stand_ins

NOTES_FOR_A_SECTION = 20
REALLY_EMBEDDED = 1000  # notes, from which the stand-ins are made


def filled(keep: Path, size: int, *, as_history: bool = False) -> Path:
    """The questions are about the numbers from 0 to `size`."""
    data, few = keep / f"{'history' if as_history else 'scale'}-{size}", size // NOTES_FOR_A_SECTION
    if not (data / "filled").exists():
        shutil.rmtree(data, ignore_errors=True)
        suite.prepare(data, Settings(models=ModelSettings(embedder="absent.gguf")))
        with tempfile.TemporaryDirectory() as folder:
            corpus.write_workspace(Path(folder), range(size) if as_history else range(-few - size, -size))
            command = ["import", folder, "--project", corpus.PROJECTS[0], "--agent", "agent0", "--data", str(data)]
            subprocess.run([sys.executable, "-m", "appliance", *command], capture_output=True, check=True)
        corpus.write_notebook(data, few if as_history else size)
        serving.owner_key(data)  # which reads the files
        stand_ins.blend_ours(data, peers.filled_ours(keep, REALLY_EMBEDDED))
        suite.prepare(data, Settings())
        (data / "filled").touch()
    return data


def recall(wire: Wire, number: int) -> None:
    wire.call("GET", f"/recall?{urlencode({'q': corpus.note_and_question(number)[1]})}")


def main() -> None:
    parser = peers.options(__doc__, [10_000, 100_000])
    parser.add_argument("--writes", action="store_true", help="time writes too, which stay in the kept memories")
    parser.add_argument("--history", action="store_true", help="the sizes count sections of imported daily files")
    chosen = parser.parse_args()
    small, large = chosen.notes[0], chosen.notes[-1]
    small_data, large_data = (filled(chosen.keep, size, as_history=chosen.history) for size in (small, large))
    with serving.our_server(small_data) as first, serving.our_server(large_data) as second:
        asked = suite.spread(small, peers.CALLS), suite.spread(large, peers.CALLS)
        calls: peers.Calls = {"recall": (recall, asked), "search": (Wire.search, asked)}
        if chosen.writes:
            unused = range(start := time.time_ns(), start + peers.CALLS)
            calls["write"] = Wire.write, (unused, unused)
        rows = {name: row for one in calls for name, row in peers.alternate(first, second, {one: calls[one]}).items()}
        rows["resident memory, MB"] = readings.resident_mb(first.pid), readings.resident_mb(second.pid)
        rows["start to first answer, s"] = first.start_seconds, second.start_seconds
    unit = "sections" if chosen.history else "notes"
    peers.print_rows((f"{small:,} {unit}", f"{large:,} {unit}"), rows)


if __name__ == "__main__":
    main()
