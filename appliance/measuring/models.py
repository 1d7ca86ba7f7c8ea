"""The speed of the models. These functions run in a child process, so that each model's memory goes with it."""

import itertools
import statistics
import tempfile
from pathlib import Path

from appliance.dream.night.reading import COMPARING, Reading, lay_out
from appliance.inference.catalogue import Role
from appliance.inference.task import Task
from appliance.measuring.corpus import note_and_question, statement
from appliance.measuring.outlook import Pace
from appliance.measuring.serving import timed

CALLS = 8
_SUMMARY_TOKENS = 40
_SECTION = (
    "Nightly backup\nThe backup of the billing database stopped at 02:14, for the third time this week.\n"
    "The log says that the upload to the storage server timed out after 300 seconds.\n"
    "The disk /srv on that server was 98% full, mostly with logs from March that nobody reads.\n"
    "Ana deleted the old logs and set them to be kept for 30 days. The backup then finished in 11 minutes.\n"
    "Still open: an alert for when the disk passes 80%, and a test of restoring from last night's copy."
)


def embedding_ms(path: Path, calls: int = CALLS) -> tuple[str, float, float]:
    """The engine, and its time for a question and for a note."""
    from appliance.inference.embedder import Embedder

    embedder = Embedder(path)
    notes = _median_ms(timed(lambda number: embedder.embed(note_and_question(number)[0]), range(10 * calls)))
    questions = _median_ms(timed(lambda number: embedder.embed(note_and_question(number)[1]), range(10 * calls)))
    return embedder.engine, questions, notes


def verdict_ms(role: Role, path: Path, threads: int, calls: int = CALLS) -> float:
    """The judge's or the grader's time for one pair of notes."""
    from appliance.inference.grader import Grader
    from appliance.inference.judge import Judge

    model = Judge(path, threads=threads) if role == "judge" else Grader(path, threads=threads)

    def ask(number: int) -> None:
        first, second = statement(number), statement(number + 1)
        if isinstance(model, Judge):
            model.score(first, second)
        else:
            model.choose(f"{first}\n{second}\nDo they have the same meaning?", ("yes", "no"))

    return _median_ms(timed(ask, range(calls)))


def shrunk_verdict_ms(role: Role, path: Path, threads: int) -> float:
    """The same for a 4-bit copy of the model."""
    from appliance.inference.shrink import shrink

    with tempfile.TemporaryDirectory(prefix="commonplace-bench-") as folder:
        shrink(path, copy := Path(folder) / "copy.gguf")
        return verdict_ms(role, copy, threads)


def time_night_model(path: Path, threads: int) -> Pace:
    from appliance.inference.chat import Chat

    chat, task = Chat(path, threads=threads), Task("Give the text a short title and a summary of one sentence.")

    def read_both_ways(number: int) -> None:
        for pair in itertools.permutations((statement(number), statement(number + 1))):
            chat.choose(COMPARING, lay_out(*pair), "", Reading._fields)

    return Pace(
        summary_seconds=timed(lambda _: chat.write(task, _SECTION, "", _SUMMARY_TOKENS), [0])[0],
        pair_seconds=timed(read_both_ways, [0, 2])[-1],  # the first also reads the instructions, as a night does once
    )


def _median_ms(seconds: list[float]) -> float:
    return statistics.median(seconds) * 1000
