"""The briefing that an agent would get now, for the owner to look at."""

from appliance.core.access import Caller
from appliance.librarian.admin.keys import caller_of
from appliance.librarian.agents.briefing import as_markdown, compose_briefing
from appliance.librarian.library import Library
from appliance.nervous.keys import Key


def preview_briefing(library: Library, caller: Caller, agent: str, *, key: Key | None, project: str | None) -> str:
    """As its hook would get it with this key, or else with a new one. It starts no run, and counts as no use."""
    caller.require_owner("see another agent's briefing")
    reader = caller_of(library, key) if key else Caller(agent=agent)
    return as_markdown(compose_briefing(library, reader, project=project, markdown_only=True, starts_run=False))
