"""The duplicates pass: which notes another note can stand for."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from itertools import islice

from appliance.core.errors import ModelUnavailable
from appliance.core.note import Note
from appliance.core.sharing import are_bound_alike
from appliance.core.text import normal_form
from appliance.dream.passes.compare import Finding, compare, resembles_without_matching
from appliance.dream.plan import Memory, Merge, Plan
from appliance.dream.wording.titles import find_lost_value
from appliance.inference.scores import Entailment, Judging
from appliance.librarian.notes.disagreement import find_disagreement
from appliance.librarian.reviews.questions import Question

# How many differently titled notes over one body a further one is compared with. It keeps the cost linear.
_TITLES_TRIED = 8
# A note in doubt beside this many older ones is one of a series, such as readings or status lines, and no puzzle.
_SERIES = 4
# The older note stays if the doubt that it covers the newer is less than this share of the doubt the other way round.
_CLEARLY_RICHER = 0.5
# It stands in while exact duplicates are merged, which must work without a model.
_NO_JUDGE = Judging(score=lambda premise, hypothesis: None, reads=lambda text: False)
_STANDS_FOR_OTHERS = Finding("likely", "The notes say the same, but one also stands for notes that differ.")


class _OutOfTime(Exception):
    """The pass must stop, and leave the note in hand for the next night."""


def _are_exact_duplicates(first: Note, second: Note) -> bool:
    return normal_form(first.body) == normal_form(second.body)


def find_duplicates(memory: Memory) -> Plan:
    """Merges that each lead straight to a note that stays, and questions about the pairs in doubt."""
    search = _Search(memory)
    with suppress(_OutOfTime):
        for note in memory.fresh:
            search.examine(note)
    return search.finish()


class _Search:
    """One run of the pass: what it has planned so far."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._plan = Plan()
        self._merges: dict[str, Merge] = {}  # by the id of the copy
        self._copies: dict[str, list[Note]] = {}  # by the id of the survivor
        self._exact_seen: set[str] = set()
        self._met: set[str] = set()
        self._pairs_seen: set[frozenset[str]] = set()
        self._open: list[tuple[Note, Note, Finding]] = []  # older, newer, and why they are neither merged nor apart
        self._judge = Judging(cache(self._score), cache(self._reads))

    def examine(self, note: Note) -> None:
        self._check_time()
        self._merge_exact_duplicates(note)
        try:
            self._meet_neighbours(self._standing(note))
        except ModelUnavailable as error:
            self._plan.trouble = error.detail
        else:
            self._plan.examined.append(note)

    def finish(self) -> Plan:
        plan = self._plan
        plan.merges = list(self._merges.values())
        doubts: dict[str, dict[str, Question]] = {}
        unreadable: dict[str, Note] = {}
        for older, newer, finding in self._open:
            if older.id in self._merges or newer.id in self._merges:  # a doubt about a note that leaves needs no answer
                continue
            if finding.outcome == "unread":
                unreadable |= {older.id: older, newer.id: newer}
            if finding.outcome == "likely":
                question = Question.between("merge", (older, newer), finding.reason)
                doubts.setdefault(newer.id, {}).setdefault(older.id, question)
        plan.questions = [next(iter(asked.values())) for asked in doubts.values() if len(asked) < _SERIES]
        plan.unreadable = list(unreadable.values())
        return plan

    def _merge_exact_duplicates(self, first: Note) -> None:
        if first.id in self._exact_seen:
            return
        same = [first, *self._memory.exact_duplicates(first)]
        self._exact_seen.update(note.id for note in same)
        kept: dict[str, Note] = {}  # by title
        for note in sorted(same, key=lambda note: note.age_key, reverse=True):
            self._check_time()
            title = normal_form(note.given_title or "")
            others = [kept[title]] if title in kept else islice(reversed(kept.values()), _TITLES_TRIED)
            if not any(self._try_pair(note, self._standing(other), _NO_JUDGE) for other in others):
                kept[title] = note

    def _meet_neighbours(self, note: Note) -> None:
        if note.id in self._met:
            return
        for neighbour, _ in self._memory.nearby(note):
            self._merge_exact_duplicates(neighbour)
            ours, theirs = self._standing(note), self._standing(neighbour)
            pair = frozenset((ours.id, theirs.id))
            if len(pair) == 2 and pair not in self._pairs_seen:
                self._try_pair(ours, theirs, self._judge)
                self._pairs_seen.add(pair)
        self._met.add(note.id)

    def _try_pair(self, ours: Note, theirs: Note, judge: Judging) -> bool:
        """Merge the notes if either can stand for the other, or else note what the owner should be asked."""
        older, newer = sorted((ours, theirs), key=lambda note: note.age_key)
        if older.is_masked or newer.is_masked:  # they may differ in just what is masked
            return False
        if not are_bound_alike(older, newer):
            return False
        ways = [(*way, compare(*way, judge, self._likeness)) for way in ((newer, older), (older, newer))]
        if 1 - (ways[1][2].score or 0) < _CLEARLY_RICHER * (1 - (ways[0][2].score or 0)):
            ways.reverse()
        ways = [way for way in ways if way[2].outcome != "apart"]
        if any(finding.score for *_, finding in ways) and self._disagree(older, newer):
            return False  # the conflicts pass raises that
        for survivor, copy, finding in ways:
            if finding.outcome == "covers" and self._absorb(survivor, copy, finding, judge):
                return True
        if ways:
            finding = ways[0][2]
            self._open.append((older, newer, _STANDS_FOR_OTHERS if finding.outcome == "covers" else finding))
        return False

    def _disagree(self, older: Note, newer: Note) -> bool:
        if _are_exact_duplicates(older, newer):
            return False
        found = find_disagreement(older.body, newer.body, self._likeness, self._judge)
        return found is not None and found.is_likely

    def _absorb(self, survivor: Note, copy: Note, finding: Finding, judge: Judging) -> bool:
        """Plan the merge, if the survivor also covers all that the copy stands for."""
        merges = [Merge(copy, survivor, finding.reason)]
        for absorbed in self._copies.get(copy.id, []):
            finding = compare(survivor, absorbed, judge, self._likeness)
            if finding.outcome != "covers":
                return False
            merges.append(Merge(absorbed, survivor, finding.reason))
        for merge in merges:
            if not self._still_holds(self._memory.stood_for(merge.copy), merge):
                return False
        # A loose retelling can seem to match two facts that their first wordings tell apart.
        if not _are_exact_duplicates(survivor, copy):
            wordings = [*self._memory.stood_for(survivor), *self._copies.get(survivor.id, [])]
            if any(resembles_without_matching(note, copy, self._judge, self._likeness) for note in wordings):
                return False
        self._copies.pop(copy.id, None)
        self._copies.setdefault(survivor.id, []).extend(merge.copy for merge in merges)
        self._merges.update((merge.copy.id, merge) for merge in merges)
        return True

    def _still_holds(self, archived: Iterable[Note], merge: Merge) -> bool:
        if _are_exact_duplicates(merge.copy, merge.survivor):
            return not any(find_lost_value(merge.survivor, note) for note in archived)
        findings = (compare(merge.survivor, note, self._judge, self._likeness) for note in archived)
        return all(finding.outcome in ("covers", "likely") for finding in findings)

    def _standing(self, note: Note) -> Note:
        """The note itself, or the one that this plan puts in its place."""
        return self._merges[note.id].survivor if note.id in self._merges else note

    def _likeness(self, first: str, second: str) -> float:
        return self._memory.likeness(first, second)  # looked up late, as exact duplicates need no embedder

    def _score(self, premise: str, hypothesis: str) -> Entailment | None:
        self._check_judge()
        return self._memory.judge(premise, hypothesis)

    def _reads(self, text: str) -> bool:
        self._check_judge()
        return self._memory.judge_reads(text)

    def _check_judge(self) -> None:
        if self._plan.trouble:
            raise ModelUnavailable(self._plan.trouble)
        self._check_time()

    def _check_time(self) -> None:
        if self._memory.out_of_time():
            raise _OutOfTime
