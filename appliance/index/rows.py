"""A note as rows. The caller holds the transaction."""

import re
from collections.abc import Iterable

import apsw
import msgspec
from msgspec.structs import astuple

from appliance.core.note import Note
from appliance.core.outdating import OutdatedMark, Wording
from appliance.index import schema, signs, triggers, words
from appliance.index.curation import classify
from appliance.index.database import select
from appliance.index.passages import split_titled_passages
from appliance.index.search import vocabulary

PAGE_CHARACTERS = 4_000_000

Vectors = dict[tuple[str | None, str], bytes]  # by title and text


def put(db: apsw.Connection, path: str, note: Note) -> None:
    record = msgspec.json.encode(note)
    known = db.execute(
        "SELECT note, partition, path, record FROM notes JOIN records USING (note) WHERE id = ?", (note.id,)
    ).get
    if known and known[2:] == (path, record):
        return
    partition = _partition(db, note)
    columns = _columns(note) | {"path": path, "partition": partition}
    names, marks = ", ".join(columns), ", ".join(f":{name}" for name in columns)
    if known:
        number = known[0]
        vectors = _withdraw(db, number, known[1])
        db.execute(f"UPDATE notes SET ({names}) = ({marks}) WHERE id = :id", columns)
    else:
        vectors = {}
        db.execute(f"INSERT INTO notes ({names}) VALUES ({marks})", columns)
        number = db.last_insert_rowid()
    db.execute("INSERT OR REPLACE INTO records VALUES (?, ?)", (number, record))
    _enter(db, number, partition, note, vectors)


def drop_others(db: apsw.Connection, path: str, ids: set[str]) -> None:
    """Forget the notes at `path` that are not among `ids`."""
    for number, partition, note_id in select(db, "SELECT note, partition, id FROM notes WHERE path = ?", (path,)):
        if note_id not in ids:
            _withdraw(db, number, partition)
            db.execute("DELETE FROM notes WHERE note = ?", (number,))
            db.execute("DELETE FROM records WHERE note = ?", (number,))


def put_marks(db: apsw.Connection, path: str, marks: Iterable[OutdatedMark], current: Iterable[Wording]) -> None:
    """In the place of those that the file had."""
    db.execute("DELETE FROM outdated WHERE path = ?; DELETE FROM still_current WHERE path = ?", (path, path))
    db.executemany(
        "INSERT INTO outdated VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [(path, *astuple(mark.earlier), *astuple(mark.later)) for mark in marks],
    )
    db.executemany("INSERT OR IGNORE INTO still_current VALUES (?, ?, ?)", [(path, *astuple(one)) for one in current])


def read_note(db: apsw.Connection, number: int) -> Note:
    return schema.decode_note(db.execute("SELECT record FROM records WHERE note = ?", (number,)).get)


def read_page(db: apsw.Connection, numbers: Iterable[int]) -> list[Note]:
    """The first of these notes, up to and with the one whose body brings them to `PAGE_CHARACTERS`."""
    notes, room = [], PAGE_CHARACTERS
    for number in numbers:
        notes.append(note := read_note(db, number))
        if (room := room - len(note.body)) <= 0:
            break
    return notes


def embedder(db: apsw.Connection) -> tuple[str, int] | None:
    """The fingerprint and the dimensions of the vectors."""
    found: tuple[str, int] | None = db.execute("SELECT embedder, dimensions FROM state WHERE dimensions").get
    return found


def set_embedder(db: apsw.Connection, fingerprint: str, dimensions: int, common: bytes | None) -> None:
    if embedder(db) == (fingerprint, dimensions):
        return
    db.execute("UPDATE state SET embedder = ?, dimensions = ?, common = ?", (fingerprint, dimensions, common))
    db.execute(f"""
        UPDATE passages SET vector = NULL WHERE vector IS NOT NULL;
        UPDATE notes SET vector_key = NULL WHERE vector_key IS NOT NULL;
        {schema.SIGN_TABLES}
    """)


def set_vector_key(db: apsw.Connection, number: int) -> None:
    """Once a note has all its vectors, give it a key that it shares with the notes that have the same ones."""
    if not db.execute("SELECT 1 FROM passages WHERE note = ? AND vector IS NULL LIMIT 1", (number,)).get:
        found = select(db, "SELECT vector FROM passages WHERE note = ? ORDER BY position", (number,))
        key = schema.short_key(b"".join(vector for (vector,) in found))
        db.execute("UPDATE notes SET vector_key = ? WHERE note = ?", (key, number))


