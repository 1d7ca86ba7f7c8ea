"""The owner's routes for checking, backing up and purging."""

from pathlib import Path

from litestar import Router, get, post
from litestar.params import FromQuery, JSONBody

from appliance.advisor.citations import forget_purged
from appliance.core.errors import Forbidden
from appliance.exchange import backup, check, purge
from appliance.web.door import ON_THE_BOX, AnyRequest, TheCaller, TheLibrary


@get("/check", sync_to_thread=True)
def check_memory(library: TheLibrary, caller: TheCaller) -> check.Checked:
    """Owner. Whether the notebook, the journal and the index agree, and how to repair them if not."""
    return check.check(library, caller)


@post("/backups", sync_to_thread=True)
def back_up(
    library: TheLibrary, caller: TheCaller, request: AnyRequest, file: FromQuery[str | None] = None
) -> backup.BackedUp:
    """Owner. Take a backup into the backup folder. Only the command line on the box may name a `file`."""
    if file is not None and not request.scope["state"].get(ON_THE_BOX):
        raise Forbidden("Only the command line on the box may choose a backup's file. Leave `file` out.")
    return backup.back_up(library, caller, Path(file) if file else None)


@post("/purge", sync_to_thread=True, status_code=200)
def purge_text(library: TheLibrary, caller: TheCaller, data: JSONBody[purge.Purge]) -> purge.Purged:
    """Owner. Find a text everywhere in the data folder and, with `confirm`, erase it for good."""
    purged = purge.purge(library, caller, data)
    if purged.erased:
        forget_purged(library)  # a proposal may quote a part of the text
    return purged


router = Router("/", tags=["upkeep"], route_handlers=[check_memory, back_up, purge_text])
