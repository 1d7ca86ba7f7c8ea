"""Every durable change to the data folder goes through here, and is counted. The steps are in `client/disk.py`.

Inside a notebook it follows no link: what lies behind one is not read, and a change to it is refused. The notebook's
own folder, and those above it, may be links.
"""

import contextlib
import errno
import shutil
import stat
from collections.abc import Iterator, Mapping
from os.path import islink
from pathlib import Path

from appliance.client import disk
from appliance.client.disk import TEMPORARY_SUFFIX as TEMPORARY_SUFFIX
from appliance.client.hashes import digest as digest
from appliance.core import metering
from appliance.core.errors import Conflict, StorageFailed, Unavailable

FORMAT_FILE = ".format"  # a folder `notebook` that has one is a notebook
LOCK = "commonplace.lock"  # a folder that has one is a data folder
NO_NOTEBOOK = (
    "The folder `notebook` is gone from the data folder, so nothing can be written. "
    "Put it back, or restart the server to begin an empty one."
)


def read(path: Path) -> bytes | None:
    """The file's bytes, or None when there is no such file. A pipe or a device is none: reading it might never end."""
    try:
        return path.read_bytes() if stat.S_ISREG(path.stat().st_mode) and not way_out(path) else None
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP):
            return None
        raise


def way_out(path: Path) -> Path | None:
    """The link or `..` by which a path inside a notebook may leave it, or leave its place."""
    part = str(path)
    while "/notebook/" in f"/{part}":
        if part.endswith("/..") or islink(part):  # noqa: PTH114 (a tenth of the time)
            above = Path(part).parents
            if any(folder.name == "notebook" and (folder / FORMAT_FILE).exists() for folder in above):
                return Path(part)
        part = part.rpartition("/")[0]
    return None


def write(path: Path, data: bytes, *, replacing: bytes | None = None) -> None:
    """Create or replace a file. After a power cut it holds all of the old bytes or all of the new.

    With `replacing`, the file must still hold those bytes at the last moment, so that a hand edit is not lost.
    """
    with _changing("write", path):
        make_folder(path.parent)
        disk.replace_file(path, [data], before_rename=lambda _: _require_unchanged(path, replacing))


def write_all(contents: Mapping[Path, bytes]) -> None:
    """`write` for several files, which share the waits for the disk. An error may leave any of them written."""
    with contextlib.ExitStack() as stack:
        for path in contents:
            stack.enter_context(_changing("write", path))
            make_folder(path.parent)
        disk.replace_files(contents)


def append(path: Path, data: bytes) -> None:
    """Add to the end of a file. A power cut may leave a part of `data`, which the file's reader must recognise."""
    with _changing("append to", path):
        size = path.stat().st_size if path.exists() else None
        make_folder(path.parent)
        try:
            disk.append(path, data)
        except OSError:  # a full disk has taken a part, which is not left as a torn tail
            with contextlib.suppress(OSError):
                if size is None:
                    path.unlink()
                else:
                    disk.truncate(path, size)
            raise
        if size is None:
            disk.sync_folder(path.parent)


def cut_back(path: Path, size: int, *, holding: bytes) -> None:
    """Take the end off a file, which unlike writing it anew needs no room on the disk."""
    with _changing("shorten", path):
        _require_unchanged(path, holding)
        disk.truncate(path, size)


def remove(path: Path, *, holding: bytes | None = None) -> None:
    with _changing("remove", path):
        _require_unchanged(path, holding)
        disk.remove(path)


def discard_folder(path: Path) -> None:
    """Remove a folder with all that is in it. A power cut may bring any of it back."""
    held = sum(map(_measure, [path, *path.rglob("*")]))
    shutil.rmtree(path)
    metering.charge(-held)


def move(source: Path, target: Path) -> None:
    with _changing("move to", target), _changing("move", source):
        make_folder(target.parent)
        disk.move(source, target)


def make_folder(path: Path) -> None:
    if not path.is_dir():
        if path.name == "notebook" and path.with_name(LOCK).exists():  # a new one would stand in the way of the old
            raise Unavailable(NO_NOTEBOOK)
        make_folder(path.parent)
        path.mkdir(exist_ok=True)
        metering.charge(metering.BLOCK)
        disk.sync_folder(path.parent)


def _require_unchanged(path: Path, expected: bytes | None) -> None:
    if expected is not None and read(path) != expected:
        raise Conflict(f"{path.name} was edited by hand just now, and is left as it is. Read it and try again.")


@contextlib.contextmanager
def _changing(action: str, path: Path) -> Iterator[None]:
    if link := way_out(path):
        raise Conflict(
            f"Could not {action} {path.name}: {link.name!r} is a link, and the box follows none inside the notebook. "
            "Ask the owner to put the folder or file itself there."
        )
    before = _measure(path)
    try:
        yield
    except OSError as error:
        raise StorageFailed(
            f"Could not {action} {path.name}: {error.strerror}. "
            "Check the free space and the permissions of the data folder, then try again."
        ) from error
    finally:
        metering.charge(_measure(path) - before)


def _measure(path: Path) -> int:
    """What the file takes of the disk, if anyone is counting."""
    if metering.is_running():
        with contextlib.suppress(OSError):
            return metering.round_to_blocks(path.lstat().st_size)
    return 0
