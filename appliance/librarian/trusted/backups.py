"""Where the backups are, and whether a copy has left the box."""

# Where Path would raise on an odd `backup.folder`, os.path answers, so that no setting breaks `status` or a page.
# ruff: noqa: PTH110, PTH111, PTH112
import contextlib
import json
import os
import tempfile
from collections.abc import Iterable
from datetime import datetime, timedelta
from pathlib import Path

from appliance.core.errors import Invalid, Unavailable
from appliance.librarian.library import Library
from appliance.nervous.last_copy import find_last_copy

NIGHTLY, ON_DEMAND = ".tar.zst", "-on-demand.tar.zst"  # how their names end
_ELSEWHERE = "backups"


def backup_folder(library: Library) -> Path:
    """Outside the data folder, so that losing or purging the one does not touch the other."""
    return _place_folder(library, library.settings.backup.folder)


def _place_folder(library: Library, setting: str) -> Path:
    return library.data.parent / os.path.expanduser(setting or f"{library.data.name}-backups")


def require_usable_folder(library: Library, setting: str) -> None:
    """Refuse a value of `backup.folder` in which no backup could be written now."""
    if os.path.expanduser(setting).startswith("~"):
        raise Invalid("There is no such user's home. Write ~/backups, or a whole path such as /mnt/disk/backups.")
    folder = _place_folder(library, setting)
    if Path(os.path.realpath(folder)).is_relative_to(library.data.resolve()):
        raise Invalid("That is inside the data folder. Put backups somewhere else.")
    try:
        with contextlib.suppress(FileNotFoundError):
            folder.stat()
        tempfile.TemporaryFile(dir=next(path for path in (folder, *folder.parents) if os.path.lexists(path))).close()
    except OSError as error:
        raise Invalid(f"The box cannot write there ({error.strerror}). Choose another folder.") from None


def in_folder(library: Library, endings: Iterable[str] = (NIGHTLY, ON_DEMAND)) -> list[Path]:
    """The latest first. Those that a wrong clock dated ahead come last, or they would never go."""
    ahead, folder = f"commonplace-{library.clock.now() + timedelta(days=2):%F}", backup_folder(library)
    patterns = [f"commonplace-????-??-??-{'[0-9]' * 6}{ending}" for ending in endings if os.path.isdir(folder)]
    found = (path for pattern in patterns for path in folder.glob(pattern))
    return sorted(found, key=lambda path: (path.name < ahead, path.name), reverse=True)


def find_backups(library: Library) -> list[Path]:
    """Every backup that this box wrote and that is still where it put it, the latest first."""
    paths = {*in_folder(library), *list_remembered(library)}
    return sorted(filter(os.path.isfile, paths), key=lambda path: path.stat().st_mtime, reverse=True)


def list_remembered(library: Library) -> list[Path]:
    return [Path(name) for name in json.loads(library.nervous.recall(_ELSEWHERE) or "[]")]


def remember(library: Library, file: Path) -> None:
    with contextlib.suppress(Unavailable):  # a full or failing disk is the best of reasons to back up to another
        library.nervous.remember(_ELSEWHERE, json.dumps([str(path) for path in {file, *find_backups(library)}]))


def is_overdue(library: Library, since: datetime) -> bool:
    """A time far ahead was a wrong clock's, and must not silence the reminder until it comes."""
    days = library.settings.backup.remind_days
    return bool(days) and abs(library.clock.now() - since) > timedelta(days=days)


def remind_of_copy(library: Library) -> str | None:
    """It goes by the age of the backup that was copied: pulling an old one again saves nothing new."""
    if copy := find_last_copy(library.nervous):
        if not is_overdue(library, copy.created):
            return None
        return (
            f"No current backup has left the box: the last that {copy.agent} pulled and verified is of "
            f"{copy.created.astimezone(library.clock.zone):%F}. Check the nightly backup, and `backup pull` there."
        )
    began = min((key.created for key in library.keys.all()), default=None)  # a box's first key is as old as it is
    if began is None or not is_overdue(library, began):
        return None
    return (
        "No verified copy of a backup has left the box, so losing the box loses the memory. Make a key with "
        "`commonplace key add vault --backups-only`, and have another machine run "
        "`python3 commonplace.pyz backup pull FOLDER` with it every day."
    )


def same_disk_warning(library: Library, where: Path) -> str | None:
    nearest = next(path for path in (where, *where.parents) if os.path.exists(path))
    if nearest.stat().st_dev != library.data.stat().st_dev:
        return None
    return f"{where} is on the same disk as the memory, so one failure takes both. Back up to another disk."
