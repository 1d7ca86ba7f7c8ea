"""Time the judge on the native encoder beside llama.cpp, and compare their verdicts: python -m bench.judge

Both judge the labelled pairs of bench/data, in turn and on one thread, and the clock is the process's CPU time. The
verdict is the likeliest of the three labels.
"""

import json
import statistics
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import click
import numpy as np

from appliance.inference.catalogue import catalogue
from appliance.inference.judge import WINDOW, Judge
from appliance.inference.native import NativeModel, kernels
from appliance.inference.pull import pull
from appliance.inference.runtime import Runtime
from appliance.inference.scores import softmax

Engine = Callable[[str, str], Sequence[float] | None]


def llama_engine(path: Path, cleanup: ExitStack) -> Engine:
    runtime = cleanup.enter_context(closing(Runtime(path, "judge", lambda _: True, window=WINDOW, threads=1)))
    opening, end = runtime.frame()
    labels = NativeModel(path, "judge", window=WINDOW).labels

    def score(first: str, second: str) -> Sequence[float]:
        logits = runtime.pool([*opening, *runtime.tokenize(first), *end, *end, *runtime.tokenize(second), *end], 3)
        return softmax([logits[labels.index(label)] for label in ("entailment", "neutral", "contradiction")])

    return score


@click.command(help=__doc__)
@click.option("--every", type=click.IntRange(1), default=1, help="Take only every nth pair.")
@click.option("--kernel", "chosen", type=click.Choice(kernels()), multiple=True, default=kernels()[:1])
def main(every: int, chosen: tuple[str, ...]) -> None:
    path = pull(next(model for model in catalogue() if model.role == "judge"), lambda _: None)
    files = sorted((Path(__file__).parent / "data").glob("pairs*.jsonl"))
    pairs = [json.loads(line) for file in files for line in file.read_text().splitlines()][::every]
    with ExitStack() as cleanup:
        judges = [cleanup.enter_context(closing(Judge(path, kernel=kernel))) for kernel in chosen]
        engines = {"llama.cpp": llama_engine(path, cleanup)} | {judge.engine: judge.score for judge in judges}
        times: dict[str, list[float]] = {name: [] for name in engines}
        scores: dict[str, list[Sequence[float] | None]] = {name: [] for name in engines}
        for pair in pairs:
            for name, score in engines.items():
                start = time.process_time()
                scores[name].append(score(pair["a"], pair["b"]))
                times[name].append((time.process_time() - start) * 1000)
    reference = np.array(scores["llama.cpp"])
    for name in engines:
        found, median = np.array(scores[name]), statistics.median(times[name])
        gaps = abs(found - reference).max(axis=1)
        changed = found.argmax(axis=1) != reference.argmax(axis=1)
        click.echo(
            f"{name:<16}{median:6.1f} ms, {statistics.median(times['llama.cpp']) / median:.1f} times as fast; "
            f"probabilities differ by {gaps.mean():.4f} on average and {gaps.max():.3f} at most; "
            f"{changed.sum()} of {len(pairs)} verdicts change"
        )
        if changed.any():
            click.echo(f"{'':<16}llama.cpp gave the surest of those {reference[changed].max():.2f}")


if __name__ == "__main__":
    main()
