"""One bit a dimension, by which a search picks the passages to compare in full.

The table `signs` has a row for each vector. To scan it takes too long in a large memory, so it is also held crosswise
in memory: one big integer for each dimension, in which bit n is of row n. One operation on such a plane does its work
for all the rows. Rows are only added and removed, and `lost_signs` lists the removals, so the planes catch up by
reading the end of each table.
"""

import heapq
import operator
import re
import threading
from array import array
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import apsw

from appliance.index.database import select
from appliance.index.schema import as_json

MOST_LOOSE = 64  # new rows that are compared one by one, as adding any number to the planes costs about the same
PAGE = 16_384  # rows

_DIGITS = [bytes(b"01"[byte >> bit & 1] for byte in range(256)) for bit in range(8)]


class _Planes(NamedTuple):
    version: int  # of the schema, which changes with the embedder
    end: int  # the number of the first row that they lack
    losses: int  # the last that they know of
    dimensions: Sequence[int]
    partitions: dict[int, int]  # the rows of each
    lost: int


def common(db: apsw.Connection) -> bytes | None:
    """The direction that all the embedder's vectors lean in, as floats, if it has one."""
    found: bytes | None = db.execute("SELECT common FROM state").get
    return found


def centre(db: apsw.Connection, vector: bytes) -> Sequence[float]:
    """A stored vector less that direction. Left in, it would make many bits alike in all."""
    values = array("b", vector)
    if (stored := common(db)) is None:
        return values
    direction = array("f", stored)
    lean: float = sum(map(operator.mul, values, direction))
    return [value - lean * part for value, part in zip(values, direction, strict=False)]


def add(db: apsw.Connection, passage: int, partition: int, vector: bytes) -> None:
    bits = int("".join(["1" if value > 0 else "0" for value in reversed(centre(db, vector))]), 2)
    row = (passage, partition, bits.to_bytes(len(vector) // 8, "little"))
    db.execute("INSERT INTO signs (passage, partition, bits) VALUES (?, ?, ?)", row)


class Signs:
    """Any thread may use it, each with its own view of the index."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._planes: _Planes | None = None

    def forget(self) -> None:
        """For when the index's file has been replaced."""
        self._planes = None

    def find_closest(self, db: apsw.Connection, partitions: Collection[int], vector: bytes, reach: int) -> list[int]:
        """Fewer than `reach` passages, whose signs differ least from the vector's. Of equals it takes all or none.

        Only the half of the dimensions counts in which the vector is strongest: the other signs are mostly noise.
        """
        planes, values = self._catch_up(db), centre(db, vector)
        strongest = sorted(range(len(values)), key=list(map(abs, values)).__getitem__)[len(values) // 2 :]
        positive = [dimension for dimension in strongest if values[dimension] > 0]
        negative = [dimension for dimension in strongest if values[dimension] <= 0]
        among = 0
        for partition in partitions:
            among |= planes.partitions.get(partition, 0)
        among &= ~planes.lost
        nearer, bound = _pick_least(_count_differences(planes, among, positive, negative), among, reach)

        counted, ones = _as_integer(strongest), _as_integer(positive)
        found = [
            (((int.from_bytes(bits, "little") ^ ones) & counted).bit_count(), passage)
            for passage, partition, bits in select(
                db,
                "SELECT passage, partition, bits FROM json_each(?) CROSS JOIN signs ON sign = value"
                " UNION ALL SELECT passage, partition, bits FROM signs WHERE sign >= ?",
                (as_json(one.start() for one in re.finditer("1", f"{nearer:b}"[::-1])), planes.end),
            )
            if partition in partitions
        ]
        if len(found) >= reach:
            bound = min(bound, heapq.nsmallest(reach, found)[-1][0])
        return [passage for differences, passage in found if differences < bound]

    def _catch_up(self, db: apsw.Connection) -> _Planes:
        """The planes may be ahead of this view. A row that it lacks is then not found when it is looked up."""
        version = db.pragma("schema_version")
        last, losses = db.execute(
            "SELECT (SELECT coalesce(max(sign), 0) FROM signs), (SELECT coalesce(max(loss), 0) FROM lost_signs)"
        ).get
        with self._lock:
            planes = self._planes
            if planes is None or planes.version != version:
                planes = _Planes(version, 0, losses, (), {}, 0)
            while last - planes.end >= MOST_LOOSE:
                planes = _extend(db, planes, min(last + 1, planes.end + PAGE))
            if losses > planes.losses:
                lost = select(db, "SELECT sign FROM lost_signs WHERE loss > ?", (planes.losses,))
                planes = planes._replace(losses=losses, lost=planes.lost | _as_integer([sign for (sign,) in lost]))
            self._planes = planes
        return planes


def _extend(db: apsw.Connection, planes: _Planes, end: int) -> _Planes:
    start = planes.end
    found = select(db, "SELECT sign - ?1, partition, bits FROM signs WHERE sign >= ?1 AND sign < ?2", (start, end))
    if not found:
        return planes._replace(end=end)
    width = len(found[0][2])
    rows, members = [bytes(width)] * (end - start), defaultdict(list)
    for place, partition, bits in found:
        rows[place] = bits
        members[partition].append(place)
    last_first = b"".join(reversed(rows))
    columns = (last_first[byte::width] for byte in range(width))
    new = (int(column.translate(digits), 2) << start for column in columns for digits in _DIGITS)
    grown = {each: planes.partitions.get(each, 0) | _as_integer(places) << start for each, places in members.items()}
    dimensions = list(map(operator.or_, planes.dimensions or [0] * 8 * width, new))
    return planes._replace(end=end, dimensions=dimensions, partitions=planes.partitions | grown)


def _count_differences(planes: _Planes, among: int, positive: Sequence[int], negative: Sequence[int]) -> list[int]:
    """Each row's count in binary, as a plane for each digit, the lowest first."""
    if not among:
        return []
    zeros = (planes.dimensions[dimension] ^ among for dimension in positive)
    digits: list[int] = []
    terms = [*zeros, *(planes.dimensions[dimension] for dimension in negative)]
    while terms:
        total, carries = terms.pop(), []
        while terms:
            one, other = terms.pop(), terms.pop() if terms else 0
            either = one ^ other
            carries.append(one & other | either & total)
            total ^= either
        digits.append(total)
        terms = carries
    return digits


def _pick_least(digits: Sequence[int], among: int, reach: int) -> tuple[int, float]:
    """The rows with less than the count that is the `reach`th from the least, and that count."""
    if among.bit_count() < reach:
        return among, float("inf")
    less, count = 0, 0
    for digit in reversed(digits):
        higher = among & digit
        lower = among ^ higher
        is_enough = (less | lower).bit_count() >= reach
        less, among, count = (less, lower, 2 * count) if is_enough else (less | lower, higher, 2 * count + 1)
    return less, count


def _as_integer(places: Collection[int]) -> int:
    """With ones in these places."""
    digits = bytearray(b"0") * (max(places, default=0) + 1)
    for place in places:
        digits[place] = 49  # "1"
    return int(digits[::-1], 2)
