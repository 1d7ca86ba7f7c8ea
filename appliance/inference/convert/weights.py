"""Read a safetensors file a few rows at a time.

The safetensors library maps the file, and every page it has read then counts as the process's memory.
"""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

_FLOAT_BYTES = 4
_BLOCK_VALUES = 1 << 18


@dataclass(frozen=True)
class Tensor:
    """Where a tensor of 32-bit floats lies in a file."""

    path: Path
    offset: int
    shape: tuple[int, ...]

    @property
    def size(self) -> int:
        """Its length in bytes."""
        return math.prod(self.shape) * _FLOAT_BYTES

    def first_rows(self, count: int) -> "Tensor":
        """The start of a matrix."""
        rows, width = self.shape
        return Tensor(self.path, self.offset, (min(rows, count), width))

    def without_first_rows(self, count: int) -> "Tensor":
        """The rest of a matrix."""
        rows, width = self.shape
        return Tensor(self.path, self.offset + count * width * _FLOAT_BYTES, (rows - count, width))

    def blocks(self) -> Iterator[NDArray[np.float32]]:
        """Its values, as matrices of whole rows of about a megabyte each."""
        rows, width = math.prod(self.shape[:-1]), self.shape[-1]
        step = max(1, _BLOCK_VALUES // width)
        with self.path.open("rb") as file:
            file.seek(self.offset)
            for first in range(0, rows, step):
                count = min(step, rows - first)
                yield np.frombuffer(file.read(count * width * _FLOAT_BYTES), dtype="<f4").reshape(count, width)


def read_index(path: Path) -> dict[str, Tensor]:
    """The file's 32-bit float tensors by name."""
    with path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        start = file.tell()
    return {
        name: Tensor(path, start + entry["data_offsets"][0], tuple(entry["shape"]))
        for name, entry in header.items()
        if entry.get("dtype") == "F32"
    }
