"""The memory as the passes see it."""

import time
from collections.abc import Sequence
from functools import cached_property

from appliance.core.errors import ModelUnavailable
from appliance.core.note import Note
from appliance.dream.models import NEIGHBOURS, NightModels
from appliance.dream.waiting import find_waiting
from appliance.index import lookup
from appliance.index.nearby import find_nearby
from appliance.inference.scores import Entailment
from appliance.librarian.library import Library
from appliance.librarian.notes.disagreement import Likeness, make_likeness

MOST_FRESH = 20_000  # a night's share of a backlog, which bounds the dream's memory
FEW_FRESH = 500
_NEIGHBOURS_AT_ONCE = 5_000


class View:
    """A `plan.Memory`. Each note is read once, so a pass sees it the same way all night while agents write on.

    A pass may look things up in `library`, and changes nothing there.
    """

    def __init__(
        self, library: Library, models: NightModels, pass_name: str, until: float, *, dry_run: bool = False
    ) -> None:
        self.dry_run = dry_run
        self.library = library
        self.models = models
        self._until = until
        self._notes: dict[str, Note | None] = {}
        self._near: dict[str, list[tuple[str, float]] | None] = {}
        self.trouble: str | None = None
        self.pass_name = pass_name
        self.leaving: set[str] = set()  # what earlier passes take away tonight; a dry run still sees it
        self.with_restored = False  # whether the notes that the owner has restored are shown too
        self.taken_up: set[str] = set()  # what the pass set out to examine; the report counts what it did not

    @cached_property
    def fresh(self) -> Sequence[Note]:
        """Agents' own writes come before an import's backlog."""
        waiting = find_waiting(self.library, self.pass_name, "mergeable")
        self.taken_up.update(waiting[MOST_FRESH:])
        notes = self._eligible(waiting[:MOST_FRESH])
        self.taken_up.update(note.id for note in notes)
        return notes

    def nearby(self, note: Note) -> list[tuple[Note, float]]:
        """For a few fresh notes they come from the search index, which needs no process and no graph."""
        if note.id not in self._near and len(self.fresh) <= FEW_FRESH:
            self._near[note.id] = find_nearby(self.library.index, note, count=NEIGHBOURS)
        elif note.id not in self._near:
            others = [other.id for other in self.fresh if other.id not in self._near]
            self._find_neighbours([note.id, *others[:_NEIGHBOURS_AT_ONCE]])
        least = self.library.thresholds().same_subject  # similarity only picks the pairs that are worth a look
        near = [(other_id, cosine) for other_id, cosine in self._near[note.id] or [] if cosine >= least]
        return [(other, cosine) for other_id, cosine in near for other in self._eligible([other_id])]

    def was_placed(self, note: Note) -> bool:
        """False for a note whose neighbours were wanted and could not be found, as it has no vectors yet."""
        return self._near.get(note.id, []) is not None

    def exact_duplicates(self, note: Note) -> list[Note]:
        return self._eligible([same.id for same in lookup.find_exact_duplicates(self.library.index, note)])

    def stood_for(self, note: Note) -> list[Note]:
        found: dict[str, Note] = {}
        ahead = [note]
        while ahead:
            for earlier in lookup.predecessors(self.library.index, ahead.pop().id):
                if earlier.status == "archived" and earlier.id not in found:
                    found[earlier.id] = earlier
                    ahead.append(earlier)
        return list(found.values())

    def judge(self, premise: str, hypothesis: str) -> Entailment | None:
        return self.models.judge(premise, hypothesis)

    def check(self, premise: str, hypothesis: str) -> Entailment | None:
        return self.models.check(premise, hypothesis)

    def judge_reads(self, text: str) -> bool:
        return self.models.judge_reads(text)

    @cached_property
    def likeness(self) -> Likeness:
        return make_likeness(self.library.require_embedder("Notes cannot be compared."))

    def out_of_time(self) -> bool:
        self.library.give_way()
        return time.monotonic() > self._until or self.library.closing.is_set()

    def _find_neighbours(self, ids: list[str]) -> None:
        found = {}
        try:
            self.library.models.path("embedder")
            found = self.models.neighbours(ids)
        except ModelUnavailable as error:
            self.trouble = error.detail
        self._near |= {note_id: found.get(note_id) for note_id in ids}

    def _eligible(self, ids: Sequence[str]) -> list[Note]:
        notes: list[Note] = []
        for note_id in ids:
            if note_id not in self._notes:
                self._notes[note_id] = lookup.get(self.library.index, note_id)
            note = self._notes[note_id]
            if (
                note
                and note.status == "active"
                and not note.name
                and (self.with_restored or not self.library.decisions.has_restored(note))
            ):
                notes.append(note)
        return notes
