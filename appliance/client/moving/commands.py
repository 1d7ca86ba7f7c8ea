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
from . import adopting, sending, syncing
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


def run_sync(box: Box, workspace: Path, *, identity: str, project: str | None, dry_run: bool, as_json: bool) -> int:
    """The status is 1 if it failed or something was refused, and 3 for an alert."""
    report = syncing.sync(box, workspace, identity=identity, project=project, dry_run=dry_run)
    lines = [sending.describe(report)] if report["formats"] or report["remarks"] else []
    if report["pulled"] or report["removed"]:
        verb = "Would mirror" if dry_run else "Mirrored"
        lines.append(f"{verb}: files written {report['pulled']}, removed {report['removed']}.")
    if as_json:
        say(printable_json(report))
    elif lines or not report["error"]:
        say("\n".join(lines) or "Nothing to do.")
    if report["error"]:
        opening = "ALERT: sync keeps failing." if report["alert"] else "Sync failed, and will catch up next time."
        say(f"{opening} {report['error']}", err=True)
    return 3 if report["alert"] else int(bool(report["error"]) or sending.has_refusals(report))


def run_adopt(workspaces: list[Path], *, dry_run: bool, as_json: bool) -> int:
    """One workspace that cannot be changed does not hold up the others."""
    results, status = [], 0
    for workspace in workspaces:
        try:
            results += adopting.adopt(workspace, dry_run=dry_run)
        except (ClientError, OSError) as error:
            say(f"Error: {error}", err=True)
            status = 1
    if as_json:
        say(printable_json({"results": results}))
        return status
    for one in results:
        done = (
            ("would get the rules" if dry_run else "now has the rules") if one["changed"] else "has the rules already"
        )
        say(f"{one['path']} {done}." + (f" Backup: {one['backup']}" if one["backup"] and not dry_run else ""))
    return status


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
