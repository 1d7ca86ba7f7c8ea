"""Commands for the console."""

import secrets
import signal
import sys
import tempfile
from pathlib import Path

import click

from appliance.cli.box import run_server
from appliance.cli.common import data_option, examples, say
from appliance.cli.connection import connect


@click.command(epilog=examples("commonplace password", "commonplace password < password.txt"))
@data_option
def password(data: Path) -> None:
    """Set the console's password, asked for or read from standard input. Every browser is signed out."""
    if sys.stdin.isatty():
        chosen = click.prompt("New password", hide_input=True, confirmation_prompt=True, err=True)
    else:
        chosen = sys.stdin.buffer.readline().decode(errors="surrogateescape").rstrip("\r\n")
    with connect(data, create=True) as box:
        box.call("PUT", "/on-the-box/password", json={"password": chosen})
    say("The password is set, and every browser is signed out.")


@click.command(epilog=examples("commonplace demo", "commonplace demo --port 7351"))
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="By default, any free one.")
@click.option("--data", hidden=True, expose_value=False)  # as every command takes it; the demo never touches it
def demo(host: str, port: int) -> None:
    """Serve a throw-away memory with a few nights of notes, to look at in the console. Ctrl-C removes it."""
    from appliance.app.demo import furnish

    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)  # so that the folder is removed
    chosen = secrets.token_hex(5)
    with tempfile.TemporaryDirectory(prefix="commonplace-demo-") as folder:
        say("Writing a few days of notes, and dreaming their nights…", err=True)
        furnish(Path(folder, "memory"), chosen)
        greeting = f"The demo is at {{}}/console\nIts password is {chosen}\nCtrl-C stops it, and nothing of it stays."
        run_server(Path(folder, "memory"), host, port, lambda _, url: greeting.format(url))


COMMANDS = [password, demo]
