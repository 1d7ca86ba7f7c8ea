"""Dreams: their reports, dreaming now, and undoing a night."""

from litestar import get, post

from appliance.core.access import OWNER
from appliance.core.counting import counted
from appliance.core.errors import NotFound
from appliance.dream.report import Report
from appliance.index import lookup
from appliance.web.console.outcomes import word_undo
from appliance.web.console.visit import Page, Segment, TheVisit

LINES = 50  # of each list in a report, on one page


@get("/dreams", sync_to_thread=True)
def list_dreams(visit: TheVisit) -> Page:
    page = visit.dreamer.reports(OWNER, limit=20, cursor=visit.query("cursor"))
    previews = [] if visit.query("cursor") else visit.dreamer.previews(OWNER)
    dreams = sorted([*page.results, *previews], key=lambda dream: dream.id, reverse=True)
    return visit.page("dreams", dreams=dreams, next=page.next)


@post("/dreams", sync_to_thread=True)
def start_dream(visit: TheVisit) -> Page:
    dreamer, dry_run = visit.dreamer, "dry_run" in visit.form
    alike = dreamer.previews(OWNER) if dry_run else dreamer.reports(OWNER, limit=2).results
    if running := next((report for report in alike if report.state == "running"), None):
        return visit.go(f"/dreams/{running.id}", "This one was under way already, so no other was started.")
    report, _ = dreamer.start(OWNER, dry_run=dry_run)
    return visit.go(f"/dreams/{report.id}")


@get("/dreams/{dream_id:str}", sync_to_thread=True)
def read_dream(visit: TheVisit, dream_id: Segment) -> Page:
    try:
        report, start = visit.dreamer.report(OWNER, dream_id), visit.number("from")
    except NotFound:
        said = "There is no such dream. A preview is kept only until the box restarts, and Preview makes a new one."
        return visit.go("/dreams", said, warn=True)
    longest = max(len(report.merges), len(report.changes), len(report.reviews), len(report.dropped))
    following = start + LINES if start + LINES < longest else None
    progress = _progress(report) if report.state == "running" else None
    return visit.page("dream", dream=report, start=start, end=start + LINES, following=following, progress=progress)


@post("/dreams/{dream_id:str}/undo", sync_to_thread=True)
def undo_dream(visit: TheVisit, dream_id: Segment) -> Page:
    report = visit.dreamer.report(OWNER, dream_id)
    # A note that only inherited from its copy was never away, so it is not counted.
    changed = {line.copy.id for line in report.merges} | {line.note.id for line in report.changes if line.note}
    undone = visit.dreamer.undo(OWNER, dream_id)
    made = {note_id for note_id in changed if not lookup.get(visit.library.index, note_id)}
    back, gone = changed.intersection(undone.restored) - made, made.intersection(undone.restored)
    parts = [f"{counted(len(back), 'note')} put back"] * bool(back)
    parts += [f"{counted(len(gone), 'new note')} removed"] * bool(gone)
    whole = f"The night is undone{': ' * bool(parts)}{' and '.join(parts)}."
    said = word_undo(visit.library, undone, "The night", whole) if undone.restored or undone.left else None
    return visit.go(
        f"/dreams/{dream_id}", said or "There was nothing left to undo.", warn=bool(undone.left) or not said
    )


def _progress(report: Report) -> tuple[list[str], int]:
    """The passes, and how many of them are over."""
    from appliance.dream.passes.order import PASSES

    names = [one.name for one in PASSES]
    return names, names.index(report.current_pass) if report.current_pass in names else 0


HANDLERS = [list_dreams, start_dream, read_dream, undo_dream]
