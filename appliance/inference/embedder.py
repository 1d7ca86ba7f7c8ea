"""Text to vector."""

import math
from array import array
from pathlib import Path

import llama_cpp as llama

from appliance.core.errors import ModelUnavailable
from appliance.inference.runtime import Runtime

# The length that all-MiniLM-L6-v2's publisher uses it at. A longer window also costs the server more memory.
WINDOW = 256


class Embedder:
    """A sentence embedder that any number of threads may share."""

    def __init__(self, path: Path, *, threads: int = 1) -> None:
        self._runtime = Runtime(path, "embedder", _embeds, window=WINDOW, threads=threads)
        self._opening, self._closing = self._runtime.frame()
        self.fingerprint: str = self._runtime.fingerprint
        self.dimensions: int = llama.llama_model_n_embd_out(self._runtime.model)

    def embed(self, text: str) -> "array[float]":
        """A vector of unit length. A long text gets the mean of the vectors of its parts, which are equally long."""
        with self._runtime.turn():
            tokens = self._runtime.tokenize(text)
            if not (tokens or self._opening or self._closing):
                tokens = self._runtime.tokenize(".")  # llama.cpp refuses an input of no tokens at all.
        room = self._runtime.window - len(self._opening) - len(self._closing)
        parts = max(1, math.ceil(len(tokens) / room))
        total = [0.0] * self.dimensions
        for part in range(parts):
            window = tokens[len(tokens) * part // parts : len(tokens) * (part + 1) // parts]
            with self._runtime.turn():
                vector = self._runtime.pool([*self._opening, *window, *self._closing], self.dimensions)
            total = [so_far + value for so_far, value in zip(total, _unit(vector), strict=True)]
        return array("f", _unit(total))

    def close(self) -> None:
        """Free the model."""
        self._runtime.close()


def _embeds(runtime: Runtime) -> bool:
    return runtime.pooling in (
        llama.LLAMA_POOLING_TYPE_MEAN,
        llama.LLAMA_POOLING_TYPE_CLS,
        llama.LLAMA_POOLING_TYPE_LAST,
    )


def _unit(vector: list[float]) -> list[float]:
    length = math.hypot(*vector)
    if not length:
        raise ModelUnavailable("The embedder gives only zeros, so its weights are damaged. Replace its file.")
    return [value / length for value in vector]
