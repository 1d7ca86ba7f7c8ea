"""One GGUF file mapped into the native encoder."""

import math
from array import array
from collections.abc import Sequence
from pathlib import Path

from appliance.core.errors import Invalid, ModelUnavailable
from appliance.inference._encoder import Encoder, kernels
from appliance.inference.cache import REMEDY, sound_fingerprint
from appliance.inference.catalogue import Role
from appliance.inference.words import WordRules

__all__ = ["NativeModel", "Unsupported", "kernels"]


class Unsupported(ModelUnavailable):
    """The file may be sound, but it is not a model that the native encoder runs."""


class NativeModel:
    """An embedder or a classifier. Any number of threads may run it at once, and any of them may close it."""

    def __init__(self, path: Path, role: Role, *, window: int, kernel: str | None = None) -> None:
        if kernel is not None and kernel not in kernels():
            raise Invalid(f"This processor has no kernel called {kernel!r}. Choose {', '.join(kernels())}.")
        self._subject = f"The {role} {path}"
        self.fingerprint = sound_fingerprint(path, role)
        encoder = self._map(path, role, kernel)
        self.labels = [label.lower() for label in encoder.labels]
        if not _suits(encoder, role):
            raise ModelUnavailable(
                f"{self._subject} is the wrong kind of model for that role. "
                "Choose another in the settings; docs/running-the-box.md says what each role takes."
            )
        self._encoder: Encoder | None = encoder
        self._rules = WordRules(lowercase=encoder.lowercase, strip_accents=encoder.strip_accents)
        self.name = encoder.name
        self.engine = f"native {encoder.kernel}"
        self.window = min(window, encoder.window)
        self.dimensions = encoder.outputs
        self.opening, self.closing = [encoder.opening], [encoder.separator]

    def _map(self, path: Path, role: Role, kernel: str | None) -> Encoder:
        try:
            with path.open("rb") as file:
                encoder = Encoder(file, kernel=kernel)
            if role != "judge" and not encoder.tokenizes:  # the judge borrows llama.cpp's tokenizer
                raise NotImplementedError("it has neither WordPiece nor sorted Unigram pieces")
            return encoder
        except OSError as error:
            raise ModelUnavailable(f"Cannot read the model {path}: {error.strerror}. {REMEDY}") from error
        except ValueError as error:
            raise ModelUnavailable(f"{self._subject} is damaged: {error}. {REMEDY}") from error
        except NotImplementedError as error:
            raise Unsupported(
                f"{self._subject} is the wrong kind of model for the native encoder: {error}. "
                "Choose another in the settings; docs/running-the-box.md says what each role takes."
            ) from error

    def tokenize(self, text: str) -> Sequence[int]:
        """The text's tokens. "[SEP]" and its like are plain text."""
        encoder = self._open()
        normalized = text if encoder.is_unigram else text.translate(self._rules)  # Unigram's rules are in the file.
        return array("I", encoder.tokenize(normalized.encode(errors="replace")))

    def pool(self, first: Sequence[int], second: Sequence[int] = ()) -> Sequence[float]:
        """The embedding, or the logits, of one input. Its `second` part has token type 1."""
        return self._run([(array("I", [*first, *second]).tobytes(), len(first))])

    def pool_all(self, inputs: Sequence[Sequence[int]]) -> list[Sequence[float]]:
        """What `pool` gives for each input, in less time."""
        values = self._run([(array("I", tokens).tobytes(), len(tokens)) for tokens in inputs])
        return [values[start : start + self.dimensions] for start in range(0, len(values), self.dimensions)]

    def _run(self, inputs: list[tuple[bytes, int]]) -> Sequence[float]:
        try:
            values = array("f", self._open().run(*inputs))
        except MemoryError:
            raise ModelUnavailable(f"{self._subject} ran out of memory. Free some and try again.") from None
        except OSError as error:
            raise ModelUnavailable(f"{self._subject} cannot be read: {error.strerror}. {REMEDY}") from error
        if not math.isfinite(sum(values)):
            raise ModelUnavailable(f"{self._subject} gives no usable numbers, so its weights are damaged. {REMEDY}")
        return values

    def close(self) -> None:
        """Unmap the file as soon as the calls in progress have ended. Closing twice is harmless."""
        self._encoder = None

    def _open(self) -> Encoder:
        if (encoder := self._encoder) is None:
            raise ModelUnavailable(f"{self._subject} has been closed. Load it again to use it.")
        return encoder


def _suits(encoder: Encoder, role: Role) -> bool:
    if role == "reranker":
        return encoder.classifies and encoder.outputs == 1 and encoder.type_count > 1
    if role in ("judge", "checker"):
        return encoder.classifies and encoder.outputs == len(encoder.labels) and encoder.type_count == 1
    return not encoder.classifies
