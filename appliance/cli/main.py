"""The `commonplace` command."""

import click

from appliance import __version__
from appliance.cli import (
    agents,
    bench,
    box,
    console,
    dreams,
    exchange,
    install,
    keys,
    models,
    notes,
    proposals,
    reviews,
    upkeep,
)
from appliance.cli.common import examples, run


@click.group(
    commands=[
        *(box.serve, box.status, box.reindex, keys.key, models.models),
        *(notes.write, notes.search, notes.read, notes.restore, dreams.dream),
        *(upkeep.check, upkeep.backup, upkeep.purge, bench.bench),
        *console.COMMANDS,
        *reviews.COMMANDS,
        *proposals.COMMANDS,
        *agents.COMMANDS,
        *exchange.COMMANDS,
        *install.COMMANDS,
    ],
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
