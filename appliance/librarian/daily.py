"""The daily note: what every agent did and wrote on one day."""

import dataclasses
import itertools
from collections import defaultdict
from datetime import UTC, date, datetime, time, timedelta

from msgspec import Struct

from appliance.core.access import Caller
from appliance.core.errors import Invalid
from appliance.core.note import Note
from appliance.index import lookup
from appliance.librarian.excerpts import Excerpt, cited, excerpt
from appliance.librarian.history_reading import Entry, collapsed, said
from appliance.librarian.holding import is_held
from appliance.librarian.library import Library
from appliance.librarian.reading import Selection, filter_for
from appliance.librarian.views import inline, write_view

MOST_READ = 20_000  # of the day's entries and notes
MOST_ENTRIES = 200  # for each agent
MOST_NOTES = 50

_NOBODY = Caller(agent="")  # reads every project and desk, and has no private place

RECENT = 500  # records whose days are rewritten at one look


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
    readable = filter_for(library, caller, Selection())
    that_day = dataclasses.replace(readable, since=since, until=until, forms=("note", "history"))
    found, _ = lookup.listing(library.index, that_day, limit=MOST_READ)
    by_agent: dict[str, list[Note]] = defaultdict(list)
    for note in itertools.filterfalse(is_held, reversed(found)):
        by_agent[note.agent].append(note)
    return Daily(day, [_agent_day(library, caller, agent, by_agent[agent]) for agent in sorted(by_agent)])


def write_daily(library: Library, day: date) -> None:
    """Bring `daily/<day>.md` up to date. It holds nothing private, and a day on which nothing happened has none."""
    daily, path = read_daily(library, _NOBODY, day), f"daily/{day}.md"
    if daily.agents or (library.notebook / path).exists():
        write_view(library, path, as_markdown(daily))


def write_changed_days(library: Library, *, since: datetime) -> datetime:
    """Rewrite the days of what has been written since then. Returns the moment to pass next time."""
    with library.lock:  # whatever took its time from the clock before now is in the index
        now = library.clock.now()
    among = lookup.Filter(readable=lambda _: True, forms=("note", "history"), written_since=since)
    written, _ = lookup.listing(library.index, among, limit=RECENT)
    for day in sorted({library.clock.local(note.created).date() for note in written}):
        write_daily(library, day)
    return now


def as_markdown(daily: Daily) -> str:
    parts = [f"# {daily.date:%A}, {daily.date}"]
    for day in daily.agents:
        parts.append(f"## {inline(day.agent)}")
        if day.entries:
            parts.append("\n".join(f"- {entry.created:%H:%M}{said(entry)}" for entry in day.entries))
        if day.notes:
            parts += ["Notes written:", "\n".join(map(cited, day.notes))]
        if day.left_out:
            parts.append(f"{day.left_out} earlier entries and notes are left out.")
    return "\n\n".join(parts if daily.agents else [*parts, "Nothing was recorded."]) + "\n"


def _agent_day(library: Library, caller: Caller, agent: str, records: list[Note]) -> AgentDay:
    history = (each for each in records if each.form == "history")
    entries = sorted(collapsed(library, caller, history), key=lambda entry: entry.created)
    notes = [each for each in records if each.form == "note"]
    return AgentDay(
        agent=agent,
        entries=entries[-MOST_ENTRIES:],
        notes=[excerpt(library, note, tokens=60) for note in notes[-MOST_NOTES:]],
        left_out=len(entries[:-MOST_ENTRIES]) + len(notes[:-MOST_NOTES]),
    )


def _day(library: Library, text: str) -> date:
    if text in ("today", "yesterday"):
        return library.clock.local().date() - timedelta(days=text == "yesterday")
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise Invalid(f"{text[:40]!r} is not a day. Write it as 2026-03-01, today or yesterday.") from None
