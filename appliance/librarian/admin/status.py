"""How the box is doing."""

from typing import Literal, get_args

from msgspec import Struct

from appliance import __version__
from appliance.core.access import Caller
from appliance.core.language import is_english
from appliance.core.note import Form
from appliance.core.note import Status as NoteStatus
from appliance.core.settings import ModelSettings
from appliance.index import lookup, vectors
from appliance.index.database import IS_DAMAGED
from appliance.librarian.admin import quotas
from appliance.librarian.credentials.exposures import count_to_change
from appliance.librarian.day_models import ROLES
from appliance.librarian.library import Library
from appliance.librarian.notes.read import Selection, build_filter
from appliance.librarian.projects import Project, list_projects
from appliance.librarian.reviews.inbox import list_open_reviews
from appliance.librarian.trusted import backups, extracted_lines
from appliance.librarian.trusted.file_warnings import FileWarning, find_damaged_records, list_warnings
from appliance.nervous.database import BEGUN_ANEW
from appliance.nervous.last_copy import Copy, find_last_copy
from appliance.nervous.nights import load_backlog

SAMPLE = 200
FOREIGN_SHARE = 0.2

_DAMAGED_RECORD = "{} is damaged, and is passed over. Copy it from a backup, or remove it."


class Health(Struct, frozen=True):
    status: Literal["ok", "degraded"]
    pending: int  # notes that still wait for their vectors


class ModelState(Struct, frozen=True):
    role: str
    model: str
    trouble: str | None


class Status(Health, frozen=True):
    version: str
    data: str
    notes: dict[str, int]  # by status
    projects: list[Project]
    reviews: int
    secrets_to_change: int  # credentials that other keys could read before they were masked
    models: list[ModelState]
    troubles: list[str]  # what keeps the box from its work, and what to do about it
    advice: list[str]  # what works, and could be better
    backlog: list[str]  # the work that is waiting, which is why the box may be busy
    last_backup: str | None
    last_copy: Copy | None  # on another machine
    warnings: list[FileWarning]


def health(library: Library) -> Health:
    """The one thing that needs no key, so it names nothing."""
    pending = vectors.count_pending(library.index) + library.unindexed
    return Health("degraded" if _troubles(library) else "ok", pending if library.opened.is_set() else max(pending, 1))


def status(library: Library, caller: Caller) -> Status:
    caller.require_owner("see the box's status")

    def count(wanted: NoteStatus) -> int:
        return sum(
            lookup.count_by_place(library.index, build_filter(library, caller, Selection(status=wanted))).values()
        )

    notes = {"active": count("active"), "archived": count("archived"), "superseded": count("superseded")}
    library.embedder()  # loading it is the only way to know that it loads
    records = [_DAMAGED_RECORD.format(path) for path in find_damaged_records(library)]
    well = health(library)
    return Status(
        status="degraded" if records else well.status,
        pending=well.pending,
        version=__version__,
        data=str(library.data),
        notes=notes,
        projects=list_projects(library, caller),
        reviews=len(list_open_reviews(library)),
        secrets_to_change=count_to_change(library, caller),
        models=[ModelState(role, library.models.in_use(role), library.models.trouble(role)) for role in ROLES],
        troubles=_troubles(library) + records,
        advice=_advice(library, caller),
        backlog=_describe_backlog(library),
        last_backup=next(map(str, backups.find_backups(library)), None),
        last_copy=find_last_copy(library.nervous),
        warnings=[*list_database_warnings(library), *list_warnings(library)],
    )


def list_reminders(library: Library, caller: Caller) -> list[str]:
    """The part of the advice that the owner should not have to look for."""
    caller.require_owner("see the reminders")
    return list(
        filter(
            None, [*quotas.warn_of_quotas(library), backups.remind_of_copy(library), extracted_lines.remind(library)]
        )
    )


def list_database_warnings(library: Library) -> list[FileWarning]:
    """What has befallen `nervous.db`, short of damage."""
    warnings = [
        FileWarning(
            path.name,
            "This is not the database in use. To use it, stop the server and rename it to nervous.db; or remove it.",
        )
        for path in library.nervous.list_displaced()
    ]
    if library.nervous.recall(BEGUN_ANEW) and all(key.owner for key in library.keys.all()):
        lost = (
            "It was missing at a start, so the keys, the board and the password are gone. No note is lost. Stop the "
            "server and take nervous.db from a backup, or give the agents new keys."
        )
        warnings.append(FileWarning("nervous.db", lost))
    return warnings


def _describe_backlog(library: Library) -> list[str]:
    without_vectors = vectors.count_pending(library.index)
    making = "The box is making them." if library.models.embedder() else "They wait for the embedder."
    waiting = [
        (library.unindexed, "Files that the index has yet to read: {:,}."),
        (without_vectors, f"Records that are found by keyword only, until they have their vectors: {{:,}}. {making}"),
        (load_backlog(library.nervous), "Records that the last dream left for the next: {:,}."),
    ]
    return [sentence.format(count) for count, sentence in waiting if count]


def _advice(library: Library, caller: Caller) -> list[str]:
    is_only_copy = library.settings.backup.nightly and not find_last_copy(library.nervous)
    disk = backups.same_disk_warning(library, backups.backup_folder(library)) if is_only_copy else None
    same_disk = disk and f"{disk} The setting is backup.folder."
    return list(
        filter(None, [*list_reminders(library, caller), same_disk, _clock_advice(library), _embedder_advice(library)])
    )


def _clock_advice(library: Library) -> str | None:
    horizon = library.clock.horizon()
    ahead = lookup.Filter(readable=lambda _: True, forms=get_args(Form), since=horizon)
    if not (count := sum(lookup.count_by_place(library.index, ahead).values())):
        return None
    return (
        f"Notes or history entries that are dated in the future: {count}. They are found, but count as neither news "
        "nor the newest. Check this box's clock; if it is right, correct `created` and `written` in their files."
    )


def _embedder_advice(library: Library) -> str | None:
    if reason := library.models.standing_in():
        return f"The box still uses {library.models.in_use('embedder')}, which reads only English. {reason}"
    if (embedder := library.embedder()) is None or embedder.thresholds.multilingual:
        return None
    latest, _ = lookup.list_page(library.index, lookup.Filter(readable=lambda _: True), limit=SAMPLE)
    foreign = sum(not is_english(note.body[:1000]) for note in latest)
    if foreign < max(5, FOREIGN_SHARE * len(latest)):
        return None
    return (
        f"{foreign} of the latest {len(latest)} notes do not seem to be in English, which is all that the embedder "
        f'understands. Set models.embedder = "{ModelSettings().embedder}" and restart.'
    )


def _troubles(library: Library) -> list[str]:
    without = {
        "embedder": "Search is by keyword only.",
        "judge": "Dreams merge only identical text.",
        "grader": "Dreams merge only identical text.",
    }
    found = ((role, library.models.trouble(role)) for role in ROLES if role in without)
    damaged = [
        f"nervous.db was damaged or emptied, and is set aside as {path.name}. No note is lost. To have the board, the "
        "password and any missing keys back, stop the server and take nervous.db from a backup; or give new keys to "
        "the agents that lack one. Then remove that file."
        for path in library.nervous.set_aside()[:1]
    ]
    damaged += [IS_DAMAGED] * library.index.is_damaged()
    models = [f"{without[role]} {trouble}" for role, trouble in found if trouble]
    return [*quotas.warn_of_full_disk(library), *models, *damaged, *library.troubles.values()]
