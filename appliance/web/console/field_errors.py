"""Errors that are about one field of a form, in plain sentences."""

import contextlib
import re
from collections.abc import Iterator, Mapping
from typing import TypeVar

import msgspec

from appliance.core.errors import CommonplaceError, Invalid, Stale

T = TypeVar("T")

_PLAINLY = {
    r"of length >= 1\b": "This cannot be empty.",
    r"of length >= (\d+)": "This is too short: the least is {}.",
    r"of length <= (\d+)": "This is too long: the most is {}.",
    r" >= (\S+)": "The least is {}.",
    r" <= (\S+)": "The most is {}.",
    r" > (\S+)": "This must be more than {}.",
    r"Invalid enum value": "Choose one of those that are offered.",
    r"Expected `int": "This must be a whole number.",
    r"Expected `float": "This must be a number.",
    r"^Expected ": "This is not written in the form that the field asks for.",
}


class InvalidField(Invalid):
    def __init__(self, field: str | None, detail: str) -> None:
        super().__init__(detail)
        self.field = field


class StaleField(Stale):
    """Someone else has changed a field that the owner changed too."""

    def __init__(self, field: str, detail: str) -> None:
        super().__init__(detail)
        self.field = field


def field_of(error: CommonplaceError) -> str | None:
    return getattr(error, "field", None)


@contextlib.contextmanager
def at_field(name: str) -> Iterator[None]:
    """Whatever is refused within is shown at this field."""
    try:
        yield
    except CommonplaceError as error:
        vars(error).setdefault("field", name)
        raise


def check_form(fields: Mapping[str, object], shape: type[T]) -> T:
    """A form's fields, held to the same types as the API's JSON."""
    try:
        return msgspec.convert(fields, shape)
    except msgspec.ValidationError as error:
        cause, _, path = str(error).partition(" - at `$.")
        raise InvalidField(re.split(r"[\[`]", path)[0] or None, _say_plainly(cause)) from None


def _say_plainly(cause: str) -> str:
    for pattern, sentence in _PLAINLY.items():
        if cause.startswith(("Expected", "Invalid enum")) and (found := re.search(pattern, cause)):
            return sentence.format(*(number.removesuffix(".0") for number in found.groups()))
    return f"{cause[:1].upper()}{cause[1:].rstrip('.')}."
