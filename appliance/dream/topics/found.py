"""What the child process finds out about topics, as it hands it back."""

from dataclasses import dataclass, field
from datetime import datetime

from appliance.core.place import Place

FEWEST_NOTES = 4  # that make a topic
RECENT_DAYS = 30  # an agent's own work, and its attention to a topic, are those of so many days


@dataclass(frozen=True)
class Nearness:
    """Of a topic to one agent's recent work."""

    likeness: float
    notes: list[str]  # of other authors, the nearest first


@dataclass
class Cluster:
    id: str
    name: str
    place: Place
    notes: list[str]  # all of them, the most typical first
    forerunner: str | None  # last night's topic that had most of them
    written: dict[str, dict[int, tuple[datetime, str]]] = field(default_factory=dict)  # an agent's last on each day
    recent: dict[str, list[datetime]] = field(default_factory=dict)  # when each agent wrote its latest of the notes
    near: dict[str, Nearness] = field(default_factory=dict)  # by agent


@dataclass(frozen=True)
class Clustering:
    clusters: list[Cluster]  # the largest first
    holds_until: datetime  # while the memory stays as it is; then some agent's recent work is another