def _columns(note: Note) -> dict[str, str | int | None]:
    current = schema.is_current(note)
    return {
        "id": note.id,
        "age": schema.age_key(note),
        "written": ("0" if note.origin else "1") + schema.time_key(note.written),  # a backlog sorts before the rest
        "touched": schema.time_key(note.edited or note.written),
        "thread": note.thread,
        "list_key": schema.list_key(note),
        "name": note.name,
        "successor": note.superseded_by,
        "agent": note.agent,
        "toucher": (note.edited_by or "") if note.edited else note.agent,
        "mergeable": current and note.name is None and note.held_for is None,
        "held": current and note.held_for is not None,
        "text_hash": note.text_hash,
        "body_key": schema.body_key_of(note) if current else None,
        "title_key": schema.title_key(note),
        "vector_key": None,
        "screened": note.screened is not None,
    }


def _partition(db: apsw.Connection, note: Note) -> int:
    key = (schema.place_key(note.place), note.status, note.form)
    partition: int | None = db.execute(
        "SELECT partition FROM partitions WHERE (place, status, form) = (?, ?, ?)", key
    ).get
    if partition is not None:
        return partition
    db.execute("INSERT INTO partitions (place, status, form) VALUES (?, ?, ?)", key)
    return db.last_insert_rowid()


def _enter(db: apsw.Connection, number: int, partition: int, note: Note, vectors: Vectors) -> None:
    about = " ".join((*note.tags, note.name or "", _file_words(note)))
    shared = f"{words.tokenize(about)} {words.date_tokens(note.created)}"
    lengths = []
    passages = list(split_titled_passages(note.given_title, note.body))
    for position, (title, text) in enumerate(passages):
        said = f"{title}\n{text}" if title else text
        tokens, context = words.tokenize(said), f"{shared} {words.hump_tokens(f'{about} {said}')}"
        length = words.length(tokens)
        vector = vectors.get((title, text))
        db.execute(
            "INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (number, position, len(passages), length, title, text, tokens, context, vector),
        )
        passage = db.last_insert_rowid()
        for table in schema.list_word_tables(note.id):
            db.execute(
                f"INSERT INTO {table} (rowid, tokens, context) VALUES (?, ?, ?)",
                (schema.posting(partition, passage, length), tokens, context),
            )
        vocabulary.add(db, f"{tokens} {context}")
        if vector is not None:
            signs.add(db, passage, partition, vector)
        lengths.append(length)
    db.executemany("INSERT INTO labels VALUES (?, ?, ?)", [(label, partition, number) for label in _labels(note)])
    _count(db, partition, 1, lengths)
    if vectors:
        set_vector_key(db, number)


def _withdraw(db: apsw.Connection, number: int, partition: int) -> Vectors:
    """Remove a note's passages and labels, and return their vectors for the passages that come back unchanged."""
    vectors: Vectors = {}
    lengths, note = [], read_note(db, number)
    for passage, length, title, text, tokens, context, vector in select(
        db, "SELECT passage, length, title, text, tokens, context, vector FROM passages WHERE note = ?", (number,)
    ):
        for table in schema.list_word_tables(note.id):
            db.execute(
                f"INSERT INTO {table} ({table}, rowid, tokens, context) VALUES ('delete', ?, ?, ?)",
                (schema.posting(partition, passage, length), tokens, context),
            )
        if vector is not None:
            db.execute("DELETE FROM signs WHERE passage = ?", (passage,))
            vectors[title, text] = vector
        lengths.append(length)
    db.execute("DELETE FROM passages WHERE note = ?", (number,))
    db.executemany(
        "DELETE FROM labels WHERE label = ? AND partition = ? AND note = ?",
        [(label, partition, number) for label in _labels(note)],
    )
    _count(db, partition, -1, lengths)
    return vectors


def _file_words(note: Note) -> str:
    """Its file's name and folders, as far as a person chose them. A daily file's date is asked for as a period."""
    if note.file != note.shown_path:
        return "" if note.is_distilled else re.sub(r"^memory/|\d{4}-\d\d-\d\d\.md$", "", note.file)
    path = note.shown_path.removeprefix("archive/").removeprefix(f"{note.place.folder}/")
    return "" if note.form == "history" or path.endswith(f"{note.id[-5:]}.md") else path


def _labels(note: Note) -> list[str]:
    labels = schema.labels(
        kind=note.kind, agents=(note.agent, *note.also_by), tags=note.tags, thread=note.thread, curation=classify(note)
    )
    fields = (schema.field_label(field) for field in schema.SWEPT_FIELDS if getattr(note, field))
    return [*labels, *fields, *triggers.label_all(note.triggers)]


def _count(db: apsw.Connection, partition: int, sign: int, lengths: list[int]) -> None:
    db.execute(
        "UPDATE partitions SET notes = notes + ?, passages = passages + ?, length = length + ? WHERE partition = ?",
        (sign, sign * len(lengths), sign * sum(lengths), partition),
    )
