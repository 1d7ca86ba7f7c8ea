"""The console's application: its routes behind the guard, and errors as pages."""

import logging
from urllib.parse import urlencode

from litestar import Litestar, Router, get
from litestar.di import Provide
from litestar.exceptions import HTTPException
from litestar.middleware import DefineMiddleware
from litestar.types import Scope

from appliance.core.errors import CommonplaceError
from appliance.librarian.admin.password import is_claimed
from appliance.web.console import (
    ROOT,
    Console,
    agent_page,
    agents,
    assets,
    board,
    dreams,
    exposures,
    limits,
    move_in,
    notebook,
    notes,
    problems,
    proposals,
    review,
    rules,
    search,
    settings,
    sign_in,
    system,
    today,
)
from appliance.web.console.attempts import Attempts
from appliance.web.console.field_errors import field_of
from appliance.web.console.guard import OPEN, Forged, Guard, SignedOut, add_headers, is_from_elsewhere, visit_of
from appliance.web.console.model_downloads import Pulls
from appliance.web.console.templating import create_templates
from appliance.web.console.visit import VISIT, Notice, Page, Shared, TheVisit, Visit, remember
from appliance.web.litestar_internals import LeanLitestar, hung_up
from appliance.web.routing import MAX_REQUEST_BYTES, AnyRequest

log = logging.getLogger(__name__)

PARTS = (
    *(assets, sign_in, today, review, exposures, notes, notebook, dreams, board, agents, limits, system, settings),
    *(rules, problems, search, agent_page, move_in, proposals),
)
MOST_HELD = 16  # forms that wait for their browser to sign in
REFUSALS = {404: "There is no such page.", 405: "There is no such page.", 413: "That is too much to send at once."}


def create_site(console: Console) -> Litestar:
    library = console.library
    shared = Shared(console, create_templates(library), Attempts(library.clock), Pulls(library))

    def the_visit(scope: Scope) -> Visit:
        visit: Visit = scope["state"][VISIT]
        return visit

    def on_error(request: AnyRequest, error: Exception) -> Page:
        return _error_page(request.scope["state"].get(VISIT) or visit_of(shared, request), error)

    return LeanLitestar(
        route_handlers=[front_door, Router(ROOT, route_handlers=[one for part in PARTS for one in part.HANDLERS])],
        dependencies={"visit": Provide(the_visit, sync_to_thread=False)},
        middleware=[DefineMiddleware(Guard, shared=shared)],
        before_send=[add_headers],
        exception_handlers={Exception: on_error},
        request_max_body_size=MAX_REQUEST_BYTES,
        openapi_config=None,
        logging_config=None,
    )


@get("/", sync_to_thread=False, opt={OPEN: True})
def front_door(visit: TheVisit) -> Page:
    return visit.go("")


def _error_page(visit: Visit, error: Exception) -> Page:
    request = visit.request
    is_own_form = bool(visit.form) and "x-token" not in request.headers and not is_from_elsewhere(request)
    if isinstance(error, SignedOut):
        return _ask_to_sign_in(visit, holding=is_own_form)
    if isinstance(error, CommonplaceError):
        status, detail = error.status, error.detail
        if is_own_form and visit.signed_in and not isinstance(error, Forged):
            return visit.go_with(visit.came_from, visit.refusal(error))
    elif hung_up(error):
        status, detail = 400, "The request broke off. Send it again."
    elif isinstance(error, HTTPException) and error.status_code < 500:
        status, detail = error.status_code, REFUSALS.get(error.status_code, "The box cannot read this request.")
    else:
        log.error("%s %a failed.", request.method, request.scope["path"], exc_info=error)
        status, detail = 500, "The box failed at this page. Its log has the cause; please report it."
    is_kept = is_own_form and visit.signed_in and bool(visit.came_from)
    field = field_of(error) if isinstance(error, CommonplaceError) else None
    back = is_kept and visit.came_from
    page = visit.page("error", code=status, detail=detail, field=field, status=status, back=back)
    if is_kept:
        visit.tell(Notice("That did not go through. Check it, and send it again.", bad=True, typed=visit.typed()))
    return page


def _ask_to_sign_in(visit: Visit, *, holding: bool) -> Page:
    if not is_claimed(visit.library):
        return visit.go("/claim")
    if visit.request.method == "GET":
        wanted = f"{visit.path}?{visit.request.scope['query_string'].decode(errors='replace')}".rstrip("?")
    else:
        wanted = ROOT + visit.came_from
    reply = visit.go("/login" if wanted == ROOT else f"/login?{urlencode({'next': wanted})}")
    if not holding:
        return reply
    said = "You had been signed out, so that was not done. Check it, and send it again."
    remember(visit.shared.held, visit.secret, Notice(said, warn=True, typed=visit.typed()), most=MOST_HELD)
    return visit.with_cookie(reply, visit.secret)
