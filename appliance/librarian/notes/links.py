"""`[[Links]]` between notes: where one leads, and what leads to a note."""

import dataclasses
import re
from pathlib import PurePosixPath
from typing import get_args

from appliance.core.access import Caller
from appliance.core.note import Note, Status
from appliance.index import links, lookup
from appliance.librarian.library import Library
from appliance.librarian.notes.read import Selection, build_filter
from appliance.notebook.layout import slug_of

# A target, a heading in it, and the words to show. In a shell's `[[ -f x ]]` a space follows the brackets.
LINK = re.compile(r"\[\[([^\s\[\]|#][^\n\[\]|#]{0,200})(#[^\n\[\]|]{0,200})?(?:\|([^\n\[\]]{1,200}))?\]\]")

_CODE = re.compile(r"(?s)```.*?```|`[^`\n]*`")
_SUFFIX = re.compile(r"\.(md|markdown)$", re.IGNORECASE)


def follow_link(library: Library, caller: Caller, target: str, *, beside: Note | None) -> Note | None:
    """A target is a note's id, file name, stable name or title. Of several, the one nearest to the link's own note."""
    among = dataclasses.replace(build_filter(library, caller, Selection()), statuses=get_args(Status))
    target = _SUFFIX.sub("", target.strip().rstrip("\\"))  # in a table, the bar before the words has a backslash
    if (named := lookup.get(library.index, target)) and caller.may_read(named.place):
        return named
    whole, stem = slug_of(target), slug_of(target.rpartition("/")[2])

    def measure(note: Note) -> tuple[object, ...]:
        file = slug_of(_SUFFIX.sub("", note.file))
        is_by_file = slug_of(PurePosixPath(note.file).stem) == stem
        is_near = (note.place == beside.place, note.agent == beside.agent) if beside else ()
        # Of the notes that were cut from one file, the first.
        age = note.written.timestamp() * (-1 if note.thread else 1)
        return note.status == "active", *is_near, is_by_file and file.endswith(whole), is_by_file, age

    found = [
        note
        for name in dict.fromkeys([target.rpartition("/")[2], target])
        for note in links.list_called(library.index, among, name)
        if slug_of(PurePosixPath(note.file).stem) == stem or whole in map(slug_of, _list_names(note))
    ]
    if (best := max(found, key=measure, default=None)) is None or best.status == "active":
        return best
    successor = lookup.get(library.index, lookup.last_successor(library.index, best) or "")
    return successor if successor and caller.may_read(successor.place) else best


def list_backlinks(library: Library, caller: Caller, note: Note) -> list[Note]:
    """The current notes and the history entries with a link that leads to this note, the newest first."""
    if note.form == "history":
        return []
    among = dataclasses.replace(build_filter(library, caller, Selection()), forms=("note", "plain", "history"))
    names = {name for one in (note, *lookup.predecessors(library.index, note.id)[-20:]) for name in _list_names(one)}
    slugs = set(map(slug_of, names))
    leads_here: dict[object, bool] = {}

    def has_link(other: Note) -> bool:
        for target in (link[1] for link in LINK.finditer(_CODE.sub("", other.body))):
            bare = _SUFFIX.sub("", target.strip().rstrip("\\"))
            if slugs.isdisjoint(map(slug_of, (bare, bare.rpartition("/")[2]))):
                continue
            if (key := (target, other.place, other.agent)) not in leads_here:
                found = follow_link(library, caller, target, beside=other)
                leads_here[key] = found is not None and found.id == note.id
            if leads_here[key]:
                return True
        return False

    others = {one.id: one for name in names for one in links.list_linking(library.index, among, name)}
    found = (one for one in others.values() if one.id != note.id and has_link(one))
    return sorted(found, key=lambda one: one.age_key, reverse=True)


def _list_names(note: Note) -> list[str]:
    return list(filter(None, [note.id, PurePosixPath(note.file).stem, note.name, note.given_title]))
