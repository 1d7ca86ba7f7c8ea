"""Telling a caller that a statement is outdated."""

from collections.abc import Iterable
from datetime import datetime

from msgspec import Struct

from appliance.core.access import Caller
from appliance.index.outdated import Outdating, find_outdating
from appliance.librarian.library import Library

MOST_TOLD = 10


class OutdatedBy(Struct, frozen=True):
    id: str  # of the later record
    created: datetime  # of the same
    statement: str  # the words that it outdates
    record: str  # the id of the record that has those words


def list_outdating(library: Library, caller: Caller, ids: Iterable[str], shown: str | None = None) -> list[OutdatedBy]:
    """For these records, or for as much of them as is `shown`. The latest first, and each statement once."""
    found = find_outdating(library.index, ids, caller.may_read)
    return tell_outdating((mark for marks in found.values() for mark in marks), shown)


def tell_outdating(found: Iterable[Outdating], shown: str | None = None) -> list[OutdatedBy]:
    """The same, for marks that have been looked up for the caller."""
    told: dict[str, OutdatedBy] = {}
    for earlier, later, statement, _ in sorted(found, key=lambda mark: mark.later.age_key, reverse=True):
        if shown is None or statement in shown:
            told.setdefault(
                statement, OutdatedBy(later.id, later.created.replace(microsecond=0), statement, earlier.id)
            )
    return list(told.values())[:MOST_TOLD]


def describe_outdating(marks: Iterable[OutdatedBy]) -> str:
    """For a line of markdown, which the caller escapes. Empty without marks."""
    return "; ".join(f"OUTDATED: “{one.statement}”, see {one.id} of {one.created:%Y-%m-%d}" for one in marks)
