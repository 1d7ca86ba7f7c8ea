"""The owner's rules: reading, editing and undoing."""

import difflib

from litestar import get, post

from appliance.client.credentials import credential_in
from appliance.core.access import OWNER
from appliance.core.errors import CommonplaceError, Stale
from appliance.librarian import rules
from appliance.librarian.agents.briefing import DEFAULT_TOKENS
from appliance.librarian.views.excerpts import tokens_in
from appliance.web.console.field_errors import at_field
from appliance.web.console.visit import Page, Segment, TheVisit, Visit

MOST_SAVES = 10


@get("/rules", sync_to_thread=True)
def read_rules(visit: TheVisit) -> Page:
    return _rules_page(visit)


@post("/rules", sync_to_thread=True)
def save_rules(visit: TheVisit) -> Page:
    try:
        with at_field("text"):
            saved = rules.save_rules(visit.library, OWNER, visit.field("text"), version=visit.field("etag"))
    except CommonplaceError as error:
        return _rules_page(visit, error)
    if saved is None:
        return visit.go("/rules", "Nothing was changed.")
    return visit.go("/rules", "Saved. Each agent gets the rules with its next briefing.", undo=f"/rules/{saved}/undo")


@post("/rules/{save_id:str}/undo", sync_to_thread=True)
def undo_save(visit: TheVisit, save_id: Segment) -> Page:
    rules.undo_save(visit.library, OWNER, save_id)
    return visit.go("/rules", "The rules are as they were before that save.")


def _rules_page(visit: Visit, refusal: CommonplaceError | None = None) -> Page:
    """After a refusal the form keeps what was typed, and the page shows how the rules now differ from that."""
    now = rules.read_rules(visit.library, OWNER)
    is_stale = isinstance(refusal, Stale)
    saves = rules.list_saves(visit.library, OWNER, limit=MOST_SAVES)
    return visit.page(
        "rules",
        code=refusal.status if refusal else 200,
        rules=now,
        notice=visit.refusal(refusal) if refusal else None,
        at_stake=_compare(now.text, visit.field("text")) if is_stale else [],
        saves=[(save, _compare(save.before, save.after)) for save in saves],
        tokens=tokens_in(now.text),
        budget=DEFAULT_TOKENS,
        credential=credential_in(now.text),
    )


def _compare(before: str, after: str) -> list[tuple[bool, str]]:
    """The lines that differ, each with whether it is added."""
    old, new = ([line for line in text.splitlines() if line.strip()] for text in (before, after))
    lines = []
    for what, start, end, new_start, new_end in difflib.SequenceMatcher(None, old, new).get_opcodes():
        if what != "equal":
            lines += [(False, line) for line in old[start:end]] + [(True, line) for line in new[new_start:new_end]]
    return lines


HANDLERS = [read_rules, save_rules, undo_save]
