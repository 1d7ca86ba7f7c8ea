"""The histories as the night reads them: log by log, in sections.

A log is one imported daily file, which is stored as a record for each bullet, or one entry that an agent has written.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from appliance.core.note import Note
from appliance.core.outline import split_blocks
from appliance.index import schema
from appliance.index.database import select
from appliance.index.passages import BETWEEN_HEADINGS, without_inline_data
from appliance.index.scope import NOT_TALK
from appliance.index.search.sections import headings_in, in_file_order
from appliance.index.store import Index

SECTION_BYTES = 1600  # with more, a section is read as the ones under it, or else block by block

_IN_LOGS = f"""
    WITH named AS (
        SELECT note, partition, list_key FROM json_each(?) CROSS JOIN notes ON notes.id = value
        CROSS JOIN partitions USING (partition) WHERE (status, form) = ('active', 'history') AND {NOT_TALK}
    )
    SELECT id, text_hash, partition, list_key, age FROM (SELECT note FROM named WHERE list_key IS NULL)
    CROSS JOIN notes USING (note)
    UNION ALL SELECT id, text_hash, partition, list_key, age FROM (SELECT DISTINCT partition, list_key FROM named)
    CROSS JOIN notes INDEXED BY notes_by_list USING (partition, list_key)
    ORDER BY age DESC
"""


class Log(NamedTuple):
    entries: dict[str, str]  # the text hash of each, by its id


class Line(NamedTuple):
    """A bullet with what is nested in it, a paragraph or a table."""

    entry: Note
    headings: tuple[str, ...]
    text: str


class Section(NamedTuple):
    headings: tuple[str, ...]  # those above all of its lines
    lines: tuple[Line, ...]
    is_whole_log: bool = False

    @property
    def entries(self) -> list[Note]:
        return list({line.entry.id: line.entry for line in self.lines}.values())

    @property
    def text(self) -> str:
        """As markdown. An import drops the marks of a list, so several lines under one heading get them back."""
        parts = []
        for headings, group in itertools.groupby(self.lines, lambda line: line.headings):
            texts = [line.text for line in group]
            under = "\n".join(map(_as_item, texts)).strip() if len(texts) > 1 else texts[0]
            heading = BETWEEN_HEADINGS.join(headings[len(self.headings) :])
            parts.append(f"### {heading}\n{under}" if heading else under)
        return "\n\n".join(parts)


def list_logs(index: Index, entries: Iterable[str]) -> list[Log]:
    """The whole logs that these entries are in, the one that is dated latest first. Captured talk is no log."""
    logs: dict[object, Log] = {}
    with index.reading(slow=True) as db:
        for entry_id, text_hash, partition, list_key, _ in db.execute(_IN_LOGS, (schema.as_json(entries),)):
            log = logs.setdefault(entry_id if list_key is None else (partition, list_key), Log({}))
            log.entries[entry_id] = text_hash
    return list(logs.values())


def list_latest_logs(index: Index, entries: int) -> list[Log]:
    """Those that the latest so many entries are in."""
    with index.reading(slow=True) as db:
        found = select(
            db,
            "SELECT id FROM partitions CROSS JOIN notes INDEXED BY notes_by_age USING (partition)"
            f" WHERE (status, form) = ('active', 'history') AND {NOT_TALK} ORDER BY age DESC LIMIT ?",
            (entries,),
        )
    return list_logs(index, (entry for (entry,) in found))


def read_lines(index: Index, log: Log) -> list[Line]:
    """In the order of the file. Credentials are masked, unless the entry is private."""
    with index.reading(slow=True) as db:
        found = select(
            db,
            "SELECT note, record FROM notes JOIN records USING (note) WHERE id IN (SELECT value FROM json_each(?))"
            " ORDER BY written, id",
            (schema.as_json(log.entries),),
        )
        near_start = in_file_order(db, found[0][0]) if len(found) > 1 else []
    places = {number: place for place, number in enumerate(near_start)}
    entries = (schema.decode_note(row[1]) for row in sorted(found, key=lambda row: places.get(row[0], len(places))))
    return [line for entry in entries for line in _split_entry(entry)]


def split_sections(lines: Sequence[Line], depth: int = 0, *, most: int = SECTION_BYTES) -> Iterator[Section]:
    """The largest headed parts of a log that are short enough, so that a cause and a fix stay with their problem."""
    if not lines:
        return
    if depth == 0 and len(lines) > 1 and _has_title(lines):
        depth = 1
    for headings, group in itertools.groupby(lines, lambda line: line.headings[: depth + 1]):
        under = tuple(group)
        is_headed = len(headings) > depth
        # Bullets under no heading of their own are as likely to be unrelated as not, unless one entry has them all.
        belongs_together = is_headed or depth > 1 or len({line.entry.id for line in under}) == 1
        if belongs_together and sum(len(line.text.encode()) for line in under) <= most:
            yield Section(_shared_headings(under), under, is_whole_log=depth == 0 and len(under) == len(lines))
        elif is_headed:
            yield from split_sections(under, depth + 1, most=most)
        else:
            yield from (Section(headings, (line,)) for line in under)


def _has_title(lines: Sequence[Line]) -> bool:
    """Whether one heading stands above all of a daily file, and so above unrelated things."""
    is_one_entry = lines[0].entry is lines[-1].entry
    has_subheadings = any(line.headings[1:] for line in lines)
    return not is_one_entry and has_subheadings and len({line.headings[:1] for line in lines}) == 1


def _shared_headings(lines: Sequence[Line]) -> tuple[str, ...]:
    levels = zip(*(line.headings for line in lines), strict=False)
    return tuple(level[0] for level in itertools.takewhile(lambda level: len(set(level)) == 1, levels))


def _split_entry(entry: Note) -> Iterator[Line]:
    above, body = headings_in(entry.given_title), without_inline_data(entry.body)
    if entry.is_imported_entry:  # an import has cut it already
        yield Line(entry, above, body)
    else:
        yield from (Line(entry, above + block.headings, block.text) for block in split_blocks(body) if block.text)


def _as_item(text: str) -> str:
    if text.startswith(("|", "```", "~~~")) or "\n|" in text or "\n```" in text:
        return f"\n{text}\n"
    return "- " + text.replace("\n", "\n  ")
