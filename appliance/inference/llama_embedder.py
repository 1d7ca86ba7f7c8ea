"""An embedder that the native encoder does not run, in llama.cpp."""

from collections.abc import Sequence
from pathlib import Path

import llama_cpp as llama

from appliance.inference.runtime import Runtime


class LlamaEmbedder:
    """Threads may share one; they take turns."""

    engine = "llama.cpp"

    def __init__(self, path: Path, *, window: int, threads: int = 1) -> None:
        self._runtime = Runtime(path, "embedder", _embeds, window=window, threads=threads)
        self.opening, self.closing = self._runtime.frame()
        self.fingerprint = self._runtime.fingerprint
        self.name = self._runtime.field("general.name")
        self.window: int = self._runtime.window
        self.dimensions: int = llama.llama_model_n_embd_out(self._runtime.model)

    def tokenize(self, text: str) -> Sequence[int]:
        """The text's tokens."""
        with self._runtime.turn():
            tokens = self._runtime.tokenize(text)
            if tokens or self.opening or self.closing:
                return tokens
            return self._runtime.tokenize(".")  # llama.cpp refuses an input of no tokens at all.

    def pool(self, tokens: Sequence[int]) -> Sequence[float]:
        """The embedding of one input."""
        with self._runtime.turn():
            return self._runtime.pool(tokens, self.dimensions)

    def pool_all(self, inputs: Sequence[Sequence[int]]) -> list[Sequence[float]]:
        """The embedding of each input."""
        return list(map(self.pool, inputs))

    def close(self) -> None:
        """Free the model once the call in progress has ended."""
        self._runtime.close()


def _embeds(runtime: Runtime) -> bool:
    return runtime.pooling in (
        llama.LLAMA_POOLING_TYPE_MEAN,
        llama.LLAMA_POOLING_TYPE_CLS,
        llama.LLAMA_POOLING_TYPE_LAST,
    )
