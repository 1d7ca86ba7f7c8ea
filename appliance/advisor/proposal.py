"""A proposal: JSON in the journal, which holds the owner's decision, and markdown in the notebook for people."""

from datetime import datetime
from typing import Literal
from urllib.parse import quote

from msgspec import Struct

from appliance.advisor.changes import Change
from appliance.advisor.symptoms.symptom import Evidence, Kind, Outcome
from appliance.dream.filing import Filing, escape
from appliance.librarian.library import Library
from appliance.librarian.trusted.view_files import write_view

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


class Advice(Struct, frozen=True):
    made: list[Proposal]
    reported: list[Proposal]  # approved a week ago, and now with an outcome


PROPOSALS = Filing("proposals", Proposal, "proposal")


def save(library: Library, proposal: Proposal) -> Proposal:
    PROPOSALS.save(library, proposal.id, proposal)
    write_view(library, f"proposals/{proposal.id}.md", as_markdown(proposal))
    return proposal


def as_markdown(proposal: Proposal) -> str:
    def cited(evidence: Evidence) -> str:
        where = f"[{evidence.id}](../{quote(evidence.path)})" if evidence.path else f"`GET {evidence.link}`"
        return f"- {escape(evidence.text)}" + f" ({where})" * bool(evidence.link)

    outcome = proposal.outcome
    sections = {
        "Proposed" if proposal.change else "Advice": proposal.remedy,
        "Before you approve": proposal.warning,
        "What it would have done": proposal.replay,
        "A week later": outcome and outcome.detail,
        "The model's part": proposal.model_part,
    }
    lines = [f"# Proposal {proposal.id}: {proposal.symptom.replace('-', ' ')}", "", escape(proposal.finding)]
    for heading, text in sections.items():
        lines += ["", f"## {heading}", "", escape(text)] if text else []
    return "\n".join([*lines, "", "## Evidence", "", *map(cited, proposal.evidence), "", _standing(proposal), ""])


def _standing(proposal: Proposal) -> str:
    command, when = "`commonplace proposal {} " + proposal.id + "`", f"{proposal.decided or proposal.created:%d %B %Y}"
    to_come = "" if proposal.outcome else " The advisor reports on it a week later."
    return {
        "open": f"Open since {when}. Decide with {command.format('approve')} or {command.format('reject')}.",
        "approved": f"Approved on {when}.{to_come} To take it back: {command.format('undo')}.",
        "rejected": f"Rejected on {when}. It will not be proposed again.",
        "undone": f"Undone on {when}. It will not be proposed again.",
        "lapsed": f"Lapsed on {when}: the records no longer bear it out.",
    }[proposal.state]
