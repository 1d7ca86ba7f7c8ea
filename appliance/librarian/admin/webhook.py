"""The owner's webhook. Its messages are put together here from names and counts, so none holds a note's text."""

import asyncio
import ssl
from collections.abc import Callable

import msgspec
from msgspec import Struct

from appliance.core.access import Caller
from appliance.core.errors import Unavailable
from appliance.core.settings import WebhookSettings
from appliance.librarian.library import Library
from appliance.librarian.reviews.inbox import list_open_reviews
from appliance.nervous.events import Event

TASK = "The webhook"  # its name among the troubles
LOOK_EVERY = 5.0  # seconds
SECONDS = 5.0  # for one try, from connecting to the reply's status
PAUSES = (5.0, 30.0, 120.0)  # between tries
REVIEWS_EVERY = 3600.0  # seconds; the end of a dream does not wait for it
MOST_LINES = 10

_WORDS = {
    "dream.rejected": "Dream {id} was rejected, so no note was changed.",
    "job.missed": "The job {job} has missed a run.",
    "source.failing": "The source {source} is failing.",
}
_CURSOR, _REVIEWS = "webhook_cursor", "webhook_reviews"


class Message(Struct, frozen=True):
    topic: str
    message: str


class Messenger:
    """Remembers how far it has told, so that a restart neither repeats nor loses news."""

    def __init__(self, library: Library) -> None:
        self._library = library
        if not library.nervous.recall(_CURSOR):
            library.nervous.remember(_CURSOR, str(library.events.head))
        self._cursor = library.events.known_cursor(int(library.nervous.recall(_CURSOR) or 0))
        self.reviews_due = 0.0

    def tell_news(self, deliver: Callable[[Message], None]) -> None:
        """Many events of one topic make one message. What `deliver` raises on is told again by the next call."""
        library, head = self._library, self._library.events.head
        lines: dict[str, dict[str, None]] = {}
        for posted in library.events.following(self._cursor) if head > self._cursor else ():
            head = max(head, posted.event.id)
            if line := _line(posted.event):
                lines.setdefault(posted.event.topic, {})[line] = None
            if posted.event.topic.startswith("dream."):
                self.reviews_due = 0.0
        for topic, said in lines.items():
            more = [f"And {len(said) - MOST_LINES} more."] * (len(said) > MOST_LINES)
            deliver(Message(topic, "\n".join([*list(said)[:MOST_LINES], *more])))
        if lines:
            library.nervous.remember(_CURSOR, str(head))
        self._cursor = head
        if library.opened.is_set() and library.clock.monotonic() >= self.reviews_due:
            self._tell_reviews(deliver)

    def _tell_reviews(self, deliver: Callable[[Message], None]) -> None:
        library = self._library
        told = set((library.nervous.recall(_REVIEWS) or "").split())
        waiting = {review.id for review in list_open_reviews(library)}
        if new := len(waiting - told):
            deliver(Message("review.new", f"{new} new review{'s' * (new > 1)}; {len(waiting)} open in all."))
            library.nervous.remember(_REVIEWS, " ".join(waiting))
        self.reviews_due = library.clock.monotonic() + REVIEWS_EVERY


def forget(library: Library) -> None:
    """While there is no webhook, so that turning it on again does not bring old news."""
    if library.nervous.recall(_CURSOR):
        library.nervous.remember(_CURSOR, "")


def send_test(library: Library, caller: Caller, webhook: WebhookSettings) -> None:
    """If it is the webhook in use, an earlier failure is over."""
    caller.require_owner("test a webhook")
    send(webhook, Message("test", "This box can reach you."))
    if webhook.url == library.settings.webhook.url:
        library.troubles.pop(TASK, None)


def send_patiently(library: Library, message: Message) -> None:
    for pause in PAUSES:
        try:
            return send(library.settings.webhook, message)
        except Unavailable:
            if library.closing.wait(pause):
                raise
    return send(library.settings.webhook, message)


def send(webhook: WebhookSettings, message: Message) -> None:
    """One try. An error never quotes the address, which is often the only secret that guards it."""
    import httpx  # most boxes have no webhook, and start faster without it

    try:
        status = asyncio.run(asyncio.wait_for(_post(webhook, message), SECONDS))
    except (httpx.HTTPError, httpx.InvalidURL, TimeoutError, UnicodeError, OverflowError) as error:
        raise Unavailable(f"The webhook did not answer ({type(error).__name__}). Check webhook.url.") from None
    if not 200 <= status < 300:
        raise Unavailable(f"The webhook answered with the status {status}. Check webhook.url.")


async def _post(webhook: WebhookSettings, message: Message) -> int:
    import httpx

    if webhook.format == "json":
        content, kind = msgspec.json.encode(message), "application/json"
    else:
        content, kind = message.message.encode(), "text/plain; charset=utf-8"
    headers = {"Content-Type": kind, "Title": "Commonplace", "Tags": message.topic}
    async with (
        httpx.AsyncClient(trust_env=False, timeout=None, verify=ssl.create_default_context()) as client,
        client.stream("POST", webhook.url, content=content, headers=headers) as reply,
    ):
        return reply.status_code


def _line(event: Event) -> str | None:
    """Only the box can post these topics."""
    return _WORDS[event.topic].format_map(event.data or {}) if event.topic in _WORDS else None
