"""Agents and their keys: adding one, its set-up, its context, and taking a key back."""

import json
import shlex

from litestar import get, post

from appliance.client.connect.tools import SETUPS
from appliance.core.access import OWNER
from appliance.core.errors import CommonplaceError
from appliance.core.names import check_name
from appliance.librarian.admin import keys
from appliance.librarian.agents import presence, snapshots
from appliance.librarian.notes.read import Selection, find_note, list_notes
from appliance.web.console.field_errors import at_field
from appliance.web.console.limits import list_project_choices, read_projects
from appliance.web.console.templating import segment
from appliance.web.console.visit import Notice, Page, Segment, TheVisit, Visit

_MCP_TRANSPORT = {"type": "http", "transport": "streamable-http"}  # as Claude Code and OpenClaw each need it said


@get("/agents", sync_to_thread=True)
def list_agents(visit: TheVisit) -> Page:
    return _agents_page(visit)


@post("/agents", sync_to_thread=True)
def add_key(visit: TheVisit) -> Page:
    try:
        wanted = keys.NewKey(
            agent=visit.field("agent").strip(),
            read_only="read_only" in visit.form,
            projects=read_projects(visit),
            role=visit.field("role") or None,
        )
        with at_field("agent"):
            return _to_setup(visit, keys.add_key(visit.library, OWNER, wanted))
    except CommonplaceError as error:
        return _agents_page(visit, code=error.status, notice=visit.refusal(error))


@post("/keys/{key_id:str}/rotate", sync_to_thread=True)
def rotate_key(visit: TheVisit, key_id: Segment) -> Page:
    return _to_setup(visit, keys.rotate_key(visit.library, OWNER, key_id))


@post("/keys/{key_id:str}/revoke", sync_to_thread=True)
def revoke_key(visit: TheVisit, key_id: Segment) -> Page:
    revoked = keys.revoke_keys(visit.library, OWNER, key_id)
    return visit.go("/agents", f"The key of {revoked[0].agent} is revoked. What it wrote stays.")


@get("/agents/{name:str}/snapshots/{snapshot:str}", sync_to_thread=True)
def read_snapshot(visit: TheVisit, name: Segment, snapshot: Segment) -> Page:
    return visit.page("snapshot", snapshot=snapshots.read_snapshot(visit.library, OWNER, snapshot, agent=name))


@get("/agents/{name:str}/setup", sync_to_thread=True)
def read_setup(visit: TheVisit, name: Segment) -> Page:
    """The secret is on this page once, straight after the key was made."""
    library, agent, notice = visit.library, check_name(name, "an agent"), visit.take_notice()
    its_keys = [key for key in keys.list_keys(library, OWNER) if key.agent == agent]
    key = max(its_keys, key=lambda key: (not key.revoked, key.created), default=None)
    latest = list_notes(library, OWNER, Selection(agent=agent), limit=1).results
    notes = [note for note in latest if key and find_note(library, OWNER, note.id).written >= key.created]
    refusals = filter(None, (library.presence.last_refusal(one.id) for one in its_keys))
    secret = notice and notice.secret
    project = key.projects[0] if key and key.projects else "general"
    return visit.page(
        "setup",
        notice=notice,
        agent=agent,
        key=key,
        secret=secret,
        tools=list(SETUPS),
        steps=_steps(visit.origin, secret or "KEY", project, reads_only=bool(key and key.read_only)),
        notes=notes,
        refusal=max((one for one in refusals if key and one[0] >= key.created), default=None),
    )


def _steps(url: str, secret: str, project: str, *, reads_only: bool) -> dict[str, str]:
    box, header = shlex.quote(url), f"-H 'Authorization: Bearer {secret}'"
    writing = f"""curl {box}/m/{segment(project)} \\
  {header} \\
  -H 'Content-Type: application/json' \\
  -d '{{"body": "I can reach the shared memory."}}'"""
    client = f"""curl -fsSO {box}/commonplace.pyz
echo {secret} | python3 commonplace.pyz login {box}
python3 commonplace.pyz connect claude-code --install"""
    return {
        "curl": f"curl {box}/m \\\n  {header}" if reads_only else writing,
        "client": client,
        "mcp": json.dumps(
            {**_MCP_TRANSPORT, "url": f"{url}/mcp", "headers": {"Authorization": f"Bearer {secret}"}}, indent=2
        ),
    }


def _to_setup(visit: Visit, issued: keys.IssuedKey) -> Page:
    said = "The key is made. Copy it now, because it is shown only this once."
    return visit.go(f"/agents/{segment(issued.agent)}/setup", said, secret=issued.key)


def _agents_page(visit: Visit, *, code: int = 200, notice: Notice | None = None) -> Page:
    library = visit.library
    return visit.page(
        "agents",
        code=code,
        notice=notice,
        keys=sorted(keys.list_keys(library, OWNER), key=lambda key: (key.owner, key.agent)),
        allowed=None,
        projects=list_project_choices(library),
        present={agent.agent for agent in presence.list_agents(library, OWNER) if agent.present},
    )


HANDLERS = [list_agents, add_key, rotate_key, revoke_key, read_snapshot, read_setup]
