"""The conflicts pass: which notes about one subject cannot both hold. It flags them and picks no winner."""

from collections.abc import Iterable

from appliance.core.errors import ModelUnavailable
from appliance.core.note import Note
from appliance.dream.plan import Plan, Undecided
from appliance.dream.view import View
from appliance.dream.wording.titles import name_different_things
from appliance.inference.scores import Judging
from appliance.librarian.notes.disagreement import Disagreement, find_disagreement
from appliance.librarian.reviews.questions import Question

# A note that differs from so many others in one and the same way is one of a series, and disputes none of them.
_SERIES = {"value": 2, "name": 3, "roles": 3, "claim": 3}
_REASONS = {
    "value": "The notes give a different number, date or time for the same thing.",
    "name": "The notes give a different name or identifier for the same thing.",
    "roles": "The notes disagree about who or what has which part.",
    "claim": "The notes are about the same thing, and seem to contradict each other.",
}


def find_conflicts(view: View) -> Plan:
    """At most one question for each fresh note, about the closest note that it clashes with."""
    plan = Plan()
    flagged: set[str] = set()
    view.with_restored = True  # a note that the owner restored can still be contradicted
    for note in view.fresh:
        if view.out_of_time():
            break
        try:
            question = None if note.id in flagged or _is_of_its_day(note) else _examine(note, view, plan)
        except ModelUnavailable as error:
            plan.trouble = error.detail
            continue
        if question:
            plan.questions.append(question)
            flagged.update(question.note_ids)
        plan.examined.append(note)
    plan.undecided = list({(pair.older.id, pair.newer.id): pair for pair in plan.undecided}.values())
    return plan


def _examine(note: Note, view: View, plan: Plan) -> Question | None:
    near = (
        other for other, _ in view.nearby(note) if not (_is_of_its_day(other) or name_different_things(note, other))
    )
    suspects = [(other, suspicion) for other in near if (suspicion := _disagree(note, other, view))]
    for other, suspicion in suspects:
        alike = (one for one, found in suspects if found.point == suspicion.point and found.is_minimal)
        if suspicion.is_minimal and _count_versions(alike, view) >= _SERIES[suspicion.point]:
            continue
        if suspicion.point != "value" and _are_of_one_list(note, other):
            continue
        older, newer = sorted((note, other), key=lambda one: one.age_key)
        found = _disagree(older, newer, view, Judging(view.judge, view.judge_reads))
        if found and found.is_likely:
            return Question.between("conflict", (older, newer), _REASONS[found.point])
        if found:
            plan.undecided.append(Undecided(older, newer, found.score))
    return None


def _is_of_its_day(note: Note) -> bool:
    """A note out of a history says what held then, unless someone has since vouched for it. It disputes nothing."""
    return note.is_distilled and not (note.edited or note.endorsed)


def _are_of_one_list(first: Note, second: Note) -> bool:
    """Their author put them side by side under one heading, so they are alike and both meant."""
    return bool(first.origin and second.origin) and (first.file, first.given_title) == (second.file, second.given_title)


def _count_versions(notes: Iterable[Note], view: View) -> int:
    """Several tellings of one conflicting value are no series, so the notes must differ among themselves too."""
    versions: list[Note] = []
    for note in notes:
        if all((found := _disagree(note, version, view)) and found.is_minimal for version in versions):
            versions.append(note)
    return len(versions)


def _disagree(first: Note, second: Note, view: View, judge: Judging | None = None) -> Disagreement | None:
    older, newer = sorted((first, second), key=lambda note: note.age_key)
    return find_disagreement(older.body, newer.body, view.likeness, judge)
