"""Restoring a backup on a new box that is already running.

The backup is unpacked and checked beside the live stores, and takes their place at the next start. Each stage ends
in one rename, so a power cut leaves either the new box or the whole backup.
"""

import contextlib
import logging
import shutil
from collections.abc import Iterator
from pathlib import Path

import msgspec

from appliance.core import files
from appliance.core.access import Caller
from appliance.core.errors import Conflict, Invalid, StorageFailed
from appliance.core.settings import FILE_NAME, load_settings
from appliance.librarian.admin import password
from appliance.librarian.day_models import DayModels
from appliance.librarian.library import Library
from appliance.nervous.database import Nervous
from appliance.notebook import layout

log = logging.getLogger(__name__)

MAX_UPLOAD = 2_000_000_000
_UPLOAD, _READY, _ARRIVING = ".upload", ".restored", ".arriving"
MOVING_IN = ".moving-in"  # the files of an import from the console
_PARTS = ("notebook", "journal", "events", "nervous.db", FILE_NAME)
_GENERATED = (layout.FORMAT_FILE, "MEMORY.md", "daily", "dreams", "proposals")
_DERIVED = ("index", "nervous.db-wal", "nervous.db-shm")


def is_new(data: Path) -> bool:
    """Whether the notebook holds nothing that an agent or the owner put there."""
    notebook = data / "notebook"
    written = (path.relative_to(notebook).parts[0] for path in notebook.rglob("*") if not path.is_dir())
    return all(name in _GENERATED for name in written)


def list_staged(data: Path) -> list[Path]:
    """The folders in which an upload waits to be restored or imported, or a restore that was cut off has left one."""
    from appliance.exchange.backup.take_and_restore import STAGING

    return [data / name for name in (_UPLOAD, _READY, _ARRIVING, STAGING, MOVING_IN) if (data / name).exists()]


def room_for_upload(library: Library) -> int:
    return min(MAX_UPLOAD, shutil.disk_usage(library.data).free // 2)


@contextlib.contextmanager
def uploading(library: Library, caller: Caller) -> Iterator[Path]:
    """The file to write the upload to, for one upload at a time. Nothing of it stays but what `prepare` made."""
    caller.require_owner("restore a backup")
    if not is_new(library.data):
        raise Conflict("This box holds notes, so it is left alone. Restore on a new box, or into an empty folder.")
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


def prepare(library: Library, upload: Path) -> None:
    """The box keeps its own address, certificate and password, so that the browser finds it again."""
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
    shutil.rmtree(library.data / _READY, ignore_errors=True)
    files.move(unpacked, library.data / _READY)


def move_in(data: Path) -> None:
    """Before the stores are opened, put a prepared backup in their place, unless a note has been written meanwhile."""
    ready, arriving = data / _READY, data / _ARRIVING
    if ready.is_dir() and is_new(data):
        for name in (*_DERIVED, *_PARTS):
            _remove(data / name)
        files.move(ready, arriving)
    elif ready.is_dir():
        log.warning("The uploaded backup is not restored, because this box has been given notes since.")
        files.move(ready, data / _UPLOAD / _READY)
    if arriving.is_dir():
        for name in _PARTS:
            if (arriving / name).exists():
                files.move(arriving / name, data / name)
    _remove(arriving)
    _remove(data / _UPLOAD)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    elif path.exists():
        path.unlink()
