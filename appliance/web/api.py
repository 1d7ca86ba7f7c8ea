"""The HTTP application."""

import weakref

import msgspec
from litestar import Litestar, Response, Router
from litestar.di import Provide
from litestar.middleware import DefineMiddleware
from litestar.types import Scope

from appliance.advisor.answers import Answerer
from appliance.core.access import Caller
from appliance.dream.service import Dreamer
from appliance.librarian.admin.keys import note_refusal
from appliance.librarian.library import Library
from appliance.web import mcp, openapi
from appliance.web.litestar_internals import LeanLitestar
from appliance.web.middleware import KeyMiddleware, keep_out_of_caches
from appliance.web.rate_limits import Shares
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


def create_api(library: Library, dreamer: Dreamer) -> Litestar:
    answerer = Answerer(library)

    def the_caller(scope: Scope, library: TheLibrary) -> Caller:
        """Litestar starts a task for each of several dependencies, unless they form a chain. So it asks for one."""
        caller: Caller = scope["state"][CALLER]
        return caller

    def on_error(request: AnyRequest, error: Exception) -> Response[bytes]:
        reply = problem_response(request, error)
        if caller := request.scope["state"].get(CALLER):
            note_refusal(library, caller, msgspec.json.decode(reply.content)["detail"])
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
            "library": Provide(lambda: library, sync_to_thread=False),
            "dreamer": Provide(lambda: dreamer, sync_to_thread=False),
            "answerer": Provide(lambda: answerer, sync_to_thread=False),
            "caller": Provide(the_caller, sync_to_thread=False),
        },
        middleware=[
            DefineMiddleware(KeyMiddleware, library=library, shares=Shares(), in_flight=weakref.WeakValueDictionary())
        ],
        before_send=[keep_out_of_caches],
        exception_handlers={Exception: on_error},
        request_max_body_size=MAX_REQUEST_BYTES,
        openapi_config=openapi.CONFIG,
        logging_config=None,
    )
