"""The backups that this box has written, for the owner."""

from pathlib import Path

from appliance.core.access import Caller
from appliance.librarian.library import Library
from appliance.librarian.trusted import backups
from appliance.librarian.trusted.backups import ON_DEMAND as ON_DEMAND


def list_backups(library: Library, caller: Caller) -> list[Path]:
    """The latest first."""
    caller.require_owner("list the backups")
    return backups.find_backups(library)


def require_usable_folder(library: Library, caller: Caller, setting: str) -> None:
    caller.require_owner("choose the folder for backups")
    backups.require_usable_folder(library, setting)
