"""Finding notes by what they are, as opposed to what they say."""

import base64
import heapq
import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime

import apsw

from appliance.core.errors import Invalid
from appliance.core.note import Form, Kind, Note, Status
from appliance.core.place import Place
from appliance.core.text import normal_form
from appliance.index import schema
from appliance.index.store import Index

_CURRENT_SHELF = "shelf = (SELECT shelf FROM shelves WHERE (place, status, form) = (?, 'active', 'note'))"
_PAGE = 1000
_SHORTCUT_EVERY = 32


@dataclass(frozen=True)
class Filter:
    """Which notes take part. `readable` is asked about each place, and must not use the index."""

    readable: Callable[[Place], bool]
    statuses: tuple[Status, ...] = ("active",)
    forms: tuple[Form, ...] = ("note", "plain")
    kind: Kind | None = None
    agent: str | None = None  # the author, or one of `also_by`
    tags: tuple[str, ...] = ()  # all of them, in any case
    thread: str | None = None
    since: datetime | None = None  # on `created`
    until: datetime | None = None  # on `created`, exclusive
    written_since: datetime | None = None  # on the last edit, or else on `written`


@dataclass(frozen=True)
class Scope:
    """A filter in the index's terms: its shelves and their totals, and SQL over `notes` for what they leave open."""

    shelves: dict[int, Place]
    passages: int
    length: int
    condition: str  # empty, or starts with AND
    values: dict[str, str]


def scope_of(db: apsw.Connection, filter: Filter) -> Scope:
    shelves: dict[int, Place] = {}
    all_passages = all_length = 0
    for shelf, key, status, form, passages, length in db.execute(
        "SELECT shelf, place, status, form, passages, length FROM shelves WHERE notes"
    ).fetchall():
        if status in filter.statuses and form in filter.forms and filter.readable(place := schema.decode_place(key)):
            shelves[shelf] = place
            all_passages += passages
            all_length += length
    tests = {
        "kind": ("kind = :kind", filter.kind),
        "agent": (":agent IN (SELECT value FROM json_each(agents))", filter.agent),
        "tags": (
            "tags != '[]' AND NOT EXISTS"
            " (SELECT 1 FROM json_each(:tags) WHERE value NOT IN (SELECT value FROM json_each(tags)))",
            schema.as_json(tag.casefold() for tag in filter.tags) if filter.tags else None,
        ),
        "thread": ("thread = :thread", filter.thread),
        "since": ("age >= :since", filter.since and schema.time_key(filter.since)),
        "until": ("age < :until", filter.until and schema.time_key(filter.until)),
        "touched": ("touched >= :touched", filter.written_since and schema.time_key(filter.written_since)),
    }
    values = {name: value for name, (_, value) in tests.items() if value is not None}
    condition = "".join(f" AND {tests[name][0]}" for name in values)
    return Scope(shelves, all_passages, all_length, condition, values | {"shelves": schema.as_json(shelves)})


def read_note(db: apsw.Connection, number: int) -> Note:
    return schema.decode_note(db.execute("SELECT record FROM records WHERE note = ?", (number,)).get)


def get(index: Index, id: str) -> Note | None:
    return next(iter(_notes(index, "id = ?", (id,))), None)


def in_file(index: Index, path: str) -> list[Note]:
    return _notes(index, "path = ?", (path,))


def listing(index: Index, filter: Filter, *, limit: int, cursor: str | None = None) -> tuple[list[Note], str | None]:
    """A page of notes, newest first, and the cursor of the next page if there is one."""
    if limit < 1:
        raise Invalid(f"A page cannot hold {limit} notes. Give a limit of 1 or more.")
    before = "g" if cursor is None else _age_in(cursor)  # an age starts with a hexadecimal digit
    with index.reading(slow=True) as db:
        scope = scope_of(db, filter)
        page: list[tuple[str, int]] = []
        for shelf in scope.shelves:
            newest = db.execute(
                f"SELECT age, note FROM notes WHERE shelf = :shelf AND age < :before AND age > :after {scope.condition}"
                " ORDER BY age DESC LIMIT :limit",
                scope.values
                | {"shelf": shelf, "before": before, "after": page[-1][0] if page[limit:] else "", "limit": limit + 1},
            )
            page = heapq.nlargest(limit + 1, [*page, *((age, number) for age, number in newest)])
        notes = [read_note(db, number) for _, number in page[:limit]]
    return notes, base64.urlsafe_b64encode(page[limit - 1][0].encode()).decode().rstrip("=") if page[limit:] else None


def counts(index: Index, filter: Filter) -> dict[Place, int]:
    """How many notes each place has, for the places that have any."""
    totals: Counter[Place] = Counter()
    with index.reading() as db:
        scope = scope_of(db, filter)
        within = "shelf IN (SELECT value FROM json_each(:shelves))"
        query = (
            f"SELECT shelf, count(*) FROM notes WHERE {within} {scope.condition} GROUP BY shelf"
            if scope.condition
            else f"SELECT shelf, notes FROM shelves WHERE {within}"
        )
        for shelf, count in db.execute(query, scope.values):
            totals[scope.shelves[shelf]] += count
    return {place: totals[place] for place in sorted(totals, key=lambda place: place.folder)}


