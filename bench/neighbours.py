"""Recall of the dream's HNSW neighbours against exact search, with every note in one graph, and then with copies."""

import contextlib
import random
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from appliance.core.note import Note
from appliance.core.place import Place
from appliance.core.settings import Settings
from appliance.dream.models import NEIGHBOURS
from appliance.dream.topics.similarity import unit
from appliance.index import vectors
from appliance.index.database import select
from appliance.index.neighbours import find_neighbours
from appliance.index.store import Index, IndexedFile
from appliance.inference.embedder import Embedder
from appliance.librarian.day_models import DayModels
from appliance.measuring import corpus
from bench import peers

ASKED = 1000
COPIES = 10_000  # of ten notes; half are exact, and half differ in a number
TIE = 1e-5


def add_copies(index: Index) -> list[str]:
    embedder, now = Embedder(DayModels(Settings().models).path("embedder")), datetime.now(UTC)
    files = []
    for number in range(COPIES):
        body = corpus.note_and_question(number // 2 % 10)[0] + f" (run {number})" * (number % 2)
        place, name = Place("project", "ops"), f"copy{number:06}"
        note = Note(id=name, path=name, place=place, body=body, agent="echo", created=now, written=now)
        files.append(IndexedFile(name, "", (note,)))
    index.update(files)
    while vectors.embed_pending(index, embedder.embed_all, limit=500):
        pass
    return [file.path for file in files]


def recall(index: Index, among: list[str] | None = None) -> float:
    """A neighbour counts if it is as near as the last of the exact ones."""
    with index.writing() as db:
        db.execute("UPDATE notes SET shelf = (SELECT min(shelf) FROM notes WHERE mergeable) WHERE mergeable")
        found = select(db, "SELECT id, vector FROM notes JOIN passages USING (note) WHERE mergeable")
    row_of = {note_id: row for row, (note_id, _) in enumerate(found)}
    matrix = unit(np.stack([np.frombuffer(vector, np.int8) for _, vector in found]).astype(np.float32))
    asked = random.Random(1).sample(among or list(row_of), ASKED)
    right = 0
    for note_id, others in find_neighbours(index.folder, asked, count=NEIGHBOURS).items():
        cosines = matrix @ matrix[row_of[note_id]]
        last = np.partition(cosines, -NEIGHBOURS - 1)[-NEIGHBOURS - 1]  # the note itself is the nearest
        right += sum(bool(cosines[row_of[other]] >= last - TIE) for other, _ in others)
    return right / (ASKED * NEIGHBOURS)


def measure(data: Path) -> dict[str, float]:
    with contextlib.closing(Index(data / "index")) as index:
        plain = recall(index)
        copies = add_copies(index)
        return {"as written": plain, "with copies": recall(index), "of the copies": recall(index, copies)}


def main() -> None:
    chosen = peers.options(__doc__, [100_000]).parse_args()
    for notes in chosen.notes:
        with peers.borrowed(peers.filled_ours(chosen.keep, notes)) as data:
            for name, share in measure(data).items():
                print(f"{notes:,} notes, {name}: recall@{NEIGHBOURS} {share:.4f}")


if __name__ == "__main__":
    main()
