"""The owner's side: reading proposals, and approving, rejecting or undoing one. Nothing else applies a change."""

from msgspec import Struct
from msgspec.structs import replace

from appliance.advisor import proposal as proposals
from appliance.advisor.apply import carry_out
from appliance.advisor.citations import broken_citation
from appliance.advisor.proposal import PROPOSALS, Proposal, State
from appliance.advisor.withdrawn import follow_verdict
from appliance.core.access import Caller
from appliance.core.errors import Conflict
from appliance.librarian.library import Library


class ProposalPage(Struct, frozen=True):
    results: list[Proposal]
    next: str | None


def list_proposals(
    library: Library, caller: Caller, *, state: State | None = None, limit: int = 50, cursor: str | None = None
) -> ProposalPage:
    """The latest first."""
    caller.require_owner("list the proposals")
    found = [follow_verdict(library, one) for one in PROPOSALS.each(library) if cursor is None or one.id < cursor]
    found = [one for one in found if state in (None, one.state)]
    return ProposalPage(found[:limit], found[limit - 1].id if found[limit:] else None)


def read_proposal(library: Library, caller: Caller, proposal_id: str) -> Proposal:
    caller.require_owner("read a proposal")
    return follow_verdict(library, PROPOSALS.load(library, proposal_id))


def approve(library: Library, caller: Caller, proposal_id: str) -> Proposal:
    """Apply its change at once. Approving advice only notes that it was taken."""
    caller.require_owner("approve a proposal")
    return _decide(library, proposal_id, "approved", after=("open",))


def reject(library: Library, caller: Caller, proposal_id: str) -> Proposal:
    caller.require_owner("reject a proposal")
    return _decide(library, proposal_id, "rejected", after=("open", "lapsed"))


def undo(library: Library, caller: Caller, proposal_id: str) -> Proposal:
    caller.require_owner("undo a proposal")
    return _decide(library, proposal_id, "undone", after=("approved",))


def _decide(library: Library, proposal_id: str, state: State, *, after: tuple[State, ...]) -> Proposal:
    """Deciding the same again changes nothing, so a retry is safe."""
    with library.writing():
        proposal = follow_verdict(library, PROPOSALS.load(library, proposal_id))
        if proposal.state == state:
            return proposal
        if proposal.state not in after:
            raise Conflict(
                f"Proposal {proposal.id} is {proposal.state}, and only one that is {after[0]} can be {state}. "
                f"`commonplace proposal show {proposal.id}` says what can be done."
            )
        if state == "approved" and (broken := broken_citation(library, proposal.evidence)):
            raise Conflict(f"Proposal {proposal.id} rests on {broken.id}, which has changed or gone. Let it lapse.")
        if proposal.change and state != "rejected":
            carry_out(library, proposal.change, undo=state == "undone")
        return proposals.save(library, replace(proposal, state=state, decided=library.clock.local()))
