"""The first page."""

from litestar import get

from appliance.core.access import OWNER
from appliance.librarian.status import status
from appliance.web.console.visit import Page, TheVisit


@get("/", sync_to_thread=True)
def today(visit: TheVisit) -> Page:
    return visit.page("today", status=status(visit.library, OWNER))


HANDLERS = [today]
