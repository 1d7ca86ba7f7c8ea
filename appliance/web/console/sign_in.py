"""Claiming the box, signing in and out, and changing the password."""

from contextlib import AbstractContextManager

from litestar import get, post

from appliance.core.access import OWNER
from appliance.core.errors import CommonplaceError
from appliance.librarian.admin import password
from appliance.nervous import sessions
from appliance.web.console.field_errors import InvalidField, at_field
from appliance.web.console.guard import OPEN
from appliance.web.console.visit import Notice, Page, TheVisit, Visit, inside, redirect, remember

MAX_OPEN_FORM = 64_000  # bytes; these forms need no session, so anyone on the LAN can have them held in memory


@get("/claim", sync_to_thread=True, opt={OPEN: True})
def claim_form(visit: TheVisit) -> Page:
    return visit.go("/login") if password.is_claimed(visit.library) else visit.page("claim")


@post("/claim", sync_to_thread=True, opt={OPEN: True}, request_max_body_size=MAX_OPEN_FORM)
def claim(visit: TheVisit) -> Page:
    if password.is_claimed(visit.library):
        return visit.go("/login")
    try:
        new = _new_password(visit)
        with at_field("code"), _counted(visit):
            password.claim(visit.library, visit.field("code"), new)
    except CommonplaceError as error:
        return visit.page("claim", code=error.status, notice=visit.refusal(error))
    return _signed_in(visit, "")


@get("/login", sync_to_thread=True, opt={OPEN: True})
def login_form(visit: TheVisit) -> Page:
    if visit.signed_in:
        return visit.go(inside(visit.query("next") or ""))
    return visit.page("login") if password.is_claimed(visit.library) else visit.go("/claim")


@post("/login", sync_to_thread=True, opt={OPEN: True}, request_max_body_size=MAX_OPEN_FORM)
def login(visit: TheVisit) -> Page:
    try:
        with _counted(visit):
            password.check(visit.library, visit.field("password"))
    except CommonplaceError as error:
        return visit.page("login", code=error.status, notice=visit.refusal(error))
    return _signed_in(visit, inside(visit.field("next")))


@post("/logout", sync_to_thread=True)
def logout(visit: TheVisit) -> Page:
    sessions.end(visit.library.nervous, visit.secret)
    return visit.go("/login")


@post("/password", sync_to_thread=True)
def change_password(visit: TheVisit) -> Page:
    with at_field("current"), _counted(visit):
        password.check(visit.library, visit.field("current"))
    password.set_password(visit.library, OWNER, _new_password(visit))
    return _signed_in(visit, "/settings", Notice("The password is changed, and every other browser is signed out."))


def _new_password(visit: Visit) -> str:
    if "again" in visit.form and visit.field("again") != visit.field("password"):
        raise InvalidField("again", "The two passwords differ. Type them again.")
    with at_field("password"):
        password.check_length(visit.field("password"))
    return visit.field("password")


def _signed_in(visit: Visit, path: str, notice: Notice | None = None) -> Page:
    secret = sessions.begin(visit.library.nervous, visit.library.clock.now())
    shared = visit.shared
    remember(shared.former, secret, (visit.secret, *shared.former.get(visit.secret, ())[:4]), most=100)
    visit.tell(notice or shared.held.pop(visit.secret, None) or Notice(""), secret)
    return visit.with_cookie(redirect(path), secret)


def _counted(visit: Visit) -> AbstractContextManager[None]:
    address = visit.request.client.host if visit.request.client else ""
    return visit.shared.attempts.counted(address, at=password.find_salt(visit.library))


HANDLERS = [claim_form, claim, login_form, login, logout, change_password]
