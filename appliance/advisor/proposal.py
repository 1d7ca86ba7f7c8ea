"""A proposal: JSON in the journal, which holds the owner's decision, and markdown in the notebook for people."""

import logging
import re
from datetime import datetime
from pathlib import Path
from typing import Literal
from urllib.parse import quote

import msgspec
from msgspec import Struct

from appliance.advisor.changes import Change
from appliance.advisor.symptom import Evidence, Kind, Outcome
from appliance.core import files
from appliance.core.errors import Invalid, NotFound
from appliance.librarian.library import Library
from appliance.librarian.views import inline, write_view

log = logging.getLogger(__name__)

State = Literal["open", "approved", "rejected", "undone", "lapsed"]


class Proposal(Struct, frozen=True, kw_only=True):
    id: str
    state: State = "open"
    symptom: Kind
    subject: tuple[str, ...]
    finding: str
    evidence: list[Evidence]
    change: Change | None  # None is advice, with nothing to apply
    remedy: str  # the change or the advice, in words
    replay: str | None  # what the change would have done
    warning: str | None
    model: str | None  # None when code alone made it
    model_part: str
    created: datetime
    decided: datetime | None = None
    outcome: Outcome | None = None
    path: str  # of the markdown, relative to notebook/


def save(library: Library, proposal: Proposal) -> Proposal:
    files.write(_folder(library) / f"{proposal.id}.json", msgspec.json.encode(proposal))
    write_view(library, f"proposals/{proposal.id}.md", as_markdown(proposal))
    return proposal


def load(library: Library, proposal_id: str) -> Proposal:
    file = _folder(library) / f"{proposal_id}.json"
    stored = files.read(file) if re.fullmatch(r"[\w-]{1,64}", proposal_id) else None
    if stored is None:
        raise NotFound(f"There is no proposal {proposal_id[:70]!r}. `commonplace proposal list` shows them.")
    try:
        return msgspec.structs.replace(msgspec.json.decode(stored, type=Proposal), id=proposal_id)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise Invalid(f"{file} is not a proposal ({error}). Restore it from a backup, or remove it.") from None


def saved_ids(library: Library) -> list[str]:
    """The latest first."""
    return sorted((path.stem for path in _folder(library).glob("*.json")), reverse=True)


def load_all(library: Library) -> list[Proposal]:
    """The latest first. One damaged file does not hide the others."""
    found = []
    for proposal_id in saved_ids(library):
        try:
            found.append(load(library, proposal_id))
        except (Invalid, NotFound) as error:
            log.warning("%s", error.detail)
    return found


def as_markdown(proposal: Proposal) -> str:
    def cited(evidence: Evidence) -> str:
        where = f"[{evidence.id}](../{quote(evidence.path)})" if evidence.path else f"`GET {evidence.link}`"
        return f"- {inline(evidence.text)} ({where})"

    outcome = proposal.outcome
    sections = {
        "Proposed" if proposal.change else "Advice": proposal.remedy,
        "Before you approve": proposal.warning,
        "What it would have done": proposal.replay,
        "A week later": outcome and outcome.detail,
        "The model's part": proposal.model_part,
    }
    lines = [f"# Proposal {proposal.id}: {proposal.symptom.replace('-', ' ')}", "", inline(proposal.finding)]
    for heading, text in sections.items():
        lines += ["", f"## {heading}", "", inline(text)] if text else []
    return "\n".join([*lines, "", "## Evidence", "", *map(cited, proposal.evidence), "", _standing(proposal), ""])


def _standing(proposal: Proposal) -> str:
    command, when = "`commonplace proposal {} " + proposal.id + "`", f"{proposal.decided or proposal.created:%d %B %Y}"
    return {
        "open": f"Open since {when}. Decide with {command.format('approve')} or {command.format('reject')}.",
        "approved": f"Approved on {when}. To take it back: {command.format('undo')}.",
        "rejected": f"Rejected on {when}. It will not be proposed again.",
        "undone": f"Undone on {when}. It will not be proposed again.",
        "lapsed": f"Lapsed on {when}: the records no longer bear it out.",
    }[proposal.state]


def _folder(library: Library) -> Path:
    return library.journal.folder / "proposals"
