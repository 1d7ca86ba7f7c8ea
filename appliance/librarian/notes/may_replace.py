"""The notes that a new one may replace. This only picks candidates: the writer, who knows, decides."""

from appliance.core.note import Note
from appliance.core.wording.contrast import add_point
from appliance.index import lookup
from appliance.index.nearby import find_nearby
from appliance.inference.calibration import Signs, load_calibration
from appliance.librarian.library import Library
from appliance.librarian.notes.disagreement import compare_tellings, scale_cosine

MOST_REPLACED = 3  # a note that is so near to more is one of a series, such as a log
MOST_CHARACTERS = 2000  # a longer note is more than one fact, and costs more to compare than a write should
MOST_LENGTH_RATIO = 3  # a short note may correct a line of a long one, but cannot stand for it


def find_replaceable(library: Library, note: Note) -> list[Note]:
    """Earlier notes of its place that seem to state the same fact, the nearest first. None before it has a vector."""
    if len(note.body) > MOST_CHARACTERS:
        return []
    thresholds, found = library.thresholds(), []
    for other_id, cosine in find_nearby(library.index, note, count=2 * MOST_REPLACED) or ():
        other = lookup.get(library.index, other_id) if cosine >= thresholds.same_subject else None
        likeness = scale_cosine(cosine, thresholds.unrelated)
        if other and other.age_key < note.age_key and _is_one_fact(other.body, note.body, likeness):
            found.append((1 - cosine, other))
    if len(found) > MOST_REPLACED:  # within a series, only what stands out counts
        found = [(distance, other) for distance, other in found if distance <= 2 * found[0][0]]
    return [other for _, other in found] if len(found) <= MOST_REPLACED else []


def list_signs(old: str, new: str, likeness: float) -> Signs | None:
    """It calls no model, since a write waits for it. None unless each text has a few sentences of its own."""
    if not (contrasts := compare_tellings(old, new)):
        return None
    return add_point(contrasts[0].list_signs() | {"likeness": 5 * likeness - 3.5}, contrasts[0].point)


def _is_one_fact(old: str, new: str, likeness: float) -> bool:
    shorter, longer = sorted((old, new), key=len)
    if len(longer) > min(MOST_LENGTH_RATIO * len(shorter), MOST_CHARACTERS):
        return False
    if not (signs := list_signs(old, new, likeness)):
        return shorter.strip() in longer
    calibration = load_calibration("may replace")
    return calibration.score(signs) >= calibration.threshold
