"""A visitor without a browser, and a memory in which every field holds hostile text."""

import contextlib
import html
import re
import signal
import subprocess
from datetime import timedelta
from html.parser import HTMLParser
from urllib.parse import quote, urlsplit

import httpx

from appliance.core.access import OWNER
from appliance.librarian.admin.password import set_password
from appliance.nervous.topics import Topic, store_topics
from appliance.nervous.whispers import Whisper, store_whisper
from bench.harness import QUIET
from tests.support import COMMAND

PASSWORD = "correct horse"
# No model is there to be loaded: search is by keyword, and a dream merges only identical text.
NO_MODELS = QUIET.replace(
    "[models]\n",
    "[models]\n" + "".join(f'{role} = "/nowhere/{role}.gguf"\n' for role in ("embedder", "judge", "grader", "advisor")),
)
HOSTILE = """"'></textarea></title><img id=pwned src=x><script>pwned()</script>"""
NAME = "o b+@-x.y"  # as odd as a name may be
MARKDOWN = f"""{HOSTILE}

![photo](http://127.0.0.1:9/pixel.png) [run](javascript:pwned()) [out](/console/logout) [fine](https://example.org/)

| a | b |
| --: | --- |
| <iframe src=x> | <style>*{{}}</style> |
"""


class Form(HTMLParser):
    """The first form of a page that is sent to `path`, with its fields as a browser would send them."""

    def __init__(self, visitor, page, path):
        super().__init__()
        self.visitor, self.page, self.path = visitor, page, f"/console{path}"
        self.action, self.fields, self._is_inside, self._open = None, {}, False, None
        self.feed(page.text)
        assert self.action, f"{page.url} has no form for {path}: {said(page)}"

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form" and not self.action:
            action = given.get("action") or self.page.url.raw_path.decode()
            self._is_inside = given.get("method") == "post" and urlsplit(action).path == self.path
            self.action = action if self._is_inside else None
        elif self._is_inside and tag == "input" and "name" in given:
            is_tick = given.get("type") in ("checkbox", "radio")
            if not is_tick or "checked" in given:
                self.fields.setdefault(given["name"], []).append(given.get("value", "on" * is_tick))
        elif self._is_inside and tag in ("textarea", "select"):
            self._name, self._open = given["name"], given["name"] if tag == "textarea" else None
        elif self._is_inside and tag == "option" and (self._name not in self.fields or "selected" in given):
            self.fields[self._name], self._open = [given.get("value")], None if "value" in given else self._name

    def handle_data(self, data):
        if self._open:
            self.fields[self._open] = [data.removeprefix("\n").replace("\n", "\r\n")]

    def handle_endtag(self, tag):
        self._open, self._is_inside = None, self._is_inside and tag != "form"

    def send(self, typed=(), /, *, to=None, **more):
        url = self.page.url.join(f"/console{to}" if to else self.action)
        return self.visitor.post(url, data=self.fields | dict(typed) | more, headers={"Referer": str(self.page.url)})


class Visitor(httpx.Client):
    def __init__(self, url, **options):
        options = {"verify": False, "follow_redirects": True, "timeout": 300} | options
        super().__init__(base_url=f"{url}/console", trust_env=False, **options)

    def token(self, page="/settings"):
        return re.search(r'name="token" value="(\w+)"', self.get(page).text)[1]

    def submit(self, path, /, **fields):
        return self.post(path, data={"token": self.token(), **fields})

    def form(self, page, path):
        return Form(self, self.get(page) if isinstance(page, str) else page, path)

    def undo(self, page):
        """Press the Undo beside the page's message."""
        path = re.search(r'class="notice.*?action="/console([^"?]+)', page.text, re.DOTALL)[1]
        return self.form(page, path).send()

    def is_signed_in(self):
        return self.get("/decisions").url.path == "/console/decisions"


def sign_in(box):
    set_password(box.library, OWNER, PASSWORD)
    visitor = Visitor(box.url)
    visitor.submit("/login", password=PASSWORD)
    return visitor


def said(reply):
    """What a page says, without its markup."""
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", reply.text)).split())


