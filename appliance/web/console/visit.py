"""One request to the console: what it carries, and the two kinds of reply."""

import hmac
import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, TypeVar
from urllib.parse import urlencode, urlsplit

from jinja2 import Environment
from litestar import Response
from litestar.di import NamedDependency
from litestar.params import PathParameter, SkipValidation

from appliance.core.errors import CommonplaceError, Stale
from appliance.dream.service import Dreamer
from appliance.librarian.library import Library
from appliance.nervous import sessions
from appliance.web.console import ROOT, Console
from appliance.web.console.attempts import Attempts
from appliance.web.console.field_errors import StaleField, field_of
from appliance.web.console.forms import Typed, complete_forms, fingerprint, is_edited, read_shown
from appliance.web.console.model_downloads import Pulls
from appliance.web.routing import AnyRequest

T = TypeVar("T")

VISIT = "visit"  # of the scope's state

Page = Response[str]
Segment = Annotated[str, PathParameter()]


@dataclass(frozen=True)
class Notice:
    """Shown once, on the next page."""

    text: str
    bad: bool = False
    undo: str | None = None  # where a POST takes it back
    secret: str | None = None  # a key that has just been made
    warn: bool = False  # it was done, but not all of it, or with a catch
    link: tuple[str, str] | None = None  # the words and the path of a page that shows the effect
    undo_warning: str | None = None  # to be confirmed, where the undo is final
    typed: Typed | None = None  # to be put back into its form


@dataclass(frozen=True)
class Shared:
    """What outlasts a visit."""

    console: Console
    templates: Environment
    attempts: Attempts
    pulls: Pulls
    notices: dict[str, Notice] = field(default_factory=dict)  # by session
    held: dict[str, Notice] = field(default_factory=dict)  # by browser: a form that met an ended session
    former: dict[str, tuple[str, ...]] = field(default_factory=dict)  # by session: its browser's earlier cookies


