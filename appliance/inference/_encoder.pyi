"""The C encoder in native/. Tokens travel as the bytes of an array("I"), and results as those of an array("f")."""

from mmap import mmap
from typing import final

def kernels() -> list[str]:
    """The kernels that this processor can run, best first."""

@final
class Encoder:
    """A BERT model that reads its weights from `file`, and holds on to it. Threads may share one.

    Raises ValueError for a damaged file, NotImplementedError for another kind of model, LookupError for a bad kernel.
    """

    kernel: str
    classifies: bool
    outputs: int
    window: int
    type_count: int
    opening: int
    separator: int
    lowercase: bool
    strip_accents: bool

    def __new__(cls, file: mmap | bytes, *, kernel: str | None = None) -> Encoder: ...
    def tokenize(self, words: bytes, /) -> bytes:
        """The tokens of normalised UTF-8 words that have spaces between them."""

    def run(self, tokens: bytes, second: int, /) -> bytes:
        """The pooled vector or the logits. Tokens from position `second` on have type 1."""
