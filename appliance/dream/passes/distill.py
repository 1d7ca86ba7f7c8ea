"""The distilling pass: the few sections of the histories that are worth keeping become notes, word for word.

Search finds the rest in the history, so a wrong note costs more than a missed one.
"""

import functools
import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from appliance.core.errors import ModelUnavailable
from appliance.core.note import Note
from appliance.core.note_change import NoteChange
from appliance.core.text import normal_form
from appliance.dream.classify import embed_text, load_classifier
from appliance.dream.extract import EXAMPLES
from appliance.dream.extract.notes import build_note, is_fit
from appliance.dream.extract.retellings import Telling, find_earlier_notes, join_retellings
from appliance.dream.extract.routine import Recurrence
from appliance.dream.extract.worth import Worth, weigh
from appliance.dream.plan import Plan
from appliance.dream.view import View
from appliance.dream.waiting import find_waiting
from appliance.index import logs, lookup
from appliance.index.logs import Line, Log, Section
from appliance.librarian.library import Library
from appliance.nervous.examined import was_examined

MOST_ENTRIES = 20_000  # a night's share of a backlog
LOOK_BACK = 5_000  # entries that were examined before, to tell what recurs
FEW = 3  # a night makes at most so many notes of one agent's history, or one for each day that it reads
# The context's own record of its items, which are work in hand and not knowledge.
_BOOKKEEPING = {"instruction", "question", "finished", "expired", "cleared"}
_NO_EMBEDDER = "Distilling waits for the embedder."


def distill(view: View) -> Plan:
    library, plan = view.library, Plan()
    entries = find_waiting(library, view.pass_name, "entries")
    view.taken_up.update(entries)
    if not entries:
        return plan
    waiting = logs.list_logs(library.index, entries)
    latest = logs.list_latest_logs(library.index, LOOK_BACK + sum(len(log.entries) for log in waiting))
    earlier = (log for log in latest if view.taken_up.isdisjoint(log.entries))
    tonight = list(_read_logs(library, waiting, MOST_ENTRIES))
    recurrence = Recurrence()
    for _, sections in itertools.chain(tonight, _read_logs(library, earlier, LOOK_BACK)):
        for section in sections:
            recurrence.add(section)
    was_made = functools.partial(was_examined, library.nervous, view.pass_name)
    try:
        reader = _Reader(view, recurrence)
        tellings: list[Telling] = []
        examined: dict[str, Note] = {}
        for lines, sections in tonight:
            if view.out_of_time():
                break
            tellings += (one for one in reader.find_lasting(lines, sections) if not was_made(one.note.id))
            examined |= {line.entry.id: line.entry for line in lines}
        notes = _keep_few(_leave_out_known(library, tellings), examined.values())
    except ModelUnavailable as error:
        plan.trouble = error.detail
        return plan
    plan.examined = list(examined.values())
    plan.changes = [NoteChange("create", note, f"It was copied from {note.agent}'s history.") for note in notes]
    return plan


def _read_logs(
    library: Library, wanted: Iterable[Log], most_entries: int
) -> Iterator[tuple[list[Line], list[Section]]]:
    for log in wanted:
        if most_entries <= 0:
            return
        most_entries -= len(log.entries)
        lines = logs.read_lines(library.index, log)
        yield lines, list(logs.split_sections(lines))


class _Reader:
    def __init__(self, view: View, recurrence: Recurrence) -> None:
        self._library = view.library
        self._recurrence = recurrence
        self._embedder = view.library.require_embedder(_NO_EMBEDDER)
        self._load_classifier = functools.cache(lambda: load_classifier(view.library, view.models, EXAMPLES))

    def find_lasting(self, lines: Sequence[Line], sections: Iterable[Section]) -> Iterator[Telling]:
        kept = [line for line in lines if not _is_bookkeeping(line.entry)]
        for section in sections if len(kept) == len(lines) else logs.split_sections(kept):
            worth = self._weigh(section)
            if worth and is_fit(self._library, note := build_note(self._library, section, worth.kind)):
                said = tuple(line.text for line in section.lines if normal_form(line.text))
                yield Telling(note, worth.score, worth.vector, said)

    def _weigh(self, section: Section) -> Worth | None:
        if section.lines[0].entry.is_recorded_decision:
            return Worth(float("inf"), "decision", embed_text(self._embedder, "".join(section.headings), section.text))
        return weigh(section, self._recurrence, self._embedder, self._load_classifier())


def _is_bookkeeping(entry: Note) -> bool:
    return (entry.given_title or "").lower().startswith(tuple(_BOOKKEEPING & set(entry.tags)))


def _leave_out_known(library: Library, tellings: Sequence[Telling]) -> Iterator[Telling]:
    """A telling takes the place of an earlier one that a dream extracted, and gives way to any other note."""
    embedder = library.require_embedder(_NO_EMBEDDER)
    replaced: set[str] = set()
    for telling in join_retellings(tellings, embedder):
        if lookup.get(library.index, telling.note.id):
            continue
        earlier = find_earlier_notes(library, telling, embedder)
        standing = [note for note in earlier if not (note.is_as_distilled and note.status == "superseded")]
        if len(earlier) > len(standing) == 0:
            continue
        if all(note.id not in replaced and _gives_way(library, note, telling.note) for note in standing):
            replaced.update(note.id for note in standing)
            yield telling._replace(note=replace(telling.note, supersedes=tuple(note.id for note in standing)))


def _gives_way(library: Library, old: Note, new: Note) -> bool:
    is_untouched = old.is_as_distilled and not (old.endorsed or old.also_by or library.decisions.has_restored(old))
    is_older = (old.created, len(old.body)) < (new.created, len(new.body))
    return is_untouched and is_older and (old.status, old.place, old.agent) == ("active", new.place, new.agent)


def _keep_few(tellings: Iterable[Telling], examined: Iterable[Note]) -> list[Note]:
    """The best of each agent's. A decision that it recorded as one is always kept."""
    days = Counter(agent for agent, _ in {(entry.agent, entry.created.date()) for entry in examined})
    taken: Counter[str] = Counter()
    kept = []
    for telling in sorted(tellings, key=lambda one: -one.score):
        agent = telling.note.agent
        if telling.score == float("inf"):
            kept.append(telling.note)
        elif taken[agent] < max(FEW, days[agent]):
            taken[agent] += 1
            kept.append(telling.note)
    return kept
