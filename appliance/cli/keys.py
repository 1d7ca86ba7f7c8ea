"""Commands for keys."""

from pathlib import Path
from typing import Any

import click

from appliance.cli.common import data_option, examples, json_option, show, table
from appliance.cli.connection import connect, segment


@click.group()
@data_option
def key(data: Path) -> None:
    """Give each agent its own key, and take keys back."""


@key.command(
    epilog=examples(
        "commonplace key add scout",
        "commonplace key add auditor --read-only --project books --project ops",
    )
)
@click.argument("name")
@click.option("--read-only", is_flag=True, help="It may not write.")
@click.option("--owner", is_flag=True, help="It may do everything.")
@click.option("--project", "projects", multiple=True, help="Only this project; may be repeated. By default, all.")
@click.option("--role", help="A role from the settings, which limits what it may write.")
@data_option
@json_option
def add(name: str, projects: tuple[str, ...], data: Path, as_json: bool, **rights: Any) -> None:
    """Make a key for the agent NAME, and print it as JSON. It is shown this once."""
    with connect(data, create=True) as box:
        show(box.call("POST", "/keys", json={"agent": name, "projects": projects or None, **rights}), True, str)


@key.command("list", epilog=examples("commonplace key list"))
@data_option
@json_option
def list_keys(data: Path, as_json: bool) -> None:
    """Show every key's id and rights."""

    def row(key: dict[str, Any]) -> list[str]:
        rights = "owner" if key["owner"] else "read" if key["read_only"] else key["role"] or "write"
        state = f"revoked {key['revoked'][:10]}" if key["revoked"] else f"since {key['created'][:10]}"
        return [
            key["id"],
            key["agent"],
            rights,
            "all" if key["projects"] is None else ", ".join(key["projects"]),
            state,
        ]

    heading = ["ID", "AGENT", "RIGHTS", "PROJECTS", "STATE"]
    with connect(data) as box:
        show(box.call("GET", "/keys"), as_json, lambda keys: table([heading, *map(row, keys["results"])]))


@key.command(epilog=examples("commonplace key rotate scout"))
@click.argument("which")
@data_option
@json_option
def rotate(which: str, data: Path, as_json: bool) -> None:
    """Replace a key at once, and print the new one as JSON. WHICH is its id or its agent."""
    with connect(data) as box:
        show(box.call("POST", f"/keys/{segment(which)}/rotate"), True, str)


@key.command(epilog=examples("commonplace key revoke scout"))
@click.argument("which")
@data_option
@json_option
def revoke(which: str, data: Path, as_json: bool) -> None:
    """Revoke a key at once. WHICH is its id, or an agent, for all of that agent's keys."""
    with connect(data) as box:
        revoked = box.call("POST", f"/keys/{segment(which)}/revoke")
    show(revoked, as_json, lambda keys: "\n".join(f"Revoked {key['id']} of {key['agent']}." for key in keys["results"]))
