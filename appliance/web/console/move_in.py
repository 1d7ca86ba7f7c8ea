"""Moving in without a terminal: an upload, its dry run, the import, and undoing one."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any

import msgspec
from litestar import get, post

from appliance.client.workspace.kinds import ANYWAY
from appliance.client.workspace.report import Report
from appliance.core.access import OWNER
from appliance.core.errors import Invalid
from appliance.core.names import check_name
from appliance.exchange.imports import ledger, staging
from appliance.exchange.imports.moving_in import Choices, Upload
from appliance.exchange.imports.undo import undo_import
from appliance.librarian.agents.authors import list_authors
from appliance.librarian.projects import list_projects
from appliance.web.console.field_errors import at_field
from appliance.web.console.guard import UPLOAD
from appliance.web.console.outcomes import word_undo
from appliance.web.console.visit import Page, Segment, TheVisit

MAX_OFFER = 50_000_000  # bytes; it names every file, those of any software too
LEVELS = ("refused", "held", "warning", "skipped")


class Offer(msgspec.Struct, frozen=True):
    agent: str
    project: str
    files: list[staging.Offered]


@get("/move-in", sync_to_thread=True)
def read_page(visit: TheVisit) -> Page:
    library, upload = visit.library, visit.shared.console.moving_in.upload
    upload = upload if upload and upload.stage != "uploading" else None
    report = upload.report if upload else None
    agents = {key.agent for key in library.keys.all() if not (key.revoked or key.owner)}
    return visit.page(
        "move_in",
        upload=upload,
        remarks=_group_remarks(report) if report else {},
        is_withheld=bool(report and any(ANYWAY in remark["reason"] for remark in report["remarks"])),
        imports=ledger.list_imports(library, OWNER, limit=20, cursor=visit.query("cursor")),
        agents=sorted(agents.union(list_authors(library, OWNER))),
        projects=[project.name for project in list_projects(library, OWNER)],
    )


@post("/move-in/offer", opt={UPLOAD: True}, request_max_body_size=MAX_OFFER, status_code=200)
async def offer_files(visit: TheVisit) -> dict[str, Any]:
    """The body lists the files. The reply says which to send, and where."""
    try:
        offer = msgspec.json.decode(await visit.request.body(), type=Offer)
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise Invalid("The box cannot read the list of these files. Load the page again.") from None
    choices = _check_choices(offer.agent, offer.project)
    upload = await asyncio.to_thread(visit.shared.console.moving_in.offer, OWNER, offer.files, choices)
    return {"id": upload.id, "wanted": list(upload.staged.wanted)}


@post("/move-in/{upload_id:str}/files", opt={UPLOAD: True}, request_max_body_size=None, status_code=204)
async def receive_files(visit: TheVisit, upload_id: Segment) -> None:
    """The body is the wanted files, one after the other."""
    with visit.shared.console.moving_in.receiving(OWNER, upload_id) as upload:
        await _fill_files(upload, visit.request.stream())


@post("/move-in/{upload_id:str}/check", sync_to_thread=True)
def check_again(visit: TheVisit, upload_id: Segment) -> Page:
    choices = _check_choices(visit.field("agent"), visit.field("project"), anyway=bool(visit.field("anyway")))
    visit.shared.console.moving_in.check_again(OWNER, upload_id, choices)
    return visit.go("/move-in")


@post("/move-in/{upload_id:str}/import", sync_to_thread=True)
def import_upload(visit: TheVisit, upload_id: Segment) -> Page:
    visit.shared.console.moving_in.carry_out(OWNER, upload_id)
    return visit.go("/move-in")


@post("/move-in/{upload_id:str}/discard", sync_to_thread=True)
def discard_upload(visit: TheVisit, upload_id: Segment) -> Page:
    visit.shared.console.moving_in.discard(OWNER, upload_id)
    return visit.go("/move-in")


@post("/imports/{import_id:str}/undo", sync_to_thread=True)
def undo(visit: TheVisit, import_id: Segment) -> Page:
    moving_in = visit.shared.console.moving_in
    upload = moving_in.upload
    if upload and (upload.stage == "importing" or (upload.report and upload.report["id"] == import_id)):
        moving_in.discard(OWNER)  # its report would no longer be true; while it is under way, this refuses
    undone = undo_import(visit.library, OWNER, import_id)
    said = word_undo(visit.library, undone, "The import", "The import is undone.")
    return visit.go("/move-in", said, warn=bool(undone.left))


def _check_choices(agent: str, project: str, *, anyway: bool = False) -> Choices:
    with at_field("agent"):
        agent = check_name(agent.strip(), "an agent")
    with at_field("project"):
        return Choices(agent, check_name(project.strip(), "a project"), anyway)


async def _fill_files(upload: Upload, body: AsyncIterator[bytes]) -> None:
    chunk = b""
    for number, path in upload.staged.wanted.items():
        left = upload.offered[number].size
        with path.open("wb") as file:
            while left:
                if not (chunk := chunk or await anext(body, b"")):
                    raise Invalid("The upload broke off, or a file changed meanwhile. Try again.")
                left -= (taken := await asyncio.to_thread(file.write, chunk[:left]))
                chunk = chunk[taken:]
        staging.set_time(path, upload.offered[number])
    if chunk or await anext(body, b""):
        raise Invalid("More arrived than was listed, so a file must have changed meanwhile. Try again.")


def _group_remarks(report: Report) -> dict[str, dict[str, list[str]]]:
    """For each level, the places of each reason."""
    grouped: dict[str, dict[str, list[str]]] = {}
    for remark in sorted(report["remarks"], key=lambda remark: LEVELS.index(remark["level"])):
        reason = remark["reason"].replace(ANYWAY, "If it is memory, upload it by itself, and have it read anyway.")
        place = remark["path"] + (f", line {remark['line']}" if remark["line"] else "")
        grouped.setdefault(remark["level"], {}).setdefault(reason, []).append(place)
    return grouped


HANDLERS = [read_page, offer_files, receive_files, check_again, import_upload, discard_upload, undo]
