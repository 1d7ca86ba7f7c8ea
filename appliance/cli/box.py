"""Commands for the box itself: serve, status, reindex."""

import contextlib
import functools
import logging
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from appliance.app.folder import Taken
from appliance.cli.common import data_option, examples, json_option, say, show, table
from appliance.cli.connection import PATIENCE, Connection, connect

if TYPE_CHECKING:
    from appliance.app.box import Box

# A search gives up the GIL at each query. At the usual 5 ms, a busy dream keeps it waiting that long each time.
SWITCH_SECONDS = 0.0003


@click.command(epilog=examples("commonplace serve", "commonplace serve --host 0.0.0.0 --data /srv/commonplace"))
@click.option("--host", help="The address to listen on; 0.0.0.0 is the whole LAN. By default, loopback.")
@click.option("--port", type=click.IntRange(0, 65535), help="By default, 7350.")
@data_option
def serve(host: str | None, port: int | None, data: Path) -> None:
    """Run the server until Ctrl-C or SIGTERM. The first start prints an owner key."""
    run_server(data, host, port, _greeting)


def run_server(data: Path, host: str | None, port: int | None, greeting: Callable[["Box", str], str]) -> None:
    """The console may ask for a restart, which opens the folder afresh with its settings as they then are."""
    from appliance.core.heap import keep_heap_tight, keep_within_cap, lasting

    with lasting():
        from appliance.app.server import Server, listen

    def greet(box: "Box", url: str) -> None:
        say(greeting(box, url))

    logging.getLogger("appliance").setLevel(logging.INFO)
    sys.setswitchinterval(SWITCH_SECONDS)
    keep_heap_tight()
    keep_within_cap()
    taken = 0  # where any port will do, a restart keeps the one that the browser knows
    while True:
        with contextlib.ExitStack() as stack:
            box = _open_for_server(data, stack)
            settings = box.library.settings.server
            wanted = settings.port if port is None else port
            listener = stack.enter_context(listen(host or settings.host, wanted or taken))
            server, taken = Server(box, listener), listener.getsockname()[1]
            box.lock.describe(f"the server at {server.url}")
            box.console.restart = server.restart
            given = {"server.host": host, "server.port": None if port is None else taken}
            box.console.flags = {name: value for name, value in given.items() if value is not None}
            server.stop_on_signals()
            server.serve_until_stopped(functools.partial(greet, box, server.url))
        if not server.restarting:
            return


def _open_for_server(data: Path, stack: contextlib.ExitStack) -> "Box":
    """A command lets go of the folder in a moment, so it is worth waiting for. Another server is not."""
    from appliance.app.box import open_box

    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            return stack.enter_context(open_box(data, "a server that is starting"))
        except Taken as taken:
            if "server" in taken.holder or time.monotonic() > deadline:
                raise
            time.sleep(0.1)


def _greeting(box: "Box", url: str) -> str:
    from appliance.app.system.journal import prints_to_journal
    from appliance.core.access import OWNER
    from appliance.inference.offer import word_offer
    from appliance.librarian.admin.keys import NewKey, add_key
    from appliance.librarian.admin.password import claim_code

    lines = [f"Commonplace is listening on {url}", f"The notebook is in {box.library.notebook}"]
    if prints_to_journal():  # which keeps what it is given, so it gets no secret
        return "\n".join(
            [*lines, f"The console is at {url}/console. Until it is claimed, `commonplace status` shows the code."]
        )
    if not any(key.owner for key in box.library.keys.all()):
        secret = add_key(box.library, OWNER, NewKey(agent=OWNER.agent, owner=True)).key
        lines += [
            f"\nYour owner key, shown this once:\n\n  {secret}\n\nWrite a first note:\n",
            f"  curl {url}/m/demo -H 'Authorization: Bearer {secret}' -H 'Content-Type: application/json'"
            """ -d '{"body": "The wiki is backed up at 02:45."}'""",
            "\nThen give each agent its own key: commonplace key add NAME\n",
            *word_offer(box.library.settings),
        ]
    if code := claim_code(box.library, OWNER):
        lines.append(f"Claim the console at {url}/console/claim with this one-time code:\n\n  {code}\n")
    else:
        lines.append(f"The console is at {url}/console")
    return "\n".join(lines)


