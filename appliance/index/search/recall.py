"""Search for sections, of notes and histories alike. What is said many times takes one place."""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import apsw

from appliance.client.credentials import MASK
from appliance.core.note import Note
from appliance.index import rows
from appliance.index.database import select
from appliance.index.passages import without_inline_data
from appliance.index.schema import as_json
from appliance.index.scope import Filter, scope_of
from appliance.index.search import sections
from appliance.index.search.fusion import Candidate, Match
from appliance.index.search.keywords import Keywords
from appliance.index.search.query import Query
from appliance.index.search.ranking import CANDIDATES, Ranking, Vector
from appliance.index.search.records import Hit
from appliance.index.search.repeats import ROUTINE, Telling, shape_of
from appliance.index.search.sections import Piece, Room
from appliance.index.search.talk import make_room
from appliance.index.store import Index

# Of the first hits; the last holds for all that follow. Most answers are in the first, and each byte costs the reader.
THRIFTY = (Room(750, 1200), Room(200, 750), Room(100, 550))
GENEROUS = (Room(800, 1500), Room(350, 1500))
MOST_CANDIDATES = 1250  # to find enough that differ
RETELLING_PENALTY = 3.0  # a section that retells a better one lets others pass that score up to this much less


@dataclass(frozen=True, kw_only=True)
class Section(Hit):
    """`note` is the record that matched, and `passage` the text of its section."""

    headings: tuple[str, ...]
    match: str  # the part of that text that matched
    is_whole: bool = True
    records: tuple[str, ...]  # the ids of those that its text comes from
    masked: tuple[Note, ...] = ()  # those of them that have a mark in the place of a credential
    repeats: int = 1  # how many places say it, itself included; in a large memory, at least
    varies: bool = False  # with other numbers


def recall(
    index: Index, query: Query, vector: Vector | None, filter: Filter, *, limit: int, rooms: Sequence[Room] = THRIFTY
) -> list[Section]:
    """The best sections, best first. Talk repeats a question's words, so what was written down is ranked without it."""
    found = _find(index, query, vector, filter, limit, rooms)
    if not any(section.note.is_captured for section in found):
        return found
    return make_room(found, _find(index, query, vector, replace(filter, with_talk=False), limit, rooms), limit)


def _find(
    index: Index, query: Query, vector: Vector | None, filter: Filter, limit: int, rooms: Sequence[Room]
) -> list[Section]:
    with index.reading(slow=True) as db:
        scope = scope_of(db, filter)
        if not scope.partitions or not query.terms or limit < 1:
            return []
        ranking, wanted = Ranking(db, index.signs, filter, scope, query, vector), max(CANDIDATES, 2 * limit)
        while True:
            order = ranking.ranked(wanted, by_days=True)
            chosen = _Choice(db, order, limit, rooms).make()
            if len(chosen) == limit or len(order) < wanted or wanted >= MOST_CANDIDATES:
                return [_section(db, each, ranking.keywords) for each in chosen]
            wanted *= 5


