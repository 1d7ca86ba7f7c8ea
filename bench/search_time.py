"""Where the processor time of a search through HTTP goes, step by step, in the memories of `bench.peers`."""

import contextlib
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any
from unittest.mock import patch

from appliance.index.search import ranking
from appliance.index.search.keywords import Keywords
from appliance.inference.embedder import Embedder
from appliance.librarian.search import notes_only
from appliance.measuring import corpus, suite
from bench import peers
from bench.harness import RunningBox

# A step's time leaves out that of the steps within it.
STEPS = (
    ("embedding the query, on another core", Embedder, "embed"),
    ("reading the query", notes_only, "prepare"),
    ("looking up its keywords", Keywords, "__init__"),
    ("looking up its keywords", Keywords, "candidates"),
    ("the nearest vectors", ranking, "find_nearest"),
    ("reading and scoring the candidates", ranking.Ranking, "_candidates"),
    ("ordering them", ranking.Ranking, "ranked"),
    ("reading and serving ten notes", notes_only, "search_notes"),
)
REST = "HTTP, the key and handing over between threads"


class Stopwatch:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = defaultdict(float)
        self._inner: dict[bool, float] = defaultdict(float)  # the embedder has a thread of its own

    def watch(self, name: str, step: Callable[..., Any]) -> Callable[..., Any]:
        thread = name == STEPS[0][0]

        def timed(*arguments: Any, **options: Any) -> Any:
            started, before = time.thread_time(), self._inner[thread]
            result = step(*arguments, **options)
            whole = time.thread_time() - started
            self.seconds[name] += whole - (self._inner[thread] - before)
            self._inner[thread] = before + whole
            return result

        return timed


def measure(box: RunningBox, notes: int) -> dict[str, float]:
    """The mean of each step, in seconds. This thread is the client, and is not counted."""
    queries, stopwatch = (
        [corpus.note_and_question(number)[1] for number in suite.spread(notes, peers.CALLS)],
        Stopwatch(),
    )
    box.owner.search("what loads the embedder")
    with contextlib.ExitStack() as stack:
        for name, holder, attribute in STEPS:
            stack.enter_context(patch.object(holder, attribute, stopwatch.watch(name, getattr(holder, attribute))))
        before = time.process_time() - time.thread_time()
        for query in queries:
            box.owner.search(query)
        whole = time.process_time() - time.thread_time() - before
    steps = {name: stopwatch.seconds[name] for name, *_ in STEPS}
    steps |= {REST: whole - sum(steps.values()), "all": whole}
    return {name: seconds / len(queries) for name, seconds in steps.items()}


def main() -> None:
    chosen = peers.options(__doc__, [1000, 10_000]).parse_args()
    for notes in chosen.notes:
        with peers.borrowed(peers.filled_ours(chosen.keep, notes)) as data, contextlib.closing(RunningBox(data)) as box:
            print(f"\n{notes:,} notes")
            for name, seconds in measure(box, notes).items():
                print(f"{name:50}{1000 * seconds:6.2f} ms")


if __name__ == "__main__":
    main()
