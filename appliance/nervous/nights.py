"""The stretch that the box lived through before each dream, and how long it had lived when each note came."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from appliance.nervous.database import Nervous

_PAGE = 1000
_BACKLOG = "dream backlog"


class Night(NamedTuple):
    at: float
    lived: float  # the seconds before `at`
    jumped: bool


def load_nights(nervous: Nervous) -> list[Night]:
    """The oldest first."""
    return [Night(*row) for row in nervous.rows("SELECT at, lived, jumped FROM nights ORDER BY night")]


def add_night(nervous: Nervous, night: Night) -> None:
    nervous.rows("INSERT INTO nights VALUES (NULL, ?, ?, ?)", *night)


def store_backlog(nervous: Nervous, records: int) -> None:
    """How many the last dream did not come to."""
    nervous.remember(_BACKLOG, str(records))


def load_backlog(nervous: Nervous) -> int:
    return int(nervous.recall(_BACKLOG) or 0)


def find_arrival(nervous: Nervous, note_id: str, *, default: float) -> float:
    """The seconds that the box had lived, at the least, when the note came."""
    found = nervous.row("SELECT lived FROM arrivals WHERE note = ?", note_id)
    return float(found[0]) if found else default


def find_unarrived(nervous: Nervous, notes: Iterable[tuple[str, str]]) -> Iterator[str]:
    """Of these ids with their text hashes, the ids that have no time of arrival."""
    query = "SELECT value FROM json_each(?) WHERE NOT EXISTS (SELECT 1 FROM arrivals WHERE note = value)"
    return nervous.sift(query, (note_id for note_id, _ in notes))


def add_arrivals(nervous: Nervous, note_ids: Iterable[str], lived: float) -> None:
    """A note that has arrived before keeps its time."""
    remaining = iter(note_ids)
    while page := list(itertools.islice(remaining, _PAGE)):
        nervous.each("INSERT OR IGNORE INTO arrivals VALUES (?, ?)", [(note_id, lived) for note_id in page])
