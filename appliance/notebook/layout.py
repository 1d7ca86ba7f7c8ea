"""The notebook's folder: its format version, which files are memory, and what new files are called."""

import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from appliance.core import files
from appliance.core.errors import Invalid
from appliance.core.names import fold_name
from appliance.core.place import ARCHIVE, Place

FORMAT = 1
FORMAT_FILE = files.FORMAT_FILE

SLUG_BYTES = 72

# Views, reports and an agent's scratch files. Generated text is never memory.
_NOT_MEMORY = re.compile(
    r"(daily|dreams|proposals|reviews)/.*|(projects/[^/]+/)?memory\.md|rules\.md"
    r"|agents/[^/]+/(context\.md|snapshots/.*)"
)
_HISTORY = re.compile(rf"({ARCHIVE}/)?agents/[^/]+/history/.+")
_LAID_OUT = ("*", "projects/*", "projects/*/tasks/*", "agents/*", "agents/*/*", "archive/*", "archive/*/*")


def check_format(root: Path) -> None:
    """Refuse a notebook that a newer release wrote. Changes nothing."""
    stated = files.read(root / FORMAT_FILE)
    if stated is None:
        return
    if not stated.strip().isdigit():
        raise Invalid(
            f"{root / FORMAT_FILE} should hold the format's number. Restore it; this release writes {FORMAT}."
        )
    if int(stated) > FORMAT:
        raise Invalid(
            f"{root} has format {int(stated)}, and this release reads up to {FORMAT}. Install a newer release."
        )


def create(root: Path) -> None:
    if not (root / FORMAT_FILE).exists():
        for folder in ("global", "projects", "agents"):
            files.make_folder(root / folder)
        files.write(root / FORMAT_FILE, f"{FORMAT}\n".encode())


def is_memory(path: str) -> bool:
    folded = fold_name(path)
    hidden = folded.startswith(".") or "/." in folded
    return folded.endswith((".md", ".markdown")) and not hidden and not _NOT_MEMORY.fullmatch(folded)


def is_history(path: str) -> bool:
    return bool(_HISTORY.fullmatch(fold_name(path)))


def memory_files(root: Path, under: str = "") -> Iterator[str]:
    return filter(is_memory, all_files(root, under))


def all_files(root: Path, under: str = "") -> Iterator[str]:
    """Relative to the root. Hidden folders and links to folders are not entered."""
    for folder, subfolders, names in os.walk(root / under):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        prefix = f"{folder}/"[len(str(root)) + 1 :]
        yield from (prefix + name for name in names)


def links(root: Path) -> list[str]:
    """The links that stand for a part of the layout. The index names those that stand for a note."""
    found = (path.relative_to(root).as_posix() for each in _LAID_OUT for path in root.glob(each) if path.is_symlink())
    outermost = (path for path in found if not files.way_out((root / path).parent))
    return sorted(path for path in outermost if not is_memory(path) and "/." not in f"/{path}")


def remove_temporaries(root: Path) -> None:
    """Clear away what a power cut left of unfinished writes."""
    for folder, _, names in os.walk(root):
        for name in names:
            if name.endswith(files.TEMPORARY_SUFFIX) and name.startswith("."):
                Path(folder, name).unlink(missing_ok=True)


def stamp(root: Path, path: str) -> str | None:
    """Differs whenever the file has changed; None when it is gone."""
    try:
        found = os.lstat(f"{root}/{path}")
    except (FileNotFoundError, NotADirectoryError):
        return None
    return f"{found.st_ino}:{found.st_size}:{found.st_mtime_ns}:{found.st_ctime_ns}"


def stamp_within(root: Path, path: str) -> str | None:
    """Like `stamp`, for a path that no walk has just found: a file is also gone once its folder has become a link."""
    return None if files.way_out((root / path).parent) else stamp(root, path)


def slug_of(text: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).lower()))


def path_for(root: Path, place: Place, title: str, note_id: str) -> str:
    """A readable name. The id's tail keeps it apart from its like, in the archive too, on any disk."""
    slug = slug_of(title).encode()[:SLUG_BYTES].decode(errors="ignore").rstrip("-") or "note"
    short = f"{place.folder}/{slug}-{note_id[-5:]}.md"
    taken = (root / short).exists() or (root / archived(short)).exists()
    return f"{place.folder}/{slug}-{note_id}.md" if taken else short


def archived(path: str) -> str:
    return f"{ARCHIVE}/{path}"


def is_archived(path: str) -> bool:
    return fold_name(path).startswith(f"{ARCHIVE}/")


def unarchived(path: str) -> str:
    return path.partition("/")[2]


def free_path(root: Path, path: str, note_id: str) -> str:
    """`path`, or a name beside it when another file is there already."""
    return f"{path.rpartition('.')[0]}-{note_id}.md" if (root / path).exists() else path
