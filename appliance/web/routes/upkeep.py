"""The owner's routes for checking, backing up, freeing space and purging."""

from pathlib import Path

from litestar import Router, get, post
from litestar.params import FromPath, FromQuery, JSONBody
from litestar.response import File

from appliance.advisor.citations import forget_purged
from appliance.core.errors import Forbidden
from appliance.exchange import check, space
from appliance.exchange.backup import copies, take_and_restore
from appliance.exchange.purge import agent, secret
from appliance.nervous.last_copy import Copy
from appliance.web.middleware import BACKUPS
from appliance.web.routing import ON_THE_BOX, AnyRequest, TheCaller, TheDreamer, TheLibrary


@get("/check", sync_to_thread=True)
def check_memory(library: TheLibrary, caller: TheCaller) -> check.Checked:
    """Owner. Whether the notebook, the journal and the index agree, and how to repair them if not."""
    return check.check(library, caller)


@post("/backups", sync_to_thread=True)
def back_up(
    library: TheLibrary, caller: TheCaller, request: AnyRequest, file: FromQuery[str | None] = None
) -> take_and_restore.BackedUp:
    """Owner. Take a backup into the backup folder. Only the command line on the box may name a `file`."""
    if file is not None and not request.scope["state"].get(ON_THE_BOX):
        raise Forbidden("Only the command line on the box may choose a backup's file. Leave `file` out.")
    return take_and_restore.back_up(library, caller, Path(file) if file else None)


@get("/backups/newest", sync_to_thread=True, opt={BACKUPS: True})
def offer_newest_backup(library: TheLibrary, caller: TheCaller) -> copies.Newest:
    """Owner, or a key for backups. Check every byte of the newest backup, and give its name, size and SHA-256."""
    return copies.offer_newest(library, caller)


@get("/backups/{name:str}", sync_to_thread=True, media_type="application/zstd", opt={BACKUPS: True})
def download_backup(library: TheLibrary, caller: TheCaller, name: FromPath[str]) -> File:
    """Owner, or a key for backups. The file, which holds everything."""
    return File(copies.find_backup(library, caller, name), filename=name, media_type="application/zstd")


@post("/backups/{name:str}/copies", sync_to_thread=True, opt={BACKUPS: True})
def confirm_copy(library: TheLibrary, caller: TheCaller, name: FromPath[str], data: JSONBody[copies.Receipt]) -> Copy:
    """Owner, or a key for backups. Say that another machine holds a copy with this SHA-256."""
    return copies.confirm_copy(library, caller, name, data)


@get("/space", sync_to_thread=True)
def measure_space(library: TheLibrary, caller: TheCaller) -> space.Space:
    """Owner. What takes the room on the disk."""
    return space.measure_space(library, caller)


@post("/space/free", sync_to_thread=True, status_code=200)
def free_space(library: TheLibrary, caller: TheCaller) -> space.Freed:
    """Owner. Remove the backup folder's backups but the newest, if they are on the memory's disk."""
    return space.free_space(library, caller)


@post("/purge", sync_to_thread=True, status_code=200)
def purge_text(
    library: TheLibrary, dreamer: TheDreamer, caller: TheCaller, data: JSONBody[secret.Purge]
) -> secret.Purged:
    """Owner. Find a text everywhere in the data folder and, with `confirm`, erase it for good."""
    purged = secret.purge(library, caller, data)
    if purged.erased:
        forget_purged(library)  # a proposal may quote a part of the text
        dreamer.forget_previews()
    return purged


@post("/purge/agent", sync_to_thread=True, status_code=200)
def purge_runaway(
    library: TheLibrary, dreamer: TheDreamer, caller: TheCaller, data: JSONBody[agent.AgentPurge]
) -> agent.AgentPurged:
    """Owner. Count what one agent alone has stored since a time and, with `confirm`, erase it for good."""
    purged = agent.purge_agent(library, caller, data)
    if purged.erased:
        dreamer.forget_previews()
    return purged


router = Router(
    "/",
    tags=["upkeep"],
    route_handlers=[
        check_memory,
        back_up,
        offer_newest_backup,
        download_backup,
        confirm_copy,
        measure_space,
        free_space,
        purge_text,
        purge_runaway,
    ],
)
