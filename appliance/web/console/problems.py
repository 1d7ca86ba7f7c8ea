"""The problems that keep coming back: the list, one with its sources, and the owner's word on it."""

from typing import get_args

from litestar import get, post

from appliance.advisor.decide import list_proposals
from appliance.core.access import OWNER
from appliance.core.errors import Invalid
from appliance.core.note import Note
from appliance.librarian import problem_decisions
from appliance.librarian.problem_decisions import Standing
from appliance.web.console.visit import Page, Segment, TheVisit, Visit

PAGE = 20
SOURCES = 100


@get("/problems", sync_to_thread=True)
def list_problems(visit: TheVisit) -> Page:
    standing: Standing = next((one for one in get_args(Standing) if one == visit.query("state")), "open")
    start = visit.number("from")
    page = problem_decisions.list_overviews(visit.library, OWNER, standing, limit=PAGE, start=start)
    following = start + PAGE if page.counts[standing] > start + PAGE else None
    return visit.page("problems", page=page, standing=standing, following=following)


@get("/problems/{problem_id:str}", sync_to_thread=True)
def read_problem(visit: TheVisit, problem_id: Segment) -> Page:
    start = visit.number("from")
    account = problem_decisions.read_account(visit.library, OWNER, problem_id, limit=SOURCES, start=start)
    wordings: dict[str, list[Note]] = {}
    for text, entry in account.sources:
        wordings.setdefault(text, []).append(entry)
    return visit.page("problem", account=account, wordings=wordings, following=start + SOURCES)


@post("/problems/{problem_id:str}", sync_to_thread=True)
def decide_problem(visit: TheVisit, problem_id: Segment) -> Page:
    proposed = _list_open_proposals(visit)
    match visit.field("choice"):
        case "fixed":
            decision = problem_decisions.decide_problem(visit.library, OWNER, problem_id, "fixed")
            said = "Marked as fixed. It opens again if an agent runs into it on a later day."
        case "dismiss":
            decision = problem_decisions.decide_problem(visit.library, OWNER, problem_id, "dismiss")
            said = "Dismissed. Agents are no longer told of it, even if it comes up again."
        case _:
            raise Invalid("Mark the problem as fixed, or dismiss it.")
    if proposed - _list_open_proposals(visit):
        said += " The proposal about it is withdrawn."
    return visit.go(visit.came_from or "/problems", said, undo=f"/decisions/{decision}/undo")


def _list_open_proposals(visit: Visit) -> set[str]:
    return {one.id for one in list_proposals(visit.library, OWNER, state="open").results}


HANDLERS = [list_problems, read_problem, decide_problem]
