"""One look at the system: report on what was approved, let lapse what has passed, and propose what is new."""

import contextlib
import dataclasses
import functools
import time
from collections.abc import Callable
from datetime import datetime, timedelta

from msgspec.structs import replace

from appliance.advisor import proposal as proposals
from appliance.advisor.changes import Change, Grace, Schedule, Setting, find_fault
from appliance.advisor.citations import broken_citation, forget_purged
from appliance.advisor.draft import draft_proposal
from appliance.advisor.model_choice import ModelChoice
from appliance.advisor.proposal import PROPOSALS, Advice, Proposal
from appliance.advisor.symptoms import (
    dreams,
    failures,
    jobs,
    lessons,
    overruled,
    problems,
    repeated_work,
    sources,
    stalled,
    unanswered,
)
from appliance.advisor.symptoms.histories import Histories
from appliance.advisor.symptoms.symptom import Kind, Outcome, Symptom
from appliance.core.errors import ModelUnavailable
from appliance.dream.models import NightModels
from appliance.dream.problems.update import update_problems
from appliance.librarian.library import Library
from appliance.librarian.trusted.events import announce

MOST_PROPOSALS = 3
MODEL_SECONDS = 600
READING_SHARE = 0.2  # of those, for entries that no dream has read yet
HISTORY = timedelta(days=30)
REPORT_AFTER = timedelta(days=7)
# How long a subject is left alone. After any other state, it is for good.
RESTS = {"approved": timedelta(days=60), "lapsed": timedelta(days=7)}

_ABOUT_A_SOURCE: set[Kind] = {"dead-source", "flapping-source"}
_OFTEN_REWORDED: set[Kind] = {"recurring-failure", "repeated-lesson"}
_OUTCOMES: dict[Kind, Callable[[Library, tuple[str, ...], datetime], Outcome]] = {
    "late-job": jobs.job_outcome,
    "failing-job": jobs.job_outcome,
    "dead-source": sources.source_outcome,
    "flapping-source": sources.source_outcome,
    "recurring-failure": functools.partial(problems.problem_outcome, "recurring-failure"),
    "repeated-lesson": lessons.lesson_outcome,
    "stalled-task": functools.partial(problems.problem_outcome, "stalled-task"),
    "unanswered-question": unanswered.question_outcome,
    "repeated-work": repeated_work.repeats_outcome,
    "overruled-agent": overruled.overruling_outcome,
    "slow-dreams": dreams.slowness_outcome,
    "restored-notes": dreams.restoring_outcome,
}


def look(library: Library) -> Advice:
    """Hold `library.models.turn`. No model is loaded unless a new symptom leaves it something to choose."""
    library.wait_until_open()
    symptoms = find_symptoms(library)
    if library.closing.is_set():  # the histories may have been read in part
        return Advice([], [])
    advice = Advice([], _report_outcomes(library))
    _let_lapse(library, symptoms)
    forget_purged(library)
    known = list(PROPOSALS.each(library))
    with (
        contextlib.closing(NightModels(library, MODEL_SECONDS)) as models,
        library.journal.working_on("advice"),  # a purge waits, or quoted text could come back after it
    ):
        chooser = ModelChoice(library, models)
        for symptom in symptoms:
            if len(advice.made) == MOST_PROPOSALS or any(_covers(library, one, symptom) for one in known):
                continue
            proposal = draft_proposal(library, chooser, symptom, _new_id(library), library.clock.local())
            if library.closing.is_set():
                break
            if not find_fault(proposal.change) and not broken_citation(library, proposal.evidence):
                known.append(proposals.save(library, proposal))
                advice.made.append(proposal)
                _announce(library, "proposal.made", proposal, "is new")
    return advice


def find_symptoms(library: Library) -> list[Symptom]:
    """What costs the agents most comes first."""
    histories = Histories.since(library, library.clock.now() - HISTORY)
    with contextlib.closing(NightModels(library, MODEL_SECONDS)) as models:
        with contextlib.suppress(ModelUnavailable):  # without an embedder, it goes by the problems that are known
            until = models.moment(READING_SHARE)
            update_problems(library, models, lambda: time.monotonic() > until or library.closing.is_set())
        known = problems.list_problems(library)
        found = list(failures.find_failure_symptoms(histories, known, models))
        with contextlib.suppress(ModelUnavailable):
            found += list(lessons.find_repeated_lessons(histories, models, found))
    found += [
        *sources.find_source_symptoms(library),
        *jobs.find_job_symptoms(library),
        *stalled.find_stalled_tasks(histories, known),
        *unanswered.find_unanswered_questions(library),
        *dreams.find_slow_dreams(library),
        *dreams.find_restored_notes(library),
        *overruled.find_overruled_agents(library),
        *repeated_work.find_repeated_work(histories),
    ]
    allowed = ([remedy for remedy in symptom.remedies if not find_fault(remedy.change)] for symptom in found)
    return [dataclasses.replace(one, remedies=left) for one, left in zip(found, allowed, strict=True) if left]


