"""The imports that were made. They are kept in the journal, so losing nervous.db loses no undo.

`journal/done/import/<agent>/<id>/` holds a change for each request of the import, and `about.json`.
"""

import re
from datetime import datetime
from pathlib import Path

import msgspec
from msgspec import Struct

from appliance.core import files
from appliance.core.access import Caller
from appliance.core.errors import Invalid, NotFound
from appliance.core.names import new_id
from appliance.librarian.library import Library


class Import(Struct, frozen=True, kw_only=True):
    id: str
    agent: str
    source: str
    project: str | None
    created: datetime
    notes: int = 0
    history: int = 0
    undone: bool = False


class ImportPage(Struct, frozen=True):
    results: list[Import]
    next: str | None


def list_imports(library: Library, caller: Caller, *, limit: int, cursor: str | None = None) -> ImportPage:
    """The latest first: all of them for an owner, and its own for any other key."""
    found = sorted(_visible(library, caller, "*"), key=lambda one: (one.created, one.id), reverse=True)
    ids = [one.id for one in found]
    if cursor is not None and cursor not in ids:
        raise Invalid("That cursor is not one of this server's. Pass the `next` of the previous page, or leave it out.")
    start = ids.index(cursor) + 1 if cursor else 0
    page = found[start : start + limit]
    return ImportPage(page, page[-1].id if found[start + limit :] else None)


def find_import(library: Library, caller: Caller, import_id: str) -> Import:
    found = _visible(library, caller, import_id) if re.fullmatch(r"[a-z0-9]{1,40}", import_id) else []
    if not found:
        raise NotFound(f"There is no import {import_id[:40]!r} that this key may see. `import list` shows their ids.")
    return found[0]


def save(library: Library, record: Import) -> None:
    files.write(_folder(library, record) / "about.json", msgspec.json.encode(record))


def next_part(library: Library, record: Import) -> str:
    """The name of one more change of this import."""
    return f"{_name(record)}/{len(parts(library, record)):06}-{new_id()}"


def parts(library: Library, record: Import) -> list[str]:
    """The names of its changes, the first first."""
    return sorted(f"{_name(record)}/{part.name}" for part in _folder(library, record).glob("[0-9]*"))


def _name(record: Import) -> str:
    return f"import/{record.agent}/{record.id}"


def _folder(library: Library, record: Import) -> Path:
    return library.journal.folder / "done" / _name(record)


def _visible(library: Library, caller: Caller, pattern: str) -> list[Import]:
    found = (library.journal.folder / "done" / "import").glob(
        f"{'*' if caller.owner else caller.agent}/{pattern}/about.json"
    )
    records = (msgspec.json.decode(file.read_bytes(), type=Import) for file in found)
    return [
        one
        for one in records
        if caller.projects is None or one.project in (*caller.projects, "global", "private", None)
    ]