def with_body(index: Index, place: Place, body: str) -> list[Note]:
    """The active notes in `place` that have exactly this body."""
    return [note for note in _alike(index, place, body) if note.body == body]


def twins(index: Index, note: Note) -> list[Note]:
    """The other active notes in its place whose body has the same normal form."""
    form = normal_form(note.body)
    alike = _alike(index, note.place, note.body)
    return [other for other in alike if other.id != note.id and normal_form(other.body) == form]


def named(index: Index, place: Place, agent: str, name: str) -> list[Note]:
    """The active notes in `place` that `agent` keeps under `name`."""
    found = _notes(index, f"{_CURRENT_SHELF} AND name = ?", (schema.place_key(place), name))
    return [note for note in found if note.agent == agent]


def last_successor(index: Index, note: Note) -> str | None:
    """The last id in the chain of `superseded_by`; in a circle, the last one before it closes."""
    if note.superseded_by is None:
        return None
    with index.reading() as db:
        relinks = db.execute("SELECT relinks FROM state").get
        valid_for, shortcuts = index.shortcuts
        if valid_for != relinks:
            index.shortcuts = (relinks, shortcuts := {})
        chain = {note.id: None}
        following = note.superseded_by
        while following is not None and following not in chain:
            last = following
            chain[last] = None
            following = shortcuts.get(last) or db.execute("SELECT successor FROM notes WHERE id = ?", (last,)).get
        if len(chain) == 1:
            return None
        if following is None:
            shortcuts.update(dict.fromkeys(list(chain)[1:-_SHORTCUT_EVERY:_SHORTCUT_EVERY], last))
    return last


def predecessors(index: Index, id: str) -> list[Note]:
    return _notes(index, "successor = ?", (id,))


def same_title(index: Index, note: Note) -> list[Note]:
    """The notes whose titles clash with this one's, itself included; none if it is alone or takes no part."""
    key = schema.title_key(note)
    if key is None:
        return []
    others = _notes(
        index, f"{_CURRENT_SHELF} AND title_key = ? AND id != ?", (schema.place_key(note.place), key, note.id)
    )
    return sorted([note, *others], key=lambda note: note.age_key) if others else []


def title_clashes(index: Index) -> list[list[Note]]:
    """Every group of two or more notes with one title in one place."""
    with index.reading(slow=True) as db:
        found = db.execute("""
            SELECT shelf, title_key, record
            FROM (SELECT shelf, title_key FROM notes WHERE title_key IS NOT NULL GROUP BY 1, 2 HAVING count(*) > 1)
            CROSS JOIN notes USING (shelf, title_key) JOIN records USING (note) ORDER BY shelf, title_key, age
        """).fetchall()
    groups = [[schema.decode_note(row[2]) for row in group] for _, group in itertools.groupby(found, lambda r: r[:2])]
    return sorted(groups, key=lambda group: group[0].age_key)


def mergeable(index: Index) -> Iterator[tuple[str, str]]:
    """The id and text hash of each note that a dream may merge, the last written first. Holds nothing between pages."""
    after = ("g", "")
    while True:
        with index.reading() as db:
            page = db.execute(
                "SELECT written, id, text_hash FROM notes WHERE mergeable AND (written, id) < (?, ?)"
                " ORDER BY written DESC, id DESC LIMIT ?",
                (*after, _PAGE),
            ).fetchall()
        yield from ((note_id, text_hash) for _, note_id, text_hash in page)
        if len(page) < _PAGE:
            return
        after = (page[-1][0], page[-1][1])


def with_triggers(index: Index, filter: Filter) -> list[Note]:
    with index.reading() as db:
        scope = scope_of(db, filter)
        found = db.execute(
            "SELECT record FROM notes INDEXED BY notes_triggered JOIN records USING (note)"
            f" WHERE triggered AND shelf IN (SELECT value FROM json_each(:shelves)) {scope.condition} ORDER BY age",
            scope.values,
        )
        return [schema.decode_note(record) for (record,) in found]


def _alike(index: Index, place: Place, body: str) -> list[Note]:
    return _notes(index, f"{_CURRENT_SHELF} AND body_key = ?", (schema.place_key(place), schema.body_key(body)))


def _notes(index: Index, condition: str, values: tuple[str | int, ...]) -> list[Note]:
    """Oldest first. The `+` keeps SQLite from walking a whole shelf to save itself the sort."""
    with index.reading() as db:
        found = db.execute(
            f"SELECT record FROM notes JOIN records USING (note) WHERE {condition} ORDER BY +age", values
        )
        return [schema.decode_note(record) for (record,) in found]


def _age_in(cursor: str) -> str:
    try:
        age = base64.b64decode(cursor + "=" * (-len(cursor) % 4), altchars="-_", validate=True).decode()
    except ValueError:
        age = ""
    if not re.match("[0-9a-f]{30}.", age):
        raise Invalid("That cursor is not one of this server's. Pass the `next` of the previous page, or leave it out.")
    return age
