"""Where the backups are."""

import json
from datetime import timedelta
from pathlib import Path

from appliance.librarian.library import Library

_ELSEWHERE = "backups"


def folder(library: Library) -> Path:
    """Outside the data folder, so that losing or purging the one does not touch the other."""
    chosen = library.settings.backup.folder or f"{library.data.name}-backups"
    return library.data.parent / Path(chosen).expanduser()


def kept(library: Library) -> int:
    return library.settings.backup.keep


def in_folder(library: Library) -> list[Path]:
    """The nightly ones, the latest first. Those that a wrong clock dated ahead come last, or they would never go."""
    ahead = f"commonplace-{library.clock.now() + timedelta(days=2):%F}"
    found = folder(library).glob(f"commonplace-????-??-??-{'[0-9]' * 6}.tar.zst")
    return sorted(found, key=lambda path: (path.name < ahead, path.name), reverse=True)


def known(library: Library) -> list[Path]:
    """Every backup that this box wrote and that is still where it put it, the latest first."""
    paths = {*in_folder(library), *map(Path, json.loads(library.nervous.recall(_ELSEWHERE) or "[]"))}
    return sorted(filter(Path.is_file, paths), key=lambda path: path.stat().st_mtime, reverse=True)


def remember(library: Library, file: Path) -> None:
    library.nervous.remember(_ELSEWHERE, json.dumps([str(path) for path in {file, *known(library)}]))


def same_disk_warning(library: Library, where: Path) -> str | None:
    nearest = next(path for path in (where, *where.parents) if path.exists())
    if nearest.stat().st_dev != library.data.stat().st_dev:
        return None
    return f"{where} is on the same disk as the memory, so one failure takes both. Back up to another disk."
