"""Bringing the problems up to date with the histories. Only new entries are read, and grouped with those like them."""

import functools
import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from appliance.core.names import new_id
from appliance.dream.models import NightModels
from appliance.dream.problems.labels import Labeller, name_reader
from appliance.dream.problems.mentions import MentionFinder
from appliance.dream.waiting import find_waiting
from appliance.index import logs
from appliance.index.changed import count_records, list_changed
from appliance.index.logs import Log
from appliance.librarian.library import Library
from appliance.nervous import problems as store
from appliance.nervous.problems import Stored

LOGS_AT_ONCE = 50  # in one transaction
NEW_AT_ONCE = 2000  # mentions; with the related ones, they bound the child's memory
MOST_RELATED = 1500
RELATED_BY_ONE_TERM = 40


def update_problems(library: Library, models: NightModels, out_of_time: Callable[[], bool]) -> None:
    """What it stores follows from the histories alone, which no dream changes. Raises `ModelUnavailable`."""
    if not count_records(library.index, "entries"):
        _forget_gone(library)
        return
    try:
        embedder = library.require_embedder("The search for problems waits for the embedder.")
        reader = name_reader(embedder)
        unread = functools.partial(store.find_unread, library.nervous, reader)
        if (entries := find_waiting(library, f"problems {reader}", "entries", unread)) and not out_of_time():
            finder = MentionFinder(Labeller(library, models, embedder))
            _read_logs(library, finder, reader, logs.list_logs(library.index, entries), out_of_time)
    finally:
        _forget_gone(library)
    while not library.closing.is_set() and (new := store.load_waiting(library.nervous, reader, NEW_AT_ONCE)):
        related = store.load_related(library.nervous, reader, new, for_each=RELATED_BY_ONE_TERM, most=MOST_RELATED)
        groups = models.run(_group, new + related)
        store.store_groups(library.nervous, *_name_groups(new + related, groups, is_all=len(related) < MOST_RELATED))
        if out_of_time():
            break


def _forget_gone(library: Library) -> None:
    """Once all the entries have been read, the counts differ only if some that were read are gone."""
    if store.count_entries_read(library.nervous) not in (0, count_records(library.index, "entries")):
        standing = (entry for entry, _ in list_changed(library.index, "entries"))
        if gone := store.load_entries_read(library.nervous).keys() - set(standing):
            store.forget_entries(library.nervous, gone)


def _read_logs(
    library: Library, finder: MentionFinder, reader: str, waiting: Sequence[Log], out_of_time: Callable[[], bool]
) -> None:
    in_time = itertools.takewhile(lambda _: not out_of_time(), waiting)
    judged = ((log, list(finder.find(logs.read_lines(library.index, log)))) for log in in_time)
    while batch := list(itertools.islice(judged, LOGS_AT_ONCE)):
        entries = {entry: text_hash for log, _ in batch for entry, text_hash in log.entries.items()}
        store.store_mentions(library.nervous, entries, reader, [one for _, found in batch for one in found])


def _name_groups(
    stored: Sequence[Stored], groups: Sequence[list[int]], *, is_all: bool
) -> tuple[dict[int, str | None], dict[str, str]]:
    """Each mention's problem, and the problems that have become part of others.

    A problem's id goes to the group that has most of its mentions. A mention in no group leaves its problem, unless
    no group has that: of a long history this is only a part, and may be too little to show it.
    """
    mentions = {one.number: one.mention for one in stored}
    problems = {number: mention.problem for number, mention in mentions.items()}
    shares: dict[str, Counter[int]] = defaultdict(Counter)
    for at, group in enumerate(groups):
        for problem in filter(None, map(problems.get, group)):
            shares[problem][at] += 1
    heirs: dict[int, list[str]] = defaultdict(list)
    for problem in sorted(shares, key=lambda problem: (-shares[problem].total(), problem)):
        heirs[shares[problem].most_common(1)[0][0]].append(problem)
    merged = {problem: claims[0] for claims in heirs.values() for problem in claims[1:]}
    problems = {number: None if is_all or problem in shares else problem for number, problem in problems.items()}
    taken = {*shares, *problems.values()}
    for at, group in enumerate(groups):
        first = min((mentions[number] for number in group), key=lambda mention: (mention.order, mention.entry))
        seeded = new_id(f"problem {first.entry} {first.statement}")  # the same again, should nervous.db be lost
        problems |= dict.fromkeys(group, heirs[at][0] if heirs[at] else new_id() if seeded in taken else seeded)
    return problems, merged


def _group(stored: Sequence[Stored]) -> list[list[int]]:
    """This runs in the child."""
    from appliance.dream.problems.group import group_mentions

    return group_mentions(stored)
