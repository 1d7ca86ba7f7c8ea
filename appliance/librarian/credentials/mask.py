"""Masking a record's credentials. The index holds only the masked text of what others may read.

So whatever is made from the index is masked too, and no search tells whether a guess is right. The file keeps the whole
text, which `unmasking` fetches for the author and the owner.
"""

from bisect import bisect_left
from datetime import UTC, datetime
from itertools import pairwise

from msgspec.structs import replace

from appliance.client.credentials import MASK, Secret, find_secrets, mask, may_announce
from appliance.core import files
from appliance.core.note import Note, Screened, hash_body
from appliance.core.place import Place
from appliance.librarian.library import Library
from appliance.notebook import earlier, layout, note_file

_LONGEST_LEAD = 200  # characters
_TELLING = 4  # characters of a credential in a file's name, which may cut it at either end

# An import asks about a text when it plans, when it reports and when it indexes. The texts of these hashes are clean.
_clean: set[str] = set()
_MOST_CLEAN = 8000  # about the records of one request

Found = list[list[Secret]]  # for each of a note's `_texts`


def is_shared(place: Place) -> bool:
    return place.area not in ("private", "owner")


def find_in_note(note: Note, lead: str = "") -> Found:
    """Its texts are read as one, since the label may stand in the title, and a tag may repeat the value."""
    joined, spans = "", []
    for number, text in enumerate(_texts(note)):
        joined += ("# ", f"\n{lead}", "\n\n# \n")[min(number, 2)]  # the title is a heading over the body alone
        spans.append((len(joined), len(joined := joined + text)))
    secrets = _find_unless_clean(joined)
    if not secrets:
        return [[] for _ in spans]
    ends = [secret.end for secret in secrets]
    return [
        [
            Secret(max(one.start, start) - start, min(one.end, end) - start, one.kind)
            for one in secrets[bisect_left(ends, start + 1) : bisect_left(ends, end) + 1]
            if one.start < end and start < end
        ]
        for start, end in spans
    ]


def read_lead(before: str) -> str:
    """Of the record before another in an imported file: its last line, if that may be the label of the other."""
    line = before[-_LONGEST_LEAD:].rpartition("\n")[2]
    return f"{line}\n" if may_announce(line) else ""


def is_cut_from_label(note: Note, lead: str) -> bool:
    """Whether only the record before it shows that it holds a credential."""
    return bool(lead) and not _values(note, find_in_note(note, lead)) <= list_values(note)


def list_kinds(note: Note) -> tuple[str, ...]:
    """Of the credentials in its text, such as "a GitHub token"."""
    return _kinds(find_in_note(note))


def list_values(note: Note) -> set[str]:
    return _values(note, find_in_note(note))


def mask_note(note: Note) -> Note:
    return _masked(note, find_in_note(note))


def word_file_name(note: Note) -> str:
    """What a new file of this note is named after."""
    masked = mask_note(note)
    return (masked.name or masked.title).replace(MASK, "")


def word_title(note: Note) -> str:
    return mask_note(note).title.replace(MASK, "")


def screen_entries(library: Library, entries: list[Note]) -> tuple[Note, ...]:
    """Those of one history file."""
    leads = [read_lead(one.body) if one.thread and one.thread == two.thread else "" for one, two in pairwise(entries)]
    return tuple(screen(library, entry, lead) for entry, lead in zip(entries, ["", *leads], strict=False))


def screen(library: Library, note: Note, lead: str = "") -> Note:
    """The note of a file, as the index is to hold it."""
    if not is_shared(note.place):
        return note
    found = find_in_note(note, lead)
    is_masked = any(found) and not library.decisions.has_released(note.id, note.text_hash)
    values = _values(note, found) if is_masked else set()
    alias = _alias(note, values | _first_values(library, note))
    if not (any(found) or alias):
        return note
    screened = Screened(_kinds(found), is_masked, note.text_hash, hash_body(note.body), alias)
    return replace(_masked(note, found) if is_masked else note, screened=screened)


def _find_unless_clean(text: str) -> list[Secret]:
    digest = files.digest(text.encode(errors="surrogatepass"))
    if digest in _clean:
        return []
    if not (secrets := find_secrets(text)):
        if len(_clean) >= _MOST_CLEAN:
            _clean.clear()
        _clean.add(digest)
    return secrets


def _texts(note: Note) -> list[str]:
    single = (note.given_title, note.body, note.thread, note.name, note.source, note.reason)
    return [*(text or "" for text in single), *note.tags, *note.triggers]


def _masked(note: Note, found: Found) -> Note:
    if not any(found):
        return note
    title, body, thread, name, source, reason, *labels = map(mask, _texts(note), found)
    return replace(
        note,
        given_title=title or None,
        body=body,
        thread=thread or None,
        name=name or None,
        source=source or None,
        reason=reason or None,
        tags=tuple(labels[: len(note.tags)]),
        triggers=tuple(labels[len(note.tags) :]),
    )


def _kinds(found: Found) -> tuple[str, ...]:
    return tuple(dict.fromkeys(secret.kind for secrets in found for secret in secrets))


def _values(note: Note, found: Found) -> set[str]:
    return {text[start:end] for text, secrets in zip(_texts(note), found, strict=True) for start, end, _ in secrets}


def _first_values(library: Library, note: Note) -> set[str]:
    """An edit that takes a credential out leaves the file's name, which came from the first text."""
    first = files.read(earlier.find_first(library.journal.folder, note)) if note.edited else None
    if first is None:
        return set()
    was = note_file.parse(note.path, first, datetime.now(UTC))[0]
    return set() if library.decisions.has_released(note.id, was.text_hash) else list_values(was)


def _alias(note: Note, values: set[str]) -> str | None:
    """The path that others are told, if the real one gives a credential away."""
    folder, _, name = note.path.rpartition("/")
    words = layout.slug_of(name.rpartition(".")[0].removesuffix(note.id[-5:]))
    slugs = [slug for value in values if (slug := layout.slug_of(value[:200]))]
    is_in_name = words and any(slug[:_TELLING] in words or slug[-_TELLING:] in words for slug in slugs)
    return f"{mask(folder)}/note-{note.id[-5:]}.md" if is_in_name or _find_unless_clean(note.path) else None
