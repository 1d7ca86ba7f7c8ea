"""The owner's rules, `RULES.md`: reading them, saving them over the version that was seen, and taking a save back."""

import re
from datetime import UTC, datetime
from typing import NamedTuple

from appliance.client.text_files import decode
from appliance.core import files
from appliance.core.access import Caller
from appliance.core.errors import Conflict, NotFound, Stale
from appliance.core.names import new_id
from appliance.librarian.credentials.quarantine import refuse_purged_text
from appliance.librarian.library import Library
from appliance.librarian.trusted import changes
from appliance.notebook.journal import Step, Version

FILE = "RULES.md"

_KIND = "rules"  # of the journal's changes
_SAVE_ID = re.compile(r"(\d{20})-[a-z0-9]+")  # it begins with its time, so that the ids sort
_TIME = "%Y%m%d%H%M%S%f"


class Rules(NamedTuple):
    text: str
    version: str


class Save(NamedTuple):
    id: str
    at: datetime
    before: str
    after: str
    can_be_undone: bool  # the file is as this save left it


def read_rules(library: Library, caller: Caller) -> Rules:
    """Whole, with any credential that a briefing would mask."""
    caller.require_owner("read the rules' file")
    return _as_rules(files.read(library.notebook / FILE))


def save_rules(library: Library, caller: Caller, text: str, *, version: str) -> str | None:
    """Returns the id of the save, or None if the rules say this already. The file keeps its line endings."""
    caller.require_owner("change the rules")
    text = _normalise(text)
    with library.writing():
        before = files.read(library.notebook / FILE)
        now = _as_rules(before)
        if text == now.text:
            return None
        if version != now.version:
            raise Stale("The rules were changed after you opened them, so nothing was saved.")
        refuse_purged_text(library, text)
        ending = "\r\n" if before and "\r\n" in decode(before)[0] else "\n"
        after = Version(FILE, f"{text}\n".replace("\n", ending).encode()) if text else None
        save_id = f"{library.clock.now().astimezone(UTC):{_TIME}}-{new_id()}"
        step = Step(FILE, None if before is None else Version(FILE, before), after)
        changes.apply_whole(library, f"{_KIND}/{save_id}", [step])
    return save_id


def list_saves(library: Library, caller: Caller, *, limit: int) -> list[Save]:
    """The latest first."""
    caller.require_owner("see the earlier rules")
    ids = sorted((path.name for path in library.journal.folder.glob(f"done/{_KIND}/*")), reverse=True)
    return [save for save_id in ids[:limit] if (save := _read_save(library, save_id))]


def undo_save(library: Library, caller: Caller, save_id: str) -> None:
    caller.require_owner("change the rules")
    with library.writing():
        if (save := _read_save(library, save_id)) is None:
            raise NotFound("There is no such change of the rules. Load the page again.")
        if not save.can_be_undone and read_rules(library, caller).text != save.before:
            raise Conflict("The rules have been changed since, so that save is not undone. Edit them instead.")
        changes.undo(library, f"{_KIND}/{save_id}")


def _read_save(library: Library, save_id: str) -> Save | None:
    named = _SAVE_ID.fullmatch(save_id)
    if not named or not (step := next(library.journal.steps(f"{_KIND}/{save_id}"), None)):
        return None
    before, after = (_as_rules(version.data if version else None).text for version in (step.before, step.after))
    at = datetime.strptime(named[1], _TIME).replace(tzinfo=UTC)
    return Save(save_id, at, before, after, library.journal.is_at(step.reversed()))


def _as_rules(data: bytes | None) -> Rules:
    text = _normalise(decode(data or b"")[0])
    return Rules(text, files.digest(text.encode())[:16])


def _normalise(text: str) -> str:
    """As a form would send it back."""
    return re.sub(r"\r\n?", "\n", text).rstrip().lstrip("\n")