@dataclass(frozen=True)
class Visit:
    shared: Shared
    request: AnyRequest
    secret: str  # the cookie. Before signing in it is a random one, which only ties a form to its browser
    signed_in: bool
    form: Mapping[str, list[str]] = field(default_factory=dict)
    told: dict[str, Notice] = field(default_factory=dict)  # what this request left for the next page, by session

    @property
    def library(self) -> Library:
        return self.shared.console.library

    @property
    def dreamer(self) -> Dreamer:
        return self.shared.console.dreamer

    @property
    def token(self) -> str:
        """Against CSRF: only a page that was sent to this browser knows one. No two are alike, so it names its form."""
        return sign_token(self.secret, secrets.token_hex(8))

    @property
    def path(self) -> str:
        """As it was sent, with its escapes."""
        return (self.request.scope.get("raw_path") or b"").decode(errors="replace")

    @property
    def origin(self) -> str:
        """The box as this browser reaches it."""
        host = self.request.headers.get("host", "")
        return f"{self.request.scope['scheme']}://{host if re.fullmatch(r'[][A-Za-z0-9.:_-]+', host) else 'localhost'}"

    @property
    def came_from(self) -> str:
        return inside(self.request.headers.get("referer", ""))

    @property
    def is_refresh(self) -> bool:
        """A live page is fetching itself again."""
        return "x-refresh" in self.request.headers

    def field(self, name: str) -> str:
        return self.form.get(name, [""])[0].replace("\r\n", "\n")

    def edited(self, now: Mapping[str, str]) -> dict[str, str]:
        """Those of these fields that the owner changed, given what each holds now. A tick is "on" or empty."""
        shown, changed = read_shown(self.form), {}
        for name, value in now.items():
            present = fingerprint([value])
            if is_edited(self.form, name) and fingerprint([self.field(name)]) != present:
                if shown.get(name, present) != present:
                    newer = f"“{value}”" if value else "nothing"
                    said = "This was changed" if len(value) > 200 else f"This was changed to {newer}"
                    raise StaleField(name, f"{said} while your page was open. Save again to put yours in its place.")
                changed[name] = self.field(name)
        return changed

    def typed(self) -> Typed:
        return Typed(self.path, self.form)

    def refusal(self, error: CommonplaceError) -> Notice:
        """It puts what was typed back into the form, with the error at its field."""
        typed = Typed(self.path, self.form, error.detail, field_of(error), isinstance(error, Stale))
        return Notice(error.detail, bad=True, typed=typed)

    def query(self, name: str) -> str | None:
        return self.request.query_params.get(name) or None

    def given(self, name: str) -> str:
        """In the form, or else in the query: an undo is only an address."""
        return self.field(name) or self.query(name) or ""

    def number(self, name: str) -> int:
        """Of the query. Anything but a count is 0."""
        text = self.query(name) or ""
        return int(text) if re.fullmatch("[0-9]{1,15}", text) else 0

    def with_query(self, **changes: object) -> str:
        """This page's query, with some of its values replaced."""
        values = {name: self.query(name) for name in self.request.query_params} | changes
        return "?" + urlencode({name: value for name, value in values.items() if value}, errors="replace")

    def take_notice(self) -> Notice | None:
        return None if self.is_refresh else self.shared.notices.pop(self.secret, None)

    def page(self, template: str, /, *, code: int = 200, notice: Notice | None = None, **values: Any) -> Page:
        notice = self._with_typed(notice) if notice else self.take_notice()
        html = self.shared.templates.get_template(f"{template}.html").render(values, visit=self, notice=notice)
        html = complete_forms(html, self.path, notice.typed if notice else None)
        reply = Page(html.encode(errors="replace").decode(), media_type="text/html", status_code=code)
        return reply if self.signed_in else self.with_cookie(reply, self.secret)

    def go(
        self,
        path: str,
        text: str | None = None,
        *,
        bad: bool = False,
        undo: str | None = None,
        secret: str | None = None,
        warn: bool = False,
        link: tuple[str, str] | None = None,
        undo_warning: str | None = None,
    ) -> Page:
        """Lead to another page of the console, and tell it what happened."""
        if self.signed_in and (text or self.request.method == "POST"):
            self.tell(Notice(text or "", bad, undo, secret, warn, link, undo_warning))
        return redirect(path)

    def go_with(self, path: str, notice: Notice) -> Page:
        self.tell(notice)
        return redirect(path)

    def tell(self, notice: Notice, session: str | None = None) -> None:
        """Leave a notice for the next page."""
        session = session or self.secret
        self.told[session] = self.shared.notices[session] = self._with_typed(notice)

    def _with_typed(self, notice: Notice) -> Notice:
        if notice.bad and self.form and not notice.typed:
            return replace(notice, typed=Typed(self.path, self.form, notice.text))
        return notice

    def with_cookie(self, reply: Page, secret: str) -> Page:
        reply.set_cookie(
            cookie_name(self.request),
            secret,
            max_age=int(sessions.LIFETIME.total_seconds()),
            path=ROOT,
            httponly=True,
            samesite="lax",  # a link in a notification should open its page
            secure=self.request.scope["scheme"] == "https",
        )
        return reply


TheVisit = NamedDependency[SkipValidation[Visit]]


def redirect(path: str) -> Page:
    return Page("", media_type="text/html", status_code=303, headers={"Location": ROOT + path})


def sign_token(secret: str, name: str) -> str:
    return name + hmac.new(secret.encode(), f"form {name}".encode(), "sha256").hexdigest()


def remember(latest: dict[str, T], key: str, value: T, *, most: int) -> None:
    latest[key] = value
    for oldest in list(latest)[:-most]:
        latest.pop(oldest, None)


def cookie_name(request: AnyRequest) -> str:
    """Cookies know no ports, and a demo may run beside the real box."""
    _, port = request.scope["server"] or ("", None)
    return f"commonplace-{port or 0}"


def inside(url: str) -> str:
    """The part of a URL that follows /console. Any other URL leads to the first page."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return ""
    path = parts.path + (f"?{parts.query}" if parts.query else "")
    return path.removeprefix(ROOT) if re.fullmatch(rf"{ROOT}/[!-~]*", path) else ""
