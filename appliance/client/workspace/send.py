"""Sending files to the box in bounded batches."""

from __future__ import annotations

import base64
import contextlib
import os
import socket
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from ..errors import ClientError
from .find_files import Found, holds_workspace, walk
from .kinds import is_namesake, why_not_memory
from .report import Report, add_reply, as_text, new_report, remark

BATCH_FILES = 200
BATCH_BYTES = 1_000_000  # a larger file travels alone
MAX_FILE_BYTES = 150_000_000
MOST_LISTED = 20_000  # files of a folder that each request names


class Box(Protocol):
    """A `Client`, or the command line's connection on the box itself."""

    def call(self, method: str, path: str, *, json: Any = None, **query: Any) -> Any: ...


class File(NamedTuple):
    path: str
    data: bytes
    modified: float


def import_path(box: Box, path: Path, settings: dict[str, Any], progress: Callable[[int, int], None]) -> Report:
    """Import a file or a folder. `settings` are the request's `project`, `agent`, `dry_run` and `anyway`."""
    from .conversations import gather_turns, sort_out  # slow to load, and sync has no use for it

    target, settings = Path(os.path.realpath(path)), dict(settings)
    anyway = settings.pop("anyway", False)
    if target.is_dir():
        if anyway:
            raise ClientError(f"--anyway is for one file, and {path} is a folder. Name the file.")
        root, found = target, list(walk(target))
    elif target.is_file():
        is_topic = path.name == target.name and is_namesake(path.name)
        if anyway or (is_topic and not holds_workspace(target.parent, besides=target.name)):
            settings["anyway"], reason = True, None
        else:
            reason = why_not_memory(path.name) or why_not_memory("/".join(target.parts[-3:]))
        root, found = target.parent, [Found(target.name, reason)]
    else:
        raise ClientError(f"There is no file or folder {path}. Check the path.")
    settings["found"] = root == target
    conversations, found = sort_out(root, found, is_named=root != target)
    times = list_times(root, found) if root == target else None
    report = new_report(dry_run=settings["dry_run"])
    others = sum(one.skipped is None for one in found)
    total = others + len(conversations)
    progress(0, total)
    send(box, root, read_files(root, found, report), settings, report, lambda done: progress(done, total), times=times)
    for batch in gather_turns(root, conversations, report, lambda done: progress(others + done, total)):
        request = {**settings, "id": report["id"], "folder": as_text(root.as_posix()), "conversations": batch}
        add_reply(report, box.call("POST", "/imports", json=request))
    return report


def list_times(root: Path, found: Iterable[Found]) -> dict[str, float] | None:
    """The time of each file that may be sent. From these the box tells a checkout, and a file that was renamed."""
    times = {}
    for one in found:
        with contextlib.suppress(OSError):  # reading it will name the cause
            if not one.skipped:
                times[as_text(one.path)] = max(0, (root / one.path).stat().st_mtime)
    return times if len(times) <= MOST_LISTED else None


def read_files(root: Path, found: Iterable[Found], report: Report) -> Iterator[File]:
    for path, skipped, unreadable, _ in found:
        if skipped:
            remark(report, "refused" if unreadable else "skipped", path, skipped)
            continue
        try:
            status = (root / path).stat()
            if status.st_size > MAX_FILE_BYTES:
                remark(report, "refused", path, f"It is over {MAX_FILE_BYTES:,} bytes. Split it between lines.")
            else:
                yield File(path, (root / path).read_bytes(), max(0, status.st_mtime))
        except OSError as error:
            remark(report, "refused", path, f"It cannot be read: {error.strerror}.")


def send(
    box: Box,
    root: Path,
    files: Iterable[File],
    settings: dict[str, Any],
    report: Report,
    tell: Callable[[int], None],
    *,
    times: dict[str, float] | None,
    receipt: str | None = None,
) -> str | None:
    """Returns the box's receipt for these files, and for those of the given receipt."""
    done = 0
    for batch in _batches(files):
        request = {
            **settings,
            "id": report["id"],
            "folder": as_text(root.as_posix()),
            "machine": as_text(socket.gethostname()),
            "files": [
                {"path": as_text(file.path), "data": base64.b64encode(file.data).decode(), "modified": file.modified}
                for file in batch
            ],
        }
        if times is not None:
            sent = {as_text(file.path) for file in batch}
            request["others"] = {path: time for path, time in times.items() if path not in sent}
        if receipt:
            request["receipt"] = receipt
        reply = box.call("POST", "/imports", json=request)
        receipt = reply.get("receipt")
        add_reply(report, reply)
        done += len(batch)
        tell(done)
    return receipt


def _batches(files: Iterable[File]) -> Iterator[list[File]]:
    batch: list[File] = []
    size = 0
    for file in files:
        if batch and (len(batch) == BATCH_FILES or size + len(file.data) > BATCH_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(file)
        size += len(file.data)
    if batch:
        yield batch
