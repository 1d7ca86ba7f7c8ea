"""What the commands share: their frame and their input."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable
from typing import Any

from .connection import Client
from .errors import ClientError


def add_command(commands: Any, name: str, run: Callable[[Client, argparse.Namespace], int]) -> argparse.ArgumentParser:
    """A command whose help is the docstring of the function that runs it."""
    parser: argparse.ArgumentParser = commands.add_parser(name, help=run.__doc__, description=run.__doc__)
    parser.set_defaults(run=run)
    return parser


def text_from(argument: str | None) -> str:
    """The argument, or what is piped in."""
    if argument not in (None, "-"):
        return str(argument)
    if argument is None and sys.stdin.isatty():
        raise ClientError("There is no text. Give it as an argument, or pipe it in.")
    data = sys.stdin.buffer.read()
    try:
        text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError:
        raise ClientError("Standard input is not UTF-8 text. Convert it first.") from None
    return text.replace("\r\n", "\n").rstrip("\n")
