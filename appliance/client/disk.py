"""The steps that change a file and outlast a power cut, for the client and the box alike.

Each step is a call on `os` in this module, so a test that replaces `os` here can cut any of them. The box comes here
through `core/files.py`, which adds the rules of the data folder.
"""

# ruff: noqa: PTH105, PTH108

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Mapping
from os import urandom
from pathlib import Path
from typing import Literal

TEMPORARY_SUFFIX = ".commonplace-tmp"
PRIVATE = 0o600
SYNCED_AT_ONCE = 20  # files

Synced = Literal["nothing", "file", "file and folder"]

_TO_WRITE = os.O_WRONLY | os.O_CREAT | getattr(os, "O_BINARY" if sys.platform == "win32" else "O_NOFOLLOW")


def replace_file(
    path: Path,
    chunks: Iterable[bytes],
    *,
    mode: int = 0o666,
    synced: Synced = "file and folder",
    prefix: str = ".",
    before_rename: Callable[[Path], None] | None = None,
) -> None:
    """Create or replace a file, so that it holds all of the old bytes or all of the new.

    The bytes go to a temporary file beside it, whose name starts with `prefix`. `before_rename` is given that file when
    it is whole, and may raise to leave the old one in place.
    """
    temporary = _name_temporary(path, prefix)
    try:
        _write(temporary, chunks, os.O_EXCL, mode=mode, sync=synced != "nothing")
        if before_rename:
            before_rename(temporary)
        os.replace(temporary, path)
    except (Exception, KeyboardInterrupt):
        temporary.unlink(missing_ok=True)
        raise
    if synced == "file and folder":
        sync_folder(path.parent)


def replace_files(contents: Mapping[Path, bytes]) -> None:
    """`replace_file` for several, with few waits for the disk. After a power cut, each is either old or new.

    A file system serves the fsyncs that are waiting at one moment with one commit, so the files are synced side by
    side. Each folder is synced once, after all the renames.
    """
    from concurrent.futures import ThreadPoolExecutor  # slow to load, and only the box has a use for it

    temporaries = {path: _name_temporary(path, ".") for path in contents}
    try:
        with ThreadPoolExecutor(SYNCED_AT_ONCE) as pool:
            list(pool.map(lambda path: _write(temporaries[path], [contents[path]], os.O_EXCL), contents))
        for path, temporary in temporaries.items():
            os.replace(temporary, path)
    except (Exception, KeyboardInterrupt):
        for temporary in temporaries.values():
            temporary.unlink(missing_ok=True)
        raise
    for folder in dict.fromkeys(path.parent for path in contents):
        sync_folder(folder)


def append(path: Path, data: bytes) -> None:
    _write(path, [data], os.O_APPEND)


def truncate(path: Path, size: int) -> None:
    os.truncate(path, size)
    _write(path, [], 0)


def remove(path: Path) -> None:
    os.unlink(path)
    sync_folder(path.parent)


def move(source: Path, target: Path) -> None:
    os.replace(source, target)
    sync_folder(target.parent)
    sync_folder(source.parent)


def sync_folder(folder: Path) -> None:
    if sys.platform != "win32":  # where a folder cannot be opened
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _name_temporary(path: Path, prefix: str) -> Path:
    return path.with_name(f"{prefix}{urandom(6).hex()}{TEMPORARY_SUFFIX}")


def _write(path: Path, chunks: Iterable[bytes], flags: int, *, mode: int = 0o666, sync: bool = True) -> None:
    descriptor = os.open(path, _TO_WRITE | flags, mode)
    try:
        for chunk in chunks:
            rest = memoryview(chunk)
            while rest:
                rest = rest[os.write(descriptor, rest) :]
        if sync:
            os.fsync(descriptor)
    finally:
        os.close(descriptor)
