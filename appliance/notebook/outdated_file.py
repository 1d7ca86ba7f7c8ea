"""The files under `reviews/outdated/`: what dreams have marked as outdated, and what was said to hold all the same.

Each is written once and never changed. They hold ids and hashes, and no record's text.
"""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta

from appliance.core.outdating import OutdatedMark, Wording
from appliance.notebook import layout
from appliance.notebook.journal import Step, Version
from appliance.notebook.marks import SPOILED, mark

_RECORD = re.compile(rb"<!-- (outdated|current) (.*?)(?: -->|$)", re.MULTILINE)
_Offset = Annotated[int, Meta(ge=0, lt=2**31)]


class Contents(NamedTuple):
    marks: tuple[OutdatedMark, ...]
    current: tuple[Wording, ...]
    warning: str | None


def plan_marking(file_id: str, marks: Sequence[OutdatedMark], at: datetime, by: str) -> Step:
    lines = (f"- {one.earlier.id} is outdated by {one.later.id}. {mark('outdated', one)}" for one in marks)
    return _plan_file(file_id, at, [f"# Outdated, by {by}", "", *lines])


def plan_keeping(file_id: str, records: Sequence[Wording], at: datetime, by: str) -> Step:
    """No mark holds for these records, now or later."""
    lines = (f"- {one.id} still holds. {mark('current', one)}" for one in records)
    return _plan_file(file_id, at, [f"# Not outdated, by {by}", "", *lines])


def parse(data: bytes) -> Contents:
    marks, current, spoiled = [], [], 0
    for word, details in _RECORD.findall(data):
        try:
            if word == b"current":
                current.append(msgspec.json.decode(details, type=Wording))
            else:
                one = msgspec.json.decode(details, type=OutdatedMark)
                msgspec.convert([one.earlier.start, one.earlier.end, one.later.start, one.later.end], list[_Offset])
                marks.append(one)
        except SPOILED:
            spoiled += 1
    warning = f"{spoiled} of its lines cannot be read, and count for nothing. Restore it, or remove those lines."
    return Contents(tuple(marks), tuple(current), warning if spoiled else None)


def name_file(at: datetime, file_id: str = "") -> str:
    """The paths sort by their time."""
    return f"{layout.OUTDATED}/{at:%Y-%m}/{at:%d-%H%M%S}-{file_id}.md"


def _plan_file(file_id: str, at: datetime, lines: Sequence[str]) -> Step:
    return Step(file_id, None, Version(name_file(at, file_id), "\n".join([*lines, ""]).encode()))
