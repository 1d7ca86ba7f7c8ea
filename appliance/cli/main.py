"""The `commonplace` command."""

import click

from appliance import __version__
from appliance.cli import box
from appliance.cli.common import examples, run


class _Commands(click.Group):
    """The other commands are imported when one is asked for, as the server should start at once and stay small."""

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.commands:
            self._add_the_others()
        return super().get_command(ctx, cmd_name)

    def list_commands(self, ctx: click.Context) -> list[str]:
        self._add_the_others()
        return super().list_commands(ctx)

    def _add_the_others(self) -> None:
        from appliance.cli.others import COMMANDS

        for command in COMMANDS:
            self.add_command(command)


@click.group(
    cls=_Commands,
    commands=[box.serve, box.status, box.reindex],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog=examples(
        "commonplace serve",
        "commonplace key add scout",
        'commonplace write --project ops "The wiki is backed up at 02:45."',
        "commonplace search wiki backup",
    ),
)
@click.version_option(__version__, prog_name="commonplace")
def commonplace() -> None:
    """One shared memory for a team of AI agents. Every command works whether or not the server runs."""


def main() -> None:
    run(commonplace)
