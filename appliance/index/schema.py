"""The tables of the index, and the keys that their rows are found by."""

import functools
import zlib
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

import msgspec

from appliance.core.files import digest
from appliance.core.note import Note
from appliance.core.place import Place
from appliance.core.text import normal_form

# Raise it when a table changes, or anything stored in one: tokens, passages, `normal_form`, the fields of a note.
VERSION = 17

TABLES = """
CREATE TABLE state (embedder TEXT, dimensions INTEGER, common BLOB, relinks INTEGER NOT NULL);
INSERT INTO state VALUES (NULL, NULL, NULL, 0);

CREATE TABLE files (path TEXT PRIMARY KEY, signature TEXT NOT NULL, warning TEXT) WITHOUT ROWID;
CREATE INDEX files_warned ON files (path) WHERE warning IS NOT NULL;

-- What each copy has lost to another file: an id, or the `path_claim` of an original that has none. `differs` is
-- whether its text was another, and so has a row in `notes`.
CREATE TABLE claims (claim TEXT, differs INTEGER, path TEXT, PRIMARY KEY (claim, differs, path)) WITHOUT ROWID;
CREATE INDEX claims_by_path ON claims (path);

-- A partition holds the notes of one place, status and form. The usual filter is a set of partitions.
CREATE TABLE partitions (
    partition INTEGER PRIMARY KEY, place TEXT NOT NULL, status TEXT NOT NULL, form TEXT NOT NULL,
    notes INTEGER NOT NULL DEFAULT 0, passages INTEGER NOT NULL DEFAULT 0, length INTEGER NOT NULL DEFAULT 0,
    UNIQUE (place, status, form)
);

CREATE TABLE notes (
    note INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, path TEXT NOT NULL, partition INTEGER NOT NULL,
    age TEXT NOT NULL, written TEXT NOT NULL, touched TEXT NOT NULL, agent TEXT NOT NULL, toucher TEXT NOT NULL,
    thread TEXT, list_key INTEGER, name TEXT, successor TEXT,
    mergeable INTEGER NOT NULL, held INTEGER NOT NULL, text_hash TEXT NOT NULL,
    body_key INTEGER, title_key INTEGER, vector_key INTEGER, screened INTEGER NOT NULL
);
CREATE INDEX notes_by_path ON notes (path);
CREATE INDEX notes_by_age ON notes (partition, age);
CREATE INDEX notes_by_touch ON notes (partition, touched);
CREATE INDEX notes_by_thread ON notes (partition, thread, age) WHERE thread IS NOT NULL;
CREATE INDEX notes_by_list ON notes (partition, list_key, written, id) WHERE list_key IS NOT NULL;
CREATE INDEX notes_by_name ON notes (partition, name) WHERE name IS NOT NULL;
CREATE INDEX notes_by_successor ON notes (successor) WHERE successor IS NOT NULL;
CREATE INDEX notes_by_body ON notes (partition, body_key) WHERE body_key IS NOT NULL;
CREATE INDEX notes_by_title ON notes (partition, title_key, age, body_key) WHERE title_key IS NOT NULL;
CREATE INDEX notes_by_toucher ON notes (toucher, touched, partition);
CREATE INDEX notes_held ON notes (age) WHERE held;
CREATE INDEX notes_screened ON notes (age) WHERE screened;
CREATE INDEX notes_mergeable ON notes (written, id) WHERE mergeable;

CREATE TABLE labels (label TEXT, partition INTEGER, note INTEGER, PRIMARY KEY (label, partition, note)) WITHOUT ROWID;

-- Apart from `notes`, so that a filter reads no bodies.
CREATE TABLE records (note INTEGER PRIMARY KEY, record BLOB NOT NULL);

-- `tokens` are those of the title and the text, `context` those of the tags, the name, the date, the file and the
-- parts of camelCase words. `title` is the note's, followed by the headings above the text. Any change to a note gives
-- its passages numbers above all that there have been.
CREATE TABLE passages (
    passage INTEGER PRIMARY KEY AUTOINCREMENT,
    note INTEGER NOT NULL, position INTEGER NOT NULL, siblings INTEGER NOT NULL,
    length INTEGER NOT NULL, title TEXT, text TEXT NOT NULL, tokens TEXT NOT NULL, context TEXT NOT NULL, vector BLOB
);
CREATE INDEX passages_by_note ON passages (note, position);
CREATE INDEX passages_waiting ON passages (note) WHERE vector IS NULL;
-- A search looks thousands of postings up. These hold what it needs of each in far fewer pages than the tables do.
CREATE INDEX passages_brief ON passages (passage, note, position);
CREATE INDEX notes_brief ON notes (note, partition, age);

CREATE VIRTUAL TABLE words USING fts5 (tokens, context, content='', columnsize=0, tokenize='ascii');
CREATE VIRTUAL TABLE sampled_words USING fts5 (tokens, context, content='', columnsize=0, tokenize='ascii');
CREATE TABLE vocabulary (word TEXT PRIMARY KEY, backward TEXT NOT NULL) WITHOUT ROWID;
CREATE INDEX vocabulary_backward ON vocabulary (backward);

-- Counts the times that a chain of successors changed other than by growing.
CREATE TRIGGER relinked AFTER UPDATE OF successor ON notes WHEN old.successor != coalesce(new.successor, '')
BEGIN UPDATE state SET relinks = relinks + 1; END;
CREATE TRIGGER unlinked AFTER DELETE ON notes WHEN old.successor IS NOT NULL
BEGIN UPDATE state SET relinks = relinks + 1; END;
"""

