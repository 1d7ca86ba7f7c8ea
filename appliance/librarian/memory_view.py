"""`MEMORY.md`: the long-term memory at a glance, in a size that fits a prompt."""

from appliance.core.access import Caller
from appliance.core.note import Kind, Note
from appliance.core.tokens import estimate_tokens
from appliance.index import lookup
from appliance.librarian.library import Library
from appliance.librarian.reading import Selection, filter_for
from appliance.librarian.views import inline

SECTIONS: dict[Kind, str] = {
    "decision": "Decisions",
    "preference": "Preferences",
    "fact": "Facts",
    "task": "Open tasks",
}
CONSIDERED = 500  # the newest notes of each kind
LINE_LENGTH = 280


def memory_markdown(library: Library, caller: Caller, project: str | None = None, *, tokens: int) -> str:
    """The shared notes that matter most, of those the caller may read. The same notes give the same text."""
    notes: list[Note] = []
    for kind in SECTIONS:
        among = filter_for(library, caller, Selection(project=project, kind=kind))
        newest, _ = lookup.listing(library.index, among, limit=CONSIDERED)
        notes += [note for note in newest if note.place.area in ("global", "project")]
    heading = f"# Memory: {inline(project)}" if project else "# Memory"
    room = tokens - estimate_tokens(heading) - 40
    lines: dict[Kind, list[str]] = {kind: [] for kind in SECTIONS}
    for note in sorted(notes, key=_weight, reverse=True):
        line = _line(note, with_project=project is None)
        if (cost := estimate_tokens(line) + 1) <= room:
            room -= cost
            lines[note.kind].append(line)
    parts = [f"## {SECTIONS[kind]}\n\n" + "\n".join(items) for kind, items in lines.items() if items]
    if left_out := len(notes) - sum(map(len, lines.values())):
        parts.append(f"At least {left_out} more notes are found by search.")
    return "\n\n".join([heading, *(parts or ["Nothing yet."])]) + "\n"


def _weight(note: Note) -> tuple[object, ...]:
    return note.endorsed, note.kind in ("decision", "preference"), len(note.also_by), note.age_key


def _line(note: Note, *, with_project: bool) -> str:
    text = " ".join(note.body.split())
    text = text if len(text) <= LINE_LENGTH else text[:LINE_LENGTH] + "…"
    title = f"**{inline(note.given_title)}**: " if note.given_title else ""
    where = f"{inline(note.place.label or '')}, " if with_project else ""
    return f"- {title}{inline(text)} ({where}{note.created:%Y-%m-%d}, `{note.id}`)"
