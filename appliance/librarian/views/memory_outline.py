"""Laying out the notes of a `MEMORY.md`: imported files as they stood, and the rest by kind and subject."""

import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from appliance.core.note import Note
from appliance.core.outline import without_bullet
from appliance.core.place import Place
from appliance.core.text import without_markup
from appliance.index.logs import Line
from appliance.librarian.library import Library
from appliance.librarian.reviews.open_questions import find_open_about
from appliance.librarian.views.excerpts import as_item, clip
from appliance.librarian.views.markdown import inline
from appliance.librarian.views.terms import keywords, phrases, subject_text

SECTIONS = {
    "decision": "Decisions",
    "preference": "Preferences",
    "fact": "Facts",
    "task": "Open tasks",
    "document": "Files to open when needed",
    "extracted": "Extracted from the histories",
    "line": "Single lines from the histories",
}
FILE_LINE_TOKENS = 250  # its author chose every word
SHARE_OF_HEADINGS = 0.1  # of the room, for naming a file's sections that did not fit
LINE_TOKENS = 90
SHORT_LIST = 7  # lines that are read at a glance, without subjects
FEWEST_NAMED = 3  # notes that make a subject of a name; two do of a heading or a tag

_ONLY_MARKUP = re.compile(r"(?m)^\s*(?:```|~~~).*$|^[\s|:-]*$")
# The time of day, a date or an emoji before a heading.
_DECORATION = re.compile(r"^(?:\W|\d\d?:\d\d|\d{4}-\d\d-\d\d)+")
# Headings that tell when or how something was written down, and not what it is about.
_SAYS_NOTHING = re.compile(
    r"(?:(?:early|late|morning|afternoon|evening|night|session|status|update|log|summary|heartbeat|miscellaneous|daily"
    r"|notes?|memory|key|facts?|decisions?|preferences?|lessons?|learned|sonstiges|杂项|其他|备注|その他|メモ)s?[\W\d]*)+",
    re.IGNORECASE,
)


class Entry(NamedTuple):
    line: Line
    section: str  # a key of `SECTIONS`, or "file" for a line of an imported file that is shown as it stood
    position: int = 0  # in that file


@dataclass(frozen=True)
class _Item:
    heading: str  # what the note stands under, unless that only repeats its text
    text: str
    disputed: bool
    tail: str
    subjects: dict[str, tuple[int, str]]  # by key: 0 for a heading, 1 for a tag, 2 for a name; and the spelling


class Outline:
    """`entries` has the most important first. `total` counts the notes that might be shown, and `known` those that the
    reader has before it already."""

    def __init__(
        self, library: Library, project: str | None, entries: Sequence[Entry], *, total: int, known: int, tokens: int
    ) -> None:
        self._library = library
        self._project = project
        self._entries = entries
        self._total = total
        self._known = known
        self._tokens = tokens
        self._item = functools.cache(lambda at: _build_item(library, entries[at]))
        self._bullet = functools.cache(lambda at: _build_bullet(library, entries[at].line))
        self._files: dict[tuple[Place, str, str], list[int]] = defaultdict(list)
        for at, entry in sorted(enumerate(entries), key=lambda each: each[1].position):
            if entry.section == "file":
                note = entry.line.entry
                self._files[note.place, note.agent, note.file].append(at)

    def render(self, count: int) -> str:
        """With so many of the entries."""
        shown, project = self._entries[:count], self._project
        level = "##" if project else "###"
        sections: dict[tuple[Place, str], list[int]] = defaultdict(list)
        for at, entry in enumerate(shown):
            sections[entry.line.entry.place, entry.section].append(at)
        parts = [f"# Memory: {inline(project)}" if project else "# Memory"]
        for place in sorted({place for place, _ in sections}, key=lambda place: place.project or ""):
            if project is None:
                parts.append(f"## {inline(place.project or 'For every project')}")
            for key in sorted(key for key in self._files if key[0] == place):
                parts += self._render_file(self._files[key], count, level)
            for section, heading in SECTIONS.items():
                if items := [self._item(at) for at in sections.get((place, section), ())]:
                    parts += [f"{level} {heading}", "\n".join(_listed(items))]
        if self._known:
            parts.append("What came from your own MEMORY.md is not repeated here. commonplace/MEMORY.md has it too.")
        if more := self._total - len({entry.line.entry.id for entry in shown}):
            parts.append(f"Search finds {more} more {'note' if more == 1 else 'notes'}.")
        return "\n\n".join(parts if parts[1:] else [*parts, "Nothing yet."]) + "\n"

    def _render_file(self, file: list[int], count: int, level: str) -> Iterator[str]:
        """Under its own headings, which stand below the box's. One id opens a whole section."""
        lines = {at: self._entries[at].line for at in file if at < count}
        if not lines:
            return
        newest = max((line.entry for line in lines.values()), key=lambda note: note.created)
        day = self._library.clock.local(newest.created).date()
        yield f"{level} From {inline(newest.agent)}'s {inline(newest.file)} ({day})"
        above: tuple[str, ...] = ()
        for headings, group in itertools.groupby(lines, lambda at: lines[at].headings):
            under = list(group)
            bullets = [self._bullet(at) for at in under]
            opening, newline, nested = bullets[0].partition("\n")
            bullets[0] = f"{opening} (`{lines[under[0]].entry.id}`){newline}{nested}"
            new = [
                f"{(level + '#' * (depth + 1))[:6]} {inline(heading)}"
                for depth, heading in enumerate(headings)
                if above[: depth + 1] != headings[: depth + 1] or depth + 1 == len(headings)
            ]
            yield "\n".join([*new, *bullets])
            above = headings
        named = {heading for line in lines.values() for heading in line.headings}
        others = dict.fromkeys(
            last for at in file for last in self._entries[at].line.headings[-1:] if last not in named
        )
        if others:
            room = int(self._tokens * SHARE_OF_HEADINGS / len(self._files))
            yield f"Its other sections, the last first: {clip(inline('; '.join(reversed(others))), room)}"


