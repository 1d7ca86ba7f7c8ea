"""Fetching a model because the owner asked for it. Converting takes memory, so a child process does it."""

import contextlib
import threading

from appliance.core.errors import Conflict, ModelUnavailable
from appliance.inference.catalogue import Model, list_with_companions
from appliance.inference.child import Child, report
from appliance.inference.pull import Progress, pull
from appliance.librarian.library import Library


class Pulls:
    def __init__(self, library: Library) -> None:
        self._library = library
        self._turn = threading.Lock()
        self.progress: Progress | None = None  # of the one under way
        self.failures: dict[str, str] = {}  # by model

    def start(self, model: Model) -> None:
        if not self._turn.acquire(blocking=False):
            raise Conflict("Another model is being fetched. Ask again when that has finished.")
        models = list_with_companions(model)
        for one in models:
            self.failures.pop(one.name, None)
        self.progress = Progress(model.name, "waiting", 0, model.download_size)
        threading.Thread(target=self._pull, args=(models,)).start()

    def _pull(self, models: list[Model]) -> None:
        model = models[0]
        try:
            with contextlib.closing(Child(self._library.closing)) as child:
                for model in models:
                    child.call(pull, model, report, on_report=self._note)
            self._library.work_waiting.set()
        except ModelUnavailable as error:
            self.failures[model.name] = error.detail
        finally:
            self.progress = None
            self._turn.release()

    def _note(self, progress: Progress) -> None:
        self.progress = progress
