"""A record's details as a comment in markdown, such as `<!-- entry {"id":"…"} -->`, which a preview hides."""

import re
from datetime import datetime
from typing import Annotated

import msgspec
from msgspec import Meta

from appliance.core.names import fold_name
from appliance.core.place import GLOBAL, Place

Id = Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{5,63}\Z")]
Moment = Annotated[datetime, Meta(tz=True)]

SPOILED = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)  # what decoding raises after a hand edit


def mark(word: str, details: msgspec.Struct) -> str:
    """One line, which nothing in the details can end early."""
    text = msgspec.json.encode(details).decode().replace("<", r"\u003c").replace(">", r"\u003e")
    return f"<!-- {word} {text} -->"


def lines_of(text: str) -> list[str]:
    """Lines as markdown counts them."""
    return re.split(r"\r\n?|\n", text)


def place_labelled(project: str | None, agent: str) -> Place:
    """The inverse of `Place.label` for what is in an agent's own files. What can be no folder's name is private."""
    match project and fold_name(project):
        case None | "":
            return Place("desk", agent=agent)
        case "private":
            return Place("private", agent=agent)
        case "global":
            return GLOBAL
        case name:
            is_folder = not re.search(r"^\.|[/\0]", name) and len(name.encode()) < 256
            return Place("project", name) if is_folder else Place("private", agent=agent)
