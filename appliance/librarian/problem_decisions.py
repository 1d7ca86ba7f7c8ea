"""The problems as the owner sees them, with all their sources, and marking one as fixed or dismissing it."""

from datetime import date, datetime
from typing import Literal, NamedTuple

from msgspec.structs import replace

from appliance.core.access import Caller
from appliance.core.errors import Conflict, NotFound
from appliance.core.names import new_id
from appliance.core.note import Note
from appliance.index import lookup
from appliance.librarian.library import Library
from appliance.librarian.trusted import changes, verdicts
from appliance.librarian.trusted.decisions import apply_or_refuse, change_name
from appliance.librarian.trusted.problem_text import Problem, describe, quote
from appliance.librarian.trusted.recurrences import Recurrence, list_recurrences
from appliance.notebook.decisions import Decision, plan_recording

Standing = Literal["open", "quiet", "fixed", "dismissed"]
Choice = Literal["fixed", "dismiss"]

MOST_FIXES = 5


class Decided(NamedTuple):
    id: str
    choice: str
    at: datetime


class Overview(NamedTuple):
    problem: Problem
    standing: Standing
    days: list[date]
    fix_days: list[date]
    decided: Decided | None  # on an open problem: it was marked as fixed, and has come back


class Overviews(NamedTuple):
    results: list[Overview]
    counts: dict[Standing, int]


class Source(NamedTuple):
    text: str
    entry: Note


class Account(NamedTuple):
    overview: Overview
    sources: list[Source]  # one for each day of each agent, the latest first
    left_out: int  # earlier sources
    fixes: list[Source]  # the best first


def list_overviews(library: Library, caller: Caller, standing: Standing, *, limit: int, start: int = 0) -> Overviews:
    """Those of the most days first."""
    caller.require_owner("see the dismissed problems")
    library.wait_until_open()
    sorted_out: dict[Standing, list[Recurrence]] = {"open": [], "quiet": [], "fixed": [], "dismissed": []}
    for one in list_recurrences(library, caller.may_read, with_dismissed=True):
        sorted_out[_find_standing(one)].append(one)
    page = (_build_overview(library, one) for one in sorted_out[standing][start : start + limit])
    return Overviews(list(filter(None, page)), {name: len(some) for name, some in sorted_out.items()})


def read_account(library: Library, caller: Caller, problem_id: str, *, limit: int, start: int = 0) -> Account:
    recurrence = _find(library, caller, problem_id)
    if (overview := _build_overview(library, recurrence)) is None:
        raise NotFound("The entries about this problem have changed. The next dream reads them again.")
    mentions = list(reversed(recurrence.occasions.values()))[start:]
    sources, fixes = (
        [Source(said.text, said.entry) for one in some if (said := quote(library, one))]
        for some in (mentions[:limit], recurrence.rank_fixes()[:MOST_FIXES])
    )
    return Account(overview, sources, len(mentions[limit:]), fixes)


def decide_problem(library: Library, caller: Caller, problem_id: str, choice: Choice) -> str:
    """Returns the id of the decision, which is undone like any other."""
    with library.decisions.deciding, library.writing():
        recurrence = _find(library, caller, problem_id)
        if (standing := _find_standing(recurrence)) == "dismissed" or standing == choice:
            raise Conflict(f"This problem is {standing} already, so nothing was changed.")
        typical = recurrence.rank_troubles()[:1]  # its entry stands for the decision in lists
        ids = dict.fromkeys(one.entry for one in (*typical, *recurrence.troubles))
        entries = [entry for one in ids if (entry := lookup.get(library.index, one))]
        decision = Decision.about(entries, new_id(), kind=verdicts.KIND, choice=choice, at=library.clock.local())
        decision = replace(decision, questions=tuple(map(verdicts.name_mention, recurrence.troubles)))
        with changes.open_change(library, change_name(decision.id)) as change:
            apply_or_refuse(change, [plan_recording([decision])])
        library.decisions.add([decision])
    return decision.id


def name_decided(library: Library, caller: Caller) -> dict[str, str]:
    """The title of each problem on which a decision stands, by the id of that decision."""
    caller.require_owner("see the decisions")
    found = list_recurrences(library, caller.may_read, with_dismissed=True)
    return {one.verdict.id: told.title for one in found if one.verdict and (told := describe(library, one))}


def _find(library: Library, caller: Caller, problem_id: str) -> Recurrence:
    caller.require_owner("decide about a problem")
    library.wait_until_open()
    for found in list_recurrences(library, caller.may_read, problem_id, with_dismissed=True):
        return found
    raise NotFound("There is no such problem now. A dream may have joined it with another, so look in the list.")


def _find_standing(recurrence: Recurrence) -> Standing:
    return "dismissed" if recurrence.is_dismissed else "quiet" if recurrence.dormant else recurrence.state


def _build_overview(library: Library, recurrence: Recurrence) -> Overview | None:
    if (problem := describe(library, recurrence)) is None:
        return None
    verdict = recurrence.verdict
    return Overview(
        problem,
        _find_standing(recurrence),
        recurrence.days,
        sorted({recurrence.day_of(fix) for fix in recurrence.rank_fixes()[:MOST_FIXES]}),
        Decided(verdict.id, verdict.choice, verdict.at) if verdict else None,
    )
