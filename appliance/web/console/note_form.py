"""A note's fields as its form holds them."""

import re
from collections.abc import Iterable
from datetime import datetime

from appliance.core.errors import Invalid
from appliance.core.note import Note, derive_title
from appliance.librarian.library import Library
from appliance.librarian.notes.edit import Edit
from appliance.librarian.notes.fields import check_body, check_labels, check_line
from appliance.librarian.notes.read import EarlierText
from appliance.web.console.field_errors import InvalidField, at_field, check_form


def show_fields(library: Library, note: Note | EarlierText) -> dict[str, str]:
    if isinstance(note, Note):
        title = note.given_title or ""
    else:
        title = "" if note.title == derive_title(note.body) else note.title
    return {
        "title": title,
        "body": note.body.replace("\r\n", "\n").replace("\r", "\n"),
        "kind": note.kind,
        "tags": join_labels(note.tags),
        "triggers": join_labels(note.triggers),
        "expires": _show_day(library, note.expires),
    }


def read_edit(library: Library, typed: dict[str, str]) -> Edit:
    fields = {}
    for name, text in typed.items():
        with at_field(name):
            fields[name] = _read_field(library, name, text)
    return check_form(fields, Edit)


def join_labels(labels: Iterable[str]) -> str:
    """One with a comma stands in quotes, as in a CSV file."""
    quoted = ('"' + one.replace('"', '""') + '"' if "," in one or one.startswith('"') else one for one in labels)
    return ", ".join(quoted)


def split_labels(text: str) -> list[str]:
    found = re.findall(r'\s*"((?:[^"]|"")*)"\s*(?=,|$)|([^,]+)', text)
    return [label for quoted, bare in found if (label := (bare or quoted.replace('""', '"')).strip())]


def _read_field(library: Library, name: str, text: str) -> object:
    match name:
        case "title":
            return check_line(text, "The title")
        case "body":
            return check_body(text, "The text")
        case "tags" | "triggers":
            return check_labels(split_labels(text), f"the list of {name}")
        case "expires" if text.strip():
            try:
                return library.clock.parse(text.strip(), "The expiry").isoformat()
            except Invalid:
                raise InvalidField(name, "Give the day as 2026-03-01, or leave it empty.") from None
    return text or None


def _show_day(library: Library, moment: datetime | None) -> str:
    return library.clock.local(moment).date().isoformat() if moment else ""
