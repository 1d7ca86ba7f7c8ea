"""Changing a note that exists: editing, archiving and restoring."""

from typing import Any

from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import replace

from appliance.client.credentials import MASK
from appliance.core.access import Caller
from appliance.core.errors import Conflict, Forbidden, Invalid, Stale, VersionRequired
from appliance.core.names import new_id
from appliance.core.note import Kind, Note
from appliance.core.outdating import Wording
from appliance.index import lookup
from appliance.librarian.credentials.mask import is_shared, list_kinds, list_values
from appliance.librarian.credentials.quarantine import all_text, must_be_quarantined, refuse_purged
from appliance.librarian.credentials.unmask import may_unmask, unmask, unmask_change
from appliance.librarian.library import Library
from appliance.librarian.notes.fields import Body, Time, check_body, check_labels, check_line
from appliance.librarian.notes.outdated import list_outdating
from appliance.librarian.notes.read import find_note
from appliance.librarian.notes.served import ServedNote, etag, matches, serve
from appliance.librarian.notes.write import require_active
from appliance.librarian.trusted import changes
from appliance.librarian.trusted.indexing import index_files
from appliance.librarian.trusted.still_current import keep_current
from appliance.librarian.trusted.views import refresh_memory_views
from appliance.notebook import earlier


class Edit(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The fields to change. A null title is derived from the body again; a null expiry is none."""

    body: Body | UnsetType = UNSET
    title: str | UnsetType | None = UNSET
    kind: Kind | UnsetType = UNSET
    tags: tuple[str, ...] | UnsetType = UNSET
    triggers: tuple[str, ...] | UnsetType = UNSET
    expires: Time | UnsetType | None = UNSET
    endorsed: bool | UnsetType = UNSET


def edit_note(library: Library, caller: Caller, note_id: str, edit: Edit, *, if_match: str | None) -> ServedNote:
    """Change a note in place, keeping its earlier text."""
    with library.writing():
        old = _current(library, caller, note_id)
        caller.require_write(old.place, old.kind)
        fields = _changed_fields(library, caller, edit)
        caller.require_write(old.place, fields.get("kind", old.kind))
        if not if_match:
            raise VersionRequired("An edit needs the note's `etag` in an If-Match header. Read the note to get it.")
        _require_version(caller, old, if_match, "edit")
        require_active(library, old, "edit")
        old, new = _edit_whole(library, caller, old, fields)
        _refuse_secrets(library, caller, old, new)
        library.journal.rely_on("exists", [old])
        if new != old:
            if new.text_hash != old.text_hash:  # the owner endorsed the text that they saw, not this one
                endorsed = new.endorsed and caller.owner
                new = replace(new, edited=library.clock.now(), edited_by=caller.agent, endorsed=endorsed)
            step = changes.plan_revise(library, old, new)
            assert step.before  # the note has a file
            earlier.keep(library.journal.folder, old, step.before.data)
            library.journal.take(step)
            changes.index_written(library, step)
    changes.embed_soon(library, [old.id])
    if new != old and caller.owner:
        refresh_memory_views(library, [old.id])
    return serve(library, find_note(library, caller, note_id), caller)


def archive_note(library: Library, caller: Caller, note_id: str, *, if_match: str = "*") -> ServedNote:
    """Set a note aside with no successor."""
    with library.writing():
        note = _current(library, caller, note_id)
        caller.require_write(note.place, note.kind)
        if note.status != "active":
            raise Conflict(f"Note {note.id} is {note.status} already, so there is nothing to do.")
        _require_version(caller, note, if_match, "archive")
        step = changes.plan_archive(library, note, reason=f"Archived by {caller.agent}.")
        changes.apply_whole(library, f"archive/{new_id()}", [step])
    if caller.owner:
        refresh_memory_views(library, [note.id])
    return serve(library, find_note(library, caller, note_id), caller)


def restore_note(library: Library, caller: Caller, note_id: str) -> ServedNote:
    """Bring a note back from the archive, or say of an outdated record that it holds, which its author may too.

    No dream archives or marks it again while its text stays the same.
    """
    with library.writing():
        own = lookup.get(library.index, note_id)
        is_allowed = own is not None and own.status == "active" and (caller.owner or own.agent == caller.agent)
        if own and is_allowed and list_outdating(library, caller, [note_id]):
            caller.require_writer(adding=False)
            keep_current(library, [Wording.of(own)], caller.agent)
            note = own
        else:
            caller.require_owner("restore a note")
            note = _current(library, caller, note_id)
            if note.status == "active":
                raise Conflict(f"Note {note.id} is active, so there is nothing to restore.")
            step = changes.plan_restore(library, note)
            library.decisions.record_restored([note], library.clock.local(), "Restored from the archive.")
            changes.apply_whole(library, f"restore/{new_id()}", [step])
    refresh_memory_views(library, [note.id])
    return serve(library, note if note.status == "active" else find_note(library, caller, note_id), caller)


def _require_version(caller: Caller, note: Note, if_match: str, verb: str) -> None:
    if not matches(if_match, etag(note, caller)):
        raise Stale(f"Note {note.id} has changed since you read it. Read it again, and {verb} that version.")


def _edit_whole(library: Library, caller: Caller, note: Note, fields: dict[str, Any]) -> tuple[Note, Note]:
    """The note as its file has it, and as the edit leaves it. A mask never takes the place of what it hides."""
    edited = replace(note, **fields)
    if not note.is_masked or (edited.given_title, edited.body) == (note.given_title, note.body):
        return unmask_change(library, note, edited)
    if not may_unmask(caller, note.agent):
        raise Forbidden(
            f"A credential in note {note.id} is masked for this key, so only its author or the owner can change its "
            "title or text. Write a new note that supersedes it."
        )
    whole = unmask(library, note)
    edited = replace(whole, **fields)
    if all_text(edited).count(MASK) > all_text(whole).count(MASK):
        raise Invalid(f"The edit has {MASK} in place of a credential. Read note {note.id} whole, and edit that text.")
    return whole, edited


def _refuse_secrets(library: Library, caller: Caller, old: Note, new: Note) -> None:
    """A note's author gets it whole, so nobody else may add a credential to it. No edit is quarantined."""
    refuse_purged(library, new)
    if not is_shared(new.place) or not (values := list_values(new)) or values <= (before := list_values(old)):
        return
    if caller.agent != new.agent or new.text_hash == old.text_hash or (must_be_quarantined(new) and not before):
        kind = list_kinds(new)[0]
        raise Invalid(f"The edit seems to add {kind}, which other agents would see. Say only where the secret is kept.")


def _current(library: Library, caller: Caller, note_id: str) -> Note:
    index_files(library, [find_note(library, caller, note_id).path])
    return find_note(library, caller, note_id)


def _changed_fields(library: Library, caller: Caller, edit: Edit) -> dict[str, Any]:
    changed: dict[str, Any] = {}
    if edit.body is not UNSET:
        changed["body"] = check_body(edit.body)
    if edit.title is not UNSET:
        changed["given_title"] = check_line(edit.title, "The title")
    if edit.kind is not UNSET:
        changed["kind"] = edit.kind
    if edit.tags is not UNSET:
        changed["tags"] = check_labels(edit.tags, "`tags`")
    if edit.triggers is not UNSET:
        changed["triggers"] = check_labels(edit.triggers, "`triggers`")
    if edit.expires is not UNSET:
        changed["expires"] = library.clock.parse(edit.expires, "`expires`") if edit.expires else None
    if edit.endorsed is not UNSET:
        caller.require_owner("endorse a note")
        changed["endorsed"] = edit.endorsed
    if not changed:
        raise Invalid(f"The edit names nothing to change. Send at least one of: {', '.join(Edit.__struct_fields__)}.")
    return changed