@click.command(epilog=examples("commonplace status", "commonplace status --json"))
@data_option
@json_option
def status(data: Path, as_json: bool) -> None:
    """Show what the memory holds, and whatever needs attention."""

    def render(status: dict[str, Any]) -> str:
        last, copy = status["last_dream"], status["last_copy"]
        undone = " (undone)" if last and last["state"] == "undone" else ""
        rows = [
            ["Status", f"{status['status']}; the server is {'running' if status['running'] else 'not running'}"],
            ["Data", status["data"]],
            ["Notes", ", ".join(f"{count} {state}" for state, count in status["notes"].items())],
            ["Projects", ", ".join(f"{one['name']} ({one['notes']})" for one in status["projects"]) or "none"],
            ["Pending", f"{status['pending']} without vectors"],
            ["Reviews", f"{status['reviews']} open"],
            ["Last backup", status["last_backup"] or "none yet"],
            ["Last copy", f"of {copy['created'][:10]}, pulled by {copy['agent']}" if copy else "none yet"],
            ["Last dream", f"{last['id']}{undone}: {last['summary']}" if last else "none yet"],
            *(
                [one["role"].title(), one["model"] + " (unavailable)" * bool(one["trouble"])]
                for one in status["models"]
            ),
            *(["Claim code", f"{code} (for /console/claim)"] for code in [status["claim_code"]] if code),
            *(["Backlog", waiting] for waiting in status["backlog"]),
            *(["Trouble", trouble] for trouble in status["troubles"]),
            *(
                ["Secrets", f"{count} to change, as other keys could read them. Run `commonplace secrets list`."]
                for count in [status["secrets_to_change"]]
                if count
            ),
            *(["Advice", advice] for advice in status["advice"]),
            *(["Warning", f"{file['path']}: {file['warning']}"] for file in status["warnings"]),
        ]
        return table(rows)

    with connect(data, create=True) as box:
        latest = box.call("GET", "/dreams", limit=1)["results"]
        last_dream = {name: latest[0][name] for name in ("id", "state", "accepted", "summary")} if latest else None
        known_here = {"running": box.box is None, "last_dream": last_dream} | box.call("GET", "/on-the-box/claim-code")
        show(box.call("GET", "/status") | known_here, as_json, render)


@click.command(epilog=examples("commonplace reindex"))
@data_option
@json_option
def reindex(data: Path, as_json: bool) -> None:
    """Rebuild the search index from the markdown, and wait until it is whole."""

    def render(status: dict[str, Any]) -> str:
        warnings = [f"{file['path']}: {file['warning']}" for file in status["warnings"]]
        return "\n".join([f"Notes indexed: {sum(status['notes'].values())}.", *status["troubles"], *warnings])

    with connect(data) as box:
        box.call("POST", "/reindex")
        wait_for_vectors(box)
        show(box.call("GET", "/status"), as_json, render)


def wait_for_vectors(box: Connection) -> None:
    """Until every note has its vectors, or it is clear that they will not come."""
    if any(model["role"] == "embedder" and model["trouble"] for model in box.call("GET", "/status")["models"]):
        return
    told = moved = time.monotonic()
    least = float("inf")
    while (pending := box.call("GET", "/health")["pending"]) and time.monotonic() - moved < PATIENCE:
        if pending < least:
            least, moved = pending, time.monotonic()
        if time.monotonic() - told > 5:
            told = time.monotonic()
            say(f"Embedding: {pending} notes to go.", err=True)
        if box.box:
            from appliance.librarian.trusted.indexing import embed

            embed(box.box.library, passages=64)
        else:
            time.sleep(0.2)
