"""A problem in its sources' own words. They are read from the entries each time, and kept nowhere else."""

from datetime import datetime
from typing import NamedTuple

from msgspec import Struct

from appliance.core.note import Note
from appliance.index import logs
from appliance.index.statements import (
    BRIEF,
    FULL,
    find_terms,
    hash_statement,
    list_statements,
    shorten,
    split_rows,
    strip_markup,
)
from appliance.librarian.library import Library
from appliance.librarian.trusted.recurrences import Recurrence, State, time_of
from appliance.nervous.problems import Mention
from appliance.nervous.wordings import Wording, load_wording, name_source

MOST_CITED = 20


class Problem(Struct, frozen=True, kw_only=True):
    """A trouble that the histories mention again and again. `title` and `fix` are their own words."""

    id: str
    title: str
    state: State
    dormant: bool  # it is open, but its agents have long written on without a word of it
    first_seen: datetime
    last_seen: datetime
    days: int
    agents: list[str]
    fix: str | None  # of an open problem, what has helped before
    cites: list[str]  # history entries: those of the title and the fix, then one for each day, the latest first
    wording: Wording | None = None  # the night model's, of the title
    marked_fixed: bool = False  # by the owner, and not by a history, so `fix` is only what was tried


class Quote(NamedTuple):
    text: str
    entry: Note
    lead: str  # the first sentence of its line, if it is a later one
    heading: str


def describe(library: Library, recurrence: Recurrence) -> Problem | None:
    """None if the text of its mentions has changed since they were read."""
    typical = next(filter(None, (quote(library, one) for one in recurrence.rank_troubles())), None)
    if typical is None:
        return None
    fix = next(filter(None, (quote(library, one) for one in recurrence.rank_fixes())), None)
    daily = [one.entry for one in reversed(recurrence.occasions.values())]
    cites = list(dict.fromkeys([typical.entry.id, *([fix.entry.id] if fix else []), *daily]))
    title = _build_title(recurrence, typical)
    return Problem(
        id=recurrence.id,
        title=title,
        state=recurrence.state,
        dormant=recurrence.dormant,
        first_seen=time_of(library, recurrence.troubles[0]),
        last_seen=time_of(library, recurrence.troubles[-1]),
        days=len(recurrence.days),
        agents=recurrence.agents,
        fix=shorten(fix.text, FULL) if fix else None,
        cites=cites[: MOST_CITED - 1] + cites[MOST_CITED - 1 :][-1:],
        wording=load_wording(library.nervous, name_source(typical.entry.id, title)),
        marked_fixed=recurrence.state != recurrence.logged_state,
    )


def quote(library: Library, mention: Mention) -> Quote | None:
    """From the entry as the index has it now, with any credential masked."""
    for line in logs.read_lines(library.index, logs.Log({mention.entry: mention.text_hash})):
        for row in split_rows(line.text):
            for at, statement in ((at, one) for at, sentence in enumerate(row) for one in list_statements(sentence)):
                if hash_statement(statement) == mention.statement:
                    return Quote(statement, line.entry, row[0] if at else "", strip_markup("".join(line.headings[-1:])))
    return None


def _build_title(recurrence: Recurrence, typical: Quote) -> str:
    """With the start of its line or its heading before it, if that names more of the subject than it does itself."""
    own = find_terms(typical.text).keys()

    def measure_gain(opening: str) -> float:
        return recurrence.measure_share(find_terms(opening).keys() - own)

    opening = max((typical.lead, typical.heading), key=measure_gain)
    if measure_gain(opening) > recurrence.measure_share(own) / 2:
        return f"{shorten(opening, BRIEF)} › {shorten(typical.text, BRIEF)}"
    return shorten(typical.text, BRIEF)
