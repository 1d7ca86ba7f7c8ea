"""Deciding reviews, and taking decisions back."""

from dataclasses import replace

from litestar import get, post

from appliance.advisor import decide as proposals
from appliance.core.access import OWNER
from appliance.core.counting import counted
from appliance.core.errors import CommonplaceError, Conflict, Invalid
from appliance.librarian.notes.fields import check_body, check_line
from appliance.librarian.problem_decisions import name_decided
from appliance.librarian.reviews import archive_extracted
from appliance.librarian.reviews import decide as deciding
from appliance.librarian.reviews.inbox import ServedReview, list_reviews, read_review
from appliance.web.console.field_errors import at_field, check_form
from appliance.web.console.outcomes import give_account, word_undo
from appliance.web.console.visit import Notice, Page, Segment, TheVisit, Visit

MOST_LISTED = 200
MOST_SOUGHT = 100_000

_WAYS_TO_NAME = ("review", "note", "kind")  # in the query


@get("/review", sync_to_thread=True)
def inbox(visit: TheVisit) -> Page:
    named = {way: value for way in _WAYS_TO_NAME if (value := visit.query(way))}
    wanted = _find_review(visit, **named) if named else None
    if named and not wanted:
        notice = visit.take_notice() or Notice("That question is no longer open.", warn=True)
        return _inbox_page(visit, notice=notice)
    return _inbox_page(visit, wanted)


@post("/review", sync_to_thread=True)
def decide(visit: TheVisit) -> Page:
    library, onward = visit.library, f"/review{visit.with_query(about=None)}"
    try:
        decided = deciding.decide(library, OWNER, _read_decision(visit))
    except CommonplaceError as error:
        return _refuse(visit, error)
    account = give_account(library, library.decisions.with_id(decided.id))
    return visit.go(onward, account.sentence, undo=f"/decisions/{decided.id}/undo", link=account.link)


@post("/review/extracted", sync_to_thread=True)
def archive_lines(visit: TheVisit) -> Page:
    done = archive_extracted.archive_extracted(visit.library, OWNER, archive_extracted.ExtractedRequest())
    said = f"Archived {counted(len(done.archived), 'note')}."
    return visit.go("/review", said, undo=done.id and f"/decisions/{done.id}/undo")


@get("/decisions", sync_to_thread=True)
def decisions(visit: TheVisit) -> Page:
    page = deciding.list_decisions(visit.library, OWNER, limit=30, cursor=visit.query("cursor"))
    made = [found for one in page.results if (found := visit.library.decisions.with_id(one.id))]
    titles = name_decided(visit.library, OWNER) if any(found[0].kind == "problem" for found in made) else {}
    accounts = {found[0].id: give_account(visit.library, found, title=titles.get(found[0].id)) for found in made}
    return visit.page("decisions", page=page, accounts=accounts)


@post("/decisions/{decision:str}/undo", sync_to_thread=True)
def undo_decision(visit: TheVisit, decision: Segment) -> Page:
    library = visit.library
    if not (made := library.decisions.with_id(decision)):
        return visit.go(visit.came_from or "/review", "That decision has been undone already.", warn=True)
    undone = deciding.undo_decision(library, OWNER, decision)
    said = word_undo(library, undone, "The decision", "The decision is undone.")
    back = visit.came_from or "/review"
    if back.startswith("/review") and _find_review(visit, review=made[0].review):
        back = f"/review?review={made[0].review}" + "&all=yes" * ("all=" in back)
    return visit.go(back, said, warn=bool(undone.left))


def _read_decision(visit: Visit) -> deciding.NewDecision:
    choice, _, keep = visit.field("choice").partition(" ")
    fields: dict[str, object] = {"reviews": [visit.field("review")], "choice": choice, "keep": keep or None}
    if choice == "correct":
        with at_field("body"):
            fields["body"] = check_body(visit.field("body"), "The text")
        with at_field("title"):
            fields["title"] = check_line(visit.field("title"), "The title") or "" if "title" in visit.form else None
    if "list" in visit.form:
        fields["only"] = visit.form.get("only")
        if not fields["only"]:
            raise Invalid("No note is ticked. Tick those that your answer is for.")
    return check_form(fields, deciding.NewDecision)


def _refuse(visit: Visit, error: CommonplaceError) -> Page:
    """Show the review as it now stands, with the correction still in it."""
    library, asked = visit.library, visit.field("review")
    if review := _find_review(visit, review=asked):
        if visit.field("choice") == "correct":
            vars(error).setdefault("field", "body")
        return _inbox_page(visit, review, code=error.status, notice=visit.refusal(error))
    typed = visit.typed()
    later = (_find_review(visit, note=note_id) for note_id in (visit.query("about") or "").split()[:10])
    if review := next(filter(None, later), None):
        said = "The review changed while your page was open, so nothing was decided. This is how it stands now."
        if "correct" in review.choices and visit.field("choice") == "correct":
            typed = replace(typed, fields={**typed.fields, "review": [review.id]})
        return _inbox_page(visit, review, code=Conflict.status, notice=Notice(said, warn=True, typed=typed))
    if earlier := next((one.id for one in library.decisions.all() if one.review == asked), None):
        account = give_account(library, library.decisions.with_id(earlier))
        said, undo = f"That had been decided already. {account.sentence}", f"/decisions/{earlier}/undo"
        notice = Notice(said, warn=True, undo=undo, link=account.link, typed=typed)
    else:
        notice = Notice(
            "Nothing was decided: its notes have changed, and the question is gone.", warn=True, typed=typed
        )
    return _inbox_page(visit, code=Conflict.status, notice=notice)


def _find_review(
    visit: Visit, *, review: str | None = None, note: str | None = None, kind: str | None = None
) -> ServedReview | None:
    found = list_reviews(visit.library, OWNER, limit=MOST_SOUGHT, everything=True).results
    named = [one for one in found if review == one.id or note in one.notes or kind == one.kind]
    return min(named, key=lambda one: one.waiting, default=None)


def _inbox_page(
    visit: Visit, wanted: ServedReview | None = None, *, code: int = 200, notice: Notice | None = None
) -> Page:
    """One review at a time. After a decision the same position holds the next one."""
    library, everything = visit.library, bool(visit.query("all") or (wanted and wanted.waiting))
    page = list_reviews(library, OWNER, limit=MOST_LISTED, everything=everything)
    ids = [one.id for one in page.results]
    at = ids.index(wanted.id) if wanted and wanted.id in ids else visit.number("at") % max(len(ids), 1)
    review = wanted or (page.results[at] if ids else None)
    if review and any(text.clipped for text in review.texts):
        review = read_review(library, OWNER, review.id)
    return visit.page(
        "review",
        code=code,
        notice=notice,
        page=page,
        at=at,
        review=review,
        everything="yes" * everything,
        proposals=proposals.list_proposals(library, OWNER, state="open").results,
        extracted_lines=archive_extracted.count_offered(library, OWNER),
    )


HANDLERS = [inbox, decide, archive_lines, decisions, undo_decision]
