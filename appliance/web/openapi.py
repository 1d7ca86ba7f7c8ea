"""The OpenAPI document, as JSON only: Litestar's pages for it would load from a CDN."""

from typing import Any

from litestar import Router, get
from litestar.openapi import OpenAPIConfig
from litestar.openapi.spec import Components, SecurityScheme

from appliance import __version__
from appliance.web.door import PROBLEM_JSON, AnyRequest
from appliance.web.gate import OPEN


class _NoPages(Router):
    """Takes the routes that Litestar would add under /schema, and mounts none of them."""

    def register(self, value: Any) -> list[Any]:
        return []


CONFIG = OpenAPIConfig(
    title="Commonplace",
    version=__version__,
    description=(
        "One shared memory for a team of AI agents. Every GET also takes `format=markdown`, "
        "and `key=KEY` in place of the header, which reads only and without the owner's powers."
    ),
    use_handler_docstrings=True,
    operation_id_creator=lambda handler, *_: handler.handler_name,
    components=Components(security_schemes={"key": SecurityScheme(type="http", scheme="bearer")}),
    security=[{"key": []}],
    openapi_router=_NoPages("/schema", route_handlers=[]),
)

_PROBLEM = {
    "type": "object",
    "required": ["title", "status", "detail"],
    "properties": {"title": {"type": "string"}, "status": {"type": "integer"}, "detail": {"type": "string"}},
}
_IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "A request sent again under the same value gets the first reply, and is not carried out twice.",
    "schema": {"type": "string", "minLength": 1, "maxLength": 255},
}


@get("/openapi.json", sync_to_thread=True, opt={OPEN: True}, include_in_schema=False)
def document(request: AnyRequest) -> dict[str, Any]:
    """Adds what the middleware and the error handler do, which Litestar cannot see."""
    schema: dict[str, Any] = request.app.openapi_schema.to_schema()
    schema["components"]["schemas"]["Problem"] = _PROBLEM
    problem = {PROBLEM_JSON: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    for operations in schema["paths"].values():
        for method, operation in operations.items():
            operation["responses"].pop("400", None)
            operation["responses"]["default"] = {"description": "What went wrong, and what to do.", "content": problem}
            if method == "post":
                operation.setdefault("parameters", []).append(_IDEMPOTENCY_KEY)
    return schema
