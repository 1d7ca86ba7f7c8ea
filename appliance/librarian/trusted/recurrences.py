"""A problem as it looks from some of its mentions: those that one key, or a proposal's readers, may read."""

import dataclasses
import functools
import itertools
import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, timedelta
from typing import Literal

from appliance.core.place import Place
from appliance.index import lookup
from appliance.index.entries import locate_entries
from appliance.librarian.library import Library
from appliance.librarian.trusted.verdicts import find_verdict
from appliance.nervous import problems as store
from appliance.nervous.problems import Mention, Terms
from appliance.notebook.decisions import Decision

State = Literal["open", "fixed"]
Occasion = tuple[date, str]  # one agent's day
Readable = Callable[[Place], bool]

FEWEST_OCCASIONS, FEWEST_DAYS = 3, 2
FEWEST_DAYS_DUE = 5  # a task that waits for a few days is no problem yet
LEAST_SCORE = 0.68  # the mean of each occasion's surest mention
MANY_WORDINGS, LEAST_SCORE_OF_MANY = 10, 0.6
SURE = 0.6  # a mention with a lower score neither settles a problem nor opens it again
DORMANT_AFTER = timedelta(days=14), timedelta(days=100)  # three times its usual pause, within these bounds
LATEST_OCCASIONS, READ_OF_EACH = 15, 4  # the mentions that its terms and its title are taken from
CORE_TERMS = 8


@dataclasses.dataclass
class Recurrence:
    id: str
    troubles: list[Mention]  # the oldest first
    fixes: list[Mention]
    day_of: Callable[[Mention], date]
    find_latest: Callable[[str], float]  # the time of an agent's latest entry
    verdict: Decision | None = None  # the owner's

    @functools.cached_property
    def _by_occasion(self) -> dict[Occasion, list[Mention]]:
        """The earliest occasion first, and on each the surest mention first."""
        found: dict[Occasion, list[Mention]] = defaultdict(list)
        for one in sorted(self.troubles, key=lambda one: -one.score):
            found[self.day_of(one), one.agent].append(one)
        return dict(sorted(found.items()))

    @functools.cached_property
    def occasions(self) -> dict[Occasion, Mention]:
        return {key: mentions[0] for key, mentions in self._by_occasion.items()}

    @functools.cached_property
    def days(self) -> list[date]:
        return sorted({day for day, _ in self.occasions})

    @property
    def agents(self) -> list[str]:
        return sorted({agent for _, agent in self.occasions})

    @property
    def is_due(self) -> bool:
        """Whether it is something that waits to be done, as opposed to something that goes wrong."""
        return 2 * sum(one.kind == "due" for one in self.occasions.values()) > len(self.occasions)

    @property
    def is_problem(self) -> bool:
        scores = [one.score for one in self.occasions.values()]
        is_often = len(scores) >= FEWEST_OCCASIONS and len(self.days) >= (
            FEWEST_DAYS_DUE if self.is_due else FEWEST_DAYS
        )
        # A line of routine that the classifier has misread is misread every day, so only other wordings add evidence.
        wordings = len({one.packed_terms for one in self.occasions.values()})
        least = LEAST_SCORE if wordings < MANY_WORDINGS else LEAST_SCORE_OF_MANY
        return is_often and statistics.fmean(scores) >= least

    @property
    def is_dismissed(self) -> bool:
        return self.verdict is not None and self.verdict.choice == "dismiss"

    @functools.cached_property
    def is_marked_fixed(self) -> bool:
        """Whether the owner has said so, and it has not come up since."""
        if self.verdict is None or self.verdict.choice != "fixed":
            return False
        return not any(one.score >= SURE and one.created > self.verdict.at.timestamp() for one in self.troubles)

    @property
    def state(self) -> State:
        return "fixed" if self.is_marked_fixed else self.logged_state

    @functools.cached_property
    def logged_state(self) -> State:
        """A fix settles it if the trouble has not come up since, unless the same fix had failed to before."""
        last = next((one for one in reversed(self.troubles) if one.score >= SURE), self.troubles[-1])
        sure = [fix for fix in self.fixes if fix.score >= SURE]
        tried = {fix.statement for fix in sure if self.day_of(fix) < self.day_of(last)}
        return "fixed" if any(fix.order > last.order and fix.statement not in tried for fix in sure) else "open"

    @functools.cached_property
    def dormant(self) -> bool:
        """Whether it is open, and yet its agents have written on long after its last mention."""
        pause = timedelta(statistics.median((b - a).days for a, b in itertools.pairwise(self.days)))
        least, most = DORMANT_AFTER
        silence = timedelta(seconds=max(map(self.find_latest, self.agents)) - self.troubles[-1].created)
        return self.state == "open" and silence > min(max(least, 3 * pause), most)

    @functools.cached_property
    def _shared_terms(self) -> Terms:
        """Each term's mean weight on the latest occasions, if several have it, the weightiest first."""
        latest = [self._weigh_occasion(key) for key in list(self._by_occasion)[-LATEST_OCCASIONS:]]
        counts = Counter(term for terms in latest for term in terms)
        means = {term: sum(terms.get(term, 0) for terms in latest) / len(latest) for term in counts if counts[term] > 1}
        return dict(sorted(means.items(), key=lambda item: (-item[1], item[0])))

    @functools.cached_property
    def core(self) -> Terms:
        """The terms that tell it best."""
        return dict(itertools.islice(self._shared_terms.items(), CORE_TERMS))

    def _weigh_occasion(self, key: Occasion) -> Terms:
        """A talkative day counts no more than a quiet one."""
        weights: Terms = defaultdict(float)
        for one in (surest := self._by_occasion[key][:READ_OF_EACH]):
            for term, weight in one.terms.items():
                weights[term] += weight / len(surest)
        return weights

    def measure_share(self, terms: Iterable[int]) -> float:
        """How much of the core is among these terms."""
        return sum(self.core.get(term, 0) for term in terms) / (sum(self.core.values()) or 1)

    def rank_troubles(self) -> list[Mention]:
        """The most typical first."""

        def measure(one: Mention) -> float:
            terms = one.terms
            fit = sum(weight * self._shared_terms.get(term, 0) for term, weight in terms.items())
            return math.sqrt(one.score / math.hypot(1, *terms.values())) * fit

        latest = (one for some in list(self._by_occasion.values())[-LATEST_OCCASIONS:] for one in some[:READ_OF_EACH])
        return sorted(latest, key=lambda one: (measure(one), one.order), reverse=True)

    def rank_fixes(self) -> list[Mention]:
        """The best first: for one that is fixed, those that ended it. "Done" is sure to be a fix, and says nothing."""

        accounts = {one.passage for one in self.troubles}

        def measure(fix: Mention) -> tuple[bool, float, tuple[float, int]]:
            news = sum(weight for term, weight in fix.terms.items() if term not in self.core)
            has_ended_it = self.logged_state == "fixed" and fix.score >= SURE and self.day_of(fix) >= self.days[-1]
            return has_ended_it, fix.score * min(1 + news, 4) * (1 + (fix.passage in accounts) / 2), fix.order

        told_with_it = set() if self.is_due else {one.entry for one in self.troubles}
        known = (fix for fix in self.fixes if fix.score >= SURE or fix.entry in told_with_it)
        return sorted((fix for fix in known if self.day_of(fix) >= self.days[0]), key=measure, reverse=True)


