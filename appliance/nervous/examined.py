"""What the dream has already looked at, and what the models said, so that a night's cost follows the new notes."""

import contextlib
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from appliance.core.errors import StorageFailed
from appliance.core.files import digest
from appliance.core.note import Note
from appliance.nervous.database import Nervous


def open_bookmark(nervous: Nervous, pass_name: str) -> str:
    """How far the pass has come; empty if that is unknown. It is kept as the text hash of no subject."""
    if found := nervous.row("SELECT text_hash FROM examined WHERE pass = ? AND subject = ''", pass_name):
        return str(found[0])
    with contextlib.suppress(StorageFailed):
        nervous.rows("INSERT INTO examined VALUES (?, '', '')", pass_name)
    return ""


def move_bookmark(nervous: Nervous, pass_name: str, bookmark: str) -> None:
    """Unless it has been dropped since it was opened."""
    nervous.rows("UPDATE examined SET text_hash = ? WHERE pass = ? AND subject = ''", bookmark, pass_name)


def drop_bookmarks(nervous: Nervous) -> None:
    """For when a record waits again though it has not changed."""
    nervous.rows("DELETE FROM examined WHERE subject = ''")


def was_examined(nervous: Nervous, pass_name: str, note_id: str) -> bool:
    """With any text."""
    return bool(nervous.row("SELECT 1 FROM examined WHERE pass = ? AND subject = ?", pass_name, note_id))


def find_unexamined(nervous: Nervous, pass_name: str, notes: Iterable[tuple[str, str]]) -> Iterator[str]:
    """Of these ids with their text hashes, the ids that this pass has yet to see with that text."""
    query = (
        "SELECT value ->> 0 FROM json_each(?) WHERE NOT EXISTS (SELECT 1 FROM examined"
        " WHERE pass = ? AND subject = value ->> 0 AND text_hash = value ->> 1) ORDER BY key"
    )
    return nervous.sift(query, notes, pass_name)


def mark(nervous: Nervous, pass_name: str, notes: Iterable[Note]) -> None:
    rows = [(pass_name, note.id, note.text_hash) for note in notes]
    nervous.each("INSERT OR REPLACE INTO examined VALUES (?, ?, ?)", rows)


def forget(nervous: Nervous, notes: Iterable[Note]) -> None:
    """Have every pass look at these notes again."""
    if subjects := [(note.id,) for note in notes]:
        with nervous.transaction():
            nervous.each("DELETE FROM examined WHERE subject = ?", subjects)
            drop_bookmarks(nervous)


def cache_verdict(nervous: Nervous, asked: Sequence[object], ask: Callable[[], Any]) -> Any:
    """The stored answer to `asked`, which names the model and its input, or else the answer of `ask`, stored."""
    hashed = digest(json.dumps(asked).encode())
    if found := nervous.row("SELECT answer FROM verdicts WHERE hash = ?", hashed):
        return json.loads(found[0])
    answer = ask()
    nervous.rows("INSERT OR REPLACE INTO verdicts VALUES (?, ?)", hashed, json.dumps(answer))
    return answer


def forget_written_answers(nervous: Nervous) -> None:
    """Drop the stored answers that are text, as a model's wording may repeat what is being purged."""
    nervous.rows("DELETE FROM verdicts WHERE json_type(answer) = 'text'")
