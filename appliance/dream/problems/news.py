"""What a dream's report says of the problems."""

from appliance.core.counting import counted
from appliance.librarian.library import Library
from appliance.librarian.trusted.problem_text import describe
from appliance.librarian.trusted.recurrences import list_recurrences
from appliance.nervous.problems import load_told, store_told

MOST_TOLD = 10


def tell_news(library: Library) -> list[str]:
    """A sentence for each that is new, newly fixed or back, once. Private entries stay out of a report."""
    told = load_told(library.nervous)
    shared = list_recurrences(library, lambda place: place.area != "private")
    changed = [one for one in shared if told.get(one.id) != one.state]
    news = []
    for problem in filter(None, (describe(library, one) for one in changed[:MOST_TOLD])):
        span = f"on {counted(problem.days, 'day')} from {problem.first_seen:%Y-%m-%d} to {problem.last_seen:%Y-%m-%d}"
        if problem.marked_fixed:  # no news to the owner
            continue
        if problem.state == "fixed":
            opening = "A problem is fixed" if problem.id in told else "A problem recurred, and was fixed"
        elif problem.id in told:
            opening = "A problem is back"
        else:
            opening = "A problem recurred, and has not come up lately" if problem.dormant else "A new problem"
        news.append(f"{opening}: “{problem.title}”, {span}." + (f" The fix: “{problem.fix}”" if problem.fix else ""))
    if rest := changed[MOST_TOLD:]:
        news.append(f"There is news of {counted(len(rest), 'more problem')}; `commonplace problems` lists them all.")
    store_told(library.nervous, {one.id: one.state for one in changed})
    return news
