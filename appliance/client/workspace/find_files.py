"""Finding the files to send. What they say is read on the box."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .copies import find_original
from .kinds import ANYWAY, JSON, MARKDOWN, STATE, is_hidden, why_not_memory

NOT_NOTES = ("node_modules", "__pycache__", "site-packages", "venv")
_OF_A_WORKSPACE = ("soul.md", "agents.md", "identity.md", "heartbeat.md")


class Found(NamedTuple):
    path: str  # relative, with / between its parts
    skipped: str | None = None  # why
    unreadable: bool = False
    is_skipped_for_type: bool = False  # and for nothing else, so it may yet hold conversations


def walk(root: Path, under: str = "") -> Iterator[Found]:
    """Every file, or the folder that is passed over for it, in a fixed order. `root` has no link in its path."""
    yield from _walk(root, under, is_workspace=holds_workspace(root))


def holds_workspace(folder: Path, *, besides: str = "") -> bool:
    try:
        return any(entry.name.lower() in _OF_A_WORKSPACE for entry in folder.iterdir() if entry.name != besides)
    except OSError:
        return False


def _walk(root: Path, under: str, *, is_workspace: bool) -> Iterator[Found]:
    try:
        entries = sorted((root / under).iterdir())
    except OSError as error:
        yield Found(under or ".", f"It cannot be read: {error.strerror}.", unreadable=True)
        return
    for entry in entries:
        path = under + entry.name
        if is_hidden(entry.name):
            yield Found(path, "It is hidden.")
        elif not os.path.isdir(entry):  # noqa: PTH112 (it never raises)
            yield judge_file(root, path, with_json=not is_workspace)
        elif reason := _why_folder_stays(root, path, is_workspace=is_workspace):
            yield Found(f"{path}/", reason)
        else:
            yield from _walk(root, f"{path}/", is_workspace=is_workspace)


def judge_file(root: Path, path: str, *, with_json: bool) -> Found:
    suffix = Path(path).suffix.lower()
    if reason := _why_file_stays(root, path):
        return Found(path, reason)
    if suffix in JSON and not with_json:
        reason = "JSON in a workspace is mostly settings. If it is memory, import it by itself."
    elif suffix not in (*MARKDOWN, *JSON):
        reason = "It is neither markdown nor JSON."
    return Found(path, reason, is_skipped_for_type=reason is not None)


def _why_file_stays(root: Path, path: str) -> str | None:
    file = root / path
    if reason := why_not_memory(f"{root.name}/{path}"):
        return reason
    target = Path(os.path.realpath(file))
    if target != file:
        if root not in target.parents:
            return "It is a link that leads out of the folder."
        inner = target.relative_to(root)
        hidden = any(map(is_hidden, inner.parts)) or target.suffix.lower() != file.suffix.lower()
        if hidden or why_not_memory(inner.as_posix()):
            return "It is a link to a file that is not memory."
    if not os.path.isfile(target):  # noqa: PTH113
        return "It is not an ordinary file."
    if file.suffix.lower() in MARKDOWN and find_original(file):
        return f"It is a copy of a file beside it. {ANYWAY}"
    return None


def _why_folder_stays(root: Path, path: str, *, is_workspace: bool) -> str | None:
    folder = root / path
    if Path(os.path.realpath(folder)) != folder:
        return "It is a link to a folder, and is not followed."
    if os.path.lexists(folder / STATE):
        return "It is the mirror that sync keeps."
    is_software = path.lower() == "skills" or (path.lower() != "memory" and os.path.lexists(folder / ".git"))
    if folder.name.lower() in NOT_NOTES or (is_workspace and is_software):
        return "It holds software. If it is memory, import it by itself."
    return why_not_memory(f"{root.name}/{path}/")
