"""Following hand edits as they happen, through inotify. An idle notebook wakes no one."""

import contextlib
import os
import select
import time
from pathlib import Path

from inotify_simple import INotify, flags

from appliance.core.errors import Unavailable
from appliance.notebook import layout

QUIET = 0.15  # seconds without an event; an editor's save is several events, and should be seen as one
LONGEST = 0.8

_EVENTS = flags.CLOSE_WRITE | flags.MODIFY | flags.CREATE | flags.DELETE | flags.MOVED_FROM | flags.MOVED_TO


class Watcher:
    def __init__(self, notebook: Path) -> None:
        self._notebook = notebook
        self._folders: dict[int, str] = {}
        try:
            self._inotify = INotify()
        except OSError as error:
            raise Unavailable(f"{error.strerror}. Raise the sysctl fs.inotify.max_user_instances.") from None
        self._woken, self._waker = os.pipe()

    def watch(self, under: str = "") -> None:
        """Watch a folder and all below it. Each is watched before it is listed, so nothing slips between."""
        try:
            with contextlib.suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                self._folders[self._inotify.add_watch(self._notebook / under, _EVENTS)] = under
                for entry in list(os.scandir(self._notebook / under)):
                    if entry.is_dir(follow_symlinks=False) and not entry.name.startswith("."):
                        self.watch(f"{under}{entry.name}/")
        except OSError as error:
            raise Unavailable(f"{error.strerror}. Raise the sysctl fs.inotify.max_user_watches.") from None

    def changes(self) -> set[str] | None:
        """Wait for changes, or for `wake`. Returns their paths, or None when only a look at everything will do."""
        paths: set[str] = set()
        everything = False
        if self._woken in select.select([self._inotify, self._woken], [], [])[0]:
            return paths
        deadline = time.monotonic() + LONGEST
        while time.monotonic() < deadline:
            time.sleep(QUIET)
            events = self._inotify.read(timeout=0)
            for event in events:
                path = self._folders.get(event.wd, "") + event.name
                if event.mask & flags.IGNORED:
                    self._folders.pop(event.wd, None)
                elif event.mask & flags.Q_OVERFLOW or (event.mask & flags.ISDIR and event.mask & flags.MOVED_FROM):
                    everything = True
                elif not event.mask & flags.ISDIR:
                    paths.add(path)
                elif event.mask & (flags.CREATE | flags.MOVED_TO) and not event.name.startswith("."):
                    self.watch(f"{path}/")
                    paths.update(layout.memory_files(self._notebook, path))
            if not events:
                break
        if everything:
            self.watch()
        return None if everything else set(filter(layout.is_memory, paths))

    def wake(self) -> None:
        os.write(self._waker, b".")

    def close(self) -> None:
        self._inotify.close()
        os.close(self._woken)
        os.close(self._waker)
