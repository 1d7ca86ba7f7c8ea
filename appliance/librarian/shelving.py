"""Bringing the index into line with the notebook. Every change, by the box or by hand, reaches the index this way."""

import functools
import logging
import os
import stat
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from msgspec.structs import replace

from appliance.core.access import Caller
from appliance.core.files import way_out
from appliance.index import vectors
from appliance.index.holders import paths_holding
from appliance.index.store import IndexedFile
from appliance.librarian.library import Library
from appliance.notebook import history_file, layout, note_file

log = logging.getLogger(__name__)

MAX_FILE_BYTES = 8_000_000
_BATCH = 200
_SHARED_ID = "It has the same id as"


def shelve(library: Library, paths: Iterable[str]) -> None:
    """Index these files as they now are on disk, unless they are indexed so already."""
    with library.lock:
        stamps = {path: layout.stamp_within(library.notebook, path) for path in paths if _has_usable_name(path)}
        changed = {path for path, stamp in stamps.items() if stamp != library.index.stamp(path)}
        if not changed:
            return
        # A file that had to give up its id may be entitled to it now.
        changed.update(path for path, warning in library.index.warnings() if warning.startswith(_SHARED_ID))
        found = {path: read_file(library, path) for path in changed}
        ids = (note.id for file in found.values() if file for note in file.notes)
        for rival in paths_holding(library.index, ids) - changed:
            found[rival] = read_file(library, rival)
        library.index.update(
            _with_distinct_ids(file for _, file in sorted(found.items()) if file),
            removed=[path for path, file in found.items() if file is None],
        )


def shelve_all(library: Library) -> None:
    """Find what changed while no one was looking."""
    stale: list[str] = []
    gone: list[str] = []
    is_linked = functools.cache(lambda folder: way_out(library.notebook / folder))
    for path, known in library.index.each_stamp():
        stamp = None if is_linked(path.rpartition("/")[0]) else layout.stamp(library.notebook, path)
        if stamp != known:
            (stale if stamp else gone).append(path)
    stale += filter(layout.is_memory, library.index.unknown(layout.all_files(library.notebook)))
    shelve_some(library, sorted(stale) + gone)  # in this order, so that a renamed note keeps its vectors


def shelve_some(library: Library, paths: Sequence[str]) -> None:
    """Like `shelve`, for any number of files: writes go on between the batches."""
    try:
        for start in range(0, len(paths), _BATCH):
            if library.closing.is_set():
                return
            if len(paths) > _BATCH:
                library.unshelved = len(paths) - start
            shelve(library, paths[start : start + _BATCH])
    finally:
        library.unshelved = 0
    library.chores.set()


def embed(library: Library, *, ids: Sequence[str] | None = None, passages: int) -> int:
    """Give vectors to some of the passages that lack them. Returns how many; 0 without an embedder."""
    embedder = library.embedder()
    return vectors.embed_pending(library.index, embedder.embed, ids=ids, limit=passages) if embedder else 0


def reindex(library: Library, caller: Caller) -> None:
    caller.require_owner("rebuild the index")
    rebuild(library)


def rebuild(library: Library) -> None:
    """Forget the index and read the whole notebook again. The vectors follow in the background."""
    with library.lock:
        library.opened.clear()
        try:
            library.index.clear()
            shelve_all(library)
        finally:
            library.opened.set()
            library.chores.set()


def _has_usable_name(path: str) -> bool:
    try:
        path.encode()
    except UnicodeEncodeError:
        log.warning("The name of %a is not UTF-8, so the file is not indexed. Rename it.", path)
        return False
    return True


def read_file(library: Library, path: str) -> IndexedFile | None:
    stamp = layout.stamp_within(library.notebook, path)  # taken first: an edit during the read then shows as a change
    if stamp is None:
        return None
    file = library.notebook / path
    try:
        found = os.lstat(file)
        if not stat.S_ISREG(found.st_mode):
            return IndexedFile(path, stamp, (), "It is a link or a special file, so it is not read. Put a copy there.")
        if found.st_size > MAX_FILE_BYTES:
            return IndexedFile(path, stamp, (), f"It is over {MAX_FILE_BYTES:,} bytes, so it is not read. Split it.")
        data = file.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        return IndexedFile(path, stamp, (), f"It cannot be read: {error.strerror}.")
    modified = datetime.fromtimestamp(found.st_mtime, UTC)
    if layout.is_history(path):
        entries, warning = history_file.parse(path, data, modified, library.clock.zone)
        return IndexedFile(path, stamp, tuple(entries), warning)
    note, warning = note_file.parse(path, data, modified)
    return IndexedFile(path, stamp, (note,), warning)


def _with_distinct_ids(files: Iterable[IndexedFile]) -> list[IndexedFile]:
    """Of two files with one id, the first keeps it. The other is read as plain text, under an id from its path."""
    holders: dict[str, str] = {}
    distinct = []
    for file in files:
        notes, warning = [], file.warning
        for note in file.notes:
            while holder := holders.get(note.id):  # a history may hold an entry twice
                own_id = note_file.id_of_path(f"{file.path}#{note.id}")
                note = replace(note, id=own_id, form="plain" if note.form == "note" else note.form)
                warning = f"{_SHARED_ID} {holder}, which keeps it. Remove one of them, or give this one another id."
            holders[note.id] = file.path
            notes.append(note)
        distinct.append(IndexedFile(file.path, file.stamp, tuple(notes), warning))
    return distinct
