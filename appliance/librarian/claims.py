"""Claims: of all who ask "have I handled this message?", exactly one is told no."""

from datetime import UTC, datetime

from msgspec import Struct

from appliance.core.access import Caller
from appliance.core.errors import Invalid
from appliance.core.files import digest
from appliance.core.names import new_id
from appliance.librarian.board_access import place_to_write
from appliance.librarian.fields import checked_line
from appliance.librarian.library import Library

MAX_KEY = 1000  # characters


class NewClaim(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    key: str
    project: str | None = None


class Claim(Struct, frozen=True, kw_only=True):
    won: bool
    agent: str  # who won
    created: datetime


def claim(library: Library, caller: Caller, wanted: NewClaim) -> Claim:
    """Only the first call wins, and its retries. The key is stored as a hash, for good."""
    place = place_to_write(caller, wanted.project)
    if not (key := checked_line(wanted.key, "The claim's key", MAX_KEY)):
        raise Invalid("The claim's key is empty. Send what names the work, such as the id of the message.")
    hashed, request, now = digest(f"{place.folder}\n{key}".encode()), new_id(caller.request), library.clock.now()
    nervous = library.nervous
    with nervous.transaction():
        nervous.rows("INSERT OR IGNORE INTO claims VALUES (?, ?, ?, ?)", hashed, request, caller.agent, now.timestamp())
        winner, agent, created = nervous.row("SELECT request, agent, created FROM claims WHERE hash = ?", hashed)
    return Claim(won=winner == request, agent=agent, created=datetime.fromtimestamp(created, UTC))
