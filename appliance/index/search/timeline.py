"""Sections in the order in which they were written: those of a span of time, and those around one record."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence

from appliance.core.note import Note
from appliance.index import lookup, rows, schema
from appliance.index.passages import without_inline_data
from appliance.index.scope import Filter
from appliance.index.search import sections
from appliance.index.search.sections import Piece, Room
from appliance.index.store import Index

LISTED_ROOM = Room(350, 1500)  # of a section in a list
OPENED_ROOM = Room(1000, 8000)  # of the one that was asked for
REACH = 200  # records on each side

Records = list[Note]  # of one section


def in_sections(records: Sequence[Note]) -> Iterator[Records]:
    """These records, which are in order, with those of one section together."""
    for _, group in itertools.groupby(records, lambda note: (note.place, schema.list_key(note) or note.id)):
        run = list(group)
        pieces, start = pieces_of(run), 0
        while start < len(run):
            taken, _ = sections.grow(pieces[start], [], pieces[start + 1 : start + REACH], LISTED_ROOM)
            yield run[start : (start := start + len(taken))]


def pieces_of(records: Sequence[Note]) -> list[Piece]:
    return [
        Piece(0, number, sections.headings_in(note.given_title), without_inline_data(note.body))
        for number, note in enumerate(records)
    ]


def around(index: Index, note: Note, readable: Filter, count: int) -> tuple[list[Records], Records, list[Records]]:
    """Up to `count` sections before the record's own, that one, and as many after.

    They are those of its file, or else of its thread, or else of what its author wrote in that form and place.
    """
    if schema.list_key(note) is None:
        if not count:
            return [], [note], []
        among, cursor = _its_like(note, readable), lookup.cursor_at(note)
        earlier, _ = lookup.list_page(index, among, limit=count, cursor=cursor)
        later, _ = lookup.list_page(index, among, limit=count, cursor=cursor, oldest_first=True)
        return [[each] for each in reversed(earlier)], [note], [[each] for each in later]
    before, after = _in_its_file(index, note)
    records = [*reversed(before), note, *after]
    pieces, at = pieces_of(records), len(before)
    own, _ = sections.grow(pieces[at], pieces[:at][::-1], pieces[at + 1 :], OPENED_ROOM)
    start, end = own[0].note, own[-1].note + 1
    preceding = list(in_sections(records[:start]))[-count:] if count else []
    return preceding, records[start:end], list(itertools.islice(in_sections(records[end:]), count))


def _its_like(note: Note, readable: Filter) -> Filter:
    among = dataclasses.replace(readable, statuses=("active",))
    if note.form == "history":  # a history runs across projects
        return dataclasses.replace(among, forms=("history",), agent=note.agent)
    here = dataclasses.replace(among, readable=lambda place: place == note.place, forms=("note", "plain"))
    return dataclasses.replace(here, thread=note.thread, agent=None if note.thread else note.agent)


def _in_its_file(index: Index, note: Note) -> tuple[list[Note], list[Note]]:
    """The nearest first. They share its partition, and so its readers."""
    with index.reading(slow=True) as db:
        own = db.execute("SELECT note FROM notes WHERE id = ?", (note.id,)).get
        listed = sections.in_file_order(db, own) or [own]  # it may have left the index meanwhile
        at = listed.index(own)
        before, after = rows.read_page(db, listed[:at][::-1][:REACH]), rows.read_page(db, listed[at + 1 :][:REACH])
    return before, after
