"""Choosing each agent's whisper: the richest topic near its own work that it has been ignoring."""

import math
from collections.abc import Sequence
from datetime import timedelta

from appliance.core.access import Caller
from appliance.core.note import Note
from appliance.dream.topics.found import RECENT_DAYS, Cluster
from appliance.dream.topics.survey import keyholders
from appliance.index import lookup
from appliance.librarian.agents.whispers import read_whisper
from appliance.librarian.library import Library
from appliance.librarian.views.excerpts import has_expired
from appliance.nervous import runs, whispers

NOTES = 3  # to read; a topic with fewer that are new to the agent is not worth a whisper
ATTENTION = 0.2  # of a topic's notes: an agent that lately wrote or used so many is not ignoring it,
ENOUGH_ATTENTION = 3  # nor one that wrote or used this number
REST = timedelta(days=30)  # before a topic is whispered to the same agent again
UNTOLD = timedelta(days=14)  # how long a whisper waits for a briefing
CITING = 1000  # of an agent's latest records, whose citations count as use


def choose_whispers(library: Library, clusters: Sequence[Cluster]) -> None:
    library.uses.save()
    for agent, keys in keyholders(library).items():
        if any(_still_waits(library, key) for key in keys):
            continue
        near = [one for one in clusters if agent in one.near and any(key.may_read(one.place) for key in keys)]
        if best := near and _richest(library, agent, near):
            cluster, notes = best
            whisper = whispers.Whisper(
                cluster.name, tuple(note.id for note in notes), library.clock.now(), cluster.place
            )
            whispers.store_whisper(library.nervous, agent, whisper)
        else:
            whispers.clear_whisper(library.nervous, agent)


def _still_waits(library: Library, key: Caller) -> bool:
    """An agent that wakes once a week must not find its whisper gone."""
    whisper = whispers.load_whisper(library.nervous, key.agent)
    if whisper is None or library.clock.now() - whisper.made > UNTOLD or not read_whisper(library, key):
        return False
    return not _was_told(library, key.agent, whisper)


def _was_told(library: Library, agent: str, whisper: whispers.Whisper) -> bool:
    """Whether the agent has since had a briefing, and one of the notes."""
    uses = (use for note_id in whisper.notes for use in library.uses.list_of(note_id))
    has_seen = any(use.agent == agent and use.last >= whisper.made.timestamp() for use in uses)
    return has_seen and runs.was_briefed_since(library.nervous, agent, whisper.made)


def _richest(library: Library, agent: str, clusters: Sequence[Cluster]) -> tuple[Cluster, list[Note]] | None:
    now = library.clock.now()
    used, whispered = _used(library, agent), whispers.load_whisper_times(library.nervous, agent)
    lately = (now - timedelta(RECENT_DAYS)).timestamp()
    offers = []
    for cluster in clusters:
        attention = sum(created.timestamp() > lately for created in cluster.recent.get(agent, ()))
        attention += sum(used.get(note_id, 0) > lately for note_id in cluster.notes)
        last_whisper = max(whispered.get(note_id, 0) for note_id in cluster.notes)
        if (
            attention >= min(ENOUGH_ATTENTION, ATTENTION * len(cluster.notes))
            or last_whisper > (now - REST).timestamp()
        ):
            continue
        near = cluster.near[agent]
        unseen = (lookup.get(library.index, one) for one in near.notes if one not in used and one not in whispered)
        # To be whispered again, a topic must have grown.
        notes = [n for n in unseen if n and n.written.timestamp() > last_whisper and not has_expired(library, n)]
        if len(notes) >= NOTES:
            richness = sum(1 + note.endorsed + (note.kind in ("decision", "preference")) for note in notes)
            offers.append((near.likeness * math.log(1 + richness), cluster, notes[:NOTES]))
    return max(offers, key=lambda offer: offer[0])[1:] if offers else None


def _used(library: Library, agent: str) -> dict[str, float]:
    """When it last read, found or cited each note. Every new note is served in briefings, so that shows no interest."""
    used = library.uses.find_sought_by(agent)
    its_own = lookup.Filter(readable=lambda _: True, forms=("note", "history"), agent=agent)
    for record in lookup.list_page(library.index, its_own, limit=CITING)[0]:
        for note_id in record.cites:
            used[note_id] = max(used.get(note_id, 0), record.written.timestamp())
    return used
