"""Starting dreams, one at a time, reading their reports, and undoing them."""

import contextlib
import logging
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from msgspec import Struct

from appliance.core.access import Caller
from appliance.core.errors import Conflict, Invalid
from appliance.core.heap import give_back_memory
from appliance.dream import report as reports
from appliance.dream.report import REPORTS, Report
from appliance.index import lookup
from appliance.librarian.library import Library
from appliance.librarian.trusted import changes
from appliance.librarian.trusted.events import announce
from appliance.librarian.trusted.orphans import bring_back
from appliance.librarian.trusted.still_current import keep_current, list_marked
from appliance.librarian.trusted.views import refresh_memory_views
from appliance.librarian.undone import Undone
from appliance.nervous.wordings import forget_wordings
from appliance.notebook.journal import Step

log = logging.getLogger(__name__)

T = TypeVar("T")

KEPT_PREVIEWS = 10


class ReportPage(Struct, frozen=True):
    results: list[Report]
    next: str | None


class Dreamer:
    def __init__(self, library: Library, *, afterwards: Callable[[Library], object]) -> None:
        """`afterwards` follows every dream but a dry run."""
        self._library = library
        self._afterwards = afterwards
        self._lock = threading.Lock()
        self._thread = ThreadPoolExecutor(1, "dream")
        self._unsaved: dict[str, Report] = {}

    def start(self, caller: Caller, *, dry_run: bool = False) -> tuple[Report, "Future[Report]"]:
        """Begin a dream, after the one under way if there is one. The report fills in as it goes."""
        caller.require_owner("start a dream")
        with self._lock:
            if sum(report.state == "running" for report in self._unsaved.values()) > 1:
                raise Conflict("One dream is under way and another waits for it. Ask again when they have finished.")
            report = Report(id=self._new_id(), started=self._library.clock.local(), dry_run=dry_run)
            kept = {other.id for other in self._list_previews()[:KEPT_PREVIEWS]}
            self._unsaved = {one.id: one for one in self._unsaved.values() if one.state == "running" or one.id in kept}
            self._unsaved[report.id] = report
            return report, self._thread.submit(self._work, report)

    def between_dreams(self, caller: Caller, work: Callable[[Library], T]) -> "Future[T]":
        """Do other work that needs a big model, after the dreams that have been asked for."""
        caller.require_owner("ask for advice")

        def in_order() -> T:
            with self._library.models.turn, self._library.activity.night_work():
                done = work(self._library)
            give_back_memory()
            return done

        return self._thread.submit(in_order)

    def report(self, caller: Caller, dream_id: str) -> Report:
        caller.require_owner("read a dream's report")
        if report := self._unsaved.get(dream_id):
            return report
        report = REPORTS.load(self._library, dream_id)
        if report.state == "running":  # and yet it is not: the box lost power, before or after the commit
            report.state, report.accepted = "finished", any(self._library.journal.steps(f"dream/{dream_id}"))
            outcome = "Its changes passed the grade, and can be undone." if report.accepted else "No note was changed."
            report.summary = f"The box stopped before this dream could report. {outcome}"
        return report

    def reports(self, caller: Caller, *, limit: int, cursor: str | None = None) -> ReportPage:
        """The latest first."""
        caller.require_owner("list the dreams")
        real = [report.id for report in list(self._unsaved.values()) if not report.dry_run]
        ids = sorted({*real, *REPORTS.ids(self._library)}, reverse=True)
        ids = [dream_id for dream_id in ids if cursor is None or dream_id < cursor]
        page = []
        for dream_id in ids[:limit]:
            with contextlib.suppress(Invalid):  # a damaged one, which `check` names
                page.append(self.report(caller, dream_id))
        return ReportPage(page, ids[limit - 1] if len(ids) > limit else None)

    def previews(self, caller: Caller) -> list[Report]:
        """The latest dry runs since the server started, the latest first. They are never written down."""
        caller.require_owner("list the dreams")
        return self._list_previews()

    def forget_previews(self) -> None:
        """After a purge, as they quote notes."""
        with self._lock:
            self._unsaved = {one.id: one for one in self._unsaved.values() if one.state == "running" or not one.dry_run}

    def _list_previews(self) -> list[Report]:
        return [report for report in reversed(list(self._unsaved.values())) if report.dry_run]

    def undo(self, caller: Caller, dream_id: str) -> Undone:
        """Put back every note that the dream moved or changed. No later dream archives them again."""
        caller.require_owner("undo a dream")
        library, report = self._library, self.report(caller, dream_id)
        if report.state == "running":
            raise Conflict(f"Dream {dream_id} is still under way. Undo it when it has finished.")
        library.wait_until_open()

        marked: dict[str, list[str]] = {}  # by the id of the file that has the marks

        def keep(steps: Sequence[Step]) -> None:
            moved = (step for step in steps if step.before is None or len(step.paths) > 1)
            notes = [note for step in moved if (note := lookup.get(library.index, step.subject))]
            library.decisions.record_restored(notes, library.clock.local(), f"Restored by undoing dream {dream_id}.")
            for step in steps:
                if records := list_marked(step):
                    keep_current(library, records, f"undoing dream {dream_id}")
                    marked[step.subject] = [record.id for record in records]

        undone = changes.undo(library, f"dream/{dream_id}", before_each=keep)
        undone.restored[:] = dict.fromkeys(one for subject in undone.restored for one in marked.get(subject, [subject]))
        bring_back(library, undone.restored)
        forget_wordings(library.nervous, dream_id)
        refresh_memory_views(library)
        if report.state == "undone" and not undone.restored:
            raise Conflict(f"Dream {dream_id} has been undone already, and nothing more of it can be taken back.")
        if undone.restored:
            report.state = "undone"
            reports.save(library, report)
        return undone

    def close(self) -> None:
        """Set the library's `closing` first, so that a dream under way stops."""
        self._thread.shutdown(cancel_futures=True)

    def _work(self, report: Report) -> Report:
        library = self._library
        with library.models.turn, library.activity.night_work():
            with library.journal.working_on(f"dream/{report.id}"):
                self._dream(report)
            if not report.dry_run and not library.closing.is_set():
                library.troubles.pop("advisor", None)
                try:
                    self._afterwards(library)
                except Exception as error:  # the dream stands, whatever becomes of the advice
                    log.exception("The advisor failed after dream %s.", report.id)
                    library.troubles["advisor"] = f"The advisor failed ({error!r}). The server's log has the details."
        give_back_memory()
        return report

    def _dream(self, report: Report) -> None:
        from appliance.dream.run import dream  # the passes take memory that the day has no use for

        library = self._library
        try:
            if not report.dry_run:
                reports.save(library, report)  # so that a change is never in the journal without a dream to undo
            dream(library, report)
        except Exception as error:  # the owner must hear of it in the report
            log.exception("Dream %s failed.", report.id)
            outcome = "Its changes passed the grade, and can be undone. " * (report.accepted and not report.dry_run)
            report.summary = f"The dream failed ({error!r}). {outcome}The server's log has the details."
            report.troubles.append(report.summary)
        report.state, report.current_pass = "finished", None
        if not report.dry_run:
            library.troubles.pop("dream", None)
            if report.troubles or not report.accepted:
                library.troubles["dream"] = f"Dream {report.id}: {report.summary}"
            reports.save(library, report)
            topic = "dream.finished" if report.accepted else "dream.rejected"
            announce(library, topic, report.summary, data={"id": report.id})
            log.info("Dream %s: %s", report.id, report.summary)
            with self._lock:
                self._unsaved.pop(report.id, None)

    def _new_id(self) -> str:
        """The local date and a number, so that ids sort by time."""
        day = f"{self._library.clock.local():%Y-%m-%d}"
        taken = [known for known in (*REPORTS.ids(self._library), *self._unsaved) if known.startswith(day)]
        return f"{day}-{max((int(known.rpartition('-')[2]) for known in taken), default=0) + 1:03}"
