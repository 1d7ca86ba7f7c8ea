"""Words that tell notes apart when their titles do not."""

from collections.abc import Sequence

from appliance.core.note import Note

BEFORE, AFTER = 40, 60  # characters around the first difference


def name_apart(notes: Sequence[Note]) -> list[str]:
    """Each one's title. Where another has that title and a different text, its words at the difference follow."""
    names = []
    for note in notes:
        text = _flatten(note)
        others = {_flatten(other) for other in notes if other.title == note.title} - {text}
        if not others:
            names.append(note.title)
            continue
        at = max(count_same_start(text, other) for other in others)
        start = max(0, at - BEFORE)
        start = start and max(start, text.find(" ", start, at) + 1)
        words = "…" * (start > 0) + text[start : at + AFTER] + "…" * (at + AFTER < len(text))
        names.append(f"{note.title}: {words}" if note.given_title or start else words)
    return names


def count_same_start(text: str, other: str) -> int:
    unlike = (at for at, (ours, theirs) in enumerate(zip(text, other, strict=False)) if ours != theirs)
    return next(unlike, min(len(text), len(other)))


def _flatten(note: Note) -> str:
    return " ".join(note.body.split())
