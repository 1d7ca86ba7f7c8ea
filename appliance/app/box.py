"""An open data folder: the lock, the stores, recovery, and the application on top."""

import contextlib
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from litestar.types import ASGIApp

from appliance.advisor.advice import advise
from appliance.app.folder import Lock
from appliance.core import reserve
from appliance.core.clock import Clock
from appliance.core.errors import StorageFailed
from appliance.core.settings import load_settings
from appliance.dream.service import Dreamer
from appliance.exchange.backup.restore_running import move_in, record_outcome
from appliance.exchange.backup.take_and_restore import remove_leftovers
from appliance.librarian.admin.quotas import keep_reserve
from appliance.librarian.library import Library
from appliance.librarian.trusted.indexing import index_all
from appliance.librarian.trusted.orphans import bring_back_all
from appliance.librarian.trusted.releases import follow_releases
from appliance.librarian.trusted.rescan import mark_start, rescreen
from appliance.notebook import layout
from appliance.web.api import create_api
from appliance.web.console import serves
from appliance.web.console.application import ConsoleApplication
from appliance.web.routing import ON_THE_BOX

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Box:
    lock: Lock
    library: Library
    dreamer: Dreamer
    api: ASGIApp
    console: ConsoleApplication

    def catch_up(self) -> None:
        """Read what changed in the notebook while the box was off. Calls wait until this is done."""
        try:
            mark_start(self.library)
            with self.library.writing(wait=False):
                layout.remove_temporaries(self.library.notebook)
            index_all(self.library)
            follow_releases(self.library)
            bring_back_all(self.library)
        finally:
            self.library.opened.set()
            self.library.work_waiting.set()
        remove_leftovers(self.library)
        with contextlib.suppress(StorageFailed):  # on a full disk, the next start does it
            rescreen(self.library)

    async def from_the_network(self, scope: Any, receive: Any, send: Any) -> None:
        with self.library.activity.serving():
            await (self.console if serves(scope["path"]) else self.api)(scope, receive, send)

    async def as_owner(self, scope: Any, receive: Any, send: Any) -> None:
        """The application for those who are on the box and may open its data folder: they need no key."""
        with self.library.activity.serving():
            await self.api(scope | {"state": {ON_THE_BOX: True}}, receive, send)


@contextlib.contextmanager
def open_box(data: Path, holder: str, *, clock: Clock | None = None) -> Iterator[Box]:
    """Take the folder, creating it if need be, and take back whatever a crash left unfinished."""
    with contextlib.closing(Lock(data, holder)) as lock, _using_reserve(data):
        lock.describe(holder)  # again, now that there is room for it
        restore = move_in(data)
        settings = load_settings(data)
        with contextlib.closing(Library(data, settings, clock or Clock(settings.server.zone))) as library:
            for step in library.journal.recover():
                log.warning("%a was changed or built on during an unfinished change, and stays.", min(step.paths))
            keep_reserve(library)
            if restore:
                record_outcome(library, restore)
            with contextlib.closing(Dreamer(library, afterwards=advise)) as dreamer:
                console = ConsoleApplication(library, dreamer)
                try:
                    yield Box(lock, library, dreamer, create_api(library, dreamer), console)
                finally:
                    library.closing.set()
                    console.moving_in.close()


@contextlib.contextmanager
def _using_reserve(data: Path) -> Iterator[None]:
    """On a full disk a start takes its room from the reserve, and a stop puts it back before another program has it."""
    reserve.release_for_start(data)
    try:
        yield
    finally:
        if (data / reserve.FOLDER).is_dir():
            reserve.fill(data)
