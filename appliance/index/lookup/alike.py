"""The active notes that share a body, a title or a name, and those that a dream may merge."""

import itertools

from appliance.core.note import Note, hash_body
from appliance.core.place import Place
from appliance.core.text import normal_form
from appliance.index import schema
from appliance.index.database import select
from appliance.index.lookup.notes import select_notes
from appliance.index.store import Index

_CURRENT_PARTITION = (
    "partition = (SELECT partition FROM partitions WHERE (place, status, form) = (?, 'active', 'note'))"
)
_PAGE = 1000


def with_body(index: Index, place: Place, body: str) -> list[Note]:
    """The active notes in `place` that have exactly this body."""
    return [note for note in _find_alike(index, place, body) if note.has_body(body)]


def find_exact_duplicates(index: Index, note: Note) -> list[Note]:
    """The other active notes in its place whose body has the same normal form. A masked note has none."""
    if note.is_masked:
        return []
    form = normal_form(note.body)
    alike = _find_alike(index, note.place, note.body)
    return [other for other in alike if other.id != note.id and not other.is_masked and normal_form(other.body) == form]


def find_named(index: Index, place: Place, agent: str, name: str) -> list[Note]:
    """The active notes in `place` that `agent` keeps under `name`."""
    found = select_notes(index, f"{_CURRENT_PARTITION} AND name = ?", (schema.place_key(place), name))
    return [note for note in found if note.agent == agent]


def find_same_title(index: Index, note: Note, *, limit: int) -> list[tuple[str, str]]:
    """The id and text hash of the newest notes with this one's title and another body, the oldest of them first."""
    key = schema.title_key(note)
    if key is None:
        return []
    with index.reading() as db:
        found = select(
            db,
            f"SELECT id, text_hash FROM notes INDEXED BY notes_by_title WHERE {_CURRENT_PARTITION} AND title_key = ?"
            " AND body_key != ? AND id != ? ORDER BY age DESC LIMIT ?",
            (schema.place_key(note.place), key, schema.body_key_of(note), note.id, limit),
        )
    return [(note_id, text_hash) for note_id, text_hash in reversed(found)]


def list_title_clashes(index: Index) -> list[list[Note]]:
    """Every group of two or more notes with one title in one place."""
    with index.reading(slow=True) as db:
        found = select(
            db,
            """
            SELECT partition, title_key, record
            FROM (SELECT partition, title_key FROM notes WHERE title_key IS NOT NULL GROUP BY 1, 2 HAVING count(*) > 1)
            CROSS JOIN notes USING (partition, title_key) JOIN records USING (note) ORDER BY partition, title_key, age
        """,
        )
    groups = [[schema.decode_note(row[2]) for row in group] for _, group in itertools.groupby(found, lambda r: r[:2])]
    return sorted(groups, key=lambda group: group[0].age_key)


def _find_alike(index: Index, place: Place, body: str) -> list[Note]:
    keys = schema.body_key(body), schema.masked_body_key(hash_body(body))
    return select_notes(index, f"{_CURRENT_PARTITION} AND body_key IN (?, ?)", (schema.place_key(place), *keys))
