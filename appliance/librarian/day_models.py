"""The models that the server holds by day, loaded at first use. Without them it works on, and says why."""

import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from appliance.core.errors import ModelUnavailable
from appliance.core.settings import ModelSettings
from appliance.inference import cache
from appliance.inference.catalogue import CHAT_MODELS, CHECKER, GRANITE, MINILM, NIGHT_MODEL, Role
from appliance.inference.embedder import Embedder
from appliance.inference.reranker import Reranker

M = TypeVar("M", Embedder, Reranker)

ROLES: tuple[Role, ...] = ("embedder", "reranker", "judge", "grader")  # the advisor needs no model of its own


class DayModels:
    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self._lock = threading.Lock()
        self._loaded: dict[Role, Embedder | Reranker] = {}
        self.fetching: dict[Role, str] = {}  # how the background fetch of each missing model stands
        self.faults: dict[Role, str] = {}  # why a model that is there would not load
        self._takeover_fault: str | None = None
        self.turn = threading.Lock()  # held by whoever has a big model in a child process
        # The encoder lets go of the GIL, so a query is embedded on one core while another looks up its keywords.
        self.meanwhile = ThreadPoolExecutor(4, "embed")
        for role in ROLES:
            cache.resolve(role, self.choice(role))
        if settings.advisor not in ("", settings.grader):
            cache.resolve("advisor", settings.advisor)

    def choice(self, role: Role) -> str:
        if role == "checker":
            return CHECKER
        return str(getattr(self._settings, role)) or self.chat() or NIGHT_MODEL

    def in_use(self, role: Role) -> str:
        """The choice, except that the former default embedder stands in until the present one can take over."""
        if role != "embedder" or self.choice(role) != GRANITE:
            return self.choice(role)
        if isinstance(loaded := self._loaded.get(role), Embedder):
            return MINILM if loaded.name == MINILM else GRANITE
        return MINILM if not cache.locate(role, GRANITE) and cache.locate(role, MINILM) else GRANITE

    def standing_in(self) -> str | None:
        """Why the embedder in use is not the one chosen, if it is not."""
        if self.in_use("embedder") == self.choice("embedder"):
            return None
        if cache.locate("embedder", GRANITE):
            return self._takeover_fault or f"{GRANITE} takes over once no dream is running."
        return self._not_fetched("embedder")

    def chat(self) -> str | None:
        """The chat model for the night and the advisor, or None if there is none. Each call looks again."""
        if chosen := self._settings.advisor:
            return None if chosen == self._settings.grader else chosen
        return next((name for name in CHAT_MODELS if cache.locate("advisor", name)), None)

    def path(self, role: Role) -> Path:
        """Raises `ModelUnavailable` when the model is not there."""
        path = cache.locate(role, self.in_use(role))
        if path is None:
            raise ModelUnavailable(self._not_fetched(role))
        if not path.is_file():
            raise ModelUnavailable(f"The {role} {path} does not exist. Correct models.{role} in the settings.")
        return path

    def trouble(self, role: Role) -> str | None:
        try:
            self.path(role)
        except ModelUnavailable as error:
            return error.detail
        return self.faults.get(role)

    def embedder(self) -> Embedder | None:
        """None while it is missing or damaged. Each call looks again, so a model that arrives is taken up."""
        self._take_over()
        return self._load("embedder", Embedder)

    def reranker(self) -> Reranker | None:
        return self._load("reranker", Reranker)

    def close(self) -> None:
        self.meanwhile.shutdown()
        with self._lock:
            for model in self._loaded.values():
                model.close()

    def _not_fetched(self, role: Role) -> str:
        state = self.fetching.get(role, "Run `commonplace models pull`.")
        return f"The {role} {self.choice(role)} has not been fetched. {state}"

    def _take_over(self) -> None:
        """Never during a dream, which keeps vectors and thresholds. Calls in progress end on the old model."""
        with self._lock:
            if self.in_use("embedder") == self.choice("embedder") or self.turn.locked():
                return
            if path := cache.locate("embedder", GRANITE):
                try:
                    self._loaded["embedder"] = Embedder(path)
                except ModelUnavailable as error:
                    self._takeover_fault = error.detail

    def _load(self, role: Role, kind: type[M]) -> M | None:
        with self._lock:
            if role not in self._loaded:
                try:
                    self._loaded[role] = kind(self.path(role))
                    self.faults.pop(role, None)
                except ModelUnavailable as error:
                    self.faults[role] = error.detail
            model = self._loaded.get(role)
        return model if isinstance(model, kind) else None
