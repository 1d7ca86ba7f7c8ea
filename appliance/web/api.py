"""The HTTP application."""

import functools

import msgspec
from litestar import Litestar, Response, Router
from litestar.di import Provide
from litestar.types import ASGIApp, Receive, Scope, Send

from appliance.advisor.answers import Answerer
from appliance.core.access import Caller
from appliance.core.heap import lasting
from appliance.dream.service import Dreamer
from appliance.librarian.admin.keys import note_refusal
from appliance.librarian.library import Library
from appliance.web import mcp, openapi
from appliance.web.litestar_internals import LeanLitestar
from appliance.web.middleware import SERVICES, Services, check_keys, find_services, keep_out_of_caches
from appliance.web.requests import AgentRequest
from appliance.web.routes import (
    agents,
    board,
    box,
    dreams,
    exchange,
    handouts,
    notes,
    on_the_box,
    problems,
    proposals,
    recall,
    reviews,
    upkeep,
)
from appliance.web.routing import CALLER, MAX_REQUEST_BYTES, AnyRequest, TheLibrary, problem_response


def create_api(library: Library, dreamer: Dreamer) -> ASGIApp:
    services, routes = Services(library, dreamer, Answerer(library)), load_routes()

    async def api(scope: Scope, receive: Receive, send: Send) -> None:
        scope.setdefault("state", {})[SERVICES] = services
        await routes(scope, receive, send)

    return api


@functools.cache
@lasting()
def load_routes() -> Litestar:
    """They take far longer to set up than a box does, so the boxes of one process share them."""

    def the_caller(scope: Scope, library: TheLibrary) -> Caller:
        """Litestar starts a task for each of several dependencies, unless they form a chain. So it asks for one."""
        caller: Caller = scope["state"][CALLER]
        return caller

    def the_library(scope: Scope) -> Library:
        return find_services(scope).library

    def the_dreamer(scope: Scope) -> Dreamer:
        return find_services(scope).dreamer

    def the_answerer(scope: Scope) -> Answerer:
        return find_services(scope).answerer

    def on_error(request: AnyRequest, error: Exception) -> Response[bytes]:
        reply = problem_response(request, error)
        if caller := request.scope["state"].get(CALLER):
            note_refusal(the_library(request.scope), caller, msgspec.json.decode(reply.content)["detail"])
        return reply

    return LeanLitestar(
        route_handlers=[
            Router(
                "/",
                route_handlers=[notes.router, recall.router, board.router, agents.router],
                request_class=AgentRequest,
            ),
            problems.router,
            dreams.router,
            box.router,
            mcp.router,
            handouts.router,
            exchange.router,
            upkeep.router,
            on_the_box.router,
            reviews.router,
            proposals.router,
            openapi.document,
        ],
        dependencies={
            "library": Provide(the_library, sync_to_thread=False),
            "dreamer": Provide(the_dreamer, sync_to_thread=False),
            "answerer": Provide(the_answerer, sync_to_thread=False),
            "caller": Provide(the_caller, sync_to_thread=False),
        },
        middleware=[check_keys],
        before_send=[keep_out_of_caches],
        exception_handlers={Exception: on_error},
        request_max_body_size=MAX_REQUEST_BYTES,
        openapi_config=openapi.CONFIG,
        logging_config=None,
    )
