"""What `import`, `export`, `sync` and `adopt` do and print, for both command lines. Each returns its exit status."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..connection import segment
from ..errors import ClientError
from ..terminal import printable_json, say
from . import sending
from .sending import Box


def run_import(
    box: Box, words: list[str], *, project: str | None, agent: str | None, dry_run: bool, as_json: bool
) -> int:
    """`words` are a path, `list`, or `undo` and an id."""
    if words == ["list"]:
        return _list_imports(box, as_json)
    if len(words) == 2 and words[0] == "undo":
        if dry_run:
            raise ClientError("An undo has no dry run. `import list` shows what each import brought.")
        return _undo(box, words[1], as_json)
    if len(words) != 1 or words == ["undo"]:
        raise ClientError("Give one file or folder, or `list`, or `undo ID`.")
    told = time.monotonic()

    def progress(done: int, total: int) -> None:
        nonlocal told
        if time.monotonic() - told > 1 or done == total > sending.BATCH_FILES:
            told = time.monotonic()
            say(f"{done} of {total} files.", err=True)

    report = sending.import_path(
        box, Path(words[0]), {"project": project, "agent": agent, "dry_run": dry_run}, progress
    )
    say(printable_json(report) if as_json else sending.describe(report))
    return int(sending.has_refusals(report))


def _list_imports(box: Box, as_json: bool) -> int:
    page = box.call("GET", "/imports", limit=100)
    lines = [
        f"{one['id']}  {one['created'][:16]}Z  {one['agent']}  notes {one['notes']}, history {one['history']}  "
        f"{one['source']}{'  (undone)' if one['undone'] else ''}"
        for one in page["results"]
    ]
    say(printable_json(page) if as_json else "\n".join(lines) or "Nothing has been imported.")
    return 0


def _undo(box: Box, import_id: str, as_json: bool) -> int:
    undone = box.call("POST", f"/imports/{segment(import_id)}/undo")
    lines = [f"Left {one['path']}: {one['reason']}" for one in undone["left"]]
    say(printable_json(undone) if as_json else "\n".join([*lines, f"Files taken back: {len(undone['restored'])}."]))
    return 0


def exported_lines(box: Box, project: str | None) -> Iterator[bytes]:
    page: dict[str, Any] = {"next": None}
    while True:
        page = box.call("GET", "/export", project=project, cursor=page["next"], limit=500)
        for record in page["results"]:
            line = json.dumps(record, ensure_ascii=False)
            yield f"{line.translate(_LINE_BREAKS)}\n".encode()
        if not page["next"]:
            return


# JSON allows these as they are, but many readers of JSON Lines end a line at them.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (*range(0x7F, 0xA0), 0x2028, 0x2029)}
