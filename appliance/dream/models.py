"""The big models and the neighbour graph, at arm's length in the child process."""

import functools
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from appliance.core.errors import ModelUnavailable
from appliance.dream.night_model import NightModel
from appliance.inference import cache
from appliance.inference.catalogue import Role
from appliance.inference.child import Child
from appliance.inference.night_models import ask_model
from appliance.inference.scores import Entailment
from appliance.librarian.library import Library
from appliance.nervous.examined import cache_verdict

T = TypeVar("T")

NEIGHBOURS = 8
# The judge and the checker are small, and take turns with the night model, so all share a process.
_PROCESSES = {"night model": "judge", "model server": "judge", "checker": "judge"}


class NightModels:
    """Verdicts are cached by text and model. Once a model has failed it is not asked again that night."""

    def __init__(self, library: Library, seconds: float) -> None:
        self._library = library
        self._child = Child(library.closing)
        self._loaded = ""
        self._failed: dict[str, ModelUnavailable] = {}
        self.deadline = time.monotonic() + seconds
        self.timed_out = False
        self.night: NightModel | None = None  # None on a box that has neither a chat model nor a model server
        if library.settings.model_server.url:
            self.night = NightModel(library, functools.partial(self._call, "model server"))
        elif library.models.chat():
            self.night = NightModel(library, functools.partial(self._call, "night model"))

    def moment(self, share: float) -> float:
        """When this share of the time that is left will have passed, on the monotonic clock."""
        return time.monotonic() + share * (self.deadline - time.monotonic())

    def run(self, function: Callable[..., T], *arguments: object) -> T:
        """Run a module's top-level function in the child, where it may import NumPy and the like."""
        return self._call("arithmetic", function, *arguments)  # type: ignore[no-any-return]

    def neighbours(self, ids: Sequence[str]) -> dict[str, list[tuple[str, float]]]:
        return self.run(_neighbours, self._library.index.folder, ids)

    def judge(self, premise: str, hypothesis: str) -> Entailment | None:
        scores = self._ask("judge", "score", premise, hypothesis)
        return Entailment(*scores) if scores else None

    def judge_reads(self, text: str) -> bool:
        return bool(self._ask("judge", "reads", text))

    def check(self, premise: str, hypothesis: str) -> Entailment | None:
        scores = self._ask("checker", "score", premise, hypothesis)
        return Entailment(*scores) if scores else None

    def choose(self, prompt: str, options: Sequence[str]) -> list[float] | None:
        return self._ask("grader", "choose", prompt, list(options))  # type: ignore[no-any-return]

    def reads(self, text: str) -> bool:
        return bool(self._ask("grader", "reads", text))

    def close(self) -> None:
        self._child.close()

    def _ask(self, role: Role, method: str, *arguments: object) -> Any:
        path, threads = self._library.models.path(role), self._library.settings.dream.threads
        return cache_verdict(
            self._library.nervous,
            [cache.fingerprint(path), method, *arguments],
            lambda: self._call(role, ask_model, role, path, threads, method, arguments),
        )

    def _call(self, what: str, function: Any, *arguments: object) -> Any:
        if what in self._failed:
            raise self._failed[what]
        process = _PROCESSES.get(what, what)
        if process != self._loaded:  # one big thing is in memory at a time, and only an exit gives all of it back
            self._child.close()
            self._loaded = process
        try:
            return self._child.call(function, *arguments, deadline=self.deadline)
        except ModelUnavailable as error:
            self.timed_out |= time.monotonic() >= self.deadline
            self._failed[what] = ModelUnavailable(f"The {what} failed. {error.detail}")
            raise self._failed[what] from None


def _neighbours(folder: Path, ids: Sequence[str]) -> dict[str, list[tuple[str, float]]]:
    """This runs in the child."""
    from appliance.index.neighbours import find_neighbours

    return find_neighbours(folder, ids, count=NEIGHBOURS)