# These are added to an index that lacks them, which keeps its vectors: their files are then simply not indexed yet.
ADDED_TABLES = """
CREATE TABLE IF NOT EXISTS outdated (
    path TEXT NOT NULL,
    earlier TEXT NOT NULL, earlier_hash TEXT NOT NULL, earlier_start INTEGER NOT NULL, earlier_end INTEGER NOT NULL,
    later TEXT NOT NULL, later_hash TEXT NOT NULL, later_start INTEGER NOT NULL, later_end INTEGER NOT NULL
);
CREATE INDEX IF NOT EXISTS outdated_by_path ON outdated (path);
CREATE INDEX IF NOT EXISTS outdated_by_earlier ON outdated (earlier);
CREATE INDEX IF NOT EXISTS outdated_by_later ON outdated (later);
CREATE TABLE IF NOT EXISTS still_current (path TEXT, id TEXT, hash TEXT, PRIMARY KEY (path, id, hash)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS still_current_by_id ON still_current (id, hash);
CREATE TABLE IF NOT EXISTS bookmarks (name TEXT PRIMARY KEY, value BLOB NOT NULL);
"""

# These are made anew for each embedder.
SIGN_TABLES = """
DROP TABLE IF EXISTS signs;
DROP TABLE IF EXISTS lost_signs;
CREATE TABLE signs (
    sign INTEGER PRIMARY KEY AUTOINCREMENT, passage INTEGER NOT NULL UNIQUE, partition INTEGER NOT NULL,
    bits BLOB NOT NULL
);
CREATE TABLE lost_signs (loss INTEGER PRIMARY KEY, sign INTEGER NOT NULL);
CREATE TRIGGER unsigned AFTER DELETE ON signs BEGIN INSERT INTO lost_signs (sign) VALUES (old.sign); END;
"""

# A row of `words` is numbered partition, passage, length, so a posting can be filtered and weighed without a join.
PARTITION_SHIFT = 40
PASSAGE_SHIFT = 8
PASSAGE_MASK = (1 << PARTITION_SHIFT - PASSAGE_SHIFT) - 1
LENGTH_MASK = (1 << PASSAGE_SHIFT) - 1

SAMPLE_EVERY = 16  # notes; these are in `sampled_words` too, from which a search estimates how common a word is
SWEPT_FIELDS = ("cites", "expires", "endorsed")  # a note that has one is labelled so

decode_note = msgspec.json.Decoder(Note).decode
decode_place = functools.lru_cache(maxsize=1024)(msgspec.json.Decoder(Place).decode)

TIME_KEY_LENGTH = 15
AFTER_ALL_TIMES = "g"  # the key of a time is hexadecimal
_BEGINNING = datetime.min.replace(tzinfo=UTC)


def posting(partition: int, passage: int, length: int) -> int:
    return partition << PARTITION_SHIFT | passage << PASSAGE_SHIFT | min(length, LENGTH_MASK)


def list_word_tables(note_id: str) -> tuple[str, ...]:
    """The sample goes by the id, so that a rebuild draws the same one."""
    return ("words",) if zlib.crc32(note_id.encode()) % SAMPLE_EVERY else ("words", "sampled_words")


def time_key(time: datetime) -> str:
    """Text of one width that sorts as the times do."""
    return f"{(time - _BEGINNING + timedelta(days=1)) // timedelta(microseconds=1):0{TIME_KEY_LENGTH}x}"


def age_key(note: Note) -> str:
    """Text that sorts as `Note.age_key` does."""
    return time_key(note.created) + time_key(note.written) + note.id


def time_of(key: str) -> datetime:
    """The inverse of `time_key`. An age key begins with the key of `created`."""
    return _BEGINNING + (timedelta(microseconds=int(key[:TIME_KEY_LENGTH], 16)) - timedelta(days=1))


def place_key(place: Place) -> str:
    return msgspec.json.encode(place).decode()


def short_key(data: bytes) -> int:
    return int(digest(data)[:15], 16)


def body_key(body: str) -> int:
    return short_key(normal_form(body).encode())


def masked_body_key(body_hash: str) -> int:
    """Of the whole body: notes that differ only in a credential are not the same."""
    return int(body_hash[:15], 16)


def body_key_of(note: Note) -> int:
    return masked_body_key(note.screened.body_hash) if note.screened and note.is_masked else body_key(note.body)


def labels(
    *,
    kind: str | None,
    agents: Iterable[str | None],
    tags: Iterable[str],
    thread: str | None,
    curation: str | None = None,
) -> list[str]:
    """What a note can be filtered by, or what a filter demands."""
    pairs = [("k", kind), *(("a", agent) for agent in agents), *(("#", tag.casefold()) for tag in tags), ("t", thread)]
    return sorted({mark + value for mark, value in (*pairs, ("c", curation)) if value is not None})


def field_label(field: str) -> str:
    return f"+{field}"


def is_current(note: Note) -> bool:
    return note.status == "active" and note.form == "note"


def list_key(note: Note) -> int | None:
    """Equal for the records that an import has cut from one file, which recall joins into sections again."""
    is_cut = note.thread is not None and (note.form == "history" or note.thread == note.source)
    return short_key(f"{note.agent}\0{note.thread}".encode()) if is_cut and not note.is_captured else None


def title_key(note: Note) -> int | None:
    """Equal for notes whose titles clash, and None for a note that takes no part in that."""
    title = " ".join((note.given_title or "").casefold().split())
    exempt = note.name or note.origin or note.held_for
    return short_key(title.encode()) if title and is_current(note) and not exempt else None


def as_json(values: Iterable[object]) -> str:
    """A list as one SQL parameter, for `json_each`."""
    return msgspec.json.encode(list(values)).decode()
