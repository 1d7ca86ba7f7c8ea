"""Commands for the console."""

import sys
from pathlib import Path

import click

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


COMMANDS = [password]
