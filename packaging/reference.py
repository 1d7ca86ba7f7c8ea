"""Print docs/reference.md: every command and setting, from the code. `make docs` writes it."""

from collections.abc import Iterator

import click

from appliance.cli.main import commonplace
from appliance.core.settings import default_file


def helps(command: click.Command, parent: click.Context | None = None, name: str = "commonplace") -> Iterator[str]:
    context = click.Context(command, parent, name, terminal_width=110, max_content_width=110)
    if parent:
        yield f"### `{context.command_path}`\n\n```\n{command.get_help(context)}\n```"
    if isinstance(command, click.Group):
        for subname in command.list_commands(context):
            if (subcommand := command.get_command(context, subname)) and not subcommand.hidden:
                yield from helps(subcommand, context, subname)


def page() -> str:
    parts = [
        "# Reference",
        "`make docs` writes this page. A running box describes its routes at `/openapi.json`.",
        f"## Settings\n\n```toml\n{default_file()}```",
        "## Commands",
        *helps(commonplace),
    ]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    print(page(), end="")
