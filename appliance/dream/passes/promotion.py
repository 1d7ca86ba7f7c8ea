"""The promotion pass: notes that have proved their worth rise, and a closed task's other notes are archived."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from appliance.core.errors import ModelUnavailable
from appliance.core.note import Note
from appliance.core.note_change import NoteChange
from appliance.core.place import GLOBAL, Place
from appliance.core.sharing import SHARE, wished_place
from appliance.dream.audit import Verdict
from appliance.dream.passes.standing import Standing, general_place, is_agreed, standing_of
from appliance.dream.passes.usage import Usage
from appliance.dream.plan import Plan
from appliance.dream.report import REPORTS
from appliance.dream.view import View
from appliance.index import lookup, sweeps
from appliance.inference.probe import cosine
from appliance.librarian.agents.tasks import list_closed_tasks
from appliance.librarian.credentials.mask import list_kinds
from appliance.librarian.library import Library
from appliance.librarian.reviews.open_questions import find_open_about
from appliance.librarian.reviews.questions import Question, list_asked_moves, was_asked
from appliance.librarian.search.notes_only import MAX_QUERY, find_best_hits

UNCERTAIN = 2.0
HIGH = 4.0
# On reuse alone, as what is settled or endorsed in one project need not matter to any other.
REUSE_FOR_GLOBAL_IF_AGREED = 4.0
REUSE_FOR_GLOBAL = 6.0

_RISING_FROM = ("task", "private", "project")
_Risen = dict[Place, list[Sequence[float]]]  # the vectors of the notes that rise tonight


def promote(view: View) -> Plan:
    library, plan, usage = view.library, Plan(), Usage(view)
    closed = {task.place for task in list_closed_tasks(library)}
    risen: _Risen = defaultdict(list)
    for note in _candidates(library, usage):
        if view.out_of_time():
            view.taken_up.add(note.id)
        elif not library.decisions.has_restored(note):
            try:
                _settle(library, plan, note, standing_of(view, usage, note), risen, closed=note.place in closed)
            except ModelUnavailable as error:
                plan.trouble = error.detail
    return plan


def audit_change(change: NoteChange, view: View) -> Verdict:
    """Checks who gains sight of the note, whatever its score."""
    library, to = view.library, change.to
    note = lookup.get(library.index, change.note.id)
    if note is None or change.action == "create":
        return Verdict(False, None, "This pass may only move or archive a note.")
    if to is None:
        if note.endorsed or note.place not in {task.place for task in list_closed_tasks(library)}:
            return Verdict(False, None, "Only an unendorsed note of a closed task is archived with it.")
        return Verdict(True, None, "Its task is closed.")
    if _holds_secret(note):
        return Verdict(False, None, "It seems to hold a credential.")
    if note.place.area == "task" and to == Place("project", note.place.project):
        return Verdict(True, None, "No key gains sight of it.")
    if to.area in ("project", "global") and is_agreed(library, note, to):
        return Verdict(True, None, "The owner or its author has agreed.")
    return Verdict(False, None, "It would be shown to more keys, and neither the owner nor its author has agreed.")


def _candidates(library: Library, usage: Usage) -> Iterator[Note]:
    """Only a note with a citation, an endorsement, a wish or a task can reach any of the bars."""
    index = library.index
    ids = [*sweeps.tagged_like(index, SHARE), *(note.id for note in sweeps.list_having(index, "endorsed"))]
    ids += sweeps.in_tasks(index)
    for cited in usage.cited():
        if (note := lookup.get(index, cited)) and note.form == "note":
            ids.append(lookup.last_successor(index, note) or note.id)
    for note_id in dict.fromkeys(ids):
        note = lookup.get(index, note_id)
        if note and note.status == "active" and note.form == "note" and note.place.area in _RISING_FROM:
            yield note


def _settle(library: Library, plan: Plan, note: Note, standing: Standing, risen: _Risen, *, closed: bool) -> None:
    """Decide where a note ends up, all the way, so that the next dream finds nothing more to do."""
    stays = _holds_secret(note) or (note.expires is not None and note.expires <= library.clock.now())
    to = None if stays else _earned(library, note, standing, closed=closed)
    ask = None if stays else _worth_asking(library, note, standing, closed=closed)
    grounds = f"It is {standing.grounds}" if standing.grounds else "It is tagged for sharing"
    doubt = (
        "that does not show that it matters outside its task"
        if ask != GLOBAL and note.place.area == "task"
        else "more keys would see it there"
    )
    if to and not any(place == to for place, _ in list_asked_moves(library, note.id)):
        if _may_be_known(library, note, to, risen[to]):
            ask, doubt = to, "a note there may say this already"
        else:
            plan.changes.append(NoteChange("move", note, f"{grounds}.", to))
            return
    question = Question.about(NoteChange("move", note, f"{grounds}, but {doubt}.", ask)) if ask else None
    if question and not was_asked(library, question) and not _has_just_risen(library, note, standing):
        plan.questions.append(question)
    elif closed and not note.endorsed and "promotion" not in find_open_about(library, note):
        plan.changes.append(NoteChange("archive", note, "Its task is closed."))


def _earned(library: Library, note: Note, standing: Standing, *, closed: bool) -> Place | None:
    """Where it rises by itself."""
    if (wished := wished_place(note)) and is_agreed(library, note, wished):
        return wished
    if note.place.area == "task" and not closed and (note.name or note.kind == "task"):
        return None  # the task is still working with it
    if standing.reuse >= REUSE_FOR_GLOBAL_IF_AGREED and is_agreed(library, note, GLOBAL):
        return GLOBAL
    if note.place.area == "task" and standing.score >= HIGH:
        return Place("project", note.place.project)
    return general_place(library) if note.place.area == "private" and note.endorsed else None


def _worth_asking(library: Library, note: Note, standing: Standing, *, closed: bool) -> Place | None:
    """Where the owner might want it."""
    if wished := wished_place(note):
        return wished
    if standing.reuse >= REUSE_FOR_GLOBAL:
        return GLOBAL
    if closed and standing.score >= UNCERTAIN:
        return Place("project", note.place.project)
    return general_place(library) if note.place.area == "private" and standing.score >= HIGH else None


def _has_just_risen(library: Library, note: Note, standing: Standing) -> bool:
    """Whether it came to its project after its last citation. The same evidence does not earn a second step."""
    if note.place.area != "project" or wished_place(note):
        return False
    if any(to == note.place and at.timestamp() >= standing.last_cited for to, at in list_asked_moves(library, note.id)):
        return True
    for report in REPORTS.each(library):
        if report.started.timestamp() < standing.last_cited:
            break
        if any(line.action == "move" and line.note and line.note.id == note.id for line in report.changes):
            return True
    return False


def _holds_secret(note: Note) -> bool:
    return bool(note.held_for or note.is_masked or list_kinds(note))


def _may_be_known(library: Library, note: Note, place: Place, risen: list[Sequence[float]]) -> bool:
    """Whether the place has a note much like this one, or gets one tonight. If not, this one joins `risen`."""
    embedder = library.require_embedder("No note is promoted without the embedder.")
    if note.name and lookup.find_named(library.index, place, note.agent, note.name):
        return True
    text = note.body[:MAX_QUERY]
    vector = embedder.embed(text)
    hits = find_best_hits(library, text, lookup.Filter(readable=lambda other: other == place), limit=3)
    others = [*risen, *(embedder.embed(hit.passage) for hit in hits)]
    if any(cosine(vector, other) >= embedder.thresholds.already_known for other in others):
        return True
    risen.append(vector)
    return False
