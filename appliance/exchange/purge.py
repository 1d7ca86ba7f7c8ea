"""Erasing a leaked text from the whole data folder. This is the only thing that erases, and it cannot be undone."""

import os
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import zstandard
from msgspec import Struct

from appliance.core import files
from appliance.core.access import Caller
from appliance.core.errors import Conflict, Invalid
from appliance.exchange import backup_file
from appliance.exchange.purge_pattern import BLANK, Traces
from appliance.librarian import backups, reading, shelving
from appliance.librarian.library import Library
from appliance.librarian.memory_view import write_memory_views
from appliance.librarian.views import with_fresh_mark
from appliance.nervous import erasing
from appliance.notebook import earlier, layout, note_file

SHORTEST = 6
TEXT_FOLDERS = ("notebook", "journal", "events")


class Purge(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Name a text, or a note or history entry whose whole text is to go. Nothing is erased without `confirm`."""

    text: str | None = None
    note: str | None = None
    confirm: bool = False


class Purged(Struct, frozen=True):
    erased: bool
    found_in: list[str]  # relative to the data folder
    backups: list[str]  # those that still hold it
    warnings: list[str]


def purge(library: Library, caller: Caller, wanted: Purge) -> Purged:
    caller.require_owner("purge")
    library.wait_until_open()
    texts, too_short = _texts(library, caller, wanted)
    traces = Traces(texts)
    with library.lock, library.events.rolling:
        if wanted.confirm and library.journal.under_way:
            raise Conflict("A dream or an import is under way, and may write the text again. Purge when it has ended.")
        rewrites = list(_rewrites(library, traces))
        found_in = [traces.erased_from_name(str(file.relative_to(library.data))) for file, _ in rewrites]
        found_in += ["nervous.db"] * bool(erasing.rewrites(library.nervous, traces.erased_from_text))
        if wanted.confirm:
            for text in texts:
                library.decisions.purged.add(text)
            # A purge that fails halfway can be asked for again only while the note still tells what to look for.
            own = _files_of(library, caller, wanted.note) if wanted.note else set()
            _erase(library, traces, sorted(rewrites, key=lambda rewrite: rewrite[0] in own))
    holding = [str(file) for file in backups.known(library) if _backup_holds(file, traces)]
    return Purged(wanted.confirm, found_in, holding, _warnings(library, too_short=too_short))


def _texts(library: Library, caller: Caller, wanted: Purge) -> tuple[list[str], bool]:
    """The longest first, and whether one of a note's versions is left out as too short."""
    if (wanted.text is None) == (wanted.note is None):
        raise Invalid("Name what to purge: either `text` or `note`, and not both.")
    texts = [wanted.text or ""]
    if wanted.note is not None:
        versions = reading.earlier_texts(library, caller, wanted.note)
        texts = [reading.find_note(library, caller, wanted.note).body, *(version.body for version in versions)]
        if not (texts := [text for text in texts if text.strip() != BLANK]):
            raise Conflict(f"Note {wanted.note} has been purged already. To erase anything else, name it as `text`.")
    long_enough = [text for text in texts if len("".join(text.split())) >= SHORTEST]
    if not long_enough:
        raise Invalid(f"A text of fewer than {SHORTEST} characters would match too much. Give more of it.")
    return sorted({text.strip() for text in long_enough}, key=len, reverse=True), long_enough != texts


def _files_of(library: Library, caller: Caller, note_id: str) -> set[Path]:
    note = reading.find_note(library, caller, note_id)
    return {library.notebook / note.path, *earlier.kept(library.journal.folder, note.id)}


def _rewrites(library: Library, traces: Traces) -> Iterator[tuple[Path, bytes]]:
    """Each file that has a trace in its name or its content, with the content that it should have."""
    for folder in TEXT_FOLDERS:
        for parent, subfolders, names in os.walk(library.data / folder):
            subfolders[:] = sorted(name for name in subfolders if name != ".git")
            for file in (Path(parent, name) for name in sorted(names)):
                if file.is_file() and not file.is_symlink():
                    data = _unpacked(file.name, file.read_bytes())
                    clean = traces.erased_from(data)
                    if clean != data:
                        _require_same_note(library, file, data, clean)
                    if clean != data or traces.erased_from_name(file.name) != file.name:
                        yield file, clean


def _require_same_note(library: Library, file: Path, data: bytes, clean: bytes) -> None:
    path = file.relative_to(library.data).as_posix().removeprefix("notebook/")
    if file.is_relative_to(library.notebook) and layout.is_memory(path):
        before, after = (note_file.parse(path, text, datetime.fromtimestamp(0, UTC))[0] for text in (data, clean))
        marks = [len(re.findall(rb"^<!-- (?:entry \{\"id\":\"\w+\"|end -->)", text, re.M)) for text in (data, clean)]
        if marks[0] != marks[1] or any(getattr(before, f) != getattr(after, f) for f in ("id", "form", "created")):
            raise Invalid(f"That text is part of the notebook's own structure, as in {path}. Give only the secret.")


def _erase(library: Library, traces: Traces, rewrites: list[tuple[Path, bytes]]) -> None:
    """The journal is rewritten just as the notebook is, so that undo still knows the files."""
    erasing.erase(library.nervous, traces.erased_from_text)
    library.questions.load()
    library.events.refresh_recent()
    for file, clean in rewrites:
        times = file.stat()
        packed = zstandard.ZstdCompressor(write_checksum=True).compress(clean) if file.suffix == ".zst" else clean
        files.write(file, with_fresh_mark(file.read_bytes(), packed))
        os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))
        if (name := traces.erased_from_name(file.name)) != file.name:
            taken = file.with_name(name).exists()
            files.move(file, file.with_name(f"{files.digest(clean)[:6]}-{name}" if taken else name))
    shelving.rebuild(library)
    if (library.notebook / "MEMORY.md").exists():
        write_memory_views(library)  # they reword a note's markup and line ends, so no pattern finds it there


def _unpacked(name: str, data: bytes) -> bytes:
    if not name.endswith(".zst"):
        return data
    try:
        return zstandard.ZstdDecompressor().stream_reader(data, read_across_frames=True).read()
    except zstandard.ZstdError:
        return data


def _backup_holds(file: Path, traces: Traces) -> bool:
    try:
        return any(traces.found_in(_unpacked(one.name, content.read())) for one, content in backup_file.read(file))
    except Invalid:
        return True  # what cannot be read cannot be cleared


def _warnings(library: Library, *, too_short: bool) -> list[str]:
    warnings = ["Change the secret as well: agents, synced workspaces and copies made elsewhere may have it."]
    if too_short:
        warnings.append(f"A version of the note with fewer than {SHORTEST} characters stays: it would match too much.")
    warnings += [f"{path.name} cannot be searched, and may hold it. Remove it." for path in library.nervous.set_aside()]
    if (library.notebook / ".git").exists():
        warnings.append("The notebook is a git repository, whose history is not searched or changed. Rewrite it.")
    return warnings
