"""Who has written anything. An import can bring an agent's memory before that agent has a key."""

from appliance.core.access import OWNER_AGENT, Caller
from appliance.index.recent import list_writers
from appliance.librarian.library import Library


def list_authors(library: Library, caller: Caller) -> list[str]:
    """Without the owner."""
    caller.require_owner("list every author")
    library.wait_until_open()
    return [name for name in list_writers(library.index, besides=OWNER_AGENT) if name]
