"""One dream: gather; each pass proposes, the grader audits and the journal applies; verify, or take it all back."""

import contextlib
import time
from collections.abc import Sequence

from appliance.core.errors import CommonplaceError, ModelUnavailable
from appliance.core.note import Note
from appliance.dream import conclude, grade
from appliance.dream import report as reports
from appliance.dream.apply import apply_result
from appliance.dream.models import NightModels
from appliance.dream.morning import prepare_morning
from appliance.dream.night.grading import grade_proposals
from appliance.dream.outdating.audit import audit_outdatings
from appliance.dream.pass_result import Pass, PassResult, Proposal
from appliance.dream.passes import lifetime
from appliance.dream.passes.order import PASSES
from appliance.dream.plan import Merge
from appliance.dream.report import Report
from appliance.dream.summaries import write_summaries
from appliance.dream.view import View
from appliance.index import lookup
from appliance.librarian.library import Library
from appliance.librarian.reviews.questions import are_kept_apart, was_asked
from appliance.librarian.trusted import changes, indexing
from appliance.nervous.nights import store_backlog

FILES_A_NIGHT = 10_000
MODELS_UNTIL = 0.9  # of the time limit; applying and verifying must fit in too
EMBEDDING_SHARE = 0.15  # of the time that is left
OPINION_SHARE = 0.2  # of the time that is left, for the night model to grade one pass


def dream(library: Library, report: Report, *, passes: Sequence[Pass] = PASSES) -> None:
    """Dream, filling in the report as it goes. Only one dream runs at a time."""
    started = time.monotonic()
    try:
        library.wait_until_open()
        _catch_up(library)
        with contextlib.closing(NightModels(library, library.settings.dream.minutes * 60 * MODELS_UNTIL)) as models:
            results = _run_passes(library, models, report, passes)
            conclude.conclude(library, report, results)
            if report.accepted and not report.dry_run:
                write_summaries(library, models, report.id)
            report.troubles += [models.night.trouble] if models.night and models.night.trouble else []
            if not report.dry_run:
                lifetime.record_night(library)
                store_backlog(library.nervous, report.waiting)
            if report.accepted and not report.dry_run:
                survey = next(filter(None, (result.plan.survey for result in results)), None)
                prepare_morning(library, survey, report)
    except CommonplaceError as error:
        report.troubles.append(error.detail)
    report.troubles = list(dict.fromkeys(report.troubles))
    report.seconds = round(time.monotonic() - started, 2)
    report.summary = reports.summary_of(report)


def _catch_up(library: Library) -> None:
    """The box hears of hand edits as they happen. In case it has missed one, each file is looked at in its turn."""
    library.wait_for_hand_edits()
    stretches = library.index.divide_paths(FILES_A_NIGHT)
    indexing.index_all(library, stretches[library.clock.local().toordinal() % len(stretches)])


def _run_passes(library: Library, models: NightModels, report: Report, passes: Sequence[Pass]) -> list[PassResult]:
    """All the night's changes are one change of the journal, which stays only if every line of the rubric passes."""
    results: list[PassResult] = []
    rewritten: list[Note] = []
    active = sum(lookup.count_by_place(library.index, lookup.Filter(readable=lambda _: True)).values())
    with changes.open_change(library, f"dream/{report.id}") as change:
        for one in (one for one in passes if models.night or not one.is_night_models):
            report.current_pass, report.summary = one.name, f"The {one.name} pass is under way."
            _embed(library, until=models.moment(EMBEDDING_SHARE))
            results.append(result := _propose_and_audit(library, models, one, report, results))
            report.grade, report.rubric = grade.grade_plans(results, active=active)
            report.rubric += grade.grade_opinions(results, models.night.name) if models.night else []
            if not grade.passes(report.rubric):
                break
            if not report.dry_run:
                rewritten += apply_result(library, change, result, report.id)
        models.close()
        report.timed_out = models.timed_out
        if grade.passes(report.rubric) and not report.dry_run:
            report.rubric += grade.grade_result(library, results, rewritten=rewritten)
        if not grade.passes(report.rubric):
            change.take_back()
    report.accepted = grade.passes(report.rubric)
    for result in results:
        _settle_the_rest(result, accepted=report.accepted)
    return results


def _embed(library: Library, *, until: float) -> None:
    while time.monotonic() < until and not library.closing.is_set() and indexing.embed(library, passages=32):
        pass


def _propose_and_audit(
    library: Library, models: NightModels, one: Pass, report: Report, earlier: Sequence[PassResult]
) -> PassResult:
    view = View(library, models, one.name, until=models.moment(one.share), dry_run=report.dry_run)
    view.leaving = {
        proposal.notes[0].id for result in earlier for proposal in result.upheld if proposal.action == "merge"
    }
    plan = one.propose(view)
    result = PassResult(one.name, view, plan, is_night_models=one.is_night_models)
    audit_outdatings(view, plan)
    report.troubles += filter(None, (view.trouble, plan.trouble))
    for proposal in (*map(Proposal, plan.merges), *map(Proposal, plan.changes)):
        if _is_for_owner_alone(library, proposal):
            continue
        result.proposals.append(proposal)
        change = proposal.change
        try:
            proposal.verdict = (
                one.audit_merge(change, view) if isinstance(change, Merge) else one.audit_change(change, view)
            )
        except ModelUnavailable as error:
            report.troubles.append(error.detail)
            proposal.settle("ungraded")
    if models.night and not one.is_night_models:
        grade_proposals(models.night, result.going_ahead, until=models.moment(OPINION_SHARE))
    for proposal in result.going_ahead:
        if not proposal.verdict.upheld:
            proposal.settle("refused")
        elif proposal.notes[0].place.label in library.settings.dream.asking_first:
            proposal.settle("left_to_owner")
    return result


def _is_for_owner_alone(library: Library, proposal: Proposal) -> bool:
    """What was put to the owner before, or restored or kept apart by them, is not proposed again."""
    return (
        was_asked(library, proposal.as_question())
        or library.decisions.has_restored(proposal.notes[0])
        or (proposal.action == "merge" and are_kept_apart(library, proposal.notes))
    )


def _settle_the_rest(result: PassResult, *, accepted: bool) -> None:
    is_blameless = grade.grade_of(result) >= grade.PASS_MARK
    for proposal in result.going_ahead:
        if accepted:
            proposal.settle("accepted")
        else:
            proposal.settle("taken_back" if is_blameless and proposal.action != "merge" else "set_aside")
