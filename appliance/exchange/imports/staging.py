"""Files from a browser, laid out in a scratch folder so that they can be imported like any other.

The folder is first made of empty files. The importer's own walk then says which of them it would read, and only those
are sent, so an agent's own files, its hidden ones and its software stay on its machine.
"""

import contextlib
import os
import shutil
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from appliance.client.capture.files import ARCHIVE, holds_conversations
from appliance.client.workspace.find_files import NOT_NOTES, walk
from appliance.client.workspace.kinds import JSON, MARKDOWN, is_hidden
from appliance.core.clock import Clock
from appliance.core.errors import Invalid, StorageFailed

MOST_FILES = 50_000  # outside the folders that are passed over
DEEPEST = 40
LOOSE = "files"  # the folder of files that came without one


class Offered(Struct, frozen=True):
    path: str  # with / between its parts, the first of which is the chosen folder
    size: Annotated[int, Meta(ge=0)]
    modified: Annotated[float, Meta(ge=0, le=1e11)]


class Staged(NamedTuple):
    target: Path  # the folder or the one file to import
    wanted: dict[int, Path]  # where each file goes that is to be sent, by its number in the offer


def lay_out(scratch: Path, offered: Sequence[Offered], *, room: int, loose: str = LOOSE) -> Staged:
    paths = [_split(one.path) for one in offered]
    if not paths:
        raise Invalid("That holds no file. Choose a folder or a file with something in it.")
    if len({parts[0] for parts in paths}) > 1 or len(paths[0]) == 1:
        paths = [(loose, *parts) for parts in paths]
    root, kept = scratch / paths[0][0], set(map(_cut_short, paths))
    if len(kept) > MOST_FILES:
        raise Invalid(f"That holds over {MOST_FILES:,} files. Choose the folder in it that has the memory.")
    with storing():
        for folders, name in kept:
            (folder := scratch.joinpath(*folders)).mkdir(parents=True, exist_ok=True)
            (folder / name).touch(exist_ok=False)
    is_named = len(paths) == 1 and "/" not in offered[0].path
    read = {"/".join(paths[0][1:])} if is_named else set(_list_readable(root))
    numbers = {"/".join(parts[1:]): number for number, parts in enumerate(paths)}
    wanted = {number: root / path for path, number in numbers.items() if path in read}
    if (size := sum(offered[number].size for number in wanted)) > room:
        raise Invalid(
            f"That is {size / 1e6:,.0f} MB, and there is room for {room / 1e6:,.0f} MB. "
            "Upload a part of it, or use `commonplace import`."
        )
    return Staged(wanted[0] if is_named else root, wanted)


def unpack(file: Path, scratch: Path, clock: Clock, *, room: int) -> Path:
    """A zipped folder is imported as that folder. Any other file is imported as it is, a chat export's zip included."""
    if not file.name.lower().endswith(ARCHIVE) or file.is_dir():
        return file
    try:
        with file.open("rb") as stream, zipfile.ZipFile(stream) as archive:
            members = [one for one in archive.infolist() if not (one.is_dir() or one.filename.startswith("__MACOSX/"))]
            has_markdown = any(one.filename.lower().endswith(MARKDOWN) for one in members)
            if not has_markdown and holds_conversations(file.name, stream):
                return file
            offered = [_offer_member(one, clock) for one in members]
            staged = lay_out(scratch, offered, room=room, loose=file.stem.strip(".") or LOOSE)
            for number, path in staged.wanted.items():
                with storing(), archive.open(members[number]) as content, path.open("wb") as copy:
                    shutil.copyfileobj(content, copy)  # no more than the size that the archive states
                set_time(path, offered[number])
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError):
        raise Invalid(f"{file.name} is damaged or has a password. Unpack it, and choose the folder.") from None
    return staged.target


def set_time(path: Path, offered: Offered) -> None:
    """A note without a date takes its file's."""
    os.utime(path, (offered.modified, offered.modified))


@contextlib.contextmanager
def storing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        name = Path(error.filename).name[:80] if error.filename else "the upload"
        raise StorageFailed(f"The box could not store {name}: {error.strerror}. Nothing was imported.") from None


def _split(path: str) -> tuple[str, ...]:
    parts = tuple(path.split("/"))
    if {"", ".", ".."} & set(parts) or "\0" in path or len(parts) > DEEPEST:
        raise Invalid(f"{path[:80]!r} is not the path of a file inside a folder, so nothing was taken.")
    return parts


def _cut_short(parts: tuple[str, ...]) -> tuple[tuple[str, ...], str]:
    """One empty file stands for all that is in a folder which the walk would not enter."""
    for at, name in enumerate(parts[1:-1], 1):
        if is_hidden(name):
            return parts[:at], name
        if name.lower() in NOT_NOTES:
            return parts[: at + 1], "unread"
    return parts[:-1], parts[-1]


def _list_readable(root: Path) -> Iterator[str]:
    """Only its content tells whether a JSON file or a zip holds conversations."""
    for found in walk(Path(os.path.realpath(root))):
        if not found.skipped or (found.is_skipped_for_type and found.path.lower().endswith((*JSON, ARCHIVE))):
            yield found.path


def _offer_member(member: zipfile.ZipInfo, clock: Clock) -> Offered:
    """Windows may write a path with backslashes, and some programs write no valid time."""
    modified = clock.now()
    with contextlib.suppress(ValueError):
        modified = clock.placed(datetime(*member.date_time))  # noqa: DTZ001 (a zip knows no time zone)
    return Offered(member.filename.replace("\\", "/").removeprefix("./"), member.file_size, modified.timestamp())
