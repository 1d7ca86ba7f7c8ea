"""The notes that a later write repeated, and was answered with: an empty file each, `journal/repeated/<id>`.

Such a note holds that write too, so undoing the import, dream or decision that made it leaves it.
"""

from pathlib import Path

from appliance.core import files

STAYS = "Someone has written the same since, and was answered with this note, so it stays."


def mark(journal: Path, note_id: str) -> None:
    """Call this before the reply."""
    if not is_marked(journal, note_id):
        files.write(journal / "repeated" / note_id, b"")


def is_marked(journal: Path, note_id: str) -> bool:
    return (journal / "repeated" / note_id).exists()
