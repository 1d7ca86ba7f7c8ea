"""An import from the console: an upload, its dry run, and then the import itself, each in the background."""

import contextlib
import dataclasses
import logging
import shutil
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePosixPath
from typing import Any, Literal

import msgspec

from appliance.client.errors import ClientError
from appliance.client.workspace.report import Report
from appliance.client.workspace.send import import_path
from appliance.core.access import OWNER, Caller
from appliance.core.errors import CommonplaceError, Conflict, Unavailable
from appliance.core.names import new_id
from appliance.exchange.backup.restore_running import MOVING_IN, room_for_upload
from appliance.exchange.imports import staging
from appliance.exchange.imports.run import NewImport, import_files
from appliance.exchange.imports.staging import Offered, Staged
from appliance.librarian.library import Library

log = logging.getLogger(__name__)

KEPT_SECONDS = 3600  # an upload may hold credentials, and a purge does not search it

Stage = Literal["uploading", "checking", "checked", "importing", "imported", "failed"]

_GONE = "That upload is no longer here, or was checked again since. Look at this page again."


@dataclasses.dataclass(frozen=True)
class Choices:
    agent: str
    project: str
    anyway: bool = False


@dataclasses.dataclass(frozen=True)
class Upload:
    id: str  # each dry run gives it a new one, so that what is imported is what was seen
    stage: Stage
    name: str
    choices: Choices
    offered: Sequence[Offered]
    staged: Staged
    done: int = 0  # files
    total: int = 0
    report: Report | None = None
    failure: str | None = None

    @property
    def is_under_way(self) -> bool:
        return self.stage in ("checking", "importing")

    @property
    def is_one_file(self) -> bool:
        return self.staged.target.is_file()


class MovingIn:
    """It holds one upload at a time, and none across a restart."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._scratch = library.data / MOVING_IN
        self._lock = threading.RLock()
        self._work: threading.Thread | None = None
        self._expiry: threading.Timer | None = None
        self.upload: Upload | None = None
        self._clear()

    def offer(self, caller: Caller, offered: Sequence[Offered], choices: Choices) -> Upload:
        """It takes the place of the last upload. `staged.wanted` says which files to send."""
        with self._lock:
            self.discard(caller)
            upload_id = new_id()
            try:
                with staging.storing():
                    self._scratch.mkdir(mode=0o700, exist_ok=True)
                staged = staging.lay_out(self._scratch / upload_id, offered, room=room_for_upload(self._library))
            except CommonplaceError:
                self._clear()
                raise
            name = f"{len(offered)} files" if staged.target.name == staging.LOOSE else staged.target.name
            self.upload = Upload(upload_id, "uploading", name, choices, offered, staged)
            return self.upload

    @contextlib.contextmanager
    def receiving(self, caller: Caller, upload_id: str) -> Iterator[Upload]:
        """Fill its files within this. The dry run follows, and nothing stays of an upload that breaks off."""
        upload = self._find(caller, upload_id, "uploading")
        try:
            with staging.storing():
                yield upload
        except BaseException:
            self._expire(upload_id)
            raise
        with self._lock:
            self._start(self._find(caller, upload_id, "uploading"), "checking")

    def check_again(self, caller: Caller, upload_id: str, choices: Choices) -> None:
        with self._lock:
            upload = self._find(caller, upload_id, "checked")
            self._start(dataclasses.replace(upload, id=new_id(), choices=choices), "checking")

    def carry_out(self, caller: Caller, upload_id: str) -> None:
        with self._lock:
            self._start(self._find(caller, upload_id, "checked"), "importing")

    def discard(self, caller: Caller, upload_id: str | None = None) -> None:
        caller.require_owner("import an upload")
        with self._lock:
            if self.upload and upload_id not in (None, self.upload.id):
                raise Conflict(_GONE)
            if self.upload and self.upload.is_under_way:
                raise Conflict(f"{self.upload.name} is being read. Wait until that has finished.")
            self.upload = None
            self._clear()

    def close(self) -> None:
        """Once the library is closing, an import stops after the files that it is at."""
        if self._work:
            self._work.join()
        self._clear()

    def _find(self, caller: Caller, upload_id: str, stage: Stage) -> Upload:
        caller.require_owner("import an upload")
        upload = self.upload
        if upload is None or (upload.id, upload.stage) != (upload_id, stage):
            raise Conflict(_GONE)
        return upload

    def _start(self, upload: Upload, stage: Stage) -> None:
        self.upload = dataclasses.replace(upload, stage=stage, done=0, total=0, report=None)
        self._work = threading.Thread(target=self._run, args=(self.upload, upload.stage == "uploading"))
        self._work.start()

    def _run(self, upload: Upload, is_packed: bool) -> None:
        library, is_dry = self._library, upload.stage == "checking"

        def tell(done: int, total: int) -> None:
            self.upload = dataclasses.replace(upload, done=done, total=total)

        def count_file() -> None:
            """`import_path` tells only of whole batches, and most workspaces are one."""
            if now := self.upload:
                tell(now.done + 1, now.total)

        try:
            target = upload.staged.target
            if is_packed:
                target = staging.unpack(target, self._scratch / new_id(), library.clock, room=room_for_upload(library))
                upload = dataclasses.replace(upload, offered=(), staged=Staged(target, {}))
            settings = dataclasses.asdict(upload.choices) | {"dry_run": is_dry}
            report = import_path(_Importer(library, count_file), target, settings, tell)
            upload = dataclasses.replace(upload, stage="checked" if is_dry else "imported", report=report)
        except (CommonplaceError, ClientError) as error:
            upload = dataclasses.replace(upload, stage="failed", failure=str(error))
        except Exception:
            log.exception("An upload could not be imported.")
            failure = "The box failed at it. Its log has the cause; please report it."
            upload = dataclasses.replace(upload, stage="failed", failure=failure)
        with self._lock:
            if upload.stage == "checked":
                self._expire_later(upload.id)
            else:
                self._clear()
            self.upload = upload

    def _expire_later(self, upload_id: str) -> None:
        if self._expiry:
            self._expiry.cancel()
        self._expiry = threading.Timer(KEPT_SECONDS, self._expire, [upload_id])
        self._expiry.daemon = True
        self._expiry.start()

    def _expire(self, upload_id: str) -> None:
        with contextlib.suppress(Conflict):
            self.discard(OWNER, upload_id)

    def _clear(self) -> None:
        if self._expiry:
            self._expiry.cancel()
        shutil.rmtree(self._scratch, ignore_errors=True)


@dataclasses.dataclass(frozen=True)
class _Importer:
    """What `import_path` takes for a box. A folder of one name is the same source at each upload."""

    library: Library
    after_file: Callable[[], None]

    def call(self, method: str, path: str, *, json: Any = None, **query: Any) -> Any:
        if self.library.closing.is_set():
            raise Unavailable("The box was stopped. Upload it again, and the rest is imported.")
        source = {"folder": f"uploaded/{PurePosixPath(json['folder']).name}", "machine": "the console"}
        wanted = msgspec.convert(json | source, NewImport)
        return msgspec.to_builtins(import_files(self.library, OWNER, wanted, after_file=self.after_file))
