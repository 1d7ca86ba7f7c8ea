"""The backups that this box has written, for the owner."""

from pathlib import Path

from appliance.core.access import Caller
from appliance.librarian.library import Library
from appliance.librarian.trusted.backups import ON_DEMAND as ON_DEMAND
from appliance.librarian.trusted.backups import find_backups
from appliance.librarian.trusted.backups import require_usable_folder as require_usable_folder


def list_backups(library: Library, caller: Caller) -> list[Path]:
    """The latest first."""
    caller.require_owner("list the backups")
    return find_backups(library)
