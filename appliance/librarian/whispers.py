"""An agent's whisper: a topic that it is overlooking, with the notes to read. A dream sets it; a briefing tells it."""

from collections.abc import Sequence
from datetime import datetime

import msgspec
from msgspec import Struct

from appliance.core.access import Caller
from appliance.core.note import Note
from appliance.index import lookup
from appliance.librarian.library import Library


class Whisper(Struct, frozen=True):
    topic: str
    notes: tuple[str, ...]
    made: datetime


def set_whisper(library: Library, agent: str, topic: str, note_ids: Sequence[str]) -> None:
    """It replaces the agent's last one."""
    record = msgspec.json.encode(Whisper(topic, tuple(note_ids), library.clock.now())).decode()
    library.nervous.rows("INSERT OR REPLACE INTO whispers VALUES (?, ?)", agent, record)


def clear_whisper(library: Library, agent: str) -> None:
    library.nervous.rows("DELETE FROM whispers WHERE agent = ?", agent)


def stored_whisper(library: Library, agent: str) -> Whisper | None:
    found = library.nervous.row("SELECT record FROM whispers WHERE agent = ?", agent)
    return msgspec.json.decode(found[0], type=Whisper) if found else None


def whisper_for(library: Library, caller: Caller) -> tuple[str, list[Note]] | None:
    """The topic and those of its notes that are active. The topic is made from them all, so all must be readable."""
    whisper = stored_whisper(library, caller.agent)
    if whisper is None:
        return None
    notes = [lookup.get(library.index, note_id) for note_id in whisper.notes]
    if not all(note and caller.may_read(note.place) for note in notes):
        return None
    active = [note for note in notes if note and note.status == "active"]
    return (whisper.topic, active) if active else None
