"""Keeping the index in line with what people and their tools do to the data folder while the server runs."""

import contextlib
import os
import select
import sys
import threading
from typing import TYPE_CHECKING

from appliance.app.box import Box
from appliance.app.failures import attempting
from appliance.librarian.trusted import indexing, orphans
from appliance.notebook import layout

if TYPE_CHECKING:
    from appliance.app.watcher import Watcher

LOOK_EVERY = 30.0  # seconds
RETURN_GRACE = 0.5  # a file that an editor or git has removed may be back in a moment
ABSENT_EVERY = 1.0  # nothing announces that the target of a link is back

_READING = "Reading the notebook"


class Follower:
    """Without inotify, or after a failure, it looks the whole notebook over now and then."""

    _watcher: "Watcher | None" = None

    def __init__(self, box: Box) -> None:
        self._box = box
        self._library = box.library
        self._woken, self._waker = os.pipe()
        self._waiting: list[threading.Event] = []
        if sys.platform == "linux":
            with attempting(self._library, "Watching the notebook"), contextlib.ExitStack() as stack:
                from appliance.app.watcher import Watcher

                watcher = stack.enter_context(contextlib.closing(Watcher(self._library.data)))
                watcher.watch_all()
                self._watcher = watcher
                stack.pop_all()
        self._library.wait_for_hand_edits = self._wait_for_round

    def follow(self) -> None:
        library = self._library
        with attempting(library, _READING):
            self._box.catch_up()
        while not library.closing.is_set():
            self._sleep()
            waiting = [self._waiting.pop() for _ in range(len(self._waiting))]
            with attempting(library, _READING):
                if not library.closing.is_set():
                    self._read_changes()
            library.activity.stir()
            for one in waiting:
                one.set()

    def wake(self) -> None:
        os.write(self._waker, b".")

    def close(self) -> None:
        self._library.wait_for_hand_edits = lambda: None
        if self._watcher:
            self._watcher.close()
        os.close(self._woken)
        os.close(self._waker)

    def _wait_for_round(self) -> None:
        self._waiting.append(done := threading.Event())
        self.wake()
        while not (done.wait(RETURN_GRACE) or self._library.closing.is_set()):
            pass

    def _sleep(self) -> None:
        patience = None if self._watcher and _READING not in self._library.troubles else LOOK_EVERY
        if not self._library.notebook.is_dir():
            patience = ABSENT_EVERY
        sources = [self._woken, self._watcher.fileno()] if self._watcher else [self._woken]
        if self._woken in select.select(sources, [], [], patience)[0]:
            os.read(self._woken, 4096)

    def _read_changes(self) -> None:
        library = self._library
        _, removed = self._index_changes(everything=_READING in library.troubles)
        if not removed:
            return
        # While a tool is still putting files back, the survivor of a merge may be among those to come.
        while not library.closing.wait(RETURN_GRACE) and self._index_changes(everything=False)[0]:
            pass
        indexing.index_all(library)
        orphans.bring_back_all(library)

    def _index_changes(self, *, everything: bool) -> tuple[bool, bool]:
        """Whether a file was changed by hand, and whether one may have been removed."""
        library = self._library
        paths = self._watcher.changes() if self._watcher else None
        layout.require_present(library.notebook)
        with library.writing(wait=False):  # a rebuild that is under way has removed the files itself
            if library.index.is_gone():
                indexing.rebuild(library)
                if self._watcher:
                    self._watcher.watch_all()
        if paths is None or everything:
            library.decisions.read_again()
            return indexing.index_all(library), True
        removed = any(map(self._was_removed, paths))
        return bool(paths) and indexing.index_some(library, sorted(paths)), removed

    def _was_removed(self, path: str) -> bool:
        """By hand: what the box moves itself has left the index already."""
        library = self._library
        is_gone = not (library.notebook / path).exists()
        return is_gone and indexing.has_usable_name(path) and library.index.signature(path) is not None
