"""The briefing: what an agent that wakes knowing nothing should know first."""

import contextlib
import dataclasses
import functools
import itertools
from collections import Counter
from datetime import datetime

import msgspec
from msgspec.structs import replace

from appliance.client.credentials import mask
from appliance.client.text_files import decode
from appliance.core import files
from appliance.core.access import Caller
from appliance.core.errors import Conflict, Invalid, StorageFailed
from appliance.core.note import Form, Note
from appliance.core.place import place_named
from appliance.index import lookup, schema
from appliance.index.logs import Line
from appliance.index.recent import list_news
from appliance.librarian.agents.briefing_budget import Piece, Queue, fit_briefing
from appliance.librarian.agents.briefing_teller import Teller
from appliance.librarian.agents.briefing_text import Briefing, Message, Part, Whispered
from appliance.librarian.agents.briefing_text import as_markdown as as_markdown
from appliance.librarian.agents.context import current_items, serve_item
from appliance.librarian.agents.last_days import list_last_days
from appliance.librarian.agents.read_history import gist
from appliance.librarian.agents.relevant import MOST_RELEVANT, QUERY_TOKENS, find_relevant
from appliance.librarian.agents.standing import list_standing
from appliance.librarian.agents.whispers import read_whisper
from appliance.librarian.board import events
from appliance.librarian.credentials.screen import mask_json
from appliance.librarian.library import Library
from appliance.librarian.problems import Problem, list_problems
from appliance.librarian.projects import unknown_project_notice
from appliance.librarian.search.notes_only import check_query
from appliance.librarian.views.excerpts import clip, filter_for_prompt
from appliance.librarian.views.lines import (
    as_line,
    group_files,
    group_sections,
    is_document,
    pick_current,
    split_record,
)
from appliance.nervous import runs
from appliance.nervous.events import Event
from appliance.notebook import task_file
from appliance.notebook.context_file import OPEN, Item
from appliance.notebook.marks import lines_of

DEFAULT_TOKENS = 2000
FEWEST_TOKENS = 300
MOST_TOKENS = 100_000

PIECES_FOR_A_PROBLEM = 6  # each takes long to describe, and a few are all that an agent can mind
WHOLE_SECTION = 110  # tokens; a small budget is better spent on a few of those than on many beginnings
LATEST_ITEMS = 3  # that stand in for a task
MOST_IMPORTERS = 3  # whose last days stand for what they have imported
MOST_OF_ONE = 0.7  # of the budget, for a part that is no news: there is always more of it


@dataclasses.dataclass(frozen=True)
class _Gathering:
    library: Library
    caller: Caller
    among: lookup.Filter
    teller: Teller
    most: int  # pieces of one part
    unread: Counter[Part] = dataclasses.field(default_factory=Counter)

    def queue(self, part: Part, share: float, sections: list[list[Line]], *, most: float = 1) -> Queue:
        return Queue(part, share, sections, functools.partial(self.teller.tell, part), most)

    def pick_current(self, notes: list[Note]) -> list[Note]:
        return pick_current(self.library, notes, self.among.readable)


def brief(
    library: Library,
    caller: Caller,
    *,
    task: str | None = None,
    project: str | None = None,
    tokens: int = DEFAULT_TOKENS,
    markdown_only: bool = False,
    starts_run: bool = True,
) -> Briefing:
    """It fits the budget both as JSON and as markdown; with `markdown_only`, it fills it as markdown.

    `task` says in words what the agent is about to do, or names a task of the project. With `starts_run` false, the
    call only looks, and the next briefing tells the same news.
    """
    briefing = compose_briefing(
        library, caller, task=task, project=project, tokens=tokens, markdown_only=markdown_only, starts_run=starts_run
    )
    served = [*briefing.relevant, *briefing.changed, *briefing.standing]
    served += briefing.whisper.notes if briefing.whisper else ()
    library.uses.count({note.id for note in served}, caller.agent, "served", library.clock.now())
    return briefing


