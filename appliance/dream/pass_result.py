"""One pass's result in a dream: what it proposed, and what became of each proposal."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from appliance.core.note import Note
from appliance.core.note_change import NoteChange
from appliance.dream.audit import Verdict, audit
from appliance.dream.plan import Merge, Plan
from appliance.dream.view import View
from appliance.librarian.reviews.questions import Question

Outcome = Literal[
    # Known after the audit:
    "ungraded",  # the grader could not be asked, so it waits a night
    "refused",  # the audit objected, so it goes to the owner
    "left_to_owner",  # upheld, in a project where dreams only propose
    # Known when it is applied:
    "dropped",  # a note had changed meanwhile
    # Known when the night has been graded:
    "accepted",  # it stays; in a dry run, it would
    "set_aside",  # the night was rejected, so it goes to the owner and spoils no later one
    "taken_back",  # another pass spoiled the night, so it is proposed again
]


@dataclass
class Proposal:
    change: Merge | NoteChange
    verdict: Verdict = field(default_factory=lambda: Verdict(False, None, "It has not been audited."))
    outcome: Outcome | None = None  # None while it is going ahead
    opinion: Verdict | None = None  # the night model's, if it gave one

    def settle(self, outcome: Outcome) -> None:
        assert self.outcome is None, f"A proposal that is {self.outcome} cannot become {outcome}."
        self.outcome = outcome

    @property
    def notes(self) -> tuple[Note, ...]:
        """The note that would be archived, moved or made comes first."""
        return (self.change.copy, self.change.survivor) if isinstance(self.change, Merge) else (self.change.note,)

    @property
    def action(self) -> Literal["merge", "create", "archive", "move"]:
        return "merge" if isinstance(self.change, Merge) else self.change.action

    def as_question(self, reason: str | None = None) -> Question:
        if isinstance(self.change, Merge):
            return Question.between("merge", self.notes, reason or self.change.reason, survivor=self.change.survivor)
        return Question.about(self.change, reason)


def _refuse(change: NoteChange, view: View) -> Verdict:
    return Verdict(False, None, f"This pass has no business to {change.action} a note.")


def _ask_grader(merge: Merge, view: View) -> Verdict:
    return audit(merge, view.models)


@dataclass(frozen=True)
class Pass:
    name: str
    propose: Callable[[View], Plan]
    share: float  # of the time that is left, for proposing; grading and the later passes need the rest
    audit_change: Callable[[NoteChange, View], Verdict] = _refuse  # a check that does not trust the pass
    audit_merge: Callable[[Merge, View], Verdict] = _ask_grader
    is_night_models: bool = False  # it runs only with a night model, which does not grade it


@dataclass
class PassResult:
    name: str
    view: View
    plan: Plan
    proposals: list[Proposal] = field(default_factory=list)
    is_night_models: bool = False

    def having(self, *outcomes: Outcome | None) -> list[Proposal]:
        return [proposal for proposal in self.proposals if proposal.outcome in outcomes]

    @property
    def going_ahead(self) -> list[Proposal]:
        return self.having(None)

    @property
    def upheld(self) -> list[Proposal]:
        return [proposal for proposal in self.proposals if proposal.verdict.upheld]
