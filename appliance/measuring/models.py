"""The speed of the models. These functions run in a child process, so that each model's memory goes with it."""

import statistics
import tempfile
from pathlib import Path

from appliance.inference.catalogue import Role
from appliance.measuring.corpus import note_and_question, statement
from appliance.measuring.serving import timed

CALLS = 8


def embedding_ms(path: Path) -> tuple[str, float, float]:
    """The engine, and its time for a question and for a note."""
    from appliance.inference.embedder import Embedder

    embedder = Embedder(path)
    notes = _median_ms(timed(lambda number: embedder.embed(note_and_question(number)[0]), range(10 * CALLS)))
    questions = _median_ms(timed(lambda number: embedder.embed(note_and_question(number)[1]), range(10 * CALLS)))
    return embedder.engine, questions, notes


def verdict_ms(role: Role, path: Path, threads: int) -> float:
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

    return _median_ms(timed(ask, range(CALLS)))


def shrunk_verdict_ms(role: Role, path: Path, threads: int) -> float:
    """The same for a 4-bit copy of the model."""
    from appliance.inference.shrink import shrink

    with tempfile.TemporaryDirectory(prefix="commonplace-bench-") as folder:
        shrink(path, copy := Path(folder) / "copy.gguf")
        return verdict_ms(role, copy, threads)


def _median_ms(seconds: list[float]) -> float:
    return statistics.median(seconds) * 1000
