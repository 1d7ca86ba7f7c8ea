"""The troubles that keep coming back, each made of the mentions that the caller may read."""

from msgspec import Struct

from appliance.core.access import Caller
from appliance.core.counting import counted
from appliance.core.errors import Invalid
from appliance.index.statements import find_terms
from appliance.librarian.library import Library
from appliance.librarian.notes.read import Selection, build_filter
from appliance.librarian.trusted.problem_text import Problem as Problem
from appliance.librarian.trusted.problem_text import describe
from appliance.librarian.trusted.recurrences import Recurrence, list_recurrences
from appliance.librarian.trusted.recurrences import State as State
from appliance.librarian.views.excerpts import as_item, filter_for_prompt
from appliance.librarian.views.markdown import inline
from appliance.nervous.problems import find_by_terms

LONGEST_TEXT = 8000  # characters that are matched
MOST_TRIED = 8
MOST_MATCHED = 3
LEAST_SHARE = 0.6  # of a problem's core terms, by weight, in one line
FEWEST_TERMS = 2


class ProblemPage(Struct, frozen=True):
    results: list[Problem]
    next: str | None


def list_problems(
    library: Library,
    caller: Caller,
    *,
    project: str | None = None,
    state: State | None = None,
    dormant: bool = False,
    for_prompt: bool = False,
    limit: int = 50,
    cursor: str | None = None,
) -> ProblemPage:
    """The open ones first, then those of the most days. The dormant ones are left out unless they are asked for.

    `for_prompt` reads `project` as a briefing does: with the global entries and the caller's own.
    """
    among = (
        filter_for_prompt(library, caller, project)
        if for_prompt
        else build_filter(library, caller, Selection(project=project))
    )
    found = list_recurrences(library, among.readable)
    found = [one for one in found if state in (None, one.state) and (dormant or not one.dormant)]
    if cursor is not None:
        ids = [one.id for one in found]
        if cursor not in ids:
            raise Invalid("That cursor names no problem; a dream may have changed them. Start again without it.")
        found = found[ids.index(cursor) + 1 :]
    page = (describe(library, one) for one in found[:limit])
    return ProblemPage(list(filter(None, page)), found[limit - 1].id if found[limit:] else None)


def match_problems(library: Library, caller: Caller, text: str, *, project: str | None = None) -> list[Problem]:
    """The problems with a known fix that a text seems to mention, the likeliest first. No model takes part."""
    readable = filter_for_prompt(library, caller, project).readable
    lines = [set(find_terms(line)) for line in text[:LONGEST_TEXT].splitlines()]
    matches: list[tuple[float, Recurrence]] = []
    for problem in find_by_terms(library.nervous, set().union(*lines), MOST_TRIED):
        for one in (each for each in list_recurrences(library, readable, problem) if each.fixes):
            shared = (terms & one.core.keys() for terms in lines)
            share = max((one.measure_share(terms) for terms in shared if len(terms) >= FEWEST_TERMS), default=0)
            if share >= LEAST_SHARE:
                matches.append((share, one))
    matches.sort(key=lambda match: match[0], reverse=True)
    described = (describe(library, one) for _, one in matches[:MOST_MATCHED])
    return [problem for problem in described if problem and problem.fix]


def cite_problem(problem: Problem) -> str:
    """One line of a list, whatever its sources hold."""
    state = "open, but not mentioned lately" if problem.dormant else problem.state
    seen = f"{counted(problem.days, 'day')} from {problem.first_seen:%Y-%m-%d} to {problem.last_seen:%Y-%m-%d}"
    fix = f" {name_fix(problem)}: {inline(problem.fix)}" if problem.fix else ""
    sources = ", ".join(f"`{entry}`" for entry in problem.cites[:2])
    return f"- {as_item(problem.title)} ({state}; {seen}; {sources}){fix}"


def name_fix(problem: Problem) -> str:
    return "The fix" if problem.state == "fixed" and not problem.marked_fixed else "Tried before"


def as_markdown(page: ProblemPage) -> str:
    more = ["", f"For more, pass `cursor={page.next}`."] if page.next else []
    return "\n".join([*(map(cite_problem, page.results) if page.results else ["No problem is known."]), *more, ""])
