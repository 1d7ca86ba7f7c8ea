"""Does one text say all that another says, or clash with it?"""

import re
from pathlib import Path

import llama_cpp as llama

from appliance.inference.native import NativeModel, Unsupported
from appliance.inference.runtime import Runtime
from appliance.inference.scores import LABELS, Entailment, read_entailment

WINDOW = 512
# The words of running text, as opposed to paths and the like. A script without spaces has long ones.
_PLAIN_WORD = re.compile(r"[\u3040-\u9fff]+|(?<![\w./@-])[^\W\d_]++(?![/@_-]|\.\w)")
# A tokenizer has one token for most words of a language that its model knows, and cuts other words into pieces.
_MOST_CUT = 0.42
_WEIGHT_OF_A_NAME = 0.25  # names come from any language


class Judge:
    """A RoBERTa-style classifier trained for natural language inference.

    It runs on the native encoder with llama.cpp's tokenizer. A file that the encoder cannot run, such as the 4-bit
    copy, is left to llama.cpp altogether. `threads` is for llama.cpp, and `kernel` for the native encoder.
    """

    def __init__(self, path: Path, *, threads: int = 1, kernel: str | None = None) -> None:
        self._native: NativeModel | None = None
        try:
            self._native = native = NativeModel(path, "judge", window=WINDOW, kernel=kernel)
        except Unsupported:
            self._runtime = Runtime(path, "judge", _judges, window=WINDOW, threads=threads)
            self._labels, self._window, self.engine = _labels(self._runtime), self._runtime.window, "llama.cpp"
        else:
            self._labels, self._window, self.engine = native.labels, native.window, native.engine
            self._runtime = Runtime(path, "judge", lambda _: _are_known(native.labels), window=None, threads=1)
        self._opening, self._closing = self._runtime.frame()
        self.fingerprint: str = self._runtime.fingerprint

    def score(self, premise: str, hypothesis: str) -> Entailment | None:
        """How the premise bears on the hypothesis, or None if the two do not fit in the model's window together."""
        with self._runtime.turn():
            first, second = self._runtime.tokenize(premise), self._runtime.tokenize(hypothesis)
            tokens = [*self._opening, *first, *self._closing, *self._closing, *second, *self._closing]
            if len(tokens) > self._window:
                return None
            logits = self._native.pool(tokens) if self._native else self._runtime.pool(tokens, len(LABELS))
        return read_entailment(self._labels, logits)

    def reads(self, text: str) -> bool:
        """Whether the text is in a language that the model knows."""
        weights = {word.lower(): 1 if word == word.lower() else _WEIGHT_OF_A_NAME for word in _PLAIN_WORD.findall(text)}
        with self._runtime.turn():
            cut = sum(weight for word, weight in weights.items() if len(self._runtime.tokenize(f" {word}")) > 1)
        return cut <= _MOST_CUT * (sum(weights.values()) + 1)  # a few rare words prove little

    def close(self) -> None:
        """Free the model."""
        self._runtime.close()
        if self._native:
            self._native.close()


def _are_known(labels: list[str]) -> bool:
    return sorted(labels) == sorted(LABELS)


def _labels(runtime: Runtime) -> list[str]:
    count = llama.llama_model_n_cls_out(runtime.model)
    labels = (llama.llama_model_cls_label(runtime.model, number) or b"" for number in range(count))
    return [label.decode(errors="replace").lower() for label in labels]


def _judges(runtime: Runtime) -> bool:
    # llama.cpp gives every token the first type, so a model that tells the two texts apart by type would score wrongly.
    return (
        runtime.pooling == llama.LLAMA_POOLING_TYPE_RANK
        and runtime.field("tokenizer.ggml.token_type_count") == "1"
        and _are_known(_labels(runtime))
    )
