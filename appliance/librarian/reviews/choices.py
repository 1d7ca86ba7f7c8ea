"""What each of the owner's choices does to the notes. Call these within `library.writing()`."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from appliance.core.access import Caller
from appliance.core.errors import Conflict, Invalid
from appliance.core.names import new_id
from appliance.core.note import Note
from appliance.core.note_change import NoteChange
from appliance.core.place import Place
from appliance.index import lookup
from appliance.librarian.credentials.mask import word_file_name
from appliance.librarian.credentials.quarantine import refuse_purged
from appliance.librarian.credentials.unmask import unmask
from appliance.librarian.library import Library
from appliance.librarian.notes.write import NewNote, build_note
from appliance.librarian.reviews.grouping import Review
from appliance.librarian.reviews.questions import Question
from appliance.librarian.trusted import changes
from appliance.librarian.trusted.merges import merge_metadata
from appliance.librarian.trusted.note_changes import plan_note_change
from appliance.notebook import layout
from appliance.notebook.journal import Step


def find_chosen(review: Review, wanted: str | None) -> Note:
    named = {note.id: note for note in review.notes} | {"oldest": review.notes[0], "newest": review.notes[-1]}
    if note := named.get(wanted or review.survivor or ""):
        return note
    ids = ", ".join(note.id for note in review.notes[-10:])
    raise Invalid(f"Say which note of review {review.id} to keep: newest, oldest, or one of {ids}.")


def plan_choice(library: Library, review: Review, kept: Note, by: str) -> list[Step]:
    """Its restatements are merged into it, and what disputes them is superseded. Any other note of the review stays."""
    merges = [question for question in review.questions if question.kind == "merge"]
    same = _with_restatements({kept.id}, merges)
    disputing = _linked(same, (question for question in review.questions if question.kind == "conflict")) - same
    losers = _with_restatements(disputing, merges)
    copies = [note for note in review.notes if note.id in same - {kept.id}]
    reason = f"{by}: the owner chose {kept.id}."
    steps = [changes.plan_archive(library, copy, reason=reason, successor=kept.id) for copy in copies]
    steps += _plan_superseding(library, (note for note in review.notes if note.id in losers), kept, reason)
    enriched = merge_metadata(kept, copies) if copies else kept
    return steps if enriched == kept else [*steps, changes.plan_revise(library, kept, enriched)]


def build_correction(library: Library, caller: Caller, review: Review, *, body: str, title: str | None) -> Note:
    newest = review.notes[-1]
    titles = {unmask(library, note).given_title for note in review.notes}
    if title is None and len(titles) == 1:  # a title that only some of them have may be the very claim that is wrong
        (title,) = titles
    wanted = NewNote(body=body, title=title or None)
    note = build_note(library, caller, "private" if newest.place.area == "private" else "global", wanted)
    if note.held_for:
        raise Invalid("The correction seems to hold a credential, which agents would see. Say only where that is kept.")
    note_id, inherited = new_id(f"correction {note.id}"), merge_metadata(newest, review.notes[:-1])
    return replace(
        note,
        id=note_id,
        place=newest.place,
        path=layout.path_for(library.notebook, newest.place, word_file_name(note), note_id),
        kind=inherited.kind,
        tags=inherited.tags,
        triggers=inherited.triggers,
        supersedes=tuple(old.id for old in review.notes),
    )


def plan_correction(library: Library, review: Review, note: Note, by: str) -> list[Step]:
    return [
        changes.plan_create(note),
        *_plan_superseding(library, review.notes, note, f"{by}: the owner corrected it."),
    ]


def plan_answer(library: Library, question: Question, answer: str, by: str) -> list[Step]:
    """For the kinds that are about one note."""
    note = question.notes[0]
    if question.kind == "secret" and question.to and answer == "yes":
        return _plan_release(library, note, question.to)
    if question.kind == "secret" and answer == "no":
        return [changes.plan_archive(library, note, reason=f"{by}: the owner did not release it.")]
    if answer != "yes":
        return []
    if question.kind == "candidate":
        refuse_purged(library, note)
        change = NoteChange("create", replace(note, written=library.clock.now()), question.reason)
    else:
        change = NoteChange("move" if question.to else "archive", note, question.reason, question.to)
    if group := plan_note_change(library, change, by):
        return list(group.steps)
    raise Conflict(f"Note {note.id} has changed, or is not one that the box may change. Nothing was decided.")


def _plan_release(library: Library, quarantined: Note, place: Place) -> list[Step]:
    """Finish the write that went into quarantine, unless its author has since written a later text under its name."""
    path = layout.path_for(library.notebook, place, word_file_name(quarantined), quarantined.id)
    note = replace(quarantined, place=place, path=path, held_for=None)
    under_name = (
        lookup.find_named(library.index, place, quarantined.agent, quarantined.name) if quarantined.name else []
    )
    reason = f"Superseded by {quarantined.agent}."
    if later := [other for other in under_name if other.written > quarantined.written]:
        note = replace(
            note, path=layout.archived_path(path), status="superseded", superseded_by=later[-1].id, reason=reason
        )
    named = filter(None, (lookup.get(library.index, note_id) for note_id in quarantined.supersedes))
    outdated = {
        old.id: old
        for old in (*named, *under_name)
        if (old.status, old.place) == ("active", place) and old not in later
    }
    note = replace(note, supersedes=tuple(outdated))
    return [
        changes.plan_revise(library, quarantined, note),
        *_plan_superseding(library, outdated.values(), note, reason),
    ]


def _plan_superseding(library: Library, notes: Iterable[Note], successor: Note, reason: str) -> list[Step]:
    return [
        changes.plan_archive(library, old, reason=reason, successor=successor.id, status="superseded") for old in notes
    ]


def _linked(ids: set[str], questions: Iterable[Question]) -> set[str]:
    groups = (set(question.note_ids) for question in questions)
    return ids.union(*(group for group in groups if group & ids))


def _with_restatements(ids: set[str], merges: Sequence[Question]) -> set[str]:
    while (more := _linked(ids, merges)) != ids:
        ids = more
    return ids
