"""The models that the server holds by day, loaded at first use. Without them it works on, and says why."""

import threading
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from appliance.core.errors import ModelUnavailable
from appliance.core.settings import ModelSettings
from appliance.inference import cache
from appliance.inference.catalogue import Role

if TYPE_CHECKING:
    from appliance.inference.embedder import Embedder

ROLES: tuple[Role, ...] = get_args(Role)


class DayModels:
    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self._lock = threading.Lock()
        self._embedder: Embedder | None = None
        self.fetching: dict[Role, str] = {}  # how the background fetch of each missing model stands
        self.faults: dict[Role, str] = {}  # why a model that is there would not load
        for role in ROLES:
            cache.resolve(role, self.choice(role))

    def choice(self, role: Role) -> str:
        return str(getattr(self._settings, role))

    def path(self, role: Role) -> Path:
        """Raises `ModelUnavailable` when the model is not there."""
        path = cache.locate(role, self.choice(role))
        if path is None:
            state = self.fetching.get(role, "Run `commonplace models pull`.")
            raise ModelUnavailable(f"The {role} {self.choice(role)} has not been fetched. {state}")
        if not path.is_file():
            raise ModelUnavailable(f"The {role} {path} does not exist. Correct models.{role} in the settings.")
        return path

    def trouble(self, role: Role) -> str | None:
        try:
            self.path(role)
        except ModelUnavailable as error:
            return error.detail
        return self.faults.get(role)

    def embedder(self) -> "Embedder | None":
        """None while it is missing or damaged. Each call looks again, so a model that arrives is taken up."""
        with self._lock:
            if self._embedder is None:
                try:
                    path = self.path("embedder")
                    from appliance.inference.embedder import Embedder

                    self._embedder = Embedder(path)
                    self.faults.pop("embedder", None)
                except ModelUnavailable as error:
                    self.faults["embedder"] = error.detail
            return self._embedder

    def close(self) -> None:
        with self._lock:
            if self._embedder:
                self._embedder.close()