def told(reply):
    """The page's message, and its tone."""
    tone, text = re.search(
        r'<div class="notice ?(\w*)" role="\w+">\s*<span>(.*?)</span>', reply.text, re.DOTALL
    ).groups()
    return tone or "good", html.unescape(re.sub(r" <a .*", "", text))


def field_error(reply):
    """The name of the marked field, and the sentence at it."""
    found = re.search(r' name="([^"]+)"[^>]*aria-invalid.*?id="field-error">([^<]*)', reply.text, re.DOTALL)
    return found and (found[1], html.unescape(found[2]))


@contextlib.contextmanager
def serving(*arguments, until, **options):
    """The real command. Gives what it has printed up to the line that matches."""
    with subprocess.Popen([*COMMAND, *map(str, arguments)], stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            printed = ""
            while not re.search(until, printed):
                line = process.stdout.readline()
                assert line, printed
                printed += line
            yield printed
        finally:
            process.send_signal(signal.SIGTERM)
    assert process.returncode == 0


def late_job(box, agent, name, detail=None):
    """Enough late runs for the advisor to propose a longer grace."""
    agent.call("PUT", f"/jobs/{name}", {"schedule": "1h"})
    for _ in range(6):
        box.clock.advance(timedelta(minutes=80))
        agent.call("POST", f"/jobs/{name}/runs", {"ok": True, "detail": detail})


def fill_with_hostile_text(box):
    """Returns the pages that must show it."""
    agent, where = box.agent(NAME), {"project": NAME}
    late_job(box, agent, "late", HOSTILE)
    labels = {"tags": [HOSTILE], "triggers": [HOSTILE], "thread": HOSTILE}
    cited = agent.write(f"{HOSTILE} ok.", NAME)
    agent.write(f"{HOSTILE} ok", NAME)
    note = agent.write(f"{HOSTILE} at first", NAME, title=HOSTILE, cites=[cited["id"]], **labels)
    agent.patch(f"/notes/{note['id']}", json={"body": MARKDOWN}, headers={"If-Match": "*"}).raise_for_status()
    agent.write(f"A rival {HOSTILE}", NAME, title=HOSTILE)
    agent.write(f"Working on {HOSTILE}", NAME, task=NAME)
    agent.call("PATCH", f"/m/{NAME}/tasks/{NAME}", {"state": {HOSTILE: [HOSTILE]}})
    entry = agent.call("POST", "/history", {"body": HOSTILE, "title": HOSTILE, **where})
    agent.call("POST", "/context", {"what": "question", "text": HOSTILE, "waiting_on": HOSTILE, **where})
    agent.call("PUT", f"/snapshots/{NAME}", {"body": MARKDOWN})
    agent.call("PUT", f"/drafts/{NAME}", {"body": MARKDOWN, **where})
    agent.call("POST", "/events", {"topic": "news", "body": HOSTILE, "data": {HOSTILE: HOSTILE}})
    agent.call("POST", f"/sources/{NAME}", {"ok": False, "detail": HOSTILE, **where})
    agent.call("POST", f"/jobs/{NAME}/runs", {"ok": False, "detail": HOSTILE, **where})
    agent.call("POST", f"/leases/{NAME}", {"seconds": 600, **where})
    dream = box.owner.dream()
    store_whisper(box.library.nervous, NAME, Whisper(HOSTILE, (note["id"],), box.clock.now()))
    topic = Topic(id="t", name=HOSTILE, project=NAME, size=1, notes=(note["id"],), agents=())
    store_topics(box.library.nervous, [topic])
    name = quote(NAME, safe="")
    return [
        *("/", "/review", "/proposals", "/notes", "/histories", "/daily", "/topics", "/board", f"/notes/{entry['id']}"),
        *(f"/notes?{httpx.QueryParams(q=HOSTILE, tag=HOSTILE)}", f"/notes/{note['id']}", f"/notes/{note['id']}/edit"),
        *(f"/dreams/{dream['id']}", f"/tasks/{name}/{name}", f"/drafts/{name}?project={name}"),
        *(f"/notes/{entry['id']}?q=pwned", f"/notes/{note['id']}?q=pwned", "/histories?q=pwned"),
        *(f"/agents/{name}", f"/agents/{name}/setup", f"/agents/{name}/snapshots/{name}"),
    ]
