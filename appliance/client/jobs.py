"""Running a scheduled command, and telling the box how it went."""

from __future__ import annotations

import argparse
import contextlib
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from typing import Any

from .connection import Client, segment
from .errors import ClientError, Unreachable
from .printing import say
from .spool import Spool

REPLY_SECONDS = 15.0
NOT_FOUND, NOT_RUNNABLE, KILLED = 127, 126, 128  # as a shell reports them


def run_job(client: Client, options: argparse.Namespace) -> int:
    """Run a command and report the run. Its input, output and exit status pass through."""
    client.timeout = REPLY_SECONDS

    def send(method: str, path: str, body: dict[str, Any]) -> None:
        if method == "POST":
            Spool(client).post(path, body).content()
        else:
            with contextlib.suppress(Unreachable):  # every run declares the schedule again
                client.call(method, path, body)

    return run_and_report(options, send)


def run_and_report(options: argparse.Namespace, send: Callable[[str, str, dict[str, Any]], None]) -> int:
    """The command runs first, and nothing that goes wrong with the report changes its exit status."""
    if not options.command:
        raise ClientError("There is no command. Put it after two dashes: job run NAME -- COMMAND")
    started = time.monotonic()
    status, detail = _run(options.command)
    run = {"ok": status == 0, "seconds": round(time.monotonic() - started, 3), "detail": detail}
    steps = [("PUT", "", {"schedule": options.schedule})] if options.schedule else []
    for method, route, body in [*steps, ("POST", "/runs", run)]:
        try:
            send(method, f"/jobs/{segment(options.name)}{route}", {**body, "project": options.project})
        except (ClientError, OSError) as error:
            say(f"commonplace: {error}", err=True)
    return status


def _run(command: Sequence[str]) -> tuple[int, str | None]:
    """The exit status, and what went wrong. Neither arguments nor output are reported: they may hold secrets."""
    try:
        process = subprocess.Popen(command)
    except OSError as error:
        say(f"commonplace: cannot run {command[0]}: {error.strerror}", err=True)
        return NOT_FOUND if isinstance(error, FileNotFoundError) else NOT_RUNNABLE, f"Not started: {error.strerror}."
    before = {
        signal.SIGTERM: signal.signal(signal.SIGTERM, lambda *_: process.terminate()),
        signal.SIGINT: signal.signal(signal.SIGINT, signal.SIG_IGN),  # the terminal sends it to the command too
    }
    try:
        status = process.wait()
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    if status < 0:
        return KILLED - status, f"Killed by signal {-status}."
    return status, f"Exit status {status}." if status else None