def compose_briefing(
    library: Library,
    caller: Caller,
    *,
    task: str | None = None,
    project: str | None,
    tokens: int = DEFAULT_TOKENS,
    markdown_only: bool,
    starts_run: bool,
) -> Briefing:
    """It counts no note as used."""
    if not FEWEST_TOKENS <= tokens <= MOST_TOKENS:
        raise Invalid(f"`tokens` is {tokens}. Give a budget from {FEWEST_TOKENS} to {MOST_TOKENS:,}.")
    task = check_query(task) if task and task.strip() else None
    teller = Teller(library, width=max(tokens // 16, min(tokens // 8, WHOLE_SECTION), 50))
    at = _Gathering(library, caller, filter_for_prompt(library, caller, project), teller, min(tokens // 60, 100))
    since = _since(library, caller, project, starts_run=starts_run)
    items = [item for item in current_items(library, caller, caller.agent) if at.among.readable(item.place)]
    topic, whispered = read_whisper(library, caller) or ("", [])
    rules = "\n".join(lines_of(mask(decode(files.read(library.notebook / "RULES.md") or b"")[0]))).strip()
    own = {item.id for item in items}  # each is also an entry of its history
    teller.hear([*rules.splitlines(), *(item.text for item in items)], ids=own)
    open_items, settled = _context(at, items)
    state, working = _task(at, project, task)
    found = find_relevant(library, at.among, task or _present_work(items), width=teller.width, besides=own)
    relevant = teller.reserve("relevant", [*map(split_record, at.pick_current(working)), *found])
    overlooked = teller.reserve("whisper", list(map(split_record, at.pick_current(whispered))))
    new_notes = teller.reserve("changed", _changed(at, since, ("note", "plain")))
    standing = list_standing(library, at.among, caller.agent, most=at.most, width=teller.width * 3 // 2)
    queues = [
        Queue("context", 6, open_items, lambda item: _tell_item(at, item)),
        _inbox(at),
        Queue("task", 1, state, lambda text: Piece("task", text)),
        at.queue("relevant", 4 if task else 3, relevant),
        at.queue("standing", 3, standing, most=MOST_OF_ONE),
        _problems(at, project),
        at.queue("recent", 3, list_last_days(library, at.among, caller.agent, teller.width), most=MOST_OF_ONE),
        at.queue("whisper", 2, overlooked),
        at.queue("changed", 2, [one for one in new_notes if not is_document(one[0].entry)]),
        at.queue("changed", 1.5, _changed(at, since, ("history",))),
        at.queue("changed", 0.3, [one for one in new_notes if is_document(one[0].entry)]),
        Queue("context", 1.5, settled, lambda item: _tell_item(at, item)),
        at.queue("recent", 0, _last_turn(at)),
    ]
    blank = Briefing(
        agent=caller.agent,
        since=library.clock.local(since).replace(microsecond=0),
        rules=rules,
        whisper=Whispered(clip(topic, 40), []),
        notice=unknown_project_notice(library, caller, project),
    )
    return fit_briefing(blank, queues, +at.unread, tokens=tokens, markdown_only=markdown_only)


def _since(library: Library, caller: Caller, project: str | None, *, starts_run: bool) -> datetime:
    """Kept apart for each project and each reach of key, since a briefing on one tells nothing of another."""
    named = project and place_named(project, agent=caller.agent).label
    scope = msgspec.json.encode([named, caller.projects and sorted(caller.projects)]).decode()
    if starts_run and not caller.no_room:
        with contextlib.suppress(StorageFailed):  # a full disk is no reason to leave an agent unbriefed
            return runs.wake(library.nervous, caller.agent, scope, library.clock.now())
    return runs.wake(library.nervous, caller.agent, scope, library.clock.now(), record=False)


def _context(at: _Gathering, items: list[Item]) -> tuple[list[Item], list[Item]]:
    """What is open and what is settled, each the newest first."""
    open_items = [item for item in reversed(items) if item.section in (*OPEN, "other")]
    open_items.sort(key=lambda item: item.section != "in_progress")
    settled = [item for item in reversed(items) if item.section in ("decisions", "discussions")]
    at.unread["context"] += len(open_items[at.most :]) + len(settled[at.most :])
    return open_items[: at.most], settled[: at.most]


def _tell_item(at: _Gathering, item: Item) -> Piece:
    return Piece("context", serve_item(replace(item, text=clip(mask(item.text), at.teller.width))))


def _inbox(at: _Gathering) -> Queue:
    page = events.read_inbox_page(at.library, at.caller, limit=at.most)
    at.unread["inbox"] += page.next is not None

    def tell(event: Event) -> Piece:
        text = " ".join(filter(None, [event.body, msgspec.json.encode(event.data).decode() if event.data else None]))
        day, text = at.library.clock.local(event.created).date(), clip(text, at.teller.width)
        return Piece("inbox", Message(id=event.id, agent=event.agent, date=day, topic=event.topic, text=text))

    return Queue("inbox", 3, page.results, tell)


def _problems(at: _Gathering, project: str | None) -> Queue:
    """The open ones that have come up lately, those of the most days first."""
    most = max(at.most // PIECES_FOR_A_PROBLEM, 2)
    page = list_problems(at.library, at.caller, project=project, state="open", for_prompt=True, limit=most)
    at.unread["problems"] += page.next is not None

    def tell(problem: Problem) -> Piece:
        at.teller.hear([problem.title, problem.fix or ""], ids=())
        return Piece("problems", replace(problem, cites=problem.cites[:2]))

    return Queue("problems", 2, page.results, tell)


def _task(at: _Gathering, project: str | None, task: str | None) -> tuple[list[str], list[Note]]:
    """If the words are the name of a task: its live state and its latest working notes."""
    if project is None or task is None:
        return [], []
    try:
        place = place_named(project, task=task, agent=at.caller.agent)
        state = task_file.read(at.library.notebook, place)[1].state
    except (Invalid, Conflict):
        return [], []
    its_own = dataclasses.replace(at.among, readable=place.__eq__)
    notes, _ = lookup.list_page(at.library.index, its_own, limit=MOST_RELEVANT)
    return [clip(msgspec.json.encode(mask_json(state)).decode(), 2 * at.teller.width)] if state else [], notes


def _present_work(items: list[Item]) -> str:
    """The latest items in progress, or else the pending ones, each with a share of the query."""
    work = [item for item in items if item.section == "in_progress"] or [i for i in items if i.section == "pending"]
    latest = work[-LATEST_ITEMS:]
    return "\n".join(clip(item.text, QUERY_TOKENS // len(latest)) for item in reversed(latest))


def _changed(at: _Gathering, since: datetime, forms: tuple[Form, ...]) -> list[list[Line]]:
    """The authors take turns. An imported file is told in sections, and imported days as their author gets them."""
    library, is_history = at.library, forms == ("history",)
    among = dataclasses.replace(at.among, forms=forms, with_talk=not is_history)
    notes, total = list_news(library.index, among, since, library.clock.now(), reader=at.caller.agent, limit=at.most)
    unread = total - len(notes)
    notes = at.pick_current([note for note in notes if note.edited or at.caller.agent not in note.also_by])
    importers = list(dict.fromkeys(note.agent for note in notes if is_history and schema.list_key(note)))
    by_author: dict[str, list[list[Line]]] = {note.edited_by or note.agent: [] for note in notes}
    for agent in importers[:MOST_IMPORTERS]:
        by_author[agent] = list_last_days(
            library, dataclasses.replace(among, written_since=since), agent, at.teller.width
        )
        unread -= len({line.entry.id for section in by_author[agent] for line in section})
    latest = {gist(note) if is_history else note.id: note for note in reversed(notes)}
    others = (note for note in notes if latest[gist(note) if is_history else note.id] is note)
    for file in group_files(library, (note for note in others if note.agent not in importers[:MOST_IMPORTERS])):
        for section in group_sections(file) if schema.list_key(file[0].entry) else [file]:
            by_author[section[0].entry.edited_by or section[0].entry.agent].append(section)
    at.unread["changed"] += max(unread, 0)
    sections = [section for turn in itertools.zip_longest(*by_author.values()) for section in turn if section]
    return sorted(sections, key=lambda section: section[0].entry.is_distilled)


def _last_turn(at: _Gathering) -> list[list[Line]]:
    """Where the agent's last captured conversation ended."""
    until = at.library.clock.horizon()
    turns = dataclasses.replace(at.among, forms=("history",), agent=at.caller.agent, curation="captured", until=until)
    last = at.pick_current(lookup.list_page(at.library.index, turns, limit=1)[0])
    return [[as_line(turn)._replace(headings=("Your last conversation",))] for turn in last]
