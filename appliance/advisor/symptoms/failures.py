"""A failure that several agents keep hitting, or that one agent hits again and again."""

import contextlib
import functools
from collections.abc import Iterator, Sequence
from datetime import timedelta

from appliance.advisor.symptoms import problems
from appliance.advisor.symptoms.fixes import (
    build_rule,
    find_fix_note,
    find_fixes_below,
    keep_latest,
    list_lessons,
    list_remedies,
    list_rule_terms,
)
from appliance.advisor.symptoms.histories import Histories, join_names
from appliance.advisor.symptoms.symptom import Evidence, Lesson, Symptom
from appliance.core.errors import ModelUnavailable
from appliance.core.note import Note
from appliance.dream.models import NightModels
from appliance.dream.problems.labels import Labeller
from appliance.librarian.credentials.mask import is_shared
from appliance.librarian.trusted.recurrences import Recurrence
from appliance.librarian.views.excerpts import clip

# Both are measured back from the latest entry of the agents concerned, so an old workspace counts as it was left.
COUNTED = timedelta(days=30)
STILL_HAPPENING = timedelta(days=10)
FEWEST_DAYS = 3  # of one agent's failure
IN_A_RULE = 0.7  # the share of a problem's core terms in a line of RULES.md that deals with it
MOST_LESSONS = 3


def find_failure_symptoms(histories: Histories, known: Sequence[Recurrence], models: NightModels) -> Iterator[Symptom]:
    library, rules = histories.library, list_rule_terms(histories.library)
    load_labeller = functools.cache(lambda: Labeller(library, models, library.require_embedder("")))
    for whole in known:
        if whole.is_due or whole.is_marked_fixed or any(whole.measure_share(rule) >= IN_A_RULE for rule in rules):
            continue
        shared = _find_shared(histories, whole)
        if not (found := shared or _find_lasting(histories, whole)):
            continue
        problem, failure = found
        note, noted, below = None, list[Lesson](), list[Lesson]()
        with contextlib.suppress(ModelUnavailable):
            note, noted = find_fix_note(library, problem, failure, load_labeller, loosely=bool(shared))
            below = [] if shared else find_fixes_below(library, problem, failure, load_labeller())
        lessons = [*noted, *list_lessons(library, problem, failure, closely=not shared), *below]
        if not shared:
            lessons = keep_latest(library, lessons)
            note = note if any(lesson.source == note for lesson in lessons) else None
        yield _build_symptom(histories, problem, failure, note, lessons)


def _find_shared(histories: Histories, whole: Recurrence) -> tuple[Recurrence, Lesson] | None:
    """Its recent part, if several agents have it, and how they put it."""
    problem = problems.cut_to(histories.library, whole, histories.find_latest(whole.agents) - COUNTED)
    if problem is None or problems.measure_silence(histories, problem) > STILL_HAPPENING:
        return None
    agents, days, times = len(problem.agents), len(problem.days), len({one.entry for one in problem.troubles})
    is_shared = (agents >= 3 and times >= 5 and days >= 2) or (agents == 2 and days >= 6)
    failure = problems.quote_trouble(histories.library, problem) if is_shared else None
    return (problem, failure) if failure else None


def _find_lasting(histories: Histories, whole: Recurrence) -> tuple[Recurrence, Lesson] | None:
    """No other agent bears it out, so it is counted strictly. What its agent has put right needs no proposal."""
    found = problems.narrow_to_widest(histories, whole) if whole.state == "open" and not whole.dormant else None
    is_lasting = (
        found and len(found[0].days) >= FEWEST_DAYS and problems.measure_silence(histories, found[0]) <= COUNTED
    )
    return found if is_lasting else None


def _build_symptom(
    histories: Histories, problem: Recurrence, failure: Lesson, note: Note | None, lessons: list[Lesson]
) -> Symptom:
    shown = problems.list_cited(histories.library, problem, failure)
    shown += [one for one in lessons[:1] if one.source not in (note, *(other.source for other in shown))]
    shown += [Lesson(note.body, note)] if note else []
    quoted, days = clip(failure.text, 60), problem.days
    finding = (
        f"{join_names(problem.agents)} {'have' if problem.agents[1:] else 'has'} hit the same failure on {len(days)} "
        f"days from {days[0]:%d %B %Y} to {days[-1]:%d %B %Y}: “{quoted}”"
    )
    account = f"Several agents keep hitting this failure: {quoted} "
    account += f"The fix: {clip(note.body, 150)}\n\nWhat kind of fix is this?" if note else ""
    distinct = (next(one for one in lessons if one.text == text) for text in dict.fromkeys(one.text for one in lessons))
    usable = tuple(lesson for lesson in distinct if build_rule(failure.text, lesson.text))[:MOST_LESSONS]
    return Symptom(
        "recurring-failure",
        problems.name_problem(problem, failure),
        finding,
        [Evidence.of(one.source, one.text) for one in shown],
        list_remedies(histories, problem, failure, usable, note),
        account,
        failure,
        usable,
        is_shared=all(is_shared(one.source.place) for one in shown),
    )
