"""The index's arithmetic on vectors, in native/index/. Floats travel as the bytes of an array("f").

`common` is the direction that all the embedder's vectors lean in, if there is one. It is taken out before signs are.
"""

from array import array

def quantize(floats: bytes, /) -> bytes:
    """The direction in signed bytes, padded so that its signs fill whole bytes."""

def take_signs(vector: bytes, common: bytes | None, /) -> bytes:
    """A bit for each dimension, set where the vector is positive."""

def mark_strongest(vector: bytes, common: bytes | None, /) -> bytes:
    """A bit for each dimension, set for the half in which the vector is farthest from zero."""

def find_closest(
    rows: bytearray, partitions: array[int], allowed: bytes, signs: bytes, counted: bytes, reach: int, /
) -> list[int]:
    """The places of fewer than `reach` rows that differ least from `signs` in the `counted` bits.

    Of equals it takes all or none. A row takes part if `allowed` has a byte other than zero for its partition.
    """
