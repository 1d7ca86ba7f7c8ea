"""HTTP requests as models write them. `arguments` says what is taken for what."""

import functools
from typing import Any, Literal, get_args, get_origin

import msgspec
from litestar import Request
from litestar.exceptions import SerializationException
from litestar.types import RouteHandlerType
from litestar.typing import FieldDefinition

from appliance.web.arguments import describe_type, interpret, is_blank, mend_surrogates


class AgentRequest(Request[Any, Any, Any]):
    """For agents' routes only. On the owner's, an empty field that counted as left out could widen a key or a purge."""

    async def json(self) -> Any:
        try:
            given = msgspec.json.decode(mend_surrogates(await self.body()))
        except msgspec.DecodeError as error:
            raise SerializationException(str(error)) from None
        return interpret(given, describe_type(self.route_handler.parsed_fn_signature.parameters["data"].annotation))


def interpret_query(query: list[tuple[str, str]], handler: RouteHandlerType) -> list[tuple[str, str]]:
    """Without the optional parameters that are empty, and with each choice in lower case."""
    declared = _list_parameters(handler)
    meant = []
    for name, value in query:
        is_optional, is_choice = declared.get(name, (False, False))
        if not (is_optional and is_blank(value)):
            meant.append((name, value.strip().lower() if name == "format" or is_choice else value))
    return meant


@functools.cache
def _list_parameters(handler: RouteHandlerType) -> dict[str, tuple[bool, bool]]:
    """Whether each is optional, and whether it is a choice."""
    signatures = [provider.parsed_fn_signature for provider in handler.resolve_dependencies().values()]
    return {
        name: (one.has_default, _is_choice(one))
        for each in (*signatures, handler.parsed_fn_signature)
        for name, one in each.parameters.items()
    }


def _is_choice(parameter: FieldDefinition) -> bool:
    options = (parameter.annotation, *get_args(parameter.annotation))
    return any(get_origin(option) is Literal for option in options)
