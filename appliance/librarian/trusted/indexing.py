"""Bringing the index into line with the notebook. Every change, by the box or by hand, reaches the index this way."""

import functools
import logging
import os
import stat
from collections.abc import Container, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from functools import partial

from msgspec.structs import replace

from appliance.core.files import way_out
from appliance.core.place import Place
from appliance.index import vectors
from appliance.index.store import ALL_PATHS, IndexedFile, Stretch
from appliance.librarian.credentials.mask import screen, screen_entries
from appliance.librarian.library import Library
from appliance.librarian.trusted.originals import Contest
from appliance.notebook import history_file, layout, note_file, outdated_file

log = logging.getLogger(__name__)

MAX_FILE_BYTES = 8_000_000
_BATCH = 200


def index_files(library: Library, paths: Iterable[str], *, newcomers: Container[str] = ()) -> bool:
    """Index these files as they now are on disk, unless they are indexed so already. Returns whether any was not.

    `newcomers` are files that were found at one look, so none has a right to an id for having been indexed sooner.
    """
    with library.writing(wait=False):
        signatures = {path: layout.signature_within(library.notebook, path) for path in paths if has_usable_name(path)}
        changed = {path for path, signature in signatures.items() if signature != library.index.signature(path)}
        if changed:
            layout.require_present(library.notebook)
            found = Contest(library, functools.partial(read_file, library), newcomers).settle(changed)
            library.index.update(filter(None, found.values()), [path for path, file in found.items() if file is None])
        return bool(changed)


def index_all(library: Library, among: Stretch = ALL_PATHS) -> bool:
    """Find what changed while no one was looking, among all the files or some."""
    stale: list[str] = []
    gone: list[str] = []
    is_linked = functools.cache(lambda folder: way_out(library.notebook / folder))
    for path, known in library.index.each_signature(among):
        library.give_way()
        signature = None if is_linked(path.rpartition("/")[0]) else layout.file_signature(library.notebook, path)
        if signature != known:
            (stale if signature else gone).append(path)
    stale += filter(layout.is_indexed, library.index.unknown(_list_present(library, among)))
    return index_some(library, sorted(stale) + gone)  # in this order, so that a renamed note keeps its vectors


def _list_present(library: Library, among: Stretch) -> Iterator[str]:
    after, last = among
    for path in layout.all_files(library.notebook):
        library.give_way()
        if after < path <= last:
            yield path


def index_some(library: Library, paths: Sequence[str]) -> bool:
    """Like `index_files`, for any number of files: writes go on between the batches."""
    newcomers, changed = set(library.index.unknown(paths)), False
    try:
        for start in range(0, len(paths), _BATCH):
            if library.closing.is_set():
                break
            if len(paths) > _BATCH:
                library.unindexed = len(paths) - start
            changed |= index_files(library, paths[start : start + _BATCH], newcomers=newcomers)
    finally:
        library.unindexed = 0
    library.work_waiting.set()
    return changed


def embed(library: Library, *, ids: Sequence[str] | None = None, passages: int, threads: int = 1) -> int:
    """Give vectors to some of the passages that lack them. Returns how many; 0 without an embedder."""
    if not (embedder := library.embedder()):
        return 0
    return vectors.embed_pending(library.index, partial(embedder.embed_all, threads=threads), ids=ids, limit=passages)


def rebuild(library: Library) -> None:
    """Forget the index and read the whole notebook again. The vectors follow in the background."""
    with library.writing(wait=False):
        layout.require_present(library.notebook)
        library.opened.clear()
        try:
            library.index.clear()
            index_all(library)
        finally:
            library.opened.set()
            library.work_waiting.set()


def has_usable_name(path: str) -> bool:
    try:
        path.encode()
    except UnicodeEncodeError:
        log.warning("The name of %a is not UTF-8, so the file is not indexed. Rename it.", path)
        return False
    return True


def read_file(library: Library, path: str) -> IndexedFile | None:
    signature = layout.signature_within(
        library.notebook, path
    )  # taken first: an edit during the read then shows as a change
    if signature is None:
        return None
    file = library.notebook / path
    try:
        found = os.lstat(file)
        if not stat.S_ISREG(found.st_mode):
            return IndexedFile(
                path, signature, (), "It is a link or a special file, so it is not read. Put a copy there."
            )
        if found.st_size > MAX_FILE_BYTES:
            return IndexedFile(
                path, signature, (), f"It is over {MAX_FILE_BYTES:,} bytes, so it is not read. Split it."
            )
        data = file.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        return IndexedFile(path, signature, (), f"It cannot be read: {error.strerror}.")
    if layout.holds_marks(path):
        marks, current, warning = outdated_file.parse(data)
        return IndexedFile(path, signature, (), warning, marks=marks, current=current)
    modified = datetime.fromtimestamp(found.st_mtime, UTC)
    if layout.is_history(path) and not note_file.is_rendered(data):
        entries, warning = history_file.parse(path, data, modified, library.clock.zone)
        return IndexedFile(path, signature, screen_entries(library, entries), warning)
    note, warning = note_file.parse(path, data, modified)
    if note.place.area == "desk":  # a note that has strayed into a history may be a private one
        note = replace(note, place=Place("private", agent=note.place.agent))
    return IndexedFile(path, signature, (screen(library, note),), warning)
