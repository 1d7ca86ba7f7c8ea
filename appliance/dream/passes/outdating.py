"""The outdating pass: a dated statement is marked once a later one gives the same thing another value.

Search puts a later day's word first in any case, so a wrong mark costs more than a missed one.
"""

import functools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import time
from time import monotonic

from appliance.core.errors import ModelUnavailable
from appliance.core.note import Note
from appliance.core.place import Place
from appliance.dream.classify import embed_parts, load_classifier
from appliance.dream.outdating import EXAMPLES
from appliance.dream.outdating.compare import count_words, exchange_names, have_one_heading
from appliance.dream.outdating.statements import Statement, split_statements
from appliance.dream.outdating.timelines import Change, Telling, Timelines
from appliance.dream.passes.standing import may_write
from appliance.dream.plan import Outdate, Plan
from appliance.dream.view import View
from appliance.dream.waiting import find_waiting
from appliance.index import lookup, related
from appliance.index.changed import count_records
from appliance.index.outdated import find_outdating, is_kept_current
from appliance.librarian.library import Library
from appliance.librarian.notes.dated import is_dated

SHARE = 0.25  # of the night's time that is left
MOST_RECORDS = 10_000  # a night's share of a backlog
RELATED = 40  # records that were examined before, for each new statement
FEW_VALUES = 3  # with more, a number is a reading
WEEK = 7  # days; a reading that changes sooner is one of a series, whose latest comes first without a mark
MOST_OF_AN_EVENT = 0.33  # of the classifier's score. What happened once stays true.
READING_IN_DOUBT = 0.1  # a number is taken for a state only if that scores so much more than a reading
_NO_EMBEDDER = "Finding what is outdated waits for the embedder."


def find_outdated(view: View) -> Plan:
    library, plan = view.library, Plan()
    waiting = find_waiting(library, view.pass_name, "records")
    view.taken_up.update(waiting)
    fresh: dict[Place, list[Note]] = defaultdict(list)
    for note in filter(None, (lookup.get(library.index, one) for one in waiting[:MOST_RECORDS])):
        fresh[_find_source(library, note).place].append(note)
    has_others = count_records(library.index, "records") > min(len(waiting), MOST_RECORDS)
    try:
        for place, notes in fresh.items():
            if place.label in library.settings.dream.asking_first:  # dreams change nothing there unasked
                plan.examined += notes
            else:
                _Reader(view, place).read(notes, plan, has_others=has_others)
    except ModelUnavailable as error:
        plan.trouble = error.detail
    return plan


class _Reader:
    """Reads one place. A note that a dream extracted counts as standing where its source does."""

    def __init__(self, view: View, place: Place) -> None:
        self._view = view
        self._library = library = view.library
        self._place = place
        self._among = lookup.Filter(readable=lambda other: other == place, forms=("note", "history"), with_talk=False)
        self._weigh = functools.cache(lambda word: related.weigh_words(library.index, self._among, [word])[word])
        self._load_classifier = functools.cache(lambda: load_classifier(library, view.models, EXAMPLES))
        self._scores: dict[str, dict[str, float]] = {}
        self._tellings: dict[str, list[Telling]] = {}

    def read(self, fresh: Sequence[Note], plan: Plan, *, has_others: bool) -> None:
        asked: set[tuple[str, ...]] = set()
        ready, halfway = [], self._view.models.moment(SHARE / 2)
        for note in fresh:
            if monotonic() > halfway or self._view.out_of_time():
                break
            for statement, _ in self._tell(note):
                if has_others and statement.tokens not in asked:
                    asked.add(statement.tokens)
                    self._read_related(statement)
            ready.append(note)
        timelines = Timelines((one for told in self._tellings.values() for one in told), self._weigh)
        for note in ready:
            if self._view.out_of_time():
                break
            for statement, _ in self._tellings[note.id]:
                for change in timelines.take_changes(statement):
                    plan.outdatings += self._choose_marks(change)
            plan.examined.append(note)

    def _tell(self, note: Note) -> list[Telling]:
        """A standing note that an agent wrote may outdate a dated one. Of an imported one the date may be a guess."""
        if note.id not in self._tellings:
            library, source = self._library, _find_source(self._library, note)
            takes_part = source.place == self._place and (is_dated(library, note) or not (note.origin or note.held_for))
            moment = library.clock.local(note.created)
            if source.origin or source.is_imported_entry:
                moment = moment.combine(moment.date(), time(), moment.tzinfo)
            self._tellings[note.id] = [Telling(one, moment) for one in split_statements(note)] if takes_part else []
        return self._tellings[note.id]

    def _read_related(self, statement: Statement) -> None:
        """What a dream extracted from a history that names no project stands in another place."""
        index, among = self._library.index, self._among
        extracted = [lookup.Filter(readable=lambda _: True, forms=("note",))] * (self._place.area in ("desk", "global"))
        for one in (among, *extracted):
            for other in related.find_in_like_words(index, one, statement.plain, limit=RELATED):
                if other not in self._tellings and (note := lookup.get(index, other)):
                    self._tell(note)

    def _choose_marks(self, change: Change) -> Iterator[Outdate]:
        later = change.later.statement
        for earlier, _ in change.earlier:
            if self._may_mark(earlier, later.record) and self._is_replaced(earlier, later, change):
                yield Outdate(earlier, later, is_of_a_number=change.relation == "number")

    def _may_mark(self, earlier: Statement, later: Note) -> bool:
        library, note = self._library, earlier.record
        if not is_dated(library, note) or is_kept_current(library.index, note):
            return False
        if later.agent != note.agent and not may_write(library, later.agent, note.place, note.kind):
            return False
        marks = find_outdating(library.index, [note.id], lambda _: True).get(note.id, ())
        return all(mark.earlier_text != earlier.text for mark in marks)

    def _is_replaced(self, earlier: Statement, later: Statement, change: Change) -> bool:
        """A number that an extracted note keeps would pass for current, so there even a daily reading is marked."""
        is_of_a_number, is_under_one_heading = change.relation == "number", have_one_heading(earlier, later)
        if not (is_under_one_heading or (is_of_a_number and count_words(earlier) > 1)):
            return False
        if not (is_of_a_number or exchange_names(earlier, later)):
            return False
        scores = [self._score(one.plain) for one in (earlier, later)]
        state, reading, event = (sum(one[label] for one in scores) / 2 for label in ("state", "reading", "event"))
        if event > MOST_OF_AN_EVENT:
            return False
        if is_of_a_number and state < reading + READING_IN_DOUBT:
            is_seldom = change.values <= FEW_VALUES and change.days_held >= WEEK
            return is_seldom or earlier.record.is_distilled
        return state > reading and (change.values <= FEW_VALUES or change.days >= WEEK * change.values)

    def _score(self, text: str) -> dict[str, float]:
        if text not in self._scores:
            vectors = embed_parts(self._library.require_embedder(_NO_EMBEDDER), "", text)
            self._scores[text] = self._load_classifier().score(vectors)
        return self._scores[text]


def _find_source(library: Library, note: Note) -> Note:
    return (note.is_distilled and note.cites and lookup.get(library.index, note.cites[0])) or note