class _Choice:
    """Goes down the ranked passages, and gives the section of each a place unless an earlier one says it."""

    def __init__(self, db: apsw.Connection, order: list[Candidate], limit: int, rooms: Sequence[Room]) -> None:
        self._db = db
        self._order = order
        self._limit = limit
        self._rooms = rooms
        self._chosen: list[Telling] = []
        self._retellings: list[Telling] = []
        self._shown: set[int] = set()  # passages
        self._files: dict[int, list[int]] = {}  # by their keys

    def make(self) -> list[Telling]:
        shapes = [shape_of(each.tokens) if each.is_history else each.tokens for each in self._order]
        variants = Counter(
            shape for shape, _ in {(shape, each.text) for shape, each in zip(shapes, self._order, strict=True)}
        )
        first_with: dict[object, Telling] = {}
        for candidate, shape in zip(self._order, shapes, strict=True):
            if candidate.passage in self._shown:
                continue
            self._admit_retellings(candidate)
            is_routine = candidate.is_history and variants[shape] >= ROUTINE
            key = (candidate.status, shape if is_routine else candidate.tokens)
            if len(self._chosen) < self._limit:
                first_with.setdefault(key, self._consider(candidate, is_routine=is_routine))
            elif key in first_with and candidate.is_history:  # it is only counted, so its section is not read
                first_with[key].repeats += 1
                first_with[key].varies |= candidate.text != first_with[key].match.text
        self._admit_retellings(None)
        return self._chosen[: self._limit]

    def _consider(self, candidate: Candidate, *, is_routine: bool) -> Telling:
        """Returns what stands for it."""
        new = self._tell(candidate)
        for old in (*self._chosen, *self._retellings):
            if new.is_repeat_of(old, is_routine=is_routine):
                old.repeats += not self._is_distilled(new)
                old.varies |= not new.lines <= old.lines
                # A note stands for the entries that say no more than it does: it can be corrected, and they cannot.
                if old.match.is_history and not candidate.is_history and new.lines == old.lines:
                    old.match, old.pieces = new.match, new.pieces
                return old
        for place, old in enumerate(self._chosen):
            copy, source = (old, new) if candidate.is_history else (new, old)
            is_shared = 2 * len(old.lines & new.lines) > min(len(old.lines), len(new.lines))
            if source.match.is_history and is_shared and self._is_distilled(copy):
                if not old.lines < new.lines:
                    return old
                self._chosen[place], new.score = new, old.score  # it has the lines around what the other has
                return new
        (self._retellings if any(map(new.is_retelling_of, self._chosen)) else self._chosen).append(new)
        return new

    def _tell(self, candidate: Candidate) -> Telling:
        if candidate.list_key is None and candidate.siblings == 1:
            own = Piece(
                candidate.passage,
                candidate.note,
                sections.headings_in(candidate.title),
                candidate.text,
                candidate.tokens,
            )
            return Telling(candidate, [own], True, candidate.score)
        before, own, after = sections.pieces_around(self._db, candidate.passage, self._records_around(candidate))
        before, after = self._unshown(before), self._unshown(after)
        pieces, is_whole = sections.grow(own, before, after, self._rooms[min(len(self._chosen), len(self._rooms) - 1)])
        self._shown.update(piece.passage for piece in pieces)
        return Telling(candidate, pieces, is_whole, candidate.score)

    def _records_around(self, candidate: Candidate) -> list[int]:
        if candidate.list_key is None:
            return [candidate.note]
        if candidate.note not in (listed := self._files.get(candidate.list_key, [])):
            listed = self._files[candidate.list_key] = sections.in_file_order(self._db, candidate.note)
        at = listed.index(candidate.note)
        return listed[max(at - sections.REACH, 0) : at + sections.REACH + 1]

    def _unshown(self, pieces: list[Piece]) -> list[Piece]:
        return list(itertools.takewhile(lambda piece: piece.passage not in self._shown, pieces))

    def _admit_retellings(self, following: Candidate | None) -> None:
        while self._retellings:
            first = self._retellings[0].match
            if following and following.match >= first.match and following.score >= first.score - RETELLING_PENALTY:
                return
            self._retellings[0].score = min(first.score, self._chosen[-1].score)
            self._chosen.append(self._retellings.pop(0))

    def _is_distilled(self, telling: Telling) -> bool:
        return not telling.match.is_history and rows.read_note(self._db, telling.match.note).is_distilled


def _section(db: apsw.Connection, telling: Telling, keywords: Keywords) -> Section:
    best, note = telling.match, rows.read_note(db, telling.match.note)
    numbers = list(dict.fromkeys(piece.note for piece in telling.pieces))
    found = select(
        db,
        "SELECT notes.id, EXISTS (SELECT 1 FROM outdated WHERE earlier = notes.id)"
        " FROM json_each(?) CROSS JOIN notes ON note = value",
        (as_json(numbers),),
    )
    records = tuple(record_id for record_id, _ in found)
    marked = (rows.read_note(db, number) for number in {piece.note for piece in telling.pieces if MASK in piece.text})
    is_one_record = len(records) == 1 and len(telling.pieces) == best.siblings
    as_written = (sections.headings_in(note.given_title), without_inline_data(note.body))
    headings, text = as_written if is_one_record else sections.join_pieces(telling.pieces)
    return Section(
        note=note,
        score=telling.score,
        passage=text,
        cosine=best.cosine,
        coverage=keywords.coverage(best.terms),
        terms=best.terms,
        holds_query=best.match > Match.PART,
        is_exact=best.match >= Match.PHRASE,
        in_span=best.in_span,
        headings=headings,
        match=next(piece.text for piece in telling.pieces if piece.passage == best.passage),
        is_whole=telling.is_whole and (is_one_record or best.list_key is not None),
        records=records,
        has_marks=any(is_marked for _, is_marked in found),
        masked=tuple(record for record in marked if record.is_masked),
        repeats=telling.repeats,
        varies=telling.varies,
    )
