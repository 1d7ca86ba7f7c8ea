"""One bit a dimension, by which a search picks the passages to compare in full.

The table `signs` has a row for each vector. To read it takes too long, so a copy is held in memory and scanned in C.
Rows are only added and removed, and `lost_signs` lists the removals, so the copy catches up by reading the end of each
table.
"""

import bisect
import threading
from array import array
from collections.abc import Collection

import apsw

from appliance.index import _signs
from appliance.index.database import select

PAGE = 1000  # rows
_LOST = 0  # no partition has this number

_STATE = """
    SELECT (SELECT schema_version FROM pragma_schema_version), (SELECT coalesce(max(sign), 0) FROM signs),
        (SELECT coalesce(max(loss), 0) FROM lost_signs), common FROM state
"""


def common(db: apsw.Connection) -> bytes | None:
    """The direction that all the embedder's vectors lean in, as floats. Left in, it would make many bits alike."""
    found: bytes | None = db.execute("SELECT common FROM state").get
    return found


def add(db: apsw.Connection, passage: int, partition: int, vector: bytes) -> None:
    row = (passage, partition, _signs.take_signs(vector, common(db)))
    db.execute("INSERT INTO signs (passage, partition, bits) VALUES (?, ?, ?)", row)


class _Copy:
    """It may be ahead of a reader's view. A passage that the view lacks is then not found when it is looked up."""

    def __init__(self, version: int, losses: int) -> None:
        self.version = version  # of the schema, which changes with the embedder
        self._losses = losses  # the last that it knows of
        self._numbers = array("Q")
        self.passages, self.partitions, self.bits = array("I"), array("I"), bytearray()

    def catch_up(self, db: apsw.Connection, last: int, losses: int) -> None:
        while (known := self._numbers[-1] if self._numbers else 0) < last:
            query = "SELECT sign, passage, partition, bits FROM signs WHERE sign > ? ORDER BY sign LIMIT ?"
            numbers, passages, partitions, bits = zip(*select(db, query, (known, PAGE)), strict=True)
            self._numbers.extend(numbers)
            self.passages.extend(passages)
            self.partitions.extend(partitions)
            self.bits += b"".join(bits)
        if losses > self._losses:
            for (number,) in select(db, "SELECT sign FROM lost_signs WHERE loss > ?", (self._losses,)):
                place = bisect.bisect_left(self._numbers, number)
                if number in self._numbers[place : place + 1]:
                    self.partitions[place] = _LOST
            self._losses = losses


class Signs:
    """Any thread may use it, each with its own view of the index."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._copy: _Copy | None = None

    def forget(self) -> None:
        """For when the index's file has been replaced."""
        self._copy = None

    def find_closest(self, db: apsw.Connection, partitions: Collection[int], vector: bytes, reach: int) -> list[int]:
        """Fewer than `reach` passages, whose signs differ least from the vector's. Of equals it takes all or none.

        Only the half of the dimensions counts in which the vector is strongest: the other signs are mostly noise.
        """
        version, last, losses, lean = db.execute(_STATE).get
        allowed = bytearray(max(partitions) + 1)
        for partition in partitions:
            allowed[partition] = 1
        signs, strongest = _signs.take_signs(vector, lean), _signs.mark_strongest(vector, lean)
        with self._lock:
            if (copy := self._copy) is None or copy.version != version:
                copy = self._copy = _Copy(version, losses)
            copy.catch_up(db, last, losses)
            places = _signs.find_closest(copy.bits, copy.partitions, bytes(allowed), signs, strongest, reach)
            return [copy.passages[place] for place in places]
