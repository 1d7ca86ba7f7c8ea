"""The second reader of a night model's merges: a larger judge, which reads many languages."""

from pathlib import Path

from appliance.inference.native import NativeModel
from appliance.inference.scores import Entailment, read_entailment

WINDOW = 512


class Checker:
    """A DeBERTa classifier trained for natural language inference."""

    def __init__(self, path: Path, *, kernel: str | None = None) -> None:
        self._model = NativeModel(path, "checker", window=WINDOW, kernel=kernel)

    def score(self, premise: str, hypothesis: str) -> Entailment | None:
        """How the premise bears on the hypothesis, or None if the two do not fit in the model's window together."""
        model = self._model
        first, second = (model.tokenize(text.strip()) for text in (premise, hypothesis))
        tokens = [*model.opening, *first, *model.closing, *second, *model.closing]
        return read_entailment(model.labels, model.pool(tokens)) if len(tokens) <= model.window else None
