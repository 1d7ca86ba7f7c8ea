"""A filter on notes, and what it comes to in SQL."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

import apsw

from appliance.core.errors import Invalid
from appliance.core.note import CAPTURED, Form, Kind, Status
from appliance.core.place import Place
from appliance.index import schema
from appliance.index.curation import Curation
from appliance.index.database import select

IN_PARTITIONS = "partition IN (SELECT value FROM json_each(:partitions))"
NOT_TALK = (  # of a row of `notes`
    "NOT EXISTS (SELECT 1 FROM labels CROSS JOIN partitions USING (partition)"
    f" WHERE (label, labels.partition, labels.note, form) = ('#{CAPTURED}', notes.partition, notes.note, 'history'))"
)
FEW = 1000  # so many notes are quicker to read one by one than to pick out of all
MOST_TAGS = 100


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
    with_talk: bool = True  # captured turns
    curation: Curation | None = None
    since: datetime | None = None  # on `created`
    until: datetime | None = None  # on `created`, exclusive
    written_since: datetime | None = None  # on the last edit, or else on `written`
    horizon: datetime | None = None  # what is dated later takes part, but does not pass for new


@dataclass(frozen=True)
class Scope:
    partitions: dict[int, Place]
    passages: int  # on those partitions
    length: int  # of those passages
    condition: str  # what a row of `notes` must meet besides: empty, or starting with AND
    notes: str  # selects `note, partition, age` of all that the filter lets through
    at_most: int | None  # at most how many that is, if they are a small part of the partitions and quick to select
    values: dict[str, str]


def scope_of(db: apsw.Connection, filter: Filter) -> Scope:
    partitions: dict[int, Place] = {}
    all_passages = all_length = 0
    filled = select(db, "SELECT partition, place, status, form, passages, length FROM partitions WHERE notes")
    for partition, key, status, form, passages, length in filled:
        if status in filter.statuses and form in filter.forms and filter.readable(place := schema.decode_place(key)):
            partitions[partition] = place
            all_passages += passages
            all_length += length
    tests, values = _tests(filter)
    values["partitions"] = schema.as_json(partitions)
    condition = "".join(f" AND {check}" for check, _ in tests) + ("" if filter.with_talk else f" AND {NOT_TALK}")

    fewest, source = max(FEW, all_passages // 8), None
    for _, selection in tests:
        size = db.execute(f"SELECT count(*) FROM ({selection} LIMIT :most)", values | {"most": fewest}).get
        if size < fewest:
            fewest, source = size, selection
    origin = f"({source}) CROSS JOIN notes USING (note) WHERE true" if source else f"notes WHERE {IN_PARTITIONS}"
    notes = f"SELECT note, partition, age FROM {origin} {condition}"
    return Scope(partitions, all_passages, all_length, condition, notes, fewest if source else None, values)


def _tests(filter: Filter) -> tuple[list[tuple[str, str]], dict[str, str]]:
    """Each part of the filter twice: as a check on one note, and as a selection of the notes that pass it."""
    if len(filter.tags) > MOST_TAGS:
        raise Invalid(f"A filter takes at most {MOST_TAGS} tags, and this one has {len(filter.tags)}. Name fewer.")
    labels = schema.labels(
        kind=filter.kind, agents=[filter.agent], tags=filter.tags, thread=filter.thread, curation=filter.curation
    )
    values = {f"label{number}": label for number, label in enumerate(labels)}
    tests = [
        (
            f"EXISTS (SELECT 1 FROM labels WHERE (label, partition, note) = (:{name}, notes.partition, notes.note))",
            f"SELECT note FROM labels WHERE label = :{name} AND {IN_PARTITIONS}",
        )
        for name in values
    ]
    ranges = []
    if filter.since or filter.until:
        values["since"] = schema.time_key(filter.since) if filter.since else ""
        values["until"] = schema.time_key(filter.until) if filter.until else schema.AFTER_ALL_TIMES
        ranges.append("age >= :since AND age < :until")
    if filter.written_since:
        values["touched"] = schema.time_key(filter.written_since)
        ranges.append("touched >= :touched")
    return tests + [(check, f"SELECT note FROM notes WHERE {IN_PARTITIONS} AND {check}") for check in ranges], values
