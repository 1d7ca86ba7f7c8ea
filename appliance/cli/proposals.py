"""Commands for the advisor and its proposals."""

from pathlib import Path
from typing import Any

import click

from appliance.cli.common import data_option, examples, json_option, show, table
from appliance.cli.connection import connect
from appliance.client.connection import segment


def proposal_as_text(reply: dict[str, Any]) -> str:
    import msgspec

    from appliance.advisor.proposal import Proposal, as_markdown

    return as_markdown(msgspec.convert(reply, Proposal)).rstrip()


@click.command(epilog=examples("commonplace advise"))
@data_option
@json_option
def advise(data: Path, as_json: bool) -> None:
    """Have the advisor look at the system now, and print what it proposes. It applies nothing."""

    def render(advice: dict[str, Any]) -> str:
        texts = map(proposal_as_text, [*advice["made"], *advice["reported"]])
        return "\n\n".join(texts) or "Nothing new to propose. `commonplace proposal list` shows the earlier proposals."

    with connect(data) as box:
        show(box.call("POST", "/advice"), as_json, render)


@click.group(epilog=examples("commonplace proposal list --state open", "commonplace proposal approve 2026-03-01-p01"))
@data_option
def proposal(data: Path) -> None:
    """Read the advisor's proposals, and decide them."""


@proposal.command("list", epilog=examples("commonplace proposal list --state open"))
@click.option("--state", type=click.Choice(["open", "approved", "rejected", "undone", "lapsed"]), help="Only these.")
@click.option("--limit", "-n", type=click.IntRange(1, 1000), default=20, show_default=True, help="The most to show.")
@data_option
@json_option
def list_proposals(state: str | None, limit: int, data: Path, as_json: bool) -> None:
    """Show the latest proposals."""

    def render(page: dict[str, Any]) -> str:
        # The same advice is given for many findings, so it would not tell the rows apart.
        rows = (
            [one["id"], one["state"], one["symptom"], one["remedy" if one["change"] else "finding"]]
            for one in page["results"]
        )
        return table(rows) or "No proposals."

    with connect(data) as box:
        show(box.call("GET", "/proposals", state=state, limit=limit), as_json, render)


@proposal.command("show", epilog=examples("commonplace proposal show 2026-03-01-p01"))
@click.argument("proposal_id", metavar="ID")
@data_option
@json_option
def show_proposal(proposal_id: str, data: Path, as_json: bool) -> None:
    """Print a proposal with its evidence."""
    with connect(data) as box:
        show(box.call("GET", f"/proposals/{segment(proposal_id)}"), as_json, proposal_as_text)


def _decision_as_text(decided: dict[str, Any]) -> str:
    said = f"Proposal {decided['id']} is {decided['state']}: {decided['remedy']}"
    if decided["state"] != "approved" or decided["outcome"]:
        return said
    done = "The change is made." if decided["change"] else "It is advice, so the box has changed nothing."
    return f"{said}\n{done} In a week, `commonplace proposal show {decided['id']}` says whether it has helped."


def _add_decision(verb: str, summary: str) -> None:
    @proposal.command(verb, help=summary, epilog=examples(f"commonplace proposal {verb} 2026-03-01-p01"))
    @click.argument("proposal_id", metavar="ID")
    @data_option
    @json_option
    def decide(proposal_id: str, data: Path, as_json: bool) -> None:
        with connect(data) as box:
            reply = box.call("POST", f"/proposals/{segment(proposal_id)}/{verb}")
        show(reply, as_json, _decision_as_text)


_add_decision("approve", "Apply a proposal's change at once.")
_add_decision("reject", "Turn a proposal down. It does not come back.")
_add_decision("undo", "Take an approved change back.")

COMMANDS: list[click.Command] = [advise, proposal]
