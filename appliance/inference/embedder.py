"""Text to vector."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from appliance.core.cores import lower_priority
from appliance.core.errors import ModelUnavailable
from appliance.core.vector import Vector, make_vector
from appliance.inference.catalogue import GRANITE
from appliance.inference.native import NativeModel, Unsupported
from appliance.inference.probe import Probe, probe
from appliance.inference.thresholds import THRESHOLDS, Thresholds, estimate

if TYPE_CHECKING:
    from appliance.inference.llama_embedder import LlamaEmbedder

# In tokens. Many embedders have positions for more than they were trained on, as all-MiniLM-L6-v2 has.
WINDOW = 256
LONGER_WINDOWS = {GRANITE: 512}
SHARE = 8  # texts that a thread takes at a time

_probes: dict[tuple[str, str], Probe] = {}


class Embedder:
    """A sentence embedder that any number of threads may share.

    `threads` is for llama.cpp, as the native encoder works on its caller's thread; `kernel` is for the native encoder.
    """

    def __init__(self, path: Path, *, threads: int = 1, kernel: str | None = None) -> None:
        self._model = _load(path, threads, kernel)
        self.name: str = self._model.name  # as the file gives it, which may be not at all
        self.window = min(self._model.window, LONGER_WINDOWS.get(self.name, WINDOW))
        self.fingerprint: str = self._model.fingerprint
        self.dimensions: int = self._model.dimensions
        self.engine: str = self._model.engine

    def embed(self, text: str) -> Vector:
        """A vector of unit length. A long text gets the mean of the vectors of its parts, which are equally long."""
        return self.embed_all([text])[0]

    def embed_all(self, texts: Sequence[str], *, threads: int = 1) -> list[Vector]:
        """Exactly what `embed` gives for each text, in less time. Several threads work at a low priority."""
        if threads > 1 and len(texts) > SHARE:
            # The longest go first, so that no thread is left to finish a long share alone.
            different = sorted(set(texts), key=len, reverse=True)
            shares = (different[start : start + SHARE] for start in range(0, len(different), SHARE))
            with ThreadPoolExecutor(threads, "embed-all", lower_priority) as pool:
                made = dict(zip(different, chain.from_iterable(pool.map(self.embed_all, shares)), strict=True))
            return [made[text] for text in texts]
        cut = list(map(self._cut, texts))
        vectors = map(_unit, self._model.pool_all([part for parts in cut for part in parts]))
        return [make_vector(_mean(list(islice(vectors, len(parts)))), self.fingerprint) for parts in cut]

    def _cut(self, text: str) -> list[list[int]]:
        model = self._model
        tokens = model.tokenize(text.strip())
        room = self.window - len(model.opening) - len(model.closing)
        parts = max(1, math.ceil(len(tokens) / room))
        ends = [len(tokens) * part // parts for part in range(parts + 1)]
        return [[*model.opening, *tokens[start:end], *model.closing] for start, end in pairwise(ends)]

    def tokenize(self, text: str) -> Sequence[int]:
        """The places of the text's pieces in the model's vocabulary."""
        return self._model.tokenize(text)

    @property
    def probe(self) -> Probe:
        """It takes some thirty embeddings, once in a process."""
        if (key := (self.fingerprint, self.engine)) not in _probes:
            _probes[key] = probe(self.embed)
        return _probes[key]

    @cached_property
    def thresholds(self) -> Thresholds:
        """From the table, or for a model that is not in it, estimated."""
        if self.name in THRESHOLDS:
            return THRESHOLDS[self.name]
        return estimate(unrelated=self.probe.unrelated, multilingual=self.probe.multilingual)

    @property
    def common(self) -> Sequence[float] | None:
        """The direction that all its vectors lean in, unless that is too slight to matter."""
        return self.probe.common if self.thresholds.centred else None

    def close(self) -> None:
        """Free the model. A call in progress ends with its vector or with `ModelUnavailable`."""
        self._model.close()


def _load(path: Path, threads: int, kernel: str | None) -> "NativeModel | LlamaEmbedder":
    try:
        return NativeModel(path, "embedder", window=max(LONGER_WINDOWS.values()), kernel=kernel)
    except Unsupported:
        from appliance.inference.llama_embedder import LlamaEmbedder  # It brings llama.cpp and NumPy into memory.

        return LlamaEmbedder(path, window=WINDOW, threads=threads)


def _mean(vectors: list[list[float]]) -> list[float]:
    return vectors[0] if len(vectors) == 1 else _unit(list(map(sum, zip(*vectors, strict=True))))


def _unit(vector: Sequence[float]) -> list[float]:
    length = math.hypot(*vector)
    if not length:
        raise ModelUnavailable("The embedder gives only zeros, so its weights are damaged. Replace its file.")
    return [value / length for value in vector]
