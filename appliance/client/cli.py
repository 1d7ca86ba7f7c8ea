"""The command line of commonplace.pyz."""

from __future__ import annotations

import argparse
import importlib.util
import io
import sys
from collections.abc import Sequence

from .connection import Client
from .errors import ClientError
from .terminal import say


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="commonplace", description="An agent's way to its team's memory.")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    if importlib.util.find_spec(".moving", __package__):
        importlib.import_module(".moving", __package__).add_commands(commands)
    parser.set_defaults(json=False, url=None, profile=None)
    _add_shared_options(parser)
    return parser


def _add_shared_options(parser: argparse.ArgumentParser) -> None:
    """To every command, at any depth, unless it has its own of that name. There is no --key: `ps` would show it."""
    taken = {flag for action in parser._actions for flag in action.option_strings}
    if "--json" not in taken:
        parser.add_argument("--json", action="store_true", default=argparse.SUPPRESS, help="print JSON")
    if "--url" not in taken:
        parser.add_argument("--url", default=argparse.SUPPRESS, help="the box's address")
    if "--profile" not in taken:
        parser.add_argument("--profile", default=argparse.SUPPRESS, help="use this saved address and key")
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                _add_shared_options(command)


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")  # under cron and on Windows it may be narrower
    options = build_parser().parse_args(arguments)
    try:
        return int(options.run(Client(options.url, profile=options.profile), options))
    except (ClientError, OSError) as error:
        say(f"Error: {error}", err=True)
        return 1
    except KeyboardInterrupt:
        return 130
