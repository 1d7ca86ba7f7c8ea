"""A memory that fits in a list, for testing a pass without a notebook."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import count

from appliance.core.errors import ModelUnavailable
from appliance.core.note import Note
from appliance.core.place import GLOBAL
from appliance.core.text import normal_form
from appliance.inference.cache import locate
from appliance.inference.catalogue import GRANITE
from appliance.inference.embedder import Embedder
from appliance.librarian.notes.disagreement import make_likeness

_numbers = count()


def note(body, title=None):
    """A note that is newer than all before it."""
    number = next(_numbers)
    time = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=number)
    return Note(
        id=str(number), path=f"{number}.md", place=GLOBAL, body=body, given_title=title, agent="a", created=time,
        written=time,
    )  # fmt: skip


@cache
def load_likeness():
    return make_likeness(Embedder(locate("embedder", GRANITE)))


@dataclass
class SmallMemory:
    """Every note is fresh and near the first eight others, so that similarity protects none of them."""

    fresh: list
    model: object = None
    archived: dict = field(default_factory=dict)
    calls_allowed: float = float("inf")
    calls: int = 0

    def nearby(self, of):
        return [(other, 0.9) for other in self.fresh[:9] if other is not of][:8]

    def exact_duplicates(self, of):
        return [other for other in self.fresh if other is not of and normal_form(other.body) == normal_form(of.body)]

    def stood_for(self, of):
        return self.archived.get(of.id, [])

    def judge(self, premise, hypothesis):
        return self._ask_judge().score(premise, hypothesis)

    def judge_reads(self, text):
        return self._ask_judge().reads(text)

    @property
    def likeness(self):
        return load_likeness()

    def _ask_judge(self):
        self.calls += 1
        if self.model is None:
            raise ModelUnavailable("The judge is missing.")
        return self.model

    def out_of_time(self):
        return self.calls >= self.calls_allowed
