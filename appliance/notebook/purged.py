"""What the owner has purged, remembered well enough to recognise it inside a later text, and no better."""

import hashlib
import itertools
import re
import secrets
from pathlib import Path

from appliance.core import files

_LINE = re.compile(r"^- `(\d+) (\d+) (\w{32}) (\w{64})`", re.MULTILINE)
_HEADING = (
    "# Purged texts\n\nLength, checksum, salt and hash. Remove a line to let that text in again after a restart.\n"
)


class Purged:
    def __init__(self, notebook: Path) -> None:
        self._path = notebook / "reviews" / "purged.md"
        lines = _LINE.findall((files.read(self._path) or b"").decode(errors="replace"))
        self._marks = [(int(length), int(checksum), salt, hashed) for length, checksum, salt, hashed in lines]

    def add(self, text: str) -> None:
        data, salt = _spaced(text), secrets.token_hex(16)
        if data and not self.occurs_in(text):
            mark = (len(data), sum(data) % 256, salt, _hash(salt, data))
            heading = "" if self._path.exists() else _HEADING
            files.append(self._path, f"{heading}\n- `{' '.join(map(str, mark))}`\n".encode())
            self._marks.append(mark)

    def occurs_in(self, text: str) -> bool:
        """The checksum spares hashing all but one in 256 of the text's stretches."""
        if not self._marks:
            return False
        data = _spaced(text)
        sums = list(itertools.accumulate(data, initial=0))
        return any(
            (sums[start + length] - sums[start]) % 256 == checksum
            and _hash(salt, data[start : start + length]) == hashed
            for length, checksum, salt, hashed in self._marks
            for start in range(len(data) - length + 1)
        )


def _spaced(text: str) -> bytes:
    return " ".join(text.split()).encode(errors="replace")


def _hash(salt: str, data: bytes) -> str:
    return hashlib.sha256(salt.encode() + data).hexdigest()
