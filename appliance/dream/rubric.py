"""The rubric on which a dream is graded. It must pass every line, or nothing of it stays."""

from collections.abc import Sequence

from msgspec import Struct

from appliance.core.note import Note
from appliance.index import lookup
from appliance.librarian.library import Library
from appliance.librarian.searching import MAX_QUERY, best_hits

PASS_MARK = 0.6
BENEFIT_OF_DOUBT = 2  # counted as upheld, so that one objection on a quiet night does not fail it
LARGE_LOSS = 0.25  # of the active notes
FEW = 2
FOUND_WITHIN = 50  # results


class Mark(Struct, frozen=True):
    name: str
    passed: bool
    detail: str


def grade(upheld: int, objected: int) -> float:
    return (upheld + BENEFIT_OF_DOUBT) / (upheld + objected + BENEFIT_OF_DOUBT)


def marks_for_plan(*, upheld: int, objected: int, active: int) -> list[Mark]:
    score = grade(upheld, objected)
    return [
        Mark(
            "Changes upheld",
            score >= PASS_MARK,
            f"The grader upheld {upheld} of {upheld + objected}: a grade of {score:.2f}, where {PASS_MARK} passes.",
        ),
        Mark(
            "No unexplained large loss",
            objected <= max(FEW, LARGE_LOSS * active),
            f"The plan would have archived {objected} of {active} active notes without the grader's backing.",
        ),
    ]


def marks_for_result(*, archived: int, rewritten: Sequence[Note], lost: Sequence[Note]) -> list[Mark]:
    def naming(notes: Sequence[Note]) -> str:
        return ", ".join(note.id for note in notes[:10])

    return [
        Mark(
            "No body changed",
            not rewritten,
            f"The text of {naming(rewritten)} changed." if rewritten else "Every note that it touched reads as before.",
        ),
        Mark(
            "Survivors are found",
            not lost,
            f"A search for {naming(lost)} does not find its survivor."
            if lost
            else f"A search for each of the {archived} merged notes finds its survivor.",
        ),
    ]


def is_rewritten(library: Library, note: Note) -> bool:
    """Ask under the lock that applied the change. The index has just read the note back from its file."""
    now = lookup.get(library.index, note.id)
    return now is None or now.text_hash != note.text_hash


def is_lost(library: Library, copy: Note, survivor: Note) -> bool:
    """Whether a search for the copy's text misses its survivor. One that an agent has since changed is theirs."""
    among = lookup.Filter(readable=lambda place: place == copy.place)
    hits = best_hits(library, f"{copy.given_title or ''}\n{copy.body}"[:MAX_QUERY], among, limit=FOUND_WITHIN)
    if any(hit.note.id == survivor.id for hit in hits):
        return False
    now = lookup.get(library.index, survivor.id)
    return now is None or (now.status != "superseded" and now.text_hash == survivor.text_hash)
