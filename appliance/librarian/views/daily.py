"""The daily note: what every agent did and wrote on one day."""

import dataclasses
from datetime import UTC, date, datetime, time, timedelta

from msgspec import Struct

from appliance.core.access import Caller
from appliance.core.errors import Invalid
from appliance.core.note import Form, Note
from appliance.index import lookup
from appliance.index.recent import list_by_agent
from appliance.index.rows import PAGE_CHARACTERS
from appliance.librarian.agents.read_history import Entry, collapse_repeats, gist, render_said
from appliance.librarian.credentials.quarantine import is_quarantined
from appliance.librarian.library import Library
from appliance.librarian.notes.read import Selection, build_filter
from appliance.librarian.views.excerpts import Excerpt, build_excerpt, cite
from appliance.librarian.views.markdown import inline

_FORMS: tuple[Form, ...] = ("history", "note")

MOST_READ = 20_000  # of the day's entries; like the characters of a page, they are shared out among the agents
MOST_ENTRIES = 200  # for each agent
MOST_NOTES = 50


class AgentDay(Struct, frozen=True, kw_only=True):
    agent: str
    entries: list[Entry]  # in the order of the day
    notes: list[Excerpt]
    left_out: int  # its earlier entries and notes, on a very busy day


class Daily(Struct, frozen=True):
    date: date
    agents: list[AgentDay]


def read_daily(library: Library, caller: Caller, day: str | date) -> Daily:
    """Made for the caller. A day is a date on the owner's clock, `today` or `yesterday`."""
    day = _day(library, day) if isinstance(day, str) else day
    try:
        since, until = (library.clock.placed(datetime.combine(one, time())) for one in (day, day + timedelta(days=1)))
        since, until = since.astimezone(UTC), until.astimezone(UTC)
    except (OverflowError, ValueError):
        raise Invalid(f"{day} is at the edge of the calendar. Write a day such as 2026-03-01.") from None
    readable = build_filter(library, caller, Selection())
    that_day = dataclasses.replace(readable, since=since, until=until, with_talk=False)
    entries, notes = (list_by_agent(library.index, dataclasses.replace(that_day, forms=(form,))) for form in _FORMS)
    agents = sorted(entries.keys() | notes.keys())
    days = (_agent_day(library, caller, agent, entries[agent], notes[agent], len(agents)) for agent in agents)
    return Daily(day, [one for one in days if one.entries or one.notes or one.left_out])


def find_busy_days_beside(library: Library, caller: Caller, day: date) -> tuple[date | None, date | None]:
    """The nearest day before this one on which anything was written, and the nearest after it."""
    start, end = (library.clock.placed(datetime.combine(one, time())) for one in (day, day + timedelta(days=1)))
    among = dataclasses.replace(build_filter(library, caller, Selection()), forms=_FORMS, with_talk=False)
    earlier, _ = lookup.list_page(library.index, dataclasses.replace(among, until=start), limit=1)
    later, _ = lookup.list_page(library.index, dataclasses.replace(among, since=end), limit=1, oldest_first=True)
    before, after = (library.clock.local(found[0].created).date() if found else None for found in (earlier, later))
    return before, after


def as_markdown(daily: Daily) -> str:
    parts = [f"# {daily.date:%A}, {daily.date}"]
    for day in daily.agents:
        parts.append(f"## {inline(day.agent)}")
        if day.entries:
            parts.append("\n".join(f"- {entry.created:%H:%M}{render_said(entry)}" for entry in day.entries))
        if day.notes:
            parts += ["Notes written:", "\n".join(map(cite, day.notes))]
        if day.left_out:
            parts.append(f"{day.left_out} earlier entries and notes are left out.")
    return "\n\n".join(parts if daily.agents else [*parts, "Nothing was recorded."]) + "\n"


def _agent_day(
    library: Library, caller: Caller, agent: str, entry_ids: list[str], note_ids: list[str], shares: int
) -> AgentDay:
    """Its latest records, as far as its share goes."""
    entries: list[Note] = []
    gists: set[object] = set()
    room, left_out = PAGE_CHARACTERS // shares, len(entry_ids) + len(note_ids[MOST_NOTES:])
    for entry_id in entry_ids[: max(MOST_READ // shares, MOST_ENTRIES)]:
        if (entry := lookup.get(library.index, entry_id)) and not is_quarantined(entry):
            gists.add(gist(entry))
            room -= len(entry.body)
            if entries and (room < 0 or len(gists) > MOST_ENTRIES):
                break
            entries.append(entry)
        left_out -= 1
    notes = (lookup.get(library.index, note_id) for note_id in reversed(note_ids[:MOST_NOTES]))
    return AgentDay(
        agent=agent,
        entries=sorted(collapse_repeats(library, caller, reversed(entries)), key=lambda entry: entry.created),
        notes=[build_excerpt(library, note, tokens=60) for note in notes if note and not is_quarantined(note)],
        left_out=left_out,
    )


def _day(library: Library, text: str) -> date:
    if text in ("today", "yesterday"):
        return library.clock.local().date() - timedelta(days=text == "yesterday")
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise Invalid(f"{text[:40]!r} is not a day. Write it as 2026-03-01, today or yesterday.") from None
