"""What the symptoms that rest on the histories' problems have in common: their subjects, evidence and outcome."""

import dataclasses
import itertools
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta

from appliance.advisor.symptoms.histories import Histories, name_subject
from appliance.advisor.symptoms.symptom import MOST_CITED, Kind, Lesson, Outcome
from appliance.core.counting import counted
from appliance.index.statements import find_terms
from appliance.librarian.library import Library
from appliance.librarian.trusted.problem_text import quote
from appliance.librarian.trusted.recurrences import SURE, Recurrence, list_recurrences, time_of
from appliance.nervous.problems import Mention

TELLING = 0.25  # the weight from which a term says something about a subject
SHARED_TERMS = 2
WORDINGS_TRIED = 6
# The share of its words by which a subject is known again. A failure's wording drifts more than the others'.
SAME_WORDS: dict[Kind, float] = {
    "recurring-failure": 0.5,
    "repeated-lesson": 0.75,
    "stalled-task": 0.75,
    "unanswered-question": 0.75,
}


def list_problems(library: Library) -> list[Recurrence]:
    return list_recurrences(library, lambda place: place.area != "private")


def cut_to(library: Library, problem: Recurrence, since: datetime) -> Recurrence | None:
    """With only its mentions since then, and all its fixes."""
    recent = [one for one in problem.troubles if time_of(library, one) >= since]
    return dataclasses.replace(problem, troubles=recent) if recent else None


def narrow_to(histories: Histories, problem: Recurrence, failure: Lesson) -> Recurrence | None:
    """With only the mentions that name what the quoted one names, and mean much the same.

    A problem may gather troubles that are only alike, and a proposal calls them the same.
    """
    library, named = histories.library, find_terms(failure.text).keys()

    def is_same(one: Mention) -> bool:
        is_named = sum(one.terms.get(term, 0) >= TELLING for term in named) >= SHARED_TERMS
        said = histories.quote(one) if is_named else None
        cosine = said and histories.cosine(said.text, failure.text)
        return bool(said) and (cosine is None or cosine >= library.thresholds().about_failure)

    same = list(filter(is_same, problem.troubles))
    return dataclasses.replace(problem, troubles=same) if same else None


def narrow_to_widest(histories: Histories, problem: Recurrence) -> tuple[Recurrence, Lesson] | None:
    """Around that one of its typical wordings which the most days bear out.

    One day's wording may dwell on that day's cause, and so be unlike the others, where a plainer one is like them all.
    """
    sure = {one.statement: one for one in problem.rank_troubles() if one.score >= SURE}
    quotes = itertools.islice(filter(None, map(histories.quote, sure.values())), WORDINGS_TRIED)
    wordings = (Lesson(one.text, one.entry) for one in quotes)
    narrowed = ((part, wording) for wording in wordings if (part := narrow_to(histories, problem, wording)))
    return max(narrowed, key=lambda pair: len(pair[0].days), default=None)


def quote_trouble(library: Library, problem: Recurrence) -> Lesson | None:
    quotes = filter(None, (quote(library, one) for one in problem.rank_troubles()))
    return next((Lesson(one.text, one.entry) for one in quotes), None)


def measure_silence(histories: Histories, problem: Recurrence) -> timedelta:
    """How long its agents have written on without a word of it."""
    return histories.find_latest(problem.agents) - time_of(histories.library, problem.troubles[-1])


def name_problem(problem: Recurrence, trouble: Lesson) -> tuple[str, ...]:
    terms = find_terms(trouble.text)
    return name_subject(terms[term] for term in terms.keys() & problem.core.keys() or terms)


def is_same_subject(subject: Iterable[str], other: Iterable[str], kind: Kind) -> bool:
    ours, theirs = set(subject), set(other)
    return len(ours & theirs) >= max(2, SAME_WORDS[kind] * min(len(ours), len(theirs))) or bool(ours and ours == theirs)


def list_cited(library: Library, problem: Recurrence, trouble: Lesson) -> list[Lesson]:
    """The quoted mention, each agent's latest, the first, and then the latest days', in the order of time."""
    daily = list(problem.occasions.values())
    cited = {trouble.source.id: trouble}
    for mention in (*{one.agent: one for one in daily}.values(), daily[0], *reversed(daily)):
        if len(cited) < MOST_CITED and mention.entry not in cited and (said := quote(library, mention)):
            cited[mention.entry] = Lesson(said.text, said.entry)
    return sorted(cited.values(), key=lambda one: one.source.age_key)


def problem_outcome(kind: Kind, library: Library, subject: tuple[str, ...], since: datetime) -> Outcome:
    if not (entries := Histories.since(library, since).entries):
        return Outcome(None, "No agent has written a history entry since.")
    again = {mention.entry for problem in _find_again(kind, library, subject, since) for mention in problem.troubles}
    read = f"That is from {len(entries)} of their entries."
    return Outcome(len(again) <= 1, f"The histories show it {counted(len(again), 'time')} since. {read}")


def _find_again(kind: Kind, library: Library, subject: tuple[str, ...], since: datetime) -> Iterator[Recurrence]:
    for problem in filter(None, (cut_to(library, whole, since) for whole in list_problems(library))):
        trouble = quote_trouble(library, problem)
        if trouble and is_same_subject(subject, name_problem(problem, trouble), kind):
            yield problem
