"""Sweeps over the whole memory, for the night. They read a page at a time, and decode only what they return."""

from collections.abc import Iterator
from datetime import datetime
from typing import Literal

from appliance.core.note import Kind, Note
from appliance.index import schema
from appliance.index.database import select
from appliance.index.store import Index

_PAGE = 500
_CURRENT = "partition IN (SELECT partition FROM partitions WHERE (status, form) = ('active', 'note'))"


def in_tasks(index: Index) -> list[str]:
    """The ids of the current notes of every task, the oldest first."""
    with index.reading(slow=True) as db:
        found = select(
            db,
            f"SELECT id FROM partitions JOIN notes USING (partition) WHERE {_CURRENT} AND place ->> 'area' = 'task'"
            " ORDER BY age",
        )
    return [note_id for (note_id,) in found]


def list_having(
    index: Index, field: Literal["cites", "expires", "endorsed"], *, current: bool = True
) -> Iterator[Note]:
    """The notes that have this field. Unless only `current` ones are wanted, also history and the archive."""
    with index.reading(slow=True) as db:
        query = f"SELECT note FROM labels WHERE label = ? AND {_CURRENT if current else 1} ORDER BY note"
        numbers = [number for (number,) in select(db, query, (schema.field_label(field),))]
    query = "SELECT record FROM json_each(?) CROSS JOIN records ON note = value"
    for start in range(0, len(numbers), _PAGE):
        with index.reading(slow=True) as db:
            page = select(db, query, (schema.as_json(numbers[start : start + _PAGE]),))
        notes = (schema.decode_note(record) for (record,) in page)
        yield from (note for note in notes if getattr(note, field) and (schema.is_current(note) or not current))


def tagged_like(index: Index, prefix: str) -> list[str]:
    """The ids of the current notes that have a tag with this beginning."""
    with index.reading(slow=True) as db:
        found = select(
            db,
            f"SELECT id FROM labels JOIN notes USING (note, partition) WHERE label >= ? AND label < ? AND +{_CURRENT}",
            (f"#{prefix}", f"#{prefix}\U0010ffff"),
        )
    return [note_id for (note_id,) in found]


def list_untouched(index: Index, kind: Kind, *, since: datetime) -> list[str]:
    """The ids of the current notes of this kind that were last written or edited before then, the oldest first."""
    with index.reading(slow=True) as db:
        found = select(
            db,
            f"SELECT id FROM labels JOIN notes USING (note, partition) WHERE label = ? AND {_CURRENT} AND touched < ?"
            " ORDER BY touched",
            (*schema.labels(kind=kind, agents=(), tags=(), thread=None), schema.time_key(since)),
        )
    return [note_id for (note_id,) in found]
