"""The owner's decisions, a line each, appended to `reviews/YYYY-MM.md`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from appliance.core import files
from appliance.core.note import Note
from appliance.notebook.purged import Purged
from appliance.notebook.rulings import Rulings

_LINE = re.compile(r"^- \S+ `([\w-]+)((?: [\w-]+@\w+)+)` .*\.\r?$", re.MULTILINE)


@dataclass(frozen=True)
class Decision:
    """A decision holds for the notes in the wording that the owner saw."""

    verb: str
    notes: tuple[tuple[str, str], ...]  # id and text hash

    @staticmethod
    def about(verb: str, *notes: Note) -> "Decision":
        return Decision(verb, tuple(sorted((note.id, note.text_hash) for note in notes)))


class Decisions:
    """Held in memory as well, because a dream asks about every note that it would change."""

    def __init__(self, notebook: Path) -> None:
        self._folder = notebook / "reviews"
        self.purged = Purged(notebook)
        self.rulings = Rulings(notebook)
        self._made = {
            Decision(verb, tuple(re.findall(r"([\w-]+)@(\w+)", notes)))
            for path in self._folder.glob("*.md")
            for verb, notes in _LINE.findall((files.read(path) or b"").decode(errors="replace"))
        }

    def __contains__(self, decision: Decision) -> bool:
        return decision in self._made

    def record(self, decisions: Sequence[Decision], moment: datetime, why: str) -> None:
        """Each append starts a new line, so the torn tail of an earlier one never runs into it."""
        if not decisions:
            return
        path = self._folder / f"{moment:%Y-%m}.md"
        text = "" if path.exists() else f"# Decisions, {moment:%B %Y}\n"
        for decision in decisions:
            notes = " ".join(f"{note_id}@{text_hash}" for note_id, text_hash in decision.notes)
            text += f"\n- {moment.isoformat(timespec='seconds')} `{decision.verb} {notes}` {' '.join(why.split())}."
        files.append(path, f"{text}\n".encode())
        self._made.update(decisions)
