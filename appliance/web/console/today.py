"""The first page: the open problems, the news since the last visit, what waits for the owner, and what is amiss."""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from litestar import get

from appliance.advisor.decide import list_proposals
from appliance.core.access import OWNER, OWNER_AGENT
from appliance.exchange.backup.restore_running import is_new
from appliance.index.tally import count_written_and_kept
from appliance.inference.offer import PURPOSE, describe_cost, find_offer
from appliance.librarian.admin import backups
from appliance.librarian.admin.status import list_reminders, status
from appliance.librarian.agents import presence
from appliance.librarian.agents.authors import list_authors
from appliance.librarian.board import jobs, sources
from appliance.librarian.library import Library
from appliance.librarian.news import note_visit, read_news
from appliance.librarian.problem_decisions import list_overviews
from appliance.librarian.reviews.inbox import list_reviews
from appliance.web.console.visit import Page, TheVisit

DAYS = 14
PROBLEMS = 3
NEWS = 30
LONGEST_LOOK_BACK = 366  # days


@dataclass(frozen=True)
class Day:
    date: date
    written: int
    kept: int


@get("/", sync_to_thread=True)
def today(visit: TheVisit) -> Page:
    library = visit.library
    state = status(library, OWNER)
    agents = [agent for agent in presence.list_agents(library, OWNER) if agent.agent != OWNER_AGENT]
    keyless = sorted(set(list_authors(library, OWNER)) - {agent.agent for agent in agents})
    failing = [one for one in sources.list_sources(library, OWNER) if one.state == "failing"]
    late = [job for job in jobs.list_jobs(library, OWNER) if job.state in ("missed", "failed")]
    if not (agents or keyless or failing or late or any(state.notes.values())):
        return visit.page("welcome", status=state, is_new=is_new(library.data), offer=_offer(visit))
    inbox = list_reviews(library, OWNER, limit=1000)
    backup = next(iter(backups.list_backups(library, OWNER)), None)
    last_visit, days_back = note_visit(library, OWNER), min(visit.number("days"), LONGEST_LOOK_BACK)
    since = library.clock.now() - timedelta(days=days_back) if days_back else last_visit
    return visit.page(
        "today",
        since=since,
        days_back=days_back,
        news=read_news(library, OWNER, since, limit=NEWS),
        keyless=keyless,
        now=library.clock.local(),
        status=state,
        dream=next(iter(visit.dreamer.reports(OWNER, limit=1).results), None),
        reviews=Counter(  # a list is one review, and asks about each of its notes
            review.kind for review in inbox.results for _ in (review.notes if "yes" in review.choices else [review])
        ),
        later=inbox.waiting,
        proposals=list_proposals(library, OWNER, state="open").results,
        problems=list_overviews(library, OWNER, "open", limit=PROBLEMS),
        agents=sorted(agents, key=lambda agent: not agent.present),
        sources=[one for one in failing if not one.muted],
        muted=[one for one in failing if one.muted],
        jobs=late,
        backed_up=backup and datetime.fromtimestamp(backup.stat().st_mtime, UTC),
        reminders=list_reminders(library, OWNER),
        days=_days(library),
        offer=_offer(visit),
    )


def _offer(visit: TheVisit) -> dict[str, str] | None:
    model = None if visit.shared.pulls.progress else find_offer(visit.library.settings)
    return {"name": model.name, "purpose": PURPOSE, "cost": describe_cost(model)} if model else None


def _days(library: Library) -> list[Day]:
    dates = [library.clock.local().date() - timedelta(days=ago) for ago in reversed(range(DAYS))]
    starts = [library.clock.placed(datetime.combine(day, time())) for day in dates]
    return [Day(day, *tally) for day, tally in zip(dates, count_written_and_kept(library.index, starts), strict=True)]


HANDLERS = [today]
