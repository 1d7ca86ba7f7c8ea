"""One agent: what it would be told now, whether its hooks arrive, and what it keeps."""

from litestar import get

from appliance.client.hook_kinds import KINDS
from appliance.core.access import OWNER
from appliance.core.errors import CommonplaceError
from appliance.core.names import check_name
from appliance.librarian.admin.keys import list_keys
from appliance.librarian.agents import context, presence, snapshots, whispers
from appliance.librarian.agents.preview import preview_briefing
from appliance.librarian.agents.read_history import read_history
from appliance.librarian.notes.read import Selection, list_notes
from appliance.librarian.projects import list_projects
from appliance.web.console.visit import Page, Segment, TheVisit


@get("/agents/{name:str}", sync_to_thread=True)
def read_agent(visit: TheVisit, name: Segment) -> Page:
    """Of several keys, the briefing is for the one that was used last."""
    library, agent = visit.library, check_name(name, "an agent")
    keys = [key for key in list_keys(library, OWNER) if key.agent == agent and not (key.revoked or key.backups_only)]
    keys.sort(key=lambda key: (key.last_used is not None, key.last_used or key.created), reverse=True)
    key = next((key for key in keys if key.id == visit.query("key")), keys[0] if keys else None)
    projects = [one.name for one in list_projects(library, OWNER) if one.name not in ("global", "private")]
    try:
        briefing, refusal = preview_briefing(library, OWNER, agent, key=key, project=visit.query("project")), None
    except CommonplaceError as error:
        briefing, refusal = "", error.detail
    return visit.page(
        "agent",
        agent=agent,
        presence=next((one for one in presence.list_agents(library, OWNER) if one.agent == agent), None),
        hooks=KINDS,
        briefing=briefing.partition("\n")[2],  # its first line names the agent
        refusal=refusal,
        keys=keys,
        key=key,
        projects=projects if key is None or key.projects is None else key.projects,
        items=context.read_context(library, OWNER, agent=agent).items,
        whisper=whispers.inspect_whisper(library, OWNER, agent),
        history=read_history(library, OWNER, Selection(agent=agent), limit=5).results,
        notes=list_notes(library, OWNER, Selection(agent=agent), limit=5).results,
        snapshots=snapshots.list_snapshots(library, OWNER, agent=agent).results,
    )


HANDLERS = [read_agent]
