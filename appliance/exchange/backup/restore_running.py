"""Restoring a backup on a box that is already running.

The backup is unpacked and checked beside the live stores, and takes their place at the next start. Each stage ends
in one rename, so a power cut leaves either the box as it was or the whole backup.
"""

import contextlib
import logging
import shutil
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import msgspec
from msgspec import Struct

from appliance.core import files
from appliance.core.access import OWNER, Caller
from appliance.core.clock import Clock
from appliance.core.errors import Conflict, Invalid, StorageFailed
from appliance.core.settings import FILE_NAME, load_settings
from appliance.librarian.admin import password
from appliance.librarian.day_models import DayModels
from appliance.librarian.library import Library
from appliance.librarian.trusted import backups
from appliance.nervous.database import Nervous
from appliance.notebook import layout

log = logging.getLogger(__name__)

MAX_UPLOAD = 2_000_000_000
MOVING_IN = ".moving-in"  # the files of an import from the console
_UPLOAD, _READY, _CLEARING, _ARRIVING = ".upload", ".restored", ".clearing", ".arriving"
_PLAN, _OUTCOME = "restore.json", "last restore"
_PARTS = ("notebook", "journal", "events", "nervous.db", FILE_NAME)
_GENERATED = (layout.FORMAT_FILE, "MEMORY.md", "daily", "dreams", "proposals")
_DERIVED = ("index", "nervous.db-wal", "nervous.db-shm")


class Outcome(Struct, frozen=True, kw_only=True):
    """What became of an uploaded backup."""

    is_restored: bool
    at: datetime
    replaced: str | None  # the backup of what the box held before


class _Plan(Struct, frozen=True):
    saved: str | None = None  # the backup of what the restore replaces
    written: str | None = None  # a digest of the notebook as it was backed up


def is_new(data: Path) -> bool:
    """Whether the notebook holds nothing that an agent or the owner put there."""
    return not any(_list_written(data))


def _list_written(data: Path) -> Iterator[str]:
    notebook = data / "notebook"
    found = (path.relative_to(notebook) for path in notebook.rglob("*") if not path.is_dir())
    return (path.as_posix() for path in found if path.parts[0] not in _GENERATED)


def _digest_written(data: Path) -> str:
    signed = sorted((path, layout.file_signature(data / "notebook", path)) for path in _list_written(data))
    return files.digest(ascii(signed).encode())


def list_staged(data: Path) -> list[Path]:
    """The folders in which an upload waits to be restored or imported, or a restore that was cut off has left one."""
    from appliance.exchange.backup.take_and_restore import STAGING

    names = (_UPLOAD, _READY, _CLEARING, _ARRIVING, STAGING, MOVING_IN)
    return [data / name for name in names if (data / name).exists()]


def room_for_upload(library: Library) -> int:
    return min(MAX_UPLOAD, shutil.disk_usage(library.data).free // 2)


@contextlib.contextmanager
def uploading(library: Library, caller: Caller, *, replacing: bool = False) -> Iterator[Path]:
    """The file to write the upload to, for one upload at a time. Nothing of it stays but what `prepare` made."""
    caller.require_owner("restore a backup")
    if not (replacing or is_new(library.data)):
        raise Conflict("This box holds notes, so it is left alone. Load the page again to replace them.")
    folder = library.data / _UPLOAD
    try:
        folder.mkdir(mode=0o700)
    except FileExistsError:
        raise Conflict("Another backup is being uploaded. Wait until that has finished.") from None
    try:
        yield folder / "backup.tar.zst"
    except OSError as error:
        raise StorageFailed(f"Could not store the backup: {error.strerror}. Make room, and try again.") from error
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def prepare(library: Library, upload: Path, *, replacing: bool = False) -> None:
    """The box keeps its own address, certificate and password, so that the browser finds it again.

    What it is `replacing` is backed up first.
    """
    from appliance.core.settings_file import change_settings
    from appliance.exchange.backup import take_and_restore

    unpacked = upload.with_name("unpacked")
    unpacked.mkdir()
    try:
        take_and_restore.restore(upload, unpacked)
        server = msgspec.structs.asdict(load_settings(library.data).server)
        theirs = msgspec.structs.asdict(load_settings(unpacked).server)
    except Invalid as error:
        raise Invalid(error.detail.replace(str(upload), "That file")) from None
    if not (unpacked / "notebook").is_dir():
        raise Invalid("That backup holds no notebook. Use another backup.")
    layout.check_format(unpacked / "notebook")
    kept = {f"server.{name}": value for name, value in server.items() if name != "timezone" and value != theirs[name]}
    change_settings(unpacked, kept, check=lambda settings: DayModels(settings.models))
    with contextlib.closing(Nervous(unpacked / "nervous.db")) as restored:
        password.carry_over(library, restored)
    plan = _Plan()
    if replacing:
        written = _digest_written(library.data)  # first, so that no later write goes unnoticed
        plan = _Plan(take_and_restore.back_up(library, OWNER).file, written)
    files.write(unpacked / _PLAN, msgspec.json.encode(plan))
    shutil.rmtree(library.data / _READY, ignore_errors=True)
    files.move(unpacked, library.data / _READY)


def move_in(data: Path) -> Outcome | None:
    """Before the stores are opened, put a prepared backup in their place, unless a note has been written meanwhile."""
    ready, clearing, arriving, outcome = data / _READY, data / _CLEARING, data / _ARRIVING, None
    if ready.is_dir() and (is_new(data) or _read_plan(ready).written == _digest_written(data)):
        files.move(ready, clearing)
    elif ready.is_dir():
        log.warning("The uploaded backup is not restored, because this box has been given notes since.")
        files.move(ready, data / _UPLOAD / _READY)
        outcome = Outcome(is_restored=False, at=Clock().now(), replaced=None)
    if clearing.is_dir():
        for name in (*_DERIVED, *_PARTS):
            _remove(data / name)
        files.move(clearing, arriving)
    if arriving.is_dir():
        outcome = Outcome(is_restored=True, at=Clock().now(), replaced=_read_plan(arriving).saved)
        for name in _PARTS:
            if (arriving / name).exists():
                files.move(arriving / name, data / name)
    _remove(arriving)
    _remove(data / _UPLOAD)
    return outcome


def record_outcome(library: Library, outcome: Outcome) -> None:
    with contextlib.suppress(StorageFailed):
        library.nervous.remember(_OUTCOME, msgspec.json.encode(outcome).decode())
    if outcome.replaced:
        backups.remember(library, Path(outcome.replaced))


def find_outcome(library: Library) -> Outcome | None:
    stored = library.nervous.recall(_OUTCOME)
    return msgspec.json.decode(stored, type=Outcome) if stored else None


def _read_plan(folder: Path) -> _Plan:
    return msgspec.json.decode(files.read(folder / _PLAN) or b"{}", type=_Plan)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    elif path.exists():
        path.unlink()
