"""`MEMORY.md`: the long-term memory at a glance, in a size that fits a prompt."""

import dataclasses
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from appliance.core.access import Caller
from appliance.core.note import Kind, Note
from appliance.core.place import Place
from appliance.core.tokens import estimate_tokens
from appliance.index import lookup
from appliance.index.curation import Curation, classify, is_listed
from appliance.index.logs import Line
from appliance.librarian.library import Library
from appliance.librarian.notes.read import Selection, build_filter
from appliance.librarian.views.lines import Said, as_line, find_main_depth, group_files, is_document, pick_current
from appliance.librarian.views.memory_outline import Entry, Outline

FILE_TOKENS = 4000
# How many lines each gets for each one of a fact, when not all fit.
PULL: dict[Kind, float] = {"decision": 1.5, "preference": 1.5, "fact": 1, "task": 0.4}
PULL_OF_A_FILE, PULL_OF_DOCUMENTS = 4, 0.2
TIERS: dict[Curation, int] = {"endorsed": 0, "profile": 1, "listed": 1, "written": 1, "extracted": 2, "line": 3}
CONSIDERED = 1000  # the newest notes of each sort, shared out among the places
FEWEST_CONSIDERED = 20
MOST_SINGLE_LINES = 5  # of each kind in a place; most of them say little without their section
MOST_PLACES = 100  # the largest
SHORTEST_LINE = 4  # tokens


class _Turn(NamedTuple):
    tier: int
    time: float
    entry: Entry


def render_memory(
    library: Library, caller: Caller, project: str | None = None, *, tokens: int, beside_its_own: bool = False
) -> str:
    """The shared notes that matter most, of those the caller may read. The same notes give the same text.

    A text that will stand `beside_its_own` MEMORY.md leaves out what the caller has imported from there.
    """
    named = build_filter(library, caller, Selection(project=project))
    return render_readable(library, named.readable, project, tokens, known_to=caller.agent if beside_its_own else None)


def render_readable(
    library: Library,
    readable: Callable[[Place], bool],
    project: str | None,
    tokens: int,
    *,
    known_to: str | None = None,
) -> str:
    among = lookup.Filter(readable=lambda place: place.area in ("global", "project") and readable(place))
    sizes = lookup.count_by_place(library.index, among)
    read = {note.id: note for note in _read(library, among, sorted(sizes, key=lambda place: -sizes[place]))}
    notes, said = pick_current(library, read.values(), readable), Said()
    known = {note.id for note in notes if is_listed(note) and note.agent == known_to}
    for note_id in known:
        said.add_line(as_line(read[note_id]))
    turns = _take_turns(library, [note for note in notes if note.id not in known])
    ranked: list[Entry] = []
    repeated, room, waiting = set(), tokens, []
    for turn in sorted(turns, key=lambda turn: turn[:2]):
        library.give_way()
        if room < 0:
            waiting.append(turn.entry)
        elif said.add_line(turn.entry.line):
            ranked.append(turn.entry)
            room -= min(max(len(turn.entry.line.text) // 8, SHORTEST_LINE), 20)  # less than it will take
        else:
            repeated.add(turn.entry.line.entry.id)
    repeated -= {entry.line.entry.id for entry in (*ranked, *waiting)}
    total = sum(sizes.values()) - (len(read) - len(notes)) - len(known) - len(repeated)
    outline = Outline(library, project, [*ranked, *waiting], total=total, known=len(known), tokens=tokens)
    fits, too_many = 0, len(ranked) + 1
    while too_many - fits > 1:
        library.give_way()
        count = (fits + too_many) // 2
        fits, too_many = (count, too_many) if estimate_tokens(outline.render(count)) <= tokens else (fits, count)
    return outline.render(fits)


def _take_turns(library: Library, notes: list[Note]) -> Iterator[_Turn]:
    """Places, kinds and files take turns, so that no flood of one pushes out the others.

    Use counts play no part: serving this text changes them.
    """
    horizon = library.clock.horizon()
    notes = sorted(notes, key=lambda note: (note.created <= horizon, note.age_key), reverse=True)
    of_files = {note.id: note for note in notes if is_listed(note) or classify(note) == "profile"}
    for file in group_files(library, of_files.values()):
        for turn, (position, line) in enumerate(_rank_lines(file), 1):
            yield _Turn(TIERS[classify(line.entry)], turn / PULL_OF_A_FILE, Entry(line, "file", position))
    author = {note.id: note.agent for note in notes}
    citing = {(one, note.agent) for note in notes for one in note.cites if author.get(one) != note.agent}
    cited = Counter(one for one, _ in citing)
    taken: Counter[object] = Counter()
    for note in sorted(notes, key=lambda note: -_weight(note, cited[note.id])):
        library.give_way()
        if note.id not in of_files:
            curation = classify(note)
            section = "document" if is_document(note) else curation if TIERS[curation] > 1 else note.kind
            taken[queue := (note.place, note.kind, curation, section)] += 1
            pull = PULL_OF_DOCUMENTS if section == "document" else PULL[note.kind]
            yield _Turn(TIERS[curation], taken[queue] / pull, Entry(as_line(note), section))


def _rank_lines(file: Sequence[Line]) -> list[tuple[int, Line]]:
    """With their positions. The file's main sections share the room, and each gives up its last lines first."""
    depth = find_main_depth(file)
    spent: dict[tuple[str, ...], float] = defaultdict(float)
    before = []
    for line in file:
        before.append(spent[line.headings[:depth]])
        spent[line.headings[:depth]] += len(line.text.encode()) / max(PULL[line.entry.kind], 1)
    return sorted(enumerate(file), key=lambda each: (-_weight(each[1].entry, 0), before[each[0]]))


def _read(library: Library, among: lookup.Filter, places: Sequence[Place]) -> Iterator[Note]:
    """The newest of each sort, so that no number of extracted notes hides a curated one."""
    yield from lookup.iterate(library.index, dataclasses.replace(among, curation="endorsed"))
    most, horizon = max(CONSIDERED // max(len(places[:MOST_PLACES]), 1), FEWEST_CONSIDERED), library.clock.horizon()
    sorts: list[tuple[Curation, Kind | None, int]] = [("profile", None, most), ("listed", None, CONSIDERED)]
    for each in PULL:
        sorts += [("written", each, most), ("extracted", each, most // 4), ("line", each, MOST_SINGLE_LINES)]
    for curation, kind, limit in sorts:
        sort = dataclasses.replace(among, curation=curation, kind=kind)
        present = lookup.find_places(library.index, sort)
        for place in filter(present.__contains__, places[:MOST_PLACES]):
            here = dataclasses.replace(sort, readable=place.__eq__)
            notes = lookup.list_page(library.index, here, limit=limit)[0]
            yield from notes
            if notes and notes[0].created > horizon:
                yield from lookup.list_page(library.index, dataclasses.replace(here, until=horizon), limit=limit)[0]


def _weight(note: Note, citations: int) -> float:
    """An imported line may say how important it is, from 1 to 10."""
    stated = [int(found[1]) for tag in note.tags if (found := re.fullmatch(r"importance:(10|\d)", tag))]
    return 2 * len(note.also_by) + min(citations, 3) + bool(note.triggers) + max(stated, default=5)
