"""A backup as a file: a tar archive in one zstandard frame, whose first member lists every other with its SHA-256."""

import contextlib
import hashlib
import io
import json
import os
import shutil
import tarfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

import zstandard

from appliance import __version__
from appliance.core.errors import Invalid
from appliance.notebook.layout import FORMAT

MANIFEST = "MANIFEST.json"
MAX_MANIFEST_BYTES = 400_000_000
MAGIC = zstandard.FRAME_HEADER


@dataclass(frozen=True, slots=True)
class Member:
    size: int
    modified: float
    sha256: str


def write(target: IO[bytes], members: Mapping[str, Member], content: Callable[[str], IO[bytes]], created: str) -> None:
    listed = {name: [member.size, member.sha256] for name, member in members.items()}
    manifest = json.dumps({"format": FORMAT, "release": __version__, "created": created, "files": listed}).encode()
    with (
        zstandard.ZstdCompressor(level=6, write_checksum=True).stream_writer(target, closefd=False) as stream,
        tarfile.open(fileobj=stream, mode="w|", format=tarfile.PAX_FORMAT) as archive,
    ):
        newest = max((member.modified for member in members.values()), default=0)
        archive.addfile(_header(MANIFEST, len(manifest), newest), io.BytesIO(manifest))
        for name, member in members.items():
            archive.addfile(_header(name, member.size, member.modified), content(name))
            archive.members.clear()  # type: ignore[attr-defined]  # it would keep every header


def read(file: Path) -> Iterator[tuple[tarfile.TarInfo, IO[bytes]]]:
    """Each file in the backup, checked against the manifest by name and size. `verify` checks the content."""
    with _opened(file) as (listed, members):
        for header, content in members:
            _listed_hash(file, listed, header)
            yield header, content


def verify(file: Path) -> tuple[int, int]:
    """Check every byte, and write nothing. Returns the number of files and their size."""
    with _opened(file) as (listed, members):
        totals = len(listed), sum(size for size, _ in listed.values())
        for header, content in members:
            hashed = hashlib.sha256()
            while chunk := content.read(1 << 20):
                hashed.update(chunk)
            if hashed.hexdigest() != _listed_hash(file, listed, header):
                raise _damaged(file, f"{header.name!r} does not match its checksum")
        if listed:
            raise _damaged(file, f"{min(listed)!r} is missing from it")
    return totals


def extract(file: Path, folder: Path) -> None:
    """Call `verify` first. Times are kept, because a file without front matter takes its date from its own."""
    for header, content in read(file):
        target = folder / header.name
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("xb") as copy:
            shutil.copyfileobj(content, copy)
        os.utime(target, (header.mtime, header.mtime))


def _header(name: str, size: int, modified: float) -> tarfile.TarInfo:
    header = tarfile.TarInfo(name)
    header.size, header.mtime, header.mode = size, modified, 0o600
    return header


_Listed = dict[str, tuple[int, str]]


@contextlib.contextmanager
def _opened(file: Path) -> Iterator[tuple[_Listed, Iterator[tuple[tarfile.TarInfo, IO[bytes]]]]]:
    try:
        source = file.open("rb")
    except OSError as error:
        raise Invalid(f"Cannot read {file}: {error.strerror}. Name a backup file.") from None
    try:
        with (
            source,
            zstandard.ZstdDecompressor().stream_reader(source) as stream,
            tarfile.open(fileobj=stream, mode="r|") as archive,
        ):
            members = _members(file, archive)
            yield _manifest(file, members), members
            while stream.read(1 << 20):  # up to the frame's own checksum
                pass
    except (zstandard.ZstdError, tarfile.TarError, EOFError) as error:
        raise _damaged(file, str(error)) from None


def _members(file: Path, archive: tarfile.TarFile) -> Iterator[tuple[tarfile.TarInfo, IO[bytes]]]:
    while header := archive.next():
        path = PurePosixPath(header.name)
        content = archive.extractfile(header) if header.isreg() else None
        if content is None or path.is_absolute() or ".." in path.parts or not path.parts:
            raise _damaged(file, f"{header.name!r} is not a plain file inside a data folder")
        yield header, content
        archive.members.clear()  # type: ignore[attr-defined]


def _manifest(file: Path, members: Iterator[tuple[tarfile.TarInfo, IO[bytes]]]) -> _Listed:
    first = next(members, None)
    if first is None or first[0].name != MANIFEST or first[0].size > MAX_MANIFEST_BYTES:
        raise _damaged(file, "it does not begin with a manifest")
    try:
        manifest = json.load(first[1])
        if manifest["format"] > FORMAT:
            raise Invalid(f"{file} was made by a newer release ({manifest['release']}). Restore it with that one.")
        return {name: (int(size), str(hashed)) for name, (size, hashed) in manifest["files"].items()}
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise _damaged(file, "its manifest cannot be read") from None


def _listed_hash(file: Path, listed: _Listed, header: tarfile.TarInfo) -> str:
    size, hashed = listed.pop(header.name, (None, ""))
    if size != header.size:
        raise _damaged(file, f"{header.name!r} is not as the manifest lists it")
    return hashed


def _damaged(file: Path, cause: str) -> Invalid:
    return Invalid(f"{file} is damaged, or is not a Commonplace backup: {cause}. Use another backup.")
