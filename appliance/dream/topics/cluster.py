"""Finding each place's topics, who contributes to them, and whose work is near. This runs in the child process."""

import heapq
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import apsw
import numpy as np

from appliance.core.names import new_id
from appliance.core.note import Note
from appliance.core.place import Place
from appliance.dream.topics.found import FEWEST_NOTES, RECENT_DAYS, Cluster, Clustering, Nearness
from appliance.dream.topics.memberships import Memberships
from appliance.dream.topics.names import name_of
from appliance.dream.topics.similarity import Likeness, Vectors, groups, keywords
from appliance.dream.topics.vector_space import Meaning
from appliance.index import points
from appliance.index.rows import read_note
from appliance.inference.thresholds import Thresholds
from appliance.librarian.views.terms import subject_text

NEAR_RECORDS = 2  # of an agent, near a topic: one passing mention is not its work

# The bounds on time and memory.
SAMPLE = 3000  # notes of a place that are grouped; each other one joins the nearest topic
NEWEST = 1000  # of that sample
MOST_TOPICS = 200  # of a place
MOST_IN_ALL = 2000
OWN_WORK = 100  # records of each agent
TRACES = 30_000  # notes and entries that are looked at for who contributes
TRACED_DAYS = 180
SUGGESTED = 30  # notes of a topic for an agent
BATCH = 1000

Former = tuple[str, str, Sequence[str]]  # the id, the name and the typical notes of one of last night's topics


@dataclass(frozen=True)
class _Reading:
    db: apsw.Connection
    likeness: Likeness
    thresholds: Thresholds
    now: datetime
    memberships: Memberships

    def batches(self, numbers: Sequence[int], size: int = BATCH) -> Iterator[tuple[dict[int, Note], Vectors]]:
        """The notes that have their vectors, by number."""
        for start in range(0, len(numbers), size):
            found = {one: point for one in numbers[start : start + size] for point in points.read(self.db, [one])}
            if notes := {number: note for number, (note, _) in found.items()}:
                vectors = [vector for _, vector in found.values()]
                yield notes, self.likeness.of(list(map(subject_text, notes.values())), vectors)

    def joining(self, numbers: Sequence[int], topics: list[tuple[Cluster, Vectors]]) -> Iterator[tuple[Note, Cluster]]:
        """Those of these notes that are near enough to a topic of their project, or if they have none, to any."""
        clusters, centres = {cluster.id: cluster for cluster, _ in topics}, np.stack([centre for _, centre in topics])
        labels = np.array([cluster.place.label for cluster, _ in topics])
        versions = points.versions(self.db, numbers)

        def weigh(due: list[int]) -> dict[int, str]:
            joined = {}
            for notes, vectors in self.batches(due):
                for (number, note), closeness in zip(notes.items(), vectors @ centres.T, strict=True):
                    if note.place.label:
                        closeness[labels != note.place.label] = -1
                    if note.place.area != "private" and closeness.max() >= self.thresholds.one_topic:
                        joined[number] = topics[int(closeness.argmax())][0].id
            return joined

        for number, topic_id in self.memberships.of(versions, list(clusters), weigh):
            yield read_note(self.db, number), clusters[topic_id]


def find_clusters(
    folder: Path, now: datetime, agents: Sequence[str], former: dict[Place, list[Former]], meaning: Meaning
) -> Clustering:
    """`now` is on the owner's clock, and `former` has the largest first."""
    with points.snapshot(folder) as db:
        places = {place: notes for place, notes in points.shared(db).items() if len(notes) >= FEWEST_NOTES}
        everything = [note for notes in places.values() for note in notes]
        likeness = Likeness((subject_text(note) for note, _ in points.read(db, _sample(everything))), meaning)
        at = _Reading(db, likeness, meaning.thresholds, now, Memberships(folder, now.date()))
        work, oldest = {}, now
        for agent in agents:
            its_own = points.made_since(db, now - timedelta(RECENT_DAYS), limit=OWN_WORK, agent=agent)
            for records, vectors in at.batches(its_own):
                work[agent], oldest = vectors, min(oldest, *(record.created for record in records.values()))
        found: list[tuple[Cluster, Vectors]] = []
        for place, notes in places.items():
            found += _of_place(at, place, notes, former.get(place, []), work)
            found = heapq.nlargest(MOST_IN_ALL, found, key=lambda one: len(one[0].notes))
        if found:
            _trace(at, found, everything)
    at.memberships.save()
    return Clustering([cluster for cluster, _ in found], oldest + timedelta(RECENT_DAYS))