def _is_about(proposal: Proposal, symptom: Symptom) -> bool:
    if proposal.symptom == symptom.kind and symptom.kind in problems.SAME_WORDS:
        shared = {cited.id for cited in proposal.evidence} & {cited.id for cited in symptom.evidence}
        # One entry may tell of several things, so the same entries alone do not make it the same.
        is_retold = len(shared) > 1 and not set(proposal.subject).isdisjoint(symptom.subject)
        return (is_retold and symptom.kind in _OFTEN_REWORDED) or problems.is_same_subject(
            proposal.subject, symptom.subject, symptom.kind
        )
    is_same_kind = proposal.symptom == symptom.kind or {proposal.symptom, symptom.kind} <= _ABOUT_A_SOURCE
    return is_same_kind and proposal.subject == symptom.subject


def _covers(library: Library, proposal: Proposal, symptom: Symptom) -> bool:
    if proposal.state in ("lapsed", "approved") and _is_overtaken(proposal, symptom):
        return False
    rest = RESTS.get(proposal.state)
    has_rested = rest is not None and library.clock.now() - (proposal.decided or proposal.created) > rest
    return not has_rested and _is_about(proposal, symptom)


def _let_lapse(library: Library, symptoms: list[Symptom]) -> None:
    with library.writing(wait=False):
        for proposal in PROPOSALS.each(library):
            if proposal.state != "open":
                continue
            about = (one for one in symptoms if _is_about(proposal, one))
            stands = any(not (_is_outdated(proposal.change, one) or _is_overtaken(proposal, one)) for one in about)
            if not stands or broken_citation(library, proposal.evidence):
                proposals.save(library, replace(proposal, state="lapsed", decided=library.clock.local()))


def _is_overtaken(proposal: Proposal, symptom: Symptom) -> bool:
    """Whether it is advice only because there was no change to offer, and now there is one."""
    return proposal.change is None and proposal.model is None and symptom.remedies[0].change is not None


def _is_outdated(change: Change | None, symptom: Symptom) -> bool:
    """Whether the value that it would replace has been changed meanwhile."""
    if not isinstance(change, Setting | Grace | Schedule):
        return False
    return any(isinstance(one.change, type(change)) and one.change.was != change.was for one in symptom.remedies)


def _report_outcomes(library: Library) -> list[Proposal]:
    reported = []
    for proposal in PROPOSALS.each(library):
        since = proposal.decided
        if proposal.state != "approved" or proposal.outcome or not since or library.clock.now() - since < REPORT_AFTER:
            continue
        found = _OUTCOMES[proposal.symptom](library, proposal.subject, since)
        verdict = {True: "The symptom has gone.", False: "The symptom is still there.", None: "It is hard to tell."}
        outcome = Outcome(found.gone, f"{verdict[found.gone]} {found.detail}")
        with library.writing(wait=False):  # the owner may have undone it meanwhile
            reported.append(proposals.save(library, replace(PROPOSALS.load(library, proposal.id), outcome=outcome)))
        _announce(library, "proposal.reported", proposal, f"was approved a week ago. {verdict[found.gone][:-1]}")
    return reported


def _announce(library: Library, topic: str, proposal: Proposal, news: str) -> None:
    body = f"Proposal {proposal.id} ({proposal.symptom.replace('-', ' ')}) {news}."
    announce(library, topic, body, data={"id": proposal.id, "symptom": proposal.symptom})


def _new_id(library: Library) -> str:
    """The local date and a number, so that ids sort by time."""
    start = f"{library.clock.local():%Y-%m-%d}-p"
    taken = set(PROPOSALS.ids(library))
    return next(name for number in range(1, len(taken) + 2) if (name := f"{start}{number:02}") not in taken)
