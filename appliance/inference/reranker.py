"""How well does a passage answer a query?"""

from pathlib import Path

from appliance.core.errors import Invalid
from appliance.inference.native import NativeModel

WINDOW = 256
_SMALLEST_WINDOW = 8
# Text is cut to this many characters for each token of the window before it is read at all. Prose has about five.
_CHARACTERS = 32


class Reranker:
    """A cross-encoder that any number of threads may share. Its `window`, in tokens, bounds the time of a call."""

    def __init__(self, path: Path, *, window: int = WINDOW, kernel: str | None = None) -> None:
        if window < _SMALLEST_WINDOW:
            raise Invalid(f"A window of {window} tokens has no room for text. Give it {_SMALLEST_WINDOW} or more.")
        self._model = NativeModel(path, "reranker", window=window, kernel=kernel)
        self.fingerprint: str = self._model.fingerprint
        self.engine: str = self._model.engine

    def score(self, query: str, passage: str) -> float:
        """The logit: higher is better. A pair that is too long loses the end of its longer text first."""
        model = self._model
        asked, found = (model.tokenize(text[: model.window * _CHARACTERS]) for text in (query, passage))
        room = model.window - len(model.opening) - 2 * len(model.closing)
        asked = asked[: max(room // 2, room - len(found))]
        found = found[: room - len(asked)]
        return model.pool([*model.opening, *asked, *model.closing], [*found, *model.closing])[0]

    def close(self) -> None:
        """Free the model."""
        self._model.close()
