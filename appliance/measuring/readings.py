"""What Linux says of a process and its children, and of the processor."""

import contextlib
import re
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

POWERCAP = Path("/sys/class/powercap")
_FEATURES = ("ssse3", "sse4_2", "avx", "avx2", "avx_vnni", "avx512f", "avx512_vnni", "asimd", "asimddp")


def processor() -> tuple[str, list[str]]:
    """Its name, and those of its features that matter to the models."""
    info = Path("/proc/cpuinfo").read_text()
    name = re.search(r"^(?:model name|Model)\s*: (.*)", info, re.MULTILINE)
    return name[1] if name else "unknown", [feature for feature in _FEATURES if re.search(rf"\b{feature}\b", info)]


def family(pid: int) -> list[int]:
    parents = {}
    for entry in Path("/proc").glob("[0-9]*"):
        if stat := _text(entry / "stat"):
            parents[int(entry.name)] = int(stat.rpartition(")")[2].split()[1])
    found = [pid]
    for member in found:
        found += [child for child, parent in parents.items() if parent == member]
    return found


def own_memory_mb(pid: int) -> float:
    """The proportional set size, in which pages that are shared count in part."""
    return _field(Path(f"/proc/{pid}/smaps_rollup"), "Pss") * 1024 / 1e6


def heap_mb(pid: int) -> float:
    """The memory that no file backs. A leak shows here, and other programs do not move it."""
    return _field(Path(f"/proc/{pid}/status"), "RssAnon") * 1024 / 1e6


def resident_mb(pid: int) -> float:
    return sum(_field(Path(f"/proc/{one}/status"), "VmRSS") for one in family(pid)) * 1024 / 1e6


def processor_seconds(pid: int) -> float:
    """Of the threads that it has now."""
    return sum(int((_text(task / "schedstat") or "0").split()[0]) for task in Path(f"/proc/{pid}/task").iterdir()) / 1e9


def memory_mb(pid: int) -> float:
    return sum(map(own_memory_mb, family(pid)))


@contextlib.contextmanager
def peak_memory(pid: int) -> Iterator[list[float]]:
    """Gives a list that fills with readings while the block runs."""
    readings, done = [memory_mb(pid)], threading.Event()

    def watch() -> None:
        while not done.wait(0.25):
            readings.append(memory_mb(pid))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield readings
    finally:
        done.set()
        watcher.join()


@dataclass(frozen=True)
class Idle:
    core_percent: float
    wake_ups_a_second: float
    bytes_written: int
    watts: float | None  # of the whole processor package; None where RAPL cannot be read


def idle(pid: int, seconds: float) -> Idle:
    def counters() -> tuple[int, int, int]:
        members = family(pid)
        threads = [task for one in members for task in Path(f"/proc/{one}/task").iterdir()]
        return (
            sum(int((_text(task / "schedstat") or "0").split()[0]) for task in threads),
            sum(_field(task / "status", "voluntary_ctxt_switches") for task in threads),
            sum(_field(Path(f"/proc/{one}/io"), "write_bytes") for one in members),
        )

    before, meter = counters(), PowerMeter()
    time.sleep(seconds)
    nanoseconds, wake_ups, written = (now - then for now, then in zip(counters(), before, strict=True))
    return Idle(nanoseconds / 1e7 / seconds, wake_ups / seconds, written, meter.read_watts(seconds))


class PowerMeter:
    """The energy that the processor's packages have used since this was made."""

    def __init__(self) -> None:
        self._start = _microjoules()

    def read_watts(self, seconds: float) -> float | None:
        """None where RAPL cannot be read."""
        used = _microjoules() - self._start  # below zero when the counter has wrapped
        return used / 1e6 / seconds if used > 0 else None


def _microjoules() -> int:
    packages = (zone for zone in POWERCAP.glob("intel-rapl:?") if _text(zone / "name").startswith("package"))
    return sum(int(_text(zone / "energy_uj") or 0) for zone in packages)


def _field(file: Path, name: str) -> int:
    found = re.search(rf"^{name}:\s*(\d+)", _text(file), re.MULTILINE)
    return int(found[1]) if found else 0


def _text(file: Path) -> str:
    """Empty for a process that has ended, or a file that this user may not read."""
    try:
        return file.read_text(errors="replace")
    except OSError:
        return ""
