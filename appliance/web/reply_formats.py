"""Replies that come as JSON or, on request, as markdown."""

from collections.abc import Callable
from typing import Annotated, Literal, TypeVar

from litestar import Response
from litestar.di import NamedDependency
from litestar.params import QueryParameter, SkipValidation

from appliance.web.routing import AnyRequest

T = TypeVar("T")

MARKDOWN = "text/markdown"

InMarkdown = NamedDependency[SkipValidation[bool]]
Format = Annotated[Literal["json", "markdown"] | None, QueryParameter(description="By default, as `Accept` says.")]


def wants_markdown(request: AnyRequest, format: Format = None) -> bool:
    accepted = ",".join(request.headers.getall("accept", [])).lower()
    if not (format or MARKDOWN in accepted or "text/*" in accepted):  # far quicker than weighing the choices
        return False
    return (format or request.accept.best_match(["application/json", MARKDOWN])) in ("markdown", MARKDOWN)


def in_form(reply: T, as_markdown: Callable[[T], str], *, markdown: bool, etag: str | None = None) -> Response[T]:
    headers = {"Vary": "Accept", "X-Content-Type-Options": "nosniff"} | ({"ETag": etag} if etag else {})
    if markdown:
        return Response(as_markdown(reply).encode(), media_type=MARKDOWN, headers=headers)  # type: ignore[arg-type]
    return Response(reply, headers=headers)