def list_recurrences(
    library: Library, readable: Readable, problem: str | None = None, *, with_dismissed: bool = False
) -> list[Recurrence]:
    """All the problems or one, as far as they are readable: the open first, then those of the most days."""
    mentions = store.load_mentions(library.nervous, problem)
    places = locate_entries(library.index, {one.entry for one in mentions})
    allowed = set(filter(readable, set(places.values())))
    by_problem: dict[str, list[Mention]] = defaultdict(list)
    whole: dict[str | None, list[Mention]] = defaultdict(list)  # the owner's word is on all that any key may read
    for one in mentions:
        if one.kind != "fixed":
            whole[one.problem].append(one)
        if one.problem and places.get((one.entry, one.text_hash)) in allowed:
            by_problem[one.problem].append(one)

    def day_of(one: Mention) -> date:
        return time_of(library, one).date()

    @functools.cache
    def find_latest(agent: str) -> float:
        among = lookup.Filter(readable=readable, forms=("history",), agent=agent, horizon=library.clock.horizon())
        return max((one.created.timestamp() for one in lookup.list_page(library.index, among, limit=1)[0]), default=0)

    found = []
    for name, some in by_problem.items():
        troubles, fixes = [one for one in some if one.kind != "fixed"], [one for one in some if one.kind == "fixed"]
        if troubles and (recurrence := Recurrence(name, troubles, fixes, day_of, find_latest)).is_problem:
            recurrence.verdict = find_verdict(library, whole[name])
            found += [recurrence] if with_dismissed or not recurrence.is_dismissed else []
    if problem:
        return found
    return sorted(found, key=lambda one: (one.state == "fixed", one.dormant, -len(one.days), one.id))


def time_of(library: Library, mention: Mention) -> datetime:
    return library.clock.local(datetime.fromtimestamp(0, UTC) + timedelta(seconds=mention.created))


def forget_stale_mentions(library: Library) -> bool:
    """Whether any entry had changed or gone. The hashes of its words must not outlive a purge."""
    read = store.load_entries_read(library.nervous)
    standing = locate_entries(library.index, read)
    stale = [entry for entry, (text_hash, _) in read.items() if (entry, text_hash) not in standing]
    store.forget_entries(library.nervous, stale)
    return bool(stale)