def _build_bullet(library: Library, line: Line) -> str:
    """With what is nested in it, and with a row of a table as an item."""
    rows = [row for row in clip(line.text, FILE_LINE_TOKENS).splitlines() if not _ONLY_MARKUP.fullmatch(row)]
    first, *others = rows or [line.text[:80]]
    items = [_row(first.strip())]
    for row in others:
        if without_bullet(row) != row.strip() or row.lstrip().startswith("|"):
            items.append(_row(without_bullet(row)))
        else:
            items[-1] += f" / {row}"
    warning = "DISPUTED: " * ("conflict" in find_open_about(library, line.entry))
    return "- " + "\n  - ".join(map(as_item, [warning + items[0], *items[1:]]))


def _build_item(library: Library, entry: Entry) -> _Item:
    library.give_way()
    note = entry.line.entry
    disputed = "conflict" in find_open_about(library, note)
    tail = f"({library.clock.local(note.created):%Y-%m-%d}, `{note.id}`)"
    if entry.section == "document":
        title = without_markup(note.title)
        named = title if title.startswith(note.file) else f"{note.file}: {title}"
        return _Item("", clip(named, LINE_TOKENS), disputed, tail, {})
    body = _ONLY_MARKUP.sub("", entry.line.text[:2000])
    sentences = [_row(line) for line in without_markup(body).splitlines() if line]
    heading = _DECORATION.sub("", without_markup(note.given_title or "").rpartition(" › ")[2])[:80].rstrip(":：")
    heading = "" if _SAYS_NOTHING.fullmatch(heading) else heading
    if sentences[1:] and sentences[0].casefold() == heading.casefold():
        del sentences[0]
    text = " ".join(line if re.search(r"[.!?:;,。！？：]$", line) else f"{line};" for line in sentences)
    text = text.removesuffix(";") or note.body
    subjects = {name.casefold(): (2, name) for name in _names(note)}
    subjects |= {tag.casefold(): (1, tag) for tag in note.tags if ":" not in tag}
    if keywords(heading):
        subjects[heading.casefold()] = (0, heading)
    # A section leans on its heading, while a note's title often only repeats its text.
    adds = entry.section == "extracted" or len(keywords(heading) - keywords(text)) * 2 > len(keywords(heading))
    return _Item(heading if adds else "", clip(text, LINE_TOKENS), disputed, tail, subjects)


def _row(line: str) -> str:
    """A table's row as its cells; any other line as it is."""
    return ", ".join(cell.strip() for cell in line.strip("|").split("|")) if line[:1] == line[-1:] == "|" else line


def _names(note: Note) -> Iterator[str]:
    """Runs of capitalised words. One word alone counts only where no sentence starts with it."""
    text = subject_text(note)
    marked = re.sub(r"(?<=[\w,]) ", "\0", text)  # the spaces within a sentence
    for spelling in phrases(text).values():
        if all(word[0].isupper() for word in spelling.split()) and (" " in spelling or f"\0{spelling}" in marked):
            yield spelling


def _listed(lines: list[_Item]) -> Iterator[str]:
    """Lines of one subject stand together, where the most important of them would stand."""
    subject_of = _subjects(lines)
    groups: dict[str | int, list[_Item]] = defaultdict(list)
    for number, line in enumerate(lines):
        groups[subject_of.get(number, number)].append(line)
    for subject, group in groups.items():
        if isinstance(subject, str):
            yield f"- **{inline(subject)}**"
        for line in group:
            heading = f"{line.heading}: " if line.heading.casefold() not in ("", str(subject).casefold()) else ""
            said = as_item(f"{'DISPUTED: ' * line.disputed}{heading}{line.text}")
            yield f"{'  ' * isinstance(subject, str)}- {said} {line.tail}"


def _subjects(lines: list[_Item]) -> dict[int, str]:
    """Shared headings come before tags, and tags before names; then the larger group, and the fuller name."""
    sharing: dict[str, list[int]] = defaultdict(list)
    for number, line in enumerate(lines):
        for key, (rank, _) in line.subjects.items():
            if rank == 0 or len(lines) > SHORT_LIST:
                sharing[key].append(number)
    best = {key: min(lines[number].subjects[key] for number in numbers) for key, numbers in sharing.items()}
    subject_of: dict[int, str] = {}
    for key in sorted(sharing, key=lambda key: (best[key][0], -len(sharing[key]) * len(key.split()), key)):
        rank, spelling = best[key]
        free = [number for number in sharing[key] if number not in subject_of]
        everywhere = rank > 0 and len(sharing[key]) > 0.6 * len(lines)  # then it tells nothing apart
        if len(free) >= (FEWEST_NAMED if rank == 2 else 2) and not everywhere:
            subject_of |= dict.fromkeys(free, spelling)
    return subject_of