def _sample(notes: Sequence[tuple[int, str]]) -> list[int]:
    """The newest, and a share of the rest that is the same from night to night. The oldest comes first."""
    chosen = heapq.nsmallest(
        SAMPLE - NEWEST, range(NEWEST, len(notes)), key=lambda at: zlib.crc32(notes[at][1].encode())
    )
    return [notes[at][0] for at in sorted([*range(min(NEWEST, len(notes))), *chosen], reverse=True)]


def _of_place(
    at: _Reading, place: Place, listed: list[tuple[int, str]], former: list[Former], work: dict[str, Vectors]
) -> list[tuple[Cluster, Vectors]]:
    sample = _sample(listed)
    found: list[tuple[Cluster, Vectors]] = []
    for numbered, vectors in at.batches(sample, SAMPLE):
        notes = list(numbered.values())
        in_place = Counter(word for note in notes for word in keywords(subject_text(note)))
        all_groups = groups(vectors, likeness=at.thresholds.one_topic)
        grouped = [rows for rows in all_groups if len(rows) >= FEWEST_NOTES][:MOST_TOPICS]
        members = [{notes[row].id for row in rows} for rows in grouped]
        heirs, taken = _heirs(former, members), {topic_id for topic_id, _, _ in former}
        for number, rows in enumerate(grouped):
            own = [notes[row] for row in rows]
            topic_id, old_name, _ = heirs.get(number) or (_new_id(place, own, taken), None, ())
            if name := name_of(own, in_place, size=len(notes), former=old_name):
                shares = [(len(members[number].intersection(ids)), old_id) for old_id, _, ids in former]
                shared, forerunner = max(shares, default=(0, None))
                cluster = Cluster(topic_id, name, place, [], forerunner if shared else None)
                for note in own:
                    _admit(at, cluster, note)
                cluster.near = dict(_nearness(own, vectors[rows], work, at.thresholds.near_topic))
                found.append((cluster, vectors[rows].mean(axis=0)))
    if found:
        sampled = set(sample)
        for note, cluster in at.joining([number for number, _ in listed if number not in sampled], found):
            _admit(at, cluster, note)
    return found


def _heirs(former: list[Former], members: list[set[str]]) -> dict[int, Former]:
    """The group that has most of a topic's typical notes carries it on; of topics that have joined, the largest."""
    group_of = {note_id: number for number, ids in enumerate(members) for note_id in ids}
    heirs: dict[int, Former] = {}
    for topic in former:
        for number, count in Counter(group_of[note_id] for note_id in topic[2] if note_id in group_of).most_common(1):
            if count >= 2:
                heirs.setdefault(number, topic)
    return heirs


def _new_id(place: Place, notes: list[Note], taken: set[str]) -> str:
    topic_id = new_id(f"topic {place.folder} {min(notes, key=lambda note: note.age_key).id}")
    while topic_id in taken:  # its oldest note has left another topic, which goes on
        topic_id = new_id(topic_id)
    return topic_id


def _nearness(
    notes: list[Note], vectors: Vectors, work: dict[str, Vectors], near: float
) -> Iterator[tuple[str, Nearness]]:
    centre = vectors.mean(axis=0)
    for agent, records in work.items():
        closeness = records @ centre
        nearest = np.argsort(-closeness, kind="stable")[:NEAR_RECORDS]
        if len(nearest) == NEAR_RECORDS and closeness[nearest].min() >= near:
            relevance = vectors @ records[closeness >= near].mean(axis=0)
            ranked = (notes[row] for row in np.argsort(-relevance, kind="stable"))
            others = [note.id for note in ranked if agent not in (note.agent, *note.also_by)]
            yield agent, Nearness(float(closeness[nearest].mean()), others[:SUGGESTED])


def _trace(at: _Reading, topics: list[tuple[Cluster, Vectors]], shared: list[tuple[int, str]]) -> None:
    """History entries, working notes and notes that have since been merged or replaced are contributions too."""
    members = {note_id for cluster, _ in topics for note_id in cluster.notes}
    credited = {number for number, note_id in shared if note_id in members}
    lately = points.made_since(at.db, at.now - timedelta(TRACED_DAYS), limit=TRACES)
    for note, cluster in at.joining([number for number in lately if number not in credited], topics):
        _credit(at, cluster, note)


def _admit(at: _Reading, cluster: Cluster, note: Note) -> None:
    cluster.notes.append(note.id)
    _credit(at, cluster, note)
    if at.now - note.created < timedelta(RECENT_DAYS):
        for agent in (note.agent, *note.also_by):
            cluster.recent.setdefault(agent, []).append(note.created)


def _credit(at: _Reading, cluster: Cluster, note: Note) -> None:
    days, day = cluster.written.setdefault(note.agent, {}), note.created.astimezone(at.now.tzinfo).toordinal()
    days[day] = max(days.get(day, (note.created, note.id)), (note.created, note.id))
