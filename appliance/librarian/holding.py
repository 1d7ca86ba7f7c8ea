"""Keeping credentials from other agents. A note that seems to hold one waits in its author's private place."""

from msgspec.structs import replace

from appliance.core.credentials import credential_in
from appliance.core.errors import Invalid
from appliance.core.note import Note
from appliance.core.place import Place
from appliance.librarian.library import Library
from appliance.notebook import layout


def all_text(note: Note) -> str:
    """Everything in a note that its author chose."""
    return "\n".join(filter(None, (note.given_title, note.body, *note.tags, *note.triggers, note.thread, note.name)))


def held_if_secret(library: Library, note: Note) -> Note:
    """The note, bound for its author's private place if it seems to hold a credential; its file name says nothing."""
    if note.place.area == "private" or not credential_in(all_text(note)):
        return note
    private = Place("private", agent=note.agent)
    path = layout.path_for(library.notebook, private, "held", note.id)
    return replace(note, place=private, path=path, held_for=note.place.folder)


def is_held(note: Note) -> bool:
    """Whether a note or an entry was kept private for a credential. No view repeats it: views are copied about."""
    is_private_entry = note.form == "history" and note.place.area == "private"
    return bool(note.held_for or (is_private_entry and credential_in(all_text(note))))


def held_notice(note: Note) -> str:
    return (
        f"This seems to hold {credential_in(all_text(note)) or 'a credential'}, so it is held for the owner, "
        "and no other agent sees it. Write it again without the secret, saying only where that is kept."
    )


def is_purged(library: Library, text: str) -> bool:
    return library.decisions.purged.occurs_in(text)


def refuse_purged(library: Library, note: Note) -> None:
    refuse_purged_text(library, all_text(note))


def refuse_purged_text(library: Library, text: str) -> None:
    if is_purged(library, text):
        raise Invalid("This holds text that the owner has purged. Send it again without that text.")
