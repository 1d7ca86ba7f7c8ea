"""A proposal about a problem lapses as soon as the owner dismisses the problem or marks it as fixed.

That is worked out whenever the proposal is read, and stored only at the advisor's next look. Until then, undoing the
decision opens the proposal again.
"""

from msgspec.structs import replace

from appliance.advisor.proposal import Proposal
from appliance.advisor.symptoms.symptom import Evidence
from appliance.librarian.library import Library
from appliance.librarian.trusted import verdicts
from appliance.librarian.trusted.problem_text import quote
from appliance.librarian.trusted.recurrences import Recurrence, list_recurrences


def follow_verdict(library: Library, proposal: Proposal) -> Proposal:
    """The proposal as it stands now."""
    is_open = proposal.state == "open" and proposal.symptom in ("recurring-failure", "stalled-task")
    if is_open and any(library.decisions.about(cited.id, verdicts.KIND) for cited in proposal.evidence):
        for problem in list_recurrences(library, lambda place: place.area != "private", with_dismissed=True):
            is_settled = problem.is_dismissed or problem.is_marked_fixed
            if problem.verdict and is_settled and _quotes(library, proposal, problem):
                return replace(proposal, state="lapsed", decided=problem.verdict.at)
    return proposal


def _quotes(library: Library, proposal: Proposal, problem: Recurrence) -> bool:
    """One entry may tell of several problems, so the sentence must be the same too."""
    cited = {(one.id, one.text) for one in proposal.evidence}
    entries = {entry for entry, _ in cited}
    quotes = filter(None, (quote(library, one) for one in problem.troubles if one.entry in entries))
    return any((one.entry.id, Evidence.of(one.entry, one.text).text) in cited for one in quotes)
