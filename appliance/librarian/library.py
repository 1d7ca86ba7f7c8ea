"""The stores of one data folder, held together."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from appliance.core.activity import Activity
from appliance.core.clock import Clock
from appliance.core.errors import ModelUnavailable, Unavailable
from appliance.core.settings import Settings
from appliance.index import vectors
from appliance.index.store import Index
from appliance.inference.catalogue import MINILM
from appliance.inference.thresholds import THRESHOLDS, Thresholds
from appliance.librarian.day_models import DayModels
from appliance.nervous.database import Nervous
from appliance.nervous.events import Events
from appliance.nervous.keys import Keys
from appliance.nervous.lease_timers import LeaseTimers
from appliance.nervous.notifier import Notifier
from appliance.nervous.presence import Presence
from appliance.nervous.questions import Questions
from appliance.nervous.uptime import Uptime
from appliance.nervous.usage import Usage
from appliance.nervous.uses import Uses
from appliance.notebook import layout
from appliance.notebook.decisions import Decisions
from appliance.notebook.journal import Journal
from appliance.notebook.purged import Purged

if TYPE_CHECKING:
    from appliance.inference.embedder import Embedder

OPENING_PATIENCE = 30  # seconds


class Library:
    """Whoever makes one holds the data folder's lock."""

    def __init__(self, data: Path, settings: Settings, clock: Clock) -> None:
        self.data = data
        self.settings = settings
        self.clock = clock
        self.notebook = data / "notebook"
        self.models = DayModels(settings.models)
        self.nervous = Nervous(data / "nervous.db", was_used=self.notebook.is_dir())
        layout.create(self.notebook)
        self.journal = Journal(data / "journal", self.notebook)
        self.decisions = Decisions(self.notebook, clock)
        self.purged = Purged(self.notebook)
        self.index = Index(data / "index", self.give_way)
        self._choosing_embedder = threading.Lock()
        self.keys = Keys(self.nervous)
        self.questions = Questions(self.nervous)
        self.uses = Uses(self.nervous)
        self.usage = Usage(self.nervous)
        self.presence = Presence(self.nervous)
        self.notifier = Notifier(settings.board.streams_per_key)
        self.events = Events(self.nervous, data / "events", self.notifier)
        self.uptime = Uptime(clock)
        self.lease_timers = LeaseTimers(clock, self.uptime)

        self._lock = threading.RLock()
        self._writer: int | None = None  # the thread that has the lock
        self.opened = threading.Event()  # the index has caught up with the notebook
        self.unindexed = 0  # files that the index has yet to read
        self.work_waiting = threading.Event()  # set to have vectors made at once
        self.activity = Activity()  # stirred by requests, hand edits and the box's own news
        self.troubles: dict[str, str] = {}  # what background work has failed at, by task
        # Returns when the index has followed every hand edit so far. Only a server follows them as they happen.
        self.wait_for_hand_edits: Callable[[], None] = lambda: None
        self.closing = threading.Event()

    def wait_until_open(self) -> None:
        """An answer from half an index would be wrong, so a call waits for the whole one."""
        if not self.opened.wait(OPENING_PATIENCE):
            raise Unavailable(f"The index is being rebuilt; {self.unindexed} files remain. Try again in a minute.")

    @contextlib.contextmanager
    def writing(self, *, wait: bool = True) -> Iterator[None]:
        """Be the only writer, from the look-up that a change rests on until the index shows the change. It nests.

        It first waits until the index is open. `wait=False` is for work that needs no index, that opens it, or that
        has begun and must not give up: only a rebuild closes the index again, and that is the writer until it ends.
        """
        if wait and self._writer != threading.get_ident():
            self.wait_until_open()
        with self._lock:
            outer, self._writer = self._writer, threading.get_ident()
            try:
                yield
            finally:
                self._writer = outer

    def give_way(self) -> None:
        """For long work to call often; each look at the index does. A writer goes on, as requests may wait for it."""
        if self._writer != threading.get_ident():
            self.activity.give_way()

    def assert_writing(self) -> None:
        assert self._writer == threading.get_ident(), "This may only be called within `library.writing()`."

    def embedder(self) -> "Embedder | None":
        """The embedder, if there is one, with the index holding no other model's vectors."""
        with self._choosing_embedder:  # or a slow caller could give the index back to a model that has just left
            embedder = self.models.embedder()
            if embedder and embedder.fingerprint != self.index.embedder_fingerprint:
                try:
                    common = embedder.common
                except ModelUnavailable as error:  # damaged weights show only when the model first runs
                    self.models.faults["embedder"] = error.detail
                    return None
                self.models.faults.pop("embedder", None)
                vectors.use_embedder(self.index, embedder.fingerprint, embedder.dimensions, common)
                self.work_waiting.set()
        return embedder

    def require_embedder(self, otherwise: str) -> "Embedder":
        """Raises `ModelUnavailable`, with `otherwise` and the reason."""
        if embedder := self.embedder():
            return embedder
        raise ModelUnavailable(f"{otherwise} {self.models.trouble('embedder')}")

    def thresholds(self) -> Thresholds:
        """What a cosine means now. Without an embedder there are none to compare, and any table will do."""
        embedder = self.embedder()
        return embedder.thresholds if embedder else THRESHOLDS[MINILM]

    def close(self) -> None:
        with self.writing(wait=False):
            with contextlib.suppress(Unavailable):
                self.usage.save()
                self.uses.save()
                self.presence.save()
            self.index.close()
            self.nervous.close()
            self.models.close()
