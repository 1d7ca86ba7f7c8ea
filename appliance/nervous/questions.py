"""The questions that dreams have put to the owner."""

from collections.abc import Container, Iterable, Sequence
from datetime import date, datetime
from typing import Literal

import msgspec
from msgspec import Struct

from appliance.core.names import new_id
from appliance.core.note import Note
from appliance.core.place import Place
from appliance.nervous.database import Nervous

ReviewKind = Literal["conflict", "merge", "promotion", "stale", "candidate", "secret"]


class Asked(Struct, frozen=True, kw_only=True):
    id: str
    kind: ReviewKind
    notes: tuple[tuple[str, str], ...]  # id and text hash
    reason: str
    created: datetime
    survivor: str | None = None  # of a merge; by default the newest
    to: Place | None = None  # of a promotion
    draft: Note | None = None  # of a candidate


def question_id(*notes: Note) -> str:
    """The same notes in the same wording make the same question, which is never asked twice."""
    return new_id(repr(sorted((note.id, note.text_hash) for note in notes)))


class Questions:
    """Held in memory as well, because every note that is served asks whether it is in one."""

    def __init__(self, nervous: Nervous, answered: Container[str]) -> None:
        self._answered = answered  # by the notebook's word, which outlives this database
        self._nervous = nervous
        self.load()

    def __contains__(self, question: str) -> bool:
        return question in self._by_id or question in self._answered

    def all(self) -> list[Asked]:
        return list(self._by_id.values())

    def about(self, note_id: str) -> list[Asked]:
        return self._by_note.get(note_id, [])

    def add(self, questions: Sequence[Asked]) -> None:
        rows = [(asked.id, msgspec.json.encode(asked).decode()) for asked in questions]
        self._nervous.each("INSERT OR IGNORE INTO questions VALUES (?, ?)", rows)
        self.load()

    def brought_up(self, day: date) -> tuple[set[str], int]:
        """The questions that the inbox has ever shown, and how many reviews it brought up on this day."""
        rows = self._nervous.rows("SELECT question, review, day FROM brought_up")
        return {row[0] for row in rows}, len({review for _, review, on in rows if on == day.isoformat()})

    def bring_up(self, review: str, questions: Iterable[str], day: date) -> None:
        rows = [(question, review, day.isoformat()) for question in questions]
        self._nervous.each("INSERT OR IGNORE INTO brought_up VALUES (?, ?, ?)", rows)

    def load(self) -> None:
        rows = self._nervous.rows("SELECT record FROM questions ORDER BY rowid")
        questions = [msgspec.json.decode(record, type=Asked) for (record,) in rows]
        by_note: dict[str, list[Asked]] = {}
        for asked in questions:
            for note_id, _ in asked.notes:
                by_note.setdefault(note_id, []).append(asked)
        self._by_id, self._by_note = {asked.id: asked for asked in questions}, by_note
