"""The masked credentials: which to change, and which are false alarms."""

from litestar import get, post

from appliance.core.access import OWNER
from appliance.librarian.credentials import exposures
from appliance.web.console.field_errors import check_form
from appliance.web.console.visit import Page, TheVisit

MOST_LISTED = 200

_DONE = {"done": "Marked as dealt with. It stays masked.", "release": "Released. Other agents now get the whole text."}


@get("/secrets", sync_to_thread=True)
def list_secrets(visit: TheVisit) -> Page:
    found = exposures.list_exposures(visit.library, OWNER, everything=bool(visit.query("all"))).results
    return visit.page("secrets", secrets=found[:MOST_LISTED], more=len(found[MOST_LISTED:]))


@post("/secrets", sync_to_thread=True)
def settle_secret(visit: TheVisit) -> Page:
    wanted = check_form({"ids": [visit.field("secret")], "choice": visit.field("choice")}, exposures.Settling)
    settled = exposures.settle(visit.library, OWNER, wanted)
    return visit.go(visit.came_from or "/secrets", _DONE[wanted.choice], undo=f"/decisions/{settled.id}/undo")


HANDLERS = [list_secrets, settle_secret]
