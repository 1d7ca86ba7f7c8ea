"""What `commonplace bench` measures. It works in a temporary folder, and reads nothing of the owner's but settings."""

import itertools
import json
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec.structs import replace

from appliance.client import Client
from appliance.client.workspace.send import import_path
from appliance.core.clock import Clock
from appliance.core.cores import count_cores
from appliance.core.settings import FILE_NAME, Settings
from appliance.inference import cache, native
from appliance.inference.catalogue import Role
from appliance.librarian.day_models import DayModels
from appliance.measuring import corpus, models, readings, serving
from appliance.measuring.outlook import Night, estimate_night
from appliance.measuring.readings import Idle
from appliance.measuring.serving import Latency, Running, timed
from appliance.measuring.tuning import Quantized, best_threads, compare_quantizations, in_child

SEARCH_PAUSE = 0.05  # seconds between the searches that are timed during a dream
AFTERMATH_SECONDS = 10  # the advisor follows a dream
SETTLE_SECONDS = 35  # use counts and presence are saved within this time of the last call


@dataclass(frozen=True)
class Dreaming:
    notes: int
    seconds: float
    merged: int
    peak_mb: float
    after_mb: float
    search: Latency  # meanwhile


@dataclass(frozen=True)
class MovingIn:
    """A workspace, from the start of its import until all of it is searchable by meaning."""

    megabytes: float
    seconds: float
    watts: float | None  # of the processor package, meanwhile


@dataclass(frozen=True)
class Figures:
    when: str
    processor: str
    cores: int
    features: list[str]
    kernels: list[str]  # of the native encoder, the chosen one first
    embedder: str
    embed_question_ms: float
    embed_note_ms: float
    judge_ms: dict[int, float]  # by threads
    grader_ms: dict[int, float]
    best_threads: int
    quantizations: dict[Role, Quantized]
    notes: int
    start_seconds: float
    write: Latency
    search: Latency
    memory_mb: float
    dream: Dreaming
    idle: Idle
    moving_in: MovingIn
    night: Night


def measure(settings: Settings, *, notes: int, quick: bool, progress: Callable[[str], None]) -> Figures:
    """`quick` takes fewer samples, and does not wait for the server to settle before it is watched at rest."""
    paths = DayModels(settings.models)
    cores, calls = count_cores(), 20 if quick else 200
    threads = sorted({1, *([] if quick else [min(2, cores), min(4, cores), min(8, cores)])})
    progress("Timing the models.")
    samples = 2 if quick else models.CALLS
    engine, question_ms, note_ms = in_child(models.embedding_ms, paths.path("embedder"), samples)
    judge = {count: in_child(models.verdict_ms, "judge", paths.path("judge"), count, samples) for count in threads}
    grader = {count: in_child(models.verdict_ms, "grader", paths.path("grader"), count, samples) for count in threads}
    best = best_threads({count: judge[count] + grader[count] for count in threads}, cores)
    quantizations = {} if quick else compare_quantizations(settings.models, best)
    pace = None
    chat = None if settings.model_server.url else paths.chat()
    if chat and (path := cache.locate("advisor", chat)) and path.is_file():
        progress("Timing the night model.")
        pace = in_child(models.time_night_model, path, settings.dream.threads)
    with tempfile.TemporaryDirectory(prefix="commonplace-bench-") as folder:
        data = Path(folder) / "data"
        without_night_model = replace(settings.models, advisor=settings.models.grader)
        prepare(data, replace(settings, models=without_night_model))
        key = serving.owner_key(data)
        progress("Dreaming.")
        with serving.our_server(data, key) as server:
            dream = measure_dream(server, range(-2 if quick else -20, 0), among=1, settle=not quick)
            progress(f"Moving in a workspace of {notes:,} notes.")
            moving_in = measure_moving_in(server, Path(folder) / "workspace", notes)
        progress("Timing writes and searches.")
        with serving.our_server(data, key) as server:
            write = Latency.of(timed(server.wire.write, range(notes, notes + calls)))
            search = Latency.of(timed(server.wire.search, spread(notes, calls)))
            memory = readings.memory_mb(server.pid)
            progress("Watching it at rest.")
            time.sleep(0 if quick else SETTLE_SECONDS)
            idle = readings.idle(server.pid, 1 if quick else 30)
    name, features = readings.processor()
    return Figures(
        when=Clock().local().isoformat(timespec="seconds"),
        processor=name,
        cores=cores,
        features=features,
        kernels=native.kernels(),
        embedder=engine,
        embed_question_ms=question_ms,
        embed_note_ms=note_ms,
        judge_ms=judge,
        grader_ms=grader,
        best_threads=best,
        quantizations=quantizations,
        notes=notes,
        start_seconds=server.start_seconds,
        write=write,
        search=search,
        memory_mb=memory,
        dream=dream,
        idle=idle,
        moving_in=moving_in,
        night=estimate_night(settings.dream.minutes, note_seconds=dream.seconds / dream.notes, pace=pace),
    )


def prepare(data: Path, settings: Settings) -> None:
    """A data folder with these models, which fetches nothing and does nothing at night or between calls."""
    chosen = msgspec.structs.asdict(settings.models) | {"fetch": False}
    lines = ["[models]", *(f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in chosen.items())]
    lines += ["[dream]", "nightly = false", "check_minutes = 0", f"threads = {settings.dream.threads}"]
    lines += ["[backup]", "nightly = false"]
    data.mkdir(parents=True, exist_ok=True)
    (data / FILE_NAME).write_text("\n".join(lines))


def spread(notes: int, calls: int) -> list[int]:
    return [step * 7919 % notes for step in range(calls)]


def measure_moving_in(server: Running, folder: Path, sections: int) -> MovingIn:
    corpus.write_workspace(folder, range(sections))
    size = sum(file.stat().st_size for file in folder.rglob("*.md"))
    client = Client(f"http://127.0.0.1:{server.wire.port}", server.wire.key)
    started, meter = time.monotonic(), readings.PowerMeter()
    import_path(client, folder, {"project": corpus.PROJECTS[0], "dry_run": False}, lambda *_: None)
    server.wire.close()  # the server may have hung up meanwhile
    serving.wait_for_vectors(server.wire)
    seconds = time.monotonic() - started
    return MovingIn(size / 1e6, seconds, meter.read_watts(seconds))


def write_twice(wire: serving.Wire, facts: range) -> None:
    for number in facts:
        note = corpus.statement(number)
        for body in (note, f"Noted again: {note[0].lower()}{note[1:]}"):
            wire.call("POST", f"/m/{corpus.project_of(number)}", {"body": body})


def measure_dream(server: Running, facts: range, *, among: int, settle: bool = True) -> Dreaming:
    """Write each fact and a restatement of it, and dream while searching for the first `among` notes."""
    write_twice(server.wire, facts)
    searches: list[float] = []
    with readings.peak_memory(server.pid) as memory:
        report = server.wire.call("POST", "/dreams")
        for number in itertools.cycle(spread(among, 500)):
            searches += timed(server.wire.search, [number])
            time.sleep(SEARCH_PAUSE)
            if (report := server.wire.call("GET", f"/dreams/{report['id']}"))["state"] != "running":
                break
    time.sleep(AFTERMATH_SECONDS if settle else 0)
    after = readings.memory_mb(server.pid)
    return Dreaming(2 * len(facts), report["seconds"], len(report["merges"]), max(memory), after, Latency.of(searches))
