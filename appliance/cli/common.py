"""Options and output that all commands share."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import click

from appliance.app.folder import default_data

_ESCAPES = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def _data_folder(context: click.Context, _: click.Parameter, given: Path | None) -> Path:
    """`--data` may also stand before a subcommand's name, as in `commonplace dream --data DIR undo ID`."""
    if context.get_parameter_source("data") != click.core.ParameterSource.COMMANDLINE and context.parent:
        given = context.parent.params.get("data") or given
    return (given or default_data()).expanduser().absolute()


data_option = click.option(
    "--data",
    type=click.Path(file_okay=False, path_type=Path),
    envvar="COMMONPLACE_DATA",
    show_envvar=True,
    metavar="DIR",
    callback=_data_folder,
    help="The data folder; by default ~/.local/share/commonplace.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def examples(*lines: str) -> str:
    """An epilog that click does not re-wrap."""
    return "\b\nExamples:\n" + "\n".join(f"  {line}" for line in lines)


def say(text: str, *, err: bool = False) -> None:
    """Print text that agents may have written. It cannot carry a terminal escape."""
    click.echo(_ESCAPES.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n")), err=err)


def show(reply: Any, as_json: bool, render: Callable[[Any], str]) -> None:
    if as_json:
        click.echo(
            _ESCAPES.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(reply, indent=2, ensure_ascii=False))
        )
    else:
        say(render(reply))


def table(rows: Iterable[Sequence[object]]) -> str:
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
