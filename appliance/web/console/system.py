"""The box itself: memory and disk, models, backups, and restarting."""

import asyncio
import contextlib
import os
import re
import shutil
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from litestar import get, post
from litestar.response import File

from appliance.core.access import OWNER
from appliance.core.errors import Invalid, NotFound
from appliance.core.settings import load_settings
from appliance.exchange import space
from appliance.exchange.backup import restore_running
from appliance.exchange.backup.copies import find_backup
from appliance.exchange.backup.take_and_restore import back_up
from appliance.inference import cache
from appliance.inference.catalogue import SHRUNK, catalogue
from appliance.inference.offer import describe_cost
from appliance.librarian.admin import backups
from appliance.librarian.admin.status import status
from appliance.web.console.guard import UPLOAD
from appliance.web.console.settings import require_usable
from appliance.web.console.templating import size
from appliance.web.console.visit import Page, Segment, TheVisit

NOT_RESTORED = "The backup was not restored, because something was written here after the upload. Upload it again."


@dataclass(frozen=True)
class Backup:
    name: str
    bytes: int
    made: datetime

    @property
    def is_on_demand(self) -> bool:
        return self.name.endswith(backups.ON_DEMAND)


@get("/system", sync_to_thread=True)
def read_system(visit: TheVisit) -> Page:
    library, known = visit.library, catalogue(everything=True)
    models: dict[str, Any] = {
        "models": known,
        "pulled": {model.name for model in known if cache.converted_path(model).is_file()},
        "chosen": {library.models.choice(model.role).removesuffix(SHRUNK) for model in known},
        "in_use": {library.models.in_use(model.role).removesuffix(SHRUNK) for model in known},
        "pulls": visit.shared.pulls,
        "costs": {model.name: describe_cost(model) for model in known if model.role == "advisor"},
    }
    if visit.is_refresh:  # only the models are live, and the rest walks the whole data folder
        return visit.page("models", **models)
    found = ((path.name, path.stat()) for path in backups.list_backups(library, OWNER))
    return visit.page(
        "system",
        status=status(library, OWNER),
        memory=_memory(),
        disk=shutil.disk_usage(library.data),
        stored=_bytes_under(library.data),
        backups=[Backup(name, stat.st_size, datetime.fromtimestamp(stat.st_mtime, UTC)) for name, stat in found],
        spare=sum(backup.bytes for backup in space.list_spare_backups(library)),
        is_new=restore_running.is_new(library.data),
        not_restored=NOT_RESTORED,
        restore=restore_running.find_outcome(library),
        room=restore_running.room_for_upload(library),
        **models,
    )


@post("/models/{name:str}/pull", sync_to_thread=True)
def pull_model(visit: TheVisit, name: Segment) -> Page:
    model = next((model for model in catalogue(everything=True) if model.name == name), None)
    if model is None:
        raise NotFound(f"The catalogue has no model {name[:80]!r}. Choose one from the list.")
    visit.shared.pulls.start(model)
    return visit.go("/system#models")


@post("/backups", sync_to_thread=True)
def take_backup(visit: TheVisit) -> Page:
    return visit.go("/system", f"Backed up, in {size(back_up(visit.library, OWNER).bytes)}. You can download it below.")


@post("/space/free", sync_to_thread=True)
def free_space(visit: TheVisit) -> Page:
    freed = space.free_space(visit.library, OWNER)
    return visit.go("/system", f"The older backups are removed, and the disk has {size(freed.free_bytes)} free.")


@get("/backups/{name:str}", sync_to_thread=True)
def download_backup(visit: TheVisit, name: Segment) -> File:
    return File(find_backup(visit.library, OWNER, name), filename=name, media_type="application/zstd")


@post("/restore", opt={UPLOAD: True}, request_max_body_size=None, status_code=204)
async def restore_backup(visit: TheVisit) -> None:
    """The body is the file. It goes to disk as it comes, and counts against the room that there is."""
    library, replacing = visit.library, bool(visit.query("replace"))
    room = left = restore_running.room_for_upload(library)
    with restore_running.uploading(library, OWNER, replacing=replacing) as upload:
        with upload.open("wb") as file:
            async for chunk in visit.request.stream():
                if (left := left - len(chunk)) < 0:
                    raise Invalid(f"The file is over {size(room)}. Use `commonplace backup restore` on the box.")
                await asyncio.to_thread(file.write, chunk)
        await asyncio.to_thread(restore_running.prepare, library, upload, replacing=replacing)


@get("/restored", sync_to_thread=True)
def tell_of_restore(visit: TheVisit) -> Page:
    """Where the browser comes back to after the restart."""
    outcome = restore_running.find_outcome(visit.library)
    if not (outcome and outcome.is_restored):
        return visit.go("/system#restore", NOT_RESTORED, warn=True)
    if outcome.replaced:
        said = "The backup is restored. What this box held before is in a backup of its own."
        return visit.go("", said, link=("See the backups", "/system#backups"))
    return visit.go("", "The backup is restored, and its agents' keys work here.")


@post("/restart", sync_to_thread=True)
def restart(visit: TheVisit) -> Page:
    """The server finishes the requests that it has, this one among them, before it stops."""
    again = visit.shared.console.restart
    if again is None:
        raise Invalid("This server cannot restart itself. Stop it and start it again.")
    require_usable(visit, load_settings(visit.library.data))
    page = visit.page("restarting", back="/restored" if visit.query("restoring") else "")
    again()
    return page


def _memory() -> dict[str, int]:
    """In bytes, by the kernel's names. Empty where there is no /proc."""
    found: dict[str, int] = {}
    for name in ("/proc/self/status", "/proc/meminfo"):
        with contextlib.suppress(OSError):
            lines = re.findall(r"^(\w+):\s+(\d+) kB", Path(name).read_text(errors="replace"), re.MULTILINE)
            found |= {label: int(kilobytes) * 1024 for label, kilobytes in lines}
    return found


def _bytes_under(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with contextlib.suppress(OSError):  # a dream may be moving it
                total += os.lstat(f"{parent}/{name}").st_size
    return total


HANDLERS = [read_system, pull_model, take_backup, free_space, download_backup, restore_backup, tell_of_restore, restart]
