"""The memory's topics, and the agents that have gone quiet on them."""

import contextlib
import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from pathlib import Path

import msgspec

from appliance import __version__
from appliance.core.access import Caller
from appliance.core.errors import StorageFailed
from appliance.core.place import Place
from appliance.dream.models import NightModels
from appliance.dream.topics.found import FEWEST_NOTES, Cluster, Clustering
from appliance.dream.topics.vector_space import Meaning
from appliance.index import changed, lookup
from appliance.librarian.admin.keys import caller_of
from appliance.librarian.library import Library
from appliance.nervous.topics import Contributor, Silence, Topic, load_silences, load_topics

TYPICAL = 20  # notes by which a topic is shown, and known again the next night

# A habit is so many days of writing, spread over so many; a burst of work that is over is not one.
HABIT_DAYS = 5
HABIT_SPAN = 10
HABIT_LATEST = 20  # the days of writing that set its pace
# A silence is at least so many days, so many times the usual gap, and twice the longest.
SILENT_DAYS = 14
USUAL_GAPS = 5
OLD_NEWS = 120  # days

_BOOKMARK = "topics"


@dataclass
class Survey:
    clusters: list[Cluster] = field(default_factory=list)
    topics: list[Topic] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)
    silences: list[Silence] = field(default_factory=list)


def survey_topics(library: Library, models: NightModels) -> Survey:
    """Stores no topic. Raises `ModelUnavailable`."""
    shared = lookup.Filter(readable=lambda place: place.area in ("global", "project"))
    if max(lookup.count_by_place(library.index, shared).values(), default=0) < FEWEST_NOTES:
        return Survey()
    before, agents, now = load_topics(library.nervous), keyholders(library), library.clock.local()
    survey = Survey(_load_or_find_clusters(library, models, before, sorted(agents), now))
    survey.topics = [_topic(cluster, agents, now.date()) for cluster in survey.clusters]

    were_quiet = {(topic.id, one.agent) for topic in before for one in topic.agents if one.quiet}
    reported = load_silences(library.nervous)
    news: dict[str, list[tuple[Topic, Contributor]]] = defaultdict(list)
    for cluster, topic in zip(survey.clusters, survey.topics, strict=True):
        for one in filter(lambda one: one.quiet, topic.agents):
            survey.silences.append(silence := (one.agent, cluster.written[one.agent][one.last.toordinal()][1]))
            if silence not in reported and (cluster.forerunner, one.agent) not in were_quiet:
                news[one.agent].append((topic, one))
    survey.findings = [_finding(library, agent, news[agent]) for agent in sorted(news)]
    return survey


def _load_or_find_clusters(
    library: Library, models: NightModels, before: Sequence[Topic], agents: list[str], now: datetime
) -> list[Cluster]:
    """While no record has changed, the notes fall into the same groups."""
    embedder = library.require_embedder("Topics wait for the embedder.")
    state = f"{__version__} {changed.describe_state(library.index)} {agents} {now.tzinfo}"
    with contextlib.suppress(msgspec.DecodeError):
        stored = changed.load_bookmark(library.index, _BOOKMARK) or b""
        of_state, made, last = msgspec.json.decode(stored, type=tuple[str, datetime, Clustering])
        is_told = {cluster.id for cluster in last.clusters} == {topic.id for topic in before}
        if of_state == state and made <= now < last.holds_until and is_told:
            return [replace(cluster, forerunner=cluster.id) for cluster in last.clusters]
    former: dict[Place, list[tuple[str, str, Sequence[str]]]] = defaultdict(list)
    for topic in before:
        former[topic.place].append((topic.id, topic.name, topic.notes))
    found = models.run(_find_clusters, library.index.folder, now, agents, former, Meaning.of(embedder))
    with contextlib.suppress(StorageFailed):  # the next night is slower, and that is all
        changed.store_bookmark(library.index, _BOOKMARK, msgspec.json.encode((state, now, found)))
    return found.clusters


def keyholders(library: Library) -> dict[str, list[Caller]]:
    """Each agent that has a key in use, with its keys. The owner is not one."""
    found: dict[str, list[Caller]] = defaultdict(list)
    for key in library.keys.all():
        if not (key.revoked or key.owner or key.backups_only):
            found[key.agent].append(caller_of(library, key))
    return dict(found)


def has_gone_quiet(days: Sequence[int], today: int) -> bool:
    """`days` are those on which it wrote, in order."""
    latest = days[-HABIT_LATEST:]
    if len(days) < HABIT_DAYS or days[-1] - days[0] < HABIT_SPAN:
        return False
    gaps = sorted(later - earlier for earlier, later in itertools.pairwise(latest))
    return max(SILENT_DAYS, USUAL_GAPS * gaps[len(gaps) // 2], 2 * gaps[-1]) <= today - days[-1] <= OLD_NEWS


def _topic(cluster: Cluster, agents: dict[str, list[Caller]], today: date) -> Topic:
    """An agent that can no longer write there is silent by the owner's will."""
    able = {agent for agent, keys in agents.items() if any(k.may_read(cluster.place) and not k.read_only for k in keys)}
    contributors = [
        Contributor(
            agent=agent,
            days=len(days),
            last=date.fromordinal(max(days)),
            quiet=agent in able and has_gone_quiet(sorted(days), today.toordinal()),
        )
        for agent, days in cluster.written.items()
    ]
    return Topic(
        id=cluster.id,
        name=cluster.name,
        project=cluster.place.label or "",
        size=len(cluster.notes),
        notes=tuple(cluster.notes[:TYPICAL]),
        agents=tuple(sorted(contributors, key=lambda one: (-one.days, one.agent))),
    )


def _finding(library: Library, agent: str, silences: list[tuple[Topic, Contributor]]) -> str:
    """One for an agent, however many topics it has left."""
    (topic, one), others = silences[0], [f"“{topic.name}”" for topic, _ in silences[1:]]
    since = [other.agent for other in topic.agents if other.last > one.last]
    its_own = lookup.Filter(readable=lambda _: True, forms=("note", "history"), agent=agent)
    latest = [library.clock.local(note.created).date() for note in lookup.list_page(library.index, its_own, limit=1)[0]]
    is_active = any((library.clock.local().date() - day).days < SILENT_DAYS for day in latest)
    sentences = [
        f"{agent} has gone quiet on “{topic.name}” ({topic.project}): it wrote about that on {one.days} days, "
        f"the last of them {one.last}.",
        f"Since then {', '.join(since[:3])} wrote about it." if since else "Nobody has taken it up.",
        f"It has also left {', '.join(others[:3])}{f' and {len(others) - 3} more' * (len(others) > 3)}." * bool(others),
        f"{agent} still writes about other things." if is_active else f"{agent} writes nothing else; is it running?",
    ]
    return " ".join(filter(None, sentences))


def _find_clusters(
    folder: Path,
    now: datetime,
    agents: list[str],
    former: dict[Place, list[tuple[str, str, Sequence[str]]]],
    meaning: Meaning,
) -> Clustering:
    from appliance.dream.topics.cluster import find_clusters

    return find_clusters(folder, now, agents, former, meaning)
