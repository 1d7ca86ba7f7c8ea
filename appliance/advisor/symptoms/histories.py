"""The agents' recent histories, as the advisor reads them. Private entries are left out."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from msgspec.structs import replace

from appliance.core.files import digest
from appliance.core.note import Note
from appliance.dream.wording.faithful import measure_cosine
from appliance.index import lookup, words
from appliance.index.search.english import STOP_WORDS
from appliance.librarian.library import Library
from appliance.librarian.trusted.problem_text import Quote, quote
from appliance.nervous.problems import Mention

MOST_READ = 50_000
MOST_KEPT = 5000
ALIKE_IN_A_DAY = 5
READ_OF_EACH = 2000  # characters


def terms_of(text: str) -> frozenset[str]:
    """The stems of the words that carry a text's subject."""
    found = words.split(words.fold(text))
    return frozenset(words.token(word) for word in found if word[0].isalnum() and word not in STOP_WORDS)


def name_subject(said: Iterable[str]) -> tuple[str, ...]:
    """By the hashes of the words' stems, which outlast nervous.db and a problem's id."""
    return tuple(sorted(digest(words.token(word).encode())[:6] for word in said))


def join_names(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


@dataclass
class Histories:
    library: Library
    entries: list[Note]  # oldest first
    spread: Counter[str]  # in how many entries each term occurs
    _vectors: dict[str, Sequence[float]] = field(default_factory=dict)
    _quotes: dict[tuple[str, str], Quote | None] = field(default_factory=dict)

    @staticmethod
    def since(library: Library, moment: datetime, agent: str | None = None) -> "Histories":
        entries = list(itertools.islice(_recent(library, moment, agent), MOST_KEPT))[::-1]
        return Histories(library, entries, Counter(term for entry in entries for term in terms_of(entry.body)))

    def find_latest(self, agents: Iterable[str]) -> datetime:
        """When any of them last wrote an entry, however long ago."""
        library = self.library
        pages = (lookup.list_page(library.index, _select(library, None, agent), limit=1)[0] for agent in agents)
        return min(
            max((one.created for page in pages for one in page), default=library.clock.now()), library.clock.now()
        )

    def whole(self, entry: Note) -> Note:
        """An entry with all of its text, to be cited."""
        return lookup.get(self.library.index, entry.id) or entry

    def quote(self, mention: Mention) -> Quote | None:
        if (key := (mention.entry, mention.statement)) not in self._quotes:
            self._quotes[key] = quote(self.library, mention)
        return self._quotes[key]

    def cosine(self, one: str, other: str) -> float | None:
        """None without an embedder."""
        if (embedder := self.library.embedder()) is None:
            return None
        for text in {one, other} - self._vectors.keys():
            self._vectors[text] = embedder.embed(text)
        return measure_cosine(self._vectors[one], self._vectors[other])


def _select(library: Library, since: datetime | None, agent: str | None) -> lookup.Filter:
    return lookup.Filter(
        readable=lambda place: place.area != "private",
        forms=("history",),
        with_talk=False,
        agent=agent,
        since=since,
        horizon=library.clock.horizon(),
    )


def _recent(library: Library, moment: datetime, agent: str | None) -> Iterator[Note]:
    """The newest first. A line that an agent logs every minute must not crowd out all else."""
    seen: Counter[int] = Counter()
    for entry in itertools.islice(lookup.iterate(library.index, _select(library, moment, agent)), MOST_READ):
        if library.closing.is_set():
            return
        line = hash((entry.agent, entry.created.date(), re.sub(r"\d+", "", entry.body[:READ_OF_EACH])))
        seen[line] += 1
        if seen[line] <= ALIKE_IN_A_DAY:
            yield replace(entry, body=entry.body[:READ_OF_EACH])
