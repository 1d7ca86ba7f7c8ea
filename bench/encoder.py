"""Time the native encoder beside llama.cpp and ONNX Runtime, on one thread: python -m bench.encoder

Every engine gets the same tokens and gives a pooled vector. They take turns, so a busy machine slows them alike, and
the clock is the process's CPU time.
"""

import ctypes
import importlib
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import click
import llama_cpp as llama
import numpy as np

from appliance.dream.wording.faithful import measure_cosine
from appliance.inference.catalogue import GRANITE, MINILM, catalogue
from appliance.inference.embedder import WINDOW
from appliance.inference.native import NativeModel, kernels
from appliance.inference.pull import pull
from appliance.inference.runtime import Runtime

Engine = Callable[[Sequence[int]], Sequence[float]]

TEXT = "The staging database listens on port 5433, and Ana moved its nightly backup to four in the morning. " * 20
CALLS_A_TURN = 3


def llama_engines(path: Path, cleanup: ExitStack) -> Iterator[tuple[str, Engine]]:
    """llama.cpp through its C interface, with and without flash attention."""
    runtime = cleanup.enter_context(closing(Runtime(path, "embedder", lambda _: True, window=WINDOW, threads=1)))
    width = llama.llama_model_n_embd_out(runtime.model)

    def engine(attention: int) -> Engine:
        options = llama.llama_context_default_params()
        options.n_ctx = options.n_batch = options.n_ubatch = WINDOW
        options.n_threads = options.n_threads_batch = 1
        options.embeddings = True
        options.flash_attn_type = attention
        if not (context := llama.llama_init_from_model(runtime.model, options)):
            raise click.ClickException("llama.cpp could not start. Free some memory and try again.")
        cleanup.callback(llama.llama_free, context)

        def run(tokens: Sequence[int]) -> Sequence[float]:
            buffer = (ctypes.c_int32 * len(tokens))(*tokens)
            llama.llama_encode(context, llama.llama_batch_get_one(buffer, len(tokens)))
            return list(map(float, llama.llama_get_embeddings_seq(context, 0)[:width]))

        return run

    yield "llama.cpp flash", engine(llama.LLAMA_FLASH_ATTN_TYPE_ENABLED)
    yield "llama.cpp plain", engine(llama.LLAMA_FLASH_ATTN_TYPE_DISABLED)


def onnx_engine(path: Path) -> Engine:
    """ONNX Runtime with all its graph optimisations."""
    try:
        onnx = importlib.import_module("onnxruntime")
    except ImportError:
        raise click.ClickException("--onnx needs ONNX Runtime. Run `pip install onnxruntime`.") from None
    options = onnx.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnx.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])

    def run(tokens: Sequence[int]) -> Sequence[float]:
        ids = np.array([tokens], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vector: list[float] = session.run(None, inputs)[0][0].mean(axis=0).tolist()
        return vector

    return run


def measure(engines: dict[str, Engine], tokens: Sequence[int], rounds: int) -> dict[str, float]:
    """Each engine's median milliseconds a call."""
    samples: dict[str, list[float]] = {name: [] for name in engines}
    for _ in range(rounds):
        for name, run in engines.items():
            for _ in range(CALLS_A_TURN):
                start = time.process_time()
                run(tokens)
                samples[name].append((time.process_time() - start) * 1000)
    return {name: statistics.median(times) for name, times in samples.items()}


@click.command(help=__doc__)
@click.option(
    "--onnx",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The file onnx/model_quantized.onnx of Xenova/all-MiniLM-L6-v2.",
)
@click.option("--tokens", "lengths", type=click.IntRange(2, WINDOW), multiple=True, default=(12, 40), show_default=True)
@click.option("--rounds", type=click.IntRange(1), default=40, show_default=True)
def main(onnx: Path | None, lengths: tuple[int, ...], rounds: int) -> None:
    name = MINILM if onnx else GRANITE  # the engines must run one model
    path = pull(next(model for model in catalogue(everything=True) if model.name == name), lambda _: None)
    natives = [NativeModel(path, "embedder", window=WINDOW, kernel=kernel) for kernel in kernels()]
    best = natives[0]
    with ExitStack() as cleanup:
        engines: dict[str, Engine] = {model.engine: model.pool for model in natives}
        engines.update(llama_engines(path, cleanup))
        if onnx:
            engines["ONNX Runtime int8"] = onnx_engine(onnx)
        click.echo(f"{'tokens':>6}  {'engine':<18}{'ms':>8}{'× ' + best.engine:>18}{'cosine to llama.cpp':>22}")
        for length in lengths:
            tokens = [*best.opening, *best.tokenize(TEXT)[: length - 2], *best.closing]
            reference = engines["llama.cpp flash"](tokens)
            times = measure(engines, tokens, rounds)
            for name, run in engines.items():
                ratio, agreement = times[name] / times[best.engine], measure_cosine(run(tokens), reference)
                click.echo(f"{length:>6}  {name:<18}{times[name]:>8.2f}{ratio:>18.2f}{agreement:>22.4f}")


if __name__ == "__main__":
    main()
