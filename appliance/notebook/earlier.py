"""The texts that edits replaced: whole copies of the note's file, under `journal/earlier/<id>/`."""

from pathlib import Path

from appliance.core import files


def keep(journal: Path, note_id: str, data: bytes) -> None:
    """Call this before the edit. A cut between the two leaves a spare copy, which the next try reuses."""
    copies = kept(journal, note_id)
    if not copies or copies[-1].read_bytes() != data:
        number = int(copies[-1].stem) + 1 if copies else 1
        files.write(journal / "earlier" / note_id / f"{number:06}.md", data)


def kept(journal: Path, note_id: str) -> list[Path]:
    """The oldest first."""
    return sorted((journal / "earlier" / note_id).glob(f"{'[0-9]' * 6}.md"))
