"""The C encoder in native/. Tokens travel as the bytes of an array("I"), and results as those of an array("f")."""

from typing import BinaryIO, final

def kernels() -> list[str]:
    """The kernels that this processor can run and that agree with the portable one, best first."""

@final
class Encoder:
    """A BERT model that reads its weights from `file`, which it keeps open for itself. Threads may share one.

    Raises ValueError for a damaged file, NotImplementedError for another kind of model, LookupError for a bad kernel.
    """

    name: str
    kernel: str
    classifies: bool
    labels: list[str]
    outputs: int
    window: int
    type_count: int
    opening: int
    separator: int
    tokenizes: bool  # false for byte pairs, where `tokenize` raises NotImplementedError
    is_unigram: bool
    lowercase: bool
    strip_accents: bool

    def __new__(cls, file: BinaryIO, *, kernel: str | None = None) -> Encoder: ...
    def tokenize(self, text: bytes, /) -> bytes:
        """The tokens of UTF-8 text. WordPiece takes it as normalised words that have spaces between them."""

    def run(self, *inputs: tuple[bytes, int]) -> bytes:
        """The pooled vector or the logits of each input, end to end. It can raise OSError.

        An input is its tokens, and the position from which they have type 1.
        """
