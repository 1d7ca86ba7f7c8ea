"""`connect`: a tool's set-up, printed, installed or taken out."""

from __future__ import annotations

import argparse
import contextlib
import shlex
import sys
import time
from collections.abc import Callable
from typing import Any

from .. import bridge, bundle, profiles
from ..connection import Client
from ..errors import ClientError
from ..folders import state_folder, write_private_file
from ..hooks.records import forget_runs
from ..printing import printable_json, say
from . import files
from .tools import SETUPS, Launch

TOOLS = (*SETUPS, "curl")
READERS = {
    "off": "Capture is off. To save each turn, add --capture private or --capture project.",
    "private": "Capture is on. Only this agent and the owner can read its turns.",
    "project": "Capture is on. The agents of a folder's project can read the turns in it.",
}

_QUESTION = """\
Capture saves each prompt and its answer in the agent's history, word for word, with credentials masked.
Should it, and who may read them?
  off      capture nothing
  private  this agent and the box's owner
  project  also the agents of the working folder's project
Capture [off]: """

_CURL = """\
# The key goes to curl in a file that only you can read, so `ps` does not show it.
(umask 077; printf 'Authorization: Bearer %s\\n' "$COMMONPLACE_KEY" > ~/.commonplace-header)
box={url}

curl -sS -H @"$HOME/.commonplace-header" "$box/briefing?format=markdown"
curl -sS -H @"$HOME/.commonplace-header" "$box/m/private" -H 'Content-Type: application/json' \\
  -d '{{"body": "I can reach the box with curl."}}'
curl -sS -H @"$HOME/.commonplace-header" "$box/search?q=curl&format=markdown"
curl -sS "$box/llms.txt"  # everything else, in a page
"""


def connect(client: Client, options: argparse.Namespace) -> int:
    """Print a tool's set-up, or install it: the MCP tools, the briefing, recall at each prompt, and capture."""

    def checked_key() -> str:
        if not client.key:
            raise ClientError("There is no key to install. Run `login URL` first, or set COMMONPLACE_KEY.")
        client.call("GET", "/m")
        return client.key

    return set_up(client.url, checked_key, options)


def set_up(url: str, get_key: Callable[[], str], options: argparse.Namespace) -> int:
    """`get_key` is called only to install, and only once every file is known to take its edit."""
    if options.tool == "curl" and (options.install or options.uninstall):
        raise ClientError("curl has nothing to install. Leave out the option to see its commands.")
    if options.groups and options.tool != "openclaw":
        raise ClientError("Only OpenClaw has group chats. Leave out --groups.")
    if options.uninstall:
        report = _uninstall(options.tool)
    elif not url:
        raise ClientError("The box's address is not known. Run `login URL` first, or pass --url.")
    elif options.install:
        report = _install(url, get_key, options)
    else:
        _print(url, options)
        return 0
    say(printable_json(report) if options.json else "\n".join([*report["done"], report["afterwards"]]))
    return 0


def plan_launch(tool: str, record: dict[str, Any]) -> Launch:
    """From what `connect` keeps in the tool's profile."""
    program = record.get("program") or _find_program()
    captures, groups = bool(record.get("capture")), bool(record.get("groups"))
    return Launch(program, profiles.path_of(tool), record.get("project"), captures, groups)


def _find_program() -> list[str]:
    if getattr(sys, "frozen", False):
        return [sys.executable, "client"]
    return [sys.executable, "-IS", str(state_folder() / "commonplace.pyz")]  # no project's packages can get in its way


def _print(url: str, options: argparse.Namespace) -> None:
    if options.tool == "curl":
        script = _CURL.format(url=shlex.quote(url))
        say(printable_json({"script": script}) if options.json else script)
        return
    launch = plan_launch(options.tool, {**vars(options), "capture": options.capture not in (None, "off")})
    texts = {str(edit.path): edit.add("") for edit in SETUPS[options.tool](launch).edits}
    parts = [f"Merge into {path}:\n\n{text}" for path, text in texts.items()]
    parts.append(f"Add --install to have that done, and this key saved in {launch.profile}.")
    if not getattr(sys, "frozen", False):
        parts.append(f"By hand, also copy commonplace.pyz to {launch.program[-1]},")
        parts.append(f"and run: login {url} --profile {options.tool}")
    if launch.captures:
        parts.append(f'Capture starts once the profile has "capture": "{options.capture}".')
    say(printable_json({"files": texts}) if options.json else "\n".join(parts))


def _install(url: str, get_key: Callable[[], str], options: argparse.Namespace) -> dict[str, Any]:
    before = profiles.read_set_up(options.tool, url)
    record = {
        "program": _find_program(),
        "folders": profiles.list_folders(),
        "project": options.project,
        "groups": options.groups,
        **_choose_capture(options, before),
    }
    setup = SETUPS[options.tool](plan_launch(options.tool, record))
    changes = [files.plan_install(edit) for edit in setup.edits]
    key = get_key()
    done = [f"Saved the address and key in {profiles.save(options.tool, url, key, record)}"]
    if not getattr(sys, "frozen", False):  # a copy, as a download gets moved or deleted
        write_private_file(state_folder() / "commonplace.pyz", bundle.build())
    done += map(files.install, changes)
    if any(change.before != change.after for change in changes):
        forget_runs(options.tool)  # they say nothing about the new hooks
    with contextlib.suppress(ClientError):  # on the box itself the server may be off; `doctor` catches up
        bridge.keep_copies(Client(url, key, timeout=bridge.REPLY_SECONDS))
    capture = record.get("capture") or "off"
    return {"done": [*done, READERS[capture]], "capture": capture, "afterwards": setup.afterwards}


def _choose_capture(options: argparse.Namespace, before: dict[str, Any]) -> dict[str, Any]:
    """The option, else the earlier answer, else what the user says now. Where nobody can be asked, it stays off."""
    answer = options.capture
    if answer is None and "capture" not in before and sys.stdin.isatty() and not options.json:
        while answer not in READERS:
            print(_QUESTION, end="", flush=True)
            answer = sys.stdin.readline().strip().lower() or "off"
    readers = None if answer == "off" else answer
    if answer is None or ("capture" in before and before["capture"] == readers):
        return {name: before[name] for name in ("capture", "capture_since") if name in before}
    return {"capture": readers, "capture_since": time.time()}


def _uninstall(tool: str) -> dict[str, Any]:
    """The key stays, as it may be the only copy, and writes may wait in the spool under it."""
    changes = [files.plan_removal(edit) for edit in SETUPS[tool](plan_launch(tool, {})).edits]
    done = [files.uninstall(change) for change in changes if change.before != change.after]
    forget_runs(tool)
    url, key = profiles.load(tool)
    if url and key:
        done.append(f"The key is still in {profiles.save(tool, url, key, {})}. Delete it if it is no longer needed.")
    removed = any(change.before != change.after for change in changes)
    return {"done": done, "afterwards": f"Start {tool} again." if removed else f"{tool} had no set-up to take out."}
