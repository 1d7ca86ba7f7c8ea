"""What a decision or an undo did, in the owner's words."""

from dataclasses import dataclass

from appliance.core.counting import counted
from appliance.core.place import place_of_folder
from appliance.core.telling_apart import name_apart
from appliance.index import lookup
from appliance.librarian.library import Library
from appliance.librarian.undone import Undone
from appliance.notebook.decisions import Decision
from appliance.web.console.templating import place_name, segment

MOST_NAMED = 5

_VERBS = {
    ("promotion", "yes"): "Moved to {to}",
    ("promotion", "no"): "Not moved",
    ("stale", "yes"): "Archived",
    ("stale", "no"): "Kept",
    ("candidate", "yes"): "Added",
    ("candidate", "no"): "Dropped",
    ("secret", "yes"): "Released to {to}",
    ("secret", "no"): "Archived",
    ("problem", "fixed"): "Marked as fixed",
    ("problem", "dismiss"): "Dismissed as no problem",
    ("secret", "dismiss"): "Left with its author",
}
_CHOICES = {
    "choose": "Kept",
    "keep_both": "Kept side by side",
    "correct": "Corrected to",
    "dismiss": "Dismissed",
    "archive": "Archived",
    "done": "Dealt with",
    "release": "Released",
}


@dataclass(frozen=True)
class Named:
    id: str
    name: str
    agent: str


@dataclass(frozen=True)
class Account:
    """Of one decision, which may answer many reviews. Only the first few of its notes are named."""

    verb: str
    notes: list[Named]
    count: int
    replaced: list[Named]
    replaced_count: int

    @property
    def sentence(self) -> str:
        what = f"“{self.notes[0].name}”" if self.count == len(self.notes) == 1 else counted(self.count, "note")
        rest = f", in place of {counted(self.replaced_count, 'other note')}" * bool(self.replaced_count)
        return f"{self.verb}: {what}{rest}" + "." * (bool(rest) or not what.endswith(".”"))

    @property
    def link(self) -> tuple[str, str]:
        if self.count == len(self.notes) == 1:
            return "See the note", f"/notes/{segment(self.notes[0].id)}"
        return "See the decision", "/decisions"


def give_account(library: Library, decisions: list[Decision], *, title: str | None = None) -> Account:
    """A problem has a `title` of its own, as its entries may be headed by anything."""
    first = decisions[0]
    subjects = [note_id for one in decisions for note_id in ([one.kept] if one.kept else one.note_ids)]
    subjects = subjects[:1] if first.kind == "problem" else subjects  # the others tell of the same
    replaced = [note_id for one in decisions if one.kept for note_id in one.note_ids if note_id != one.kept]
    named = _name(library, subjects[:MOST_NAMED] + replaced[:MOST_NAMED])
    named = {note_id: Named(note_id, title or one.name, one.agent) for note_id, one in named.items()}
    verb = _VERBS.get((first.kind, first.choice)) or _CHOICES.get(first.choice, first.choice.capitalize())
    places = sorted({place_name(place_of_folder(one.to)) for one in decisions if one.to})
    return Account(
        verb.format(to=", ".join(places)),
        [named[note_id] for note_id in subjects if note_id in named],
        len(subjects),
        [named[note_id] for note_id in replaced if note_id in named],
        len(replaced),
    )


def word_undo(library: Library, undone: Undone, what: str, whole: str) -> str:
    """`whole` is said only if nothing was left."""
    if not undone.left:
        return whole
    reasons = {left.id: left.reason for left in undone.left}
    named = _name(library, list(reasons)[:MOST_NAMED])
    paths = {left.id: left.path for left in undone.left}
    each = [f"“{named[one].name if one in named else paths[one]}”: {reasons[one]}" for one in reasons][:MOST_NAMED]
    more = [f"And {len(reasons) - MOST_NAMED:,} more."] * (len(reasons) > MOST_NAMED)
    return " ".join(
        [f"{what} is only partly undone: {counted(len(reasons), 'note')} could not be put back.", *each, *more]
    )


def _name(library: Library, ids: list[str]) -> dict[str, Named]:
    notes = [note for note_id in ids if (note := lookup.get(library.index, note_id))]
    return {note.id: Named(note.id, name, note.agent) for note, name in zip(notes, name_apart(notes), strict=True)}
