"""Read a safetensors file a few rows at a time.

The safetensors library maps the file, and every page it has read then counts as the process's memory.
"""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

_VALUE_BYTES = {"F32": 4, "F16": 2, "BF16": 2}
_BLOCK_VALUES = 1 << 18


@dataclass(frozen=True)
class Tensor:
    """Where a tensor of floats lies in a file."""

    path: Path
    offset: int
    shape: tuple[int, ...]
    kind: str = "F32"
    head_rows: int | None = None  # set to have each run of so many rows interleaved, its first half with its second

    @property
    def size(self) -> int:
        """Its length in bytes, as 32-bit floats."""
        return math.prod(self.shape) * 4

    @property
    def value_bytes(self) -> int:
        return _VALUE_BYTES[self.kind]

    def first_rows(self, count: int) -> "Tensor":
        """The start of a matrix."""
        rows, width = self.shape
        return replace(self, shape=(min(rows, count), width))

    def without_first_rows(self, count: int) -> "Tensor":
        """The rest of a matrix."""
        rows, width = self.shape
        return replace(self, offset=self.offset + count * width * self.value_bytes, shape=(rows - count, width))

    def blocks(self) -> Iterator[NDArray[np.float32]]:
        """Its values, as matrices of whole rows of about a megabyte each."""
        rows, width = math.prod(self.shape[:-1]), self.shape[-1]
        step = self.head_rows or max(1, _BLOCK_VALUES // width)
        with self.path.open("rb") as file:
            file.seek(self.offset)
            for first in range(0, rows, step):
                count = min(step, rows - first)
                data = file.read(count * width * self.value_bytes)
                if self.kind == "BF16":  # it is the upper half of a float32
                    data = (np.frombuffer(data, dtype="<u2").astype("<u4") << 16).tobytes()
                values = np.frombuffer(data, dtype="<f2" if self.kind == "F16" else "<f4").astype("<f4", copy=False)
                if self.head_rows:
                    values = values.reshape(2, count // 2, width).swapaxes(0, 1)
                yield values.reshape(count, width)


def read_index(path: Path) -> dict[str, Tensor]:
    """The file's tensors of floats by name."""
    with path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        start = file.tell()
    return {
        name: Tensor(path, start + entry["data_offsets"][0], tuple(entry["shape"]), entry["dtype"])
        for name, entry in header.items()
        if entry.get("dtype") in _VALUE_BYTES
    }
