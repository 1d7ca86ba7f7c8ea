"""One dream: gather, propose, audit, apply, verify or take back, report."""

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence

from appliance.core.errors import CommonplaceError, ModelUnavailable
from appliance.core.note import Note
from appliance.dream import report as reports
from appliance.dream import rubric
from appliance.dream.audit import Verdict, audit
from appliance.dream.duplicates import find_duplicates
from appliance.dream.merging import merge_group
from appliance.dream.night_models import NightModels
from appliance.dream.plan import Memory, Merge, Plan, Question
from appliance.dream.report import MergeLine, Named, PassLine, Report, ReviewLine
from appliance.dream.view import View
from appliance.index import lookup
from appliance.librarian import changes, shelving
from appliance.librarian.library import Library
from appliance.nervous import examined
from appliance.nervous.questions import Asked, question_id

Pass = Callable[[Memory], Plan]

PASS_NAME = "duplicates"
# Shares of the time limit. Grading costs more than proposing, and applying must fit in too.
GATHER_UNTIL, PROPOSE_UNTIL, GRADE_UNTIL = 0.2, 0.45, 0.9
MERGES_AT_ONCE = 20  # writes go on between batches


def dream(library: Library, report: Report, *, propose: Pass = find_duplicates) -> None:
    """Dream, filling in the report as it goes. Only one dream runs at a time."""
    started, seconds = time.monotonic(), library.settings.dream.minutes * 60
    try:
        with contextlib.closing(NightModels(library, seconds * GRADE_UNTIL)) as models:
            _gather(library, until=started + seconds * GATHER_UNTIL)
            view = View(library, models, PASS_NAME, until=started + seconds * PROPOSE_UNTIL)
            plan = propose(view)
            report.troubles += filter(None, (view.trouble, plan.trouble))
            verdicts = _audited(library, plan, models, report)
        _conclude(library, report, view, plan, verdicts)
    except CommonplaceError as error:
        report.accepted, report.merges = False, []
        report.troubles.append(error.detail)
    report.seconds = round(time.monotonic() - started, 2)
    report.summary = reports.summary_of(report)


def _gather(library: Library, *, until: float) -> None:
    library.wait_until_open()
    shelving.shelve_all(library)
    while time.monotonic() < until and not library.closing.is_set() and shelving.embed(library, passages=32):
        pass


def _audited(library: Library, plan: Plan, models: NightModels, report: Report) -> dict[Merge, Verdict]:
    """A merge that the grader could not be asked about has no verdict, and waits for the next dream."""
    plan.merges = [merge for merge in plan.merges if question_id(merge.copy, merge.survivor) not in library.questions]
    verdicts = {}
    for merge in plan.merges:
        try:
            verdicts[merge] = audit(merge, models)
        except ModelUnavailable as error:
            if error.detail not in report.troubles:
                report.troubles.append(error.detail)
    return verdicts


def _conclude(library: Library, report: Report, view: View, plan: Plan, verdicts: dict[Merge, Verdict]) -> None:
    upheld = [merge for merge, verdict in verdicts.items() if verdict.upheld]
    objected = len(verdicts) - len(upheld)
    active = sum(lookup.counts(library.index, lookup.Filter(readable=lambda _: True)).values())
    report.grade = round(rubric.grade(len(upheld), objected), 3)
    report.rubric = rubric.marks_for_plan(upheld=len(upheld), objected=objected, active=active)
    applied = upheld
    if _passes(report) and not report.dry_run:
        applied = _apply(library, report, upheld)
    report.accepted = _passes(report)

    dropped = set(upheld) - set(applied)
    questions = list(plan.questions)
    for merge, verdict in verdicts.items():
        if merge in dropped:
            report.dropped.append(_line(merge, verdict))
        elif report.accepted and verdict.upheld:
            report.merges.append(_line(merge, verdict))
        else:
            reason = f"Set aside, because dream {report.id} was rejected." if verdict.upheld else verdict.reason
            questions.append(Question("merge", (merge.copy, merge.survivor), reason))

    unsettled = [merge for merge in plan.merges if merge not in verdicts or merge in dropped]
    again = {note.id for merge in unsettled for note in (merge.copy, merge.survivor)}
    settled = [note for note in plan.examined if note.id not in again and view.was_placed(note)]
    report.passes.append(PassLine(PASS_NAME, len(settled), len(plan.merges)))
    report.unreadable = len(plan.unreadable)
    archived = {line.copy.id for line in report.merges}
    report.waiting = len({note.id for note in view.fresh} - {note.id for note in settled} - archived)
    _ask(library, report, [asked for asked in questions if not archived & {note.id for note in asked.notes}])
    if not report.dry_run:
        examined.mark(library.nervous, PASS_NAME, settled)


def _passes(report: Report) -> bool:
    return all(mark.passed for mark in report.rubric)


def _apply(library: Library, report: Report, merges: Sequence[Merge]) -> list[Merge]:
    """Apply and verify, taking everything back if the result fails the rubric. Returns the merges not dropped."""
    applied: list[Merge] = []
    rewritten: list[Note] = []
    with changes.changing(library, f"dream/{report.id}") as change:
        for batch in _by_survivor(merges):
            with library.lock:
                group = merge_group(library, batch, report.id)
                if group and not change.apply([group]):
                    applied += batch
                    touched = [batch[0].survivor, *(merge.copy for merge in batch)]
                    rewritten += [note for note in touched if rubric.is_rewritten(library, note)]
        searches = {(merge.copy.text_hash, merge.survivor.id): merge for merge in applied}
        lost = [merge.copy for merge in searches.values() if rubric.is_lost(library, merge.copy, merge.survivor)]
        report.rubric += rubric.marks_for_result(archived=len(applied), rewritten=rewritten, lost=lost)
        if not _passes(report):
            change.take_back()
    return applied


def _by_survivor(merges: Sequence[Merge]) -> Iterator[list[Merge]]:
    groups: dict[str, list[Merge]] = {}
    for merge in merges:
        groups.setdefault(merge.survivor.id, []).append(merge)
    for group in groups.values():
        yield from (group[start : start + MERGES_AT_ONCE] for start in range(0, len(group), MERGES_AT_ONCE))


def _ask(library: Library, report: Report, questions: Sequence[Question]) -> None:
    by_id = {question_id(*question.notes): question for question in questions}
    new = []
    for asked_id, question in by_id.items():
        if asked_id not in library.questions:
            report.reviews.append(ReviewLine(question.kind, list(map(Named.of, question.notes)), question.reason))
            notes = tuple((note.id, note.text_hash) for note in sorted(question.notes, key=lambda note: note.age_key))
            new.append(
                Asked(id=asked_id, kind=question.kind, notes=notes, reason=question.reason, created=report.started)
            )
    if not report.dry_run:
        library.questions.add(new)


def _line(merge: Merge, verdict: Verdict) -> MergeLine:
    score = None if verdict.score is None else round(verdict.score, 3)
    return MergeLine(Named.of(merge.copy), Named.of(merge.survivor), merge.reason, verdict.reason, score)
