"""Taking a consistent backup while agents write, and restoring one."""

import contextlib
import hashlib
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from msgspec import Struct

from appliance.core import files
from appliance.core.access import Caller
from appliance.core.errors import Conflict, Invalid, StorageFailed
from appliance.core.settings import FILE_NAME
from appliance.exchange.backup import archive
from appliance.exchange.backup.archive import Member
from appliance.exchange.backup.scratch import remove_abandoned, scratch_file
from appliance.librarian.library import Library
from appliance.librarian.trusted import backups
from appliance.notebook import layout

FOLDERS = ("notebook", "journal", "events")
DATABASE = "nervous.db"
STAGING = ".restoring"
_CHUNK = 1 << 20


class BackedUp(Struct, frozen=True):
    file: str
    files: int
    bytes: int
    skipped: list[str]  # links and special files
    warning: str | None


def back_up(library: Library, caller: Caller, file: Path | None = None, *, nightly: bool = False) -> BackedUp:
    """Write a backup to `file`, or else to the backup folder, where the oldest of its kind then make way."""
    caller.require_owner("take a backup")
    now = library.clock.local()
    ending = backups.NIGHTLY if nightly else backups.ON_DEMAND
    target = file or backups.backup_folder(library) / f"commonplace-{now:%Y-%m-%d-%H%M%S}{ending}"
    try:
        if file is None:
            target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        _check_target(library, target)
        remove_abandoned(target.parent)
        backups.remember(library, target)  # first, so that the next start knows where a killed backup left its files
        with tempfile.TemporaryFile(dir=target.parent) as spool, _replacing(target) as output:
            snapshot = _Snapshot(library, spool)
            snapshot.take(target.parent)
            archive.write(output, snapshot.members, snapshot.content, now.isoformat(timespec="seconds"))
        if file is None:
            alike = [other for other in backups.in_folder(library, [ending]) if other != target]
            for old in alike[library.settings.backup.keep - 1 :]:
                old.unlink()
    except OSError as error:
        raise StorageFailed(
            f"Could not write the backup {target}: {error}. Check that its folder exists, is writable and has room."
        ) from error
    backups.remember(library, target)
    warning = backups.same_disk_warning(library, target.parent)
    return BackedUp(str(target), len(snapshot.members), target.stat().st_size, sorted(snapshot.skipped), warning)


def remove_leftovers(library: Library) -> None:
    """Of backups that were killed."""
    for folder in {backups.backup_folder(library), *(file.parent for file in backups.list_remembered(library))}:
        remove_abandoned(folder)


def _check_target(library: Library, target: Path) -> None:
    if target.resolve().is_relative_to(library.data.resolve()):
        raise Invalid(f"{target} is inside the data folder. Put backups somewhere else.")
    if target.exists() and not (target.is_file() and _is_empty_or_backup(target)):
        raise Conflict(f"{target} exists and is not a backup, so it is left alone. Name another file.")


def _is_empty_or_backup(file: Path) -> bool:
    with contextlib.suppress(Invalid):
        return any(archive.read(file))
    return file.stat().st_size == 0


@contextlib.contextmanager
def _replacing(target: Path) -> Iterator[IO[bytes]]:
    """The file appears under its name only once it is whole, on disk, and has been read back."""
    with scratch_file(target.parent) as (path, output):
        yield output
        output.flush()
        os.fsync(output.fileno())
        archive.verify(path)
        files.move(path, target)


class _Snapshot:
    """The data folder at one moment, copied into a nameless file.

    Everything is copied while agents write. Then, with writes paused, only what changed meanwhile is copied again.
    """

    def __init__(self, library: Library, spool: IO[bytes]) -> None:
        self._library = library
        self._spool = spool
        self._copies: dict[str, tuple[str | None, int]] = {}  # stamp and offset
        self.members: dict[str, Member] = {}
        self.skipped: set[str] = set()

    def take(self, scratch_folder: Path) -> None:
        self._catch_up()
        with scratch_file(scratch_folder) as (path, database):
            with self._library.writing(wait=False), self._library.events.rolling, self._library.nervous.frozen():
                self._catch_up()
                self._library.nervous.copy_to(path)
            self._add(DATABASE, None, database, self._library.clock.now().timestamp())

    def content(self, name: str) -> IO[bytes]:
        self._spool.seek(self._copies[name][1])
        return self._spool

    def _catch_up(self) -> None:
        data = self._library.data
        names = [FILE_NAME, *(name for folder in FOLDERS for name in self._names_under(folder))]
        for name in names:
            stamp = layout.file_signature(data, name)
            if name not in self.members or self._copies[name][0] != stamp:
                self.members.pop(name, None)
                with contextlib.suppress(FileNotFoundError):
                    found = (data / name).stat() if name == FILE_NAME else (data / name).lstat()
                    if stat.S_ISREG(found.st_mode):
                        with (data / name).open("rb") as source:
                            self._add(name, stamp, source, found.st_mtime)
                    else:
                        self.skipped.add(name)
        self.members = {name: self.members[name] for name in sorted(names) if name in self.members}

    def _names_under(self, folder: str) -> Iterator[str]:
        for parent, subfolders, names in os.walk(self._library.data / folder):
            prefix = Path(parent).relative_to(self._library.data).as_posix()
            links = [name for name in subfolders if Path(parent, name).is_symlink()]
            yield from (f"{prefix}/{name}" for name in names + links if not name.endswith(files.TEMPORARY_SUFFIX))

    def _add(self, name: str, stamp: str | None, source: IO[bytes], modified: float) -> None:
        start, hashed = self._spool.seek(0, os.SEEK_END), hashlib.sha256()
        while chunk := source.read(_CHUNK):
            hashed.update(chunk)
            self._spool.write(chunk)
        self._copies[name] = stamp, start
        self.members[name] = Member(self._spool.tell() - start, modified, hashed.hexdigest())


def restore(file: Path, data: Path, *, ignoring: tuple[str, ...] = ()) -> int:
    """Unpack a backup into a folder that holds nothing but `ignoring`. Returns the number of files.

    Nothing is put in its place until every byte has been checked.
    """
    require_empty(data, ignoring=ignoring)
    staging = data / STAGING
    try:
        shutil.rmtree(staging, ignore_errors=True)
        count = archive.extract(file, staging)
        os.sync()
        for part in sorted(staging.iterdir(), key=lambda part: part.name == "notebook"):  # it makes the folder a memory
            files.move(part, data / part.name)
    except OSError as error:
        raise StorageFailed(f"Could not restore into {data}: {error}. Mend that, empty it and try again.") from error
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    return count


def require_empty(data: Path, *, ignoring: tuple[str, ...] = ()) -> None:
    if present := {path.name for path in data.glob("*")} - {STAGING, "lost+found", *ignoring}:
        raise Conflict(f"{data} holds data ({min(present)}), so it is left alone. Restore into an empty folder.")
