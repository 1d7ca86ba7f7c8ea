"""Sorting a file's entries into those that are here already, edits of earlier ones, and new ones."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from msgspec.structs import replace

from appliance.core.access import OWNER_AGENT
from appliance.core.errors import CommonplaceError, Forbidden
from appliance.core.files import digest
from appliance.core.names import new_id
from appliance.core.note import Note, derive_title
from appliance.exchange import seen
from appliance.exchange.drafting import Bringing, content_of, drafted, id_for
from appliance.exchange.edits import edits
from appliance.exchange.entries import Entry, Reading
from appliance.exchange.plan import Move, Plan
from appliance.index import lookup
from appliance.librarian.holding import all_text, held_notice, is_purged
from appliance.notebook import layout

_UNIQUE_KEY = 16  # characters; an id as long as this names its record in any file
_LONGEST_GROWTH = 200  # lines


@dataclass(frozen=True)
class Draft:
    entry: Entry
    note: Note


def plan_entries(plan: Plan, bringing: Bringing, reading: Reading, *, where: str, modified: datetime) -> None:
    """`where` tells this file from every other that the caller imports."""
    sources: dict[tuple[str, str], dict[str, Draft]] = defaultdict(dict)
    history = []
    for entry in reading.entries:
        try:
            draft = Draft(entry, drafted(bringing, reading, entry, modified))
        except CommonplaceError as error:
            reading.remark("refused", error.detail, entry.line)
            continue
        if is_purged(plan.library, all_text(draft.note)):
            reading.remark("skipped", "It holds text that the owner has purged.", entry.line)
        elif entry.history:
            history.append(draft)
        else:
            file = "" if reading.format in ("mem0", "notes") and len(entry.key or "") >= _UNIQUE_KEY else where
            drafts = sources[_source(bringing, draft, file), _source(bringing, draft, where)]
            content = content_of(draft.note, entry)
            plan.unchanged += content in drafts
            drafts.setdefault(content, draft)
    for (source, in_this_file), drafts in sources.items():
        if source == in_this_file:
            _plan_source(plan, bringing, reading, source, drafts)
        elif _is_as_before(
            plan, in_this_file, drafts
        ):  # or two dumps of one record would supersede each other by turns
            plan.unchanged += len(drafts)
        else:
            plan.seen[in_this_file] = _plan_source(plan, bringing, reading, source, drafts)
    _plan_history(plan, reading, history)


def _source(bringing: Bringing, draft: Draft, file: str) -> str:
    named = (bringing.author, draft.note.held_for or draft.note.place.folder, file, draft.entry.key)
    return digest(ascii(named).encode())[:16]


def _is_as_before(plan: Plan, source: str, drafts: dict[str, Draft]) -> bool:
    before = seen.recall(plan.library, source).notes
    return before.keys() == drafts.keys() and all(map(plan.find, before.values()))


def _plan_source(plan: Plan, bringing: Bringing, reading: Reading, source: str, drafts: dict[str, Draft]) -> seen.Seen:
    before = plan.seen.get(source) or seen.recall(plan.library, source)
    known = {content: note for content, note_id in before.notes.items() if (note := plan.find(note_id))}
    earlier_selves = dict(_earlier_selves(known, drafts, ordered=before.ordered))
    now: dict[str, str] = {}
    for content, draft in drafts.items():
        old = earlier_selves.get(content)
        if old and not (lookup.get(plan.library.index, old.id) and _may_supersede(bringing, old)):
            old = None
        there, note_id = (known[content], "") if content in known else _twin(plan, content, draft, edited=bool(old))
        if there:
            now[content] = there.id
            if old and old.id != there.id:
                plan.add(Move(reading.path, [there], supersedes=old, is_there=True))
            else:
                plan.unchanged += 1
            continue
        note = replace(draft.note, id=note_id, origin=seen.origin(source, content), supersedes=(old.id,) if old else ())
        words = "held" if note.held_for else note.name or _file_words(draft)
        path = layout.path_for(plan.library.notebook, note.place, words, note.id)
        path = plan.free_path(path if note.status == "active" else layout.archived(path), note.id)
        plan.add(Move(reading.path, [plan.stamped(replace(note, path=path))], supersedes=old))
        now[content] = note.id
        if note.held_for:
            reading.remark("held", held_notice(note), draft.entry.line)
    if not before.ordered or list(now.items()) != list(before.notes.items()):
        plan.seen[source] = seen.Seen(now)
    return seen.Seen(now)


def _file_words(draft: Draft) -> str:
    title = draft.note.given_title
    return title if title and draft.entry.key else f"{(title or '')[-24:]} {derive_title(draft.note.body)}"


def _earlier_selves(known: dict[str, Note], drafts: dict[str, Draft], *, ordered: bool) -> Iterator[tuple[str, Note]]:
    """For each edited entry, by its content, the note that it was. An entry that is still there is no one's."""
    gone = [content for content in known if content not in drafts]
    new = [content for content in drafts if content not in known]
    if not (gone and new):
        return
    if drafts[new[-1]].entry.key:
        yield new[-1], known[gone[-1]]
        return
    stretches: dict[str | None, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, contents in enumerate((list(known), list(drafts))):
        after = None
        for content in contents:
            if content not in known or content not in drafts:
                stretches[after][side].append(content)
            elif ordered:
                after = content
    for gone, new in stretches.values():
        for was, now in edits([known[content] for content in gone], [drafts[content].note for content in new]):
            yield new[now], known[gone[was]]


def _may_supersede(bringing: Bringing, old: Note) -> bool:
    """A note that another agent brought first is that agent's to change."""
    caller = bringing.caller
    try:
        caller.require_write(old.place, old.kind)
    except Forbidden:
        return False
    is_own = caller.owner or old.agent in (caller.agent, OWNER_AGENT)
    return is_own and old.status == "active" and old.form == "note"


def _twin(plan: Plan, content: str, draft: Draft, *, edited: bool) -> tuple[Note | None, str]:
    """The note that this entry already is, or else the id that it gets."""
    note = draft.note
    if note.id and not plan.find(note.id):
        return None, note.id
    turn, last = 0, None
    while found := plan.find(id_for(content, turn)):
        turn, last = turn + 1, found
    if last and (last.status == "active" or not edited):
        return last, ""
    own = [found] if note.id and not edited and (found := plan.find(note.id)) else []
    for other in (*own, *(() if edited else lookup.with_body(plan.library.index, note.place, note.body))):
        written_directly = other.origin is None or other.id == note.id
        if written_directly and (other.title, other.body, other.kind) == (note.title, note.body, note.kind):
            return other, ""
    return None, id_for(content, turn)


def _plan_history(plan: Plan, reading: Reading, drafts: list[Draft]) -> None:
    """A history only grows: an entry that has gained lines brings those, and one that was reworded comes again."""
    times: Counter[str] = Counter()
    bodies = {draft.note.body for draft in drafts}
    files: dict[str, list[Note]] = defaultdict(list)
    for draft in drafts:
        note = draft.note
        times[first := _entry_id(note, note.body, note.agent, 1)] += 1
        note_id = note.id or _entry_id(note, note.body, note.agent, times[first])
        if plan.find(note_id) or _is_recorded(plan, note, note.body, times[first]):
            plan.unchanged += 1
            continue
        lines = note.body.split("\n")
        for cut in range(len(lines) - 1, max(0, len(lines) - _LONGEST_GROWTH), -1):
            if (head := "\n".join(lines[:cut])) not in bodies and _is_recorded(plan, note, head, 1):
                is_nested = lines[cut].lstrip().startswith(("- ", "|"))
                note = replace(note, body="\n".join(lines[:is_nested] + lines[cut:]).strip())
                break
        if note.held_for:
            reading.remark("held", held_notice(note), draft.entry.line)
        path = f"agents/{note.agent}/history/imported/{note.created:%Y-%m-%d}.md"
        files[path].append(plan.stamped(replace(note, id=note_id)))
    for path, entries in files.items():
        plan.add_history(reading, path, entries)


def _is_recorded(plan: Plan, note: Note, body: str, time: int) -> bool:
    """The owner may have imported this agent's files before it began to sync them."""
    return any(plan.find(_entry_id(note, body, agent, time)) for agent in {note.agent, OWNER_AGENT})


def _entry_id(note: Note, body: str, agent: str, time: int) -> str:
    return new_id(ascii(("import", agent, note.place.folder, f"{note.created:%F %R}", note.given_title, body, time)))
