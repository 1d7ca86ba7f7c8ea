"""Finding what a daily file adds to a history."""

from collections import Counter, defaultdict

from msgspec.structs import replace

from appliance.core.access import OWNER_AGENT
from appliance.core.names import new_id
from appliance.core.note import Note
from appliance.exchange.formats.entries import Reading
from appliance.exchange.imports.build_note import Draft, remark_on_credentials
from appliance.exchange.imports.plan import Plan
from appliance.librarian.agents.history import history_folder

_LONGEST_GROWTH = 200  # lines


def plan_history(plan: Plan, reading: Reading, drafts: list[Draft]) -> None:
    """A history only grows: an entry that has gained lines brings those, and one that was reworded comes again."""
    times: Counter[str] = Counter()
    bodies = {draft.note.body for draft in drafts}
    files: dict[str, list[Note]] = defaultdict(list)
    former_lines: dict[str, set[int | None]] = defaultdict(set)
    folders = {agent: history_folder(plan.library, agent) for agent in {draft.note.agent for draft in drafts}}
    for draft in drafts:
        note = draft.note
        if _is_recorded_formerly(plan, draft, former_lines):
            plan.unchanged += 1
            continue
        times[first := _entry_id(note, note.body, note.agent, 1)] += 1
        note_id = note.id or _entry_id(note, note.body, note.agent, times[first])
        if _is_there(plan, note_id, note.agent) or _is_recorded(plan, note, note.body, times[first]):
            plan.unchanged += 1
            continue
        lines = note.body.split("\n")
        for cut in range(len(lines) - 1, max(0, len(lines) - _LONGEST_GROWTH), -1):
            if (head := "\n".join(lines[:cut])) not in bodies and _is_recorded(plan, note, head, 1):
                is_nested = lines[cut].lstrip().startswith(("- ", "|"))
                note = replace(note, body="\n".join(lines[:is_nested] + lines[cut:]).strip())
                break
        remark_on_credentials(reading, note, draft.entry.line)
        path = f"{folders[note.agent]}/imported/{note.created:%Y-%m-%d}.md"
        files[path].append(plan.stamped(replace(note, id=note_id)))
    for path, entries in files.items():
        plan.add_history(reading, path, entries)


def is_in_history(plan: Plan, note: Note) -> bool:
    return _is_recorded(plan, note, note.body, 1)


def _is_recorded_formerly(plan: Plan, draft: Draft, lines: dict[str, set[int | None]]) -> bool:
    """`lines` has where each former entry has stood so far, since a file may repeat one."""
    for entry, note, _ in draft.formerly:
        first = _entry_id(note, note.body, note.agent, 1)
        if entry.history and first != _entry_id(draft.note, draft.note.body, note.agent, 1):
            lines[first].add(entry.line)
            if _is_recorded(plan, note, note.body, len(lines[first])):
                return True
    return False


def _is_recorded(plan: Plan, note: Note, body: str, time: int) -> bool:
    """The owner may have imported this agent's files before it began to sync them."""
    return any(_is_there(plan, _entry_id(note, body, agent, time), note.agent) for agent in (note.agent, OWNER_AGENT))


def _is_there(plan: Plan, entry_id: str, agent: str) -> bool:
    if entry := plan.find(entry_id):
        plan.rely_on(entry, agent)
    return entry is not None


def _entry_id(note: Note, body: str, agent: str, time: int) -> str:
    return new_id(ascii(("import", agent, note.place.folder, f"{note.created:%F %R}", note.given_title, body, time)))
