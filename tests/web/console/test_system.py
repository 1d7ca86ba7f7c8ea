"""Restoring from the browser, TLS, the webhook and the demo."""

import contextlib
import json
import os
import re
import ssl
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx
import pytest

from appliance.core import files
from appliance.core.errors import Unavailable
from appliance.core.settings import FILE_NAME, WebhookSettings
from appliance.exchange.backup import archive, restore_running
from appliance.librarian.admin import webhook
from appliance.librarian.trusted.events import announce
from bench.harness import eventually
from tests.support import commonplace, make_certificate
from tests.web.console.helpers import NO_MODELS, PASSWORD, Visitor, said, serving, sign_in, told


@pytest.fixture
def old(start_box):
    """Another box's backup as the console hands it out, and the key of its agent."""
    box = start_box("[server]\nport = 1\n[ages]\nfact_days = 99\n" + NO_MODELS, "old")
    ada = box.agent("ada")
    ada.write("The wiki runs on port 80.")
    with contextlib.closing(sign_in(box)) as owner:
        link = re.search(r'href="/console(/backups/[^"]+)"', owner.submit("/backups").text)[1]
        assert owner.get("/backups/commonplace.toml").status_code == 404
        return owner.get(link).content, ada.key


def upload(visitor, content):
    return visitor.post("/restore", content=content, headers={"X-Token": visitor.token()})


def test_restoring_on_a_new_box(start_box, old, monkeypatch):
    backup, key = old
    box = start_box(NO_MODELS)
    with contextlib.closing(sign_in(box)) as owner:
        before = sorted(box.data.iterdir())
        assert "is damaged" in said(upload(owner, backup[:-40]))
        with monkeypatch.context() as small:
            small.setattr(restore_running, "MAX_UPLOAD", len(backup) - 1)
            assert "is over" in said(upload(owner, iter([backup])))
        assert sorted(box.data.iterdir()) == before
        assert upload(owner, backup).status_code == 204

        box.stop()
        for moves in (0, 1, 2):  # the power fails, a step later each time
            with monkeypatch.context() as cut, pytest.raises(StopIteration):  # noqa: PT012
                left, move = iter(range(moves)), files.move
                cut.setattr(files, "move", lambda *paths, left=left, move=move: (next(left), move(*paths)))
                restore_running.move_in(box.data)
        box.start()
        assert "port 80" in said(owner.get("/notes"))
        assert box.client(key).search("wiki")
        assert (box.library.settings.ages.fact_days, box.library.settings.server.port) == (99, 7350)
        assert upload(owner, backup).status_code == 409


def test_a_note_written_before_the_restart_stops_the_restore_until_it_is_backed_up_and_replaced(start_box, old):
    box = start_box(NO_MODELS)
    with contextlib.closing(sign_in(box)) as owner:
        assert upload(owner, old[0]).status_code == 204
    kept_path = box.owner.write("Written meanwhile.")["path"]
    box.restart()
    assert [note["body"] for note in box.owner.everything("/m/ops")] == ["Written meanwhile."]
    assert not list(box.data.glob(".*"))

    with contextlib.closing(sign_in(box)) as owner:
        assert "was not restored" in told(owner.get("/restored"))[1]
        for late in ("Written after the second upload.", None):
            replacing = owner.post("/restore?replace=yes", content=old[0], headers={"X-Token": owner.token()})
            assert replacing.status_code == 204
            kept = late and box.owner.write(late)
            box.restart()
            assert not kept or box.owner.note(kept["id"])
        assert told(owner.get("/restored"))[1].startswith("The backup is restored.")
    assert [note["body"] for note in box.client(old[1]).everything("/m/ops")] == ["The wiki runs on port 80."]
    saved = Path(restore_running.find_outcome(box.library).replaced)
    assert f"notebook/{kept_path}" in [header.name for header, _ in archive.read(saved)]


def test_tls_is_turned_on_from_the_console(tmp_path):
    (tmp_path / FILE_NAME).write_text(NO_MODELS)
    make_certificate(tmp_path)
    with serving("serve", "--data", tmp_path, "--port", 0, until=r"code:\s+\S+\n") as printed:
        url = re.search(r"http://\S+", printed)[0]
        with Visitor(url) as owner:
            owner.submit("/claim", code=printed.split()[-1], password=PASSWORD)
            tls = {"host": "127.0.0.1", "port": "7350", "tls_certificate": "box.pem", "tls_key": "key.pem"}
            owner.submit("/settings", section="server", **{f"server.{name}": value for name, value in tls.items()})
            assert f"The box uses {url.rpartition(':')[2]}, because" in said(owner.get("/settings"))
            assert "Restarting" in said(owner.submit("/restart"))
        with Visitor(
            url.replace("http", "https"), verify=ssl.create_default_context(cafile=tmp_path / "box.pem")
        ) as safe:

            def answer():
                with contextlib.suppress(httpx.TransportError):
                    return safe.get("/login")

            assert "Secure" in eventually(answer).headers["set-cookie"]
        assert json.loads(commonplace("status", "--json", "--data", tmp_path))["running"]


@pytest.fixture
def hook(monkeypatch):
    """A receiver on loopback. It answers with its `statuses` first, and keeps what it then accepts."""
    monkeypatch.setattr(webhook, "PAUSES", (0.01, 0.01))
    monkeypatch.setattr(webhook, "LOOK_EVERY", 0.02)

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"])).decode()
            status = server.statuses.pop(0) if server.statuses else 200
            server.heard += [body] * (status == 200)
            self.send_response(status)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.statuses, server.heard, server.url = [], [], f"http://127.0.0.1:{server.server_port}/hushed"
        thread = threading.Thread(target=server.serve_forever, args=(0.02,))
        thread.start()
        yield server
        server.shutdown()
        thread.join()


def test_the_webhook_tells_what_needs_the_owner_and_no_text(hook, start_box):
    hook.statuses = [500, 503]
    box = start_box(f'{NO_MODELS}[webhook]\nurl = "{hook.url}"\nformat = "json"\n')
    ada = box.agent("ada")
    for body in ("The quokka is in.", "The quokka is out."):
        ada.write(body, title="quokka")
    ada.call("POST", "/events", {"topic": "news", "body": "quokka"})
    ada.call("POST", "/sources/bank", {"ok": False, "detail": "quokka"})
    ada.call("PUT", "/jobs/digest", {"schedule": "1h"})
    box.clock.advance(timedelta(minutes=90))
    ada.call("POST", "/jobs/digest/runs", {"ok": True, "detail": "quokka"})
    announce(box.library, "dream.rejected", "The quokka was not found.", data={"id": "2031-03-03-001"})
    eventually(lambda: len(hook.heard) == 4)
    assert {one["topic"]: one["message"] for one in map(json.loads, hook.heard)} == {
        "source.failing": "The source bank is failing.",
        "job.missed": "The job digest has missed a run.",
        "dream.rejected": "Dream 2031-03-03-001 was rejected, so no note was changed.",
        "review.new": "1 new review; 1 open in all.",
    }

    hook.heard, hook.statuses = [], [500] * 3
    ada.call("POST", "/sources/mail", {"ok": False})
    (trouble,) = eventually(lambda: [one for one in box.library.troubles.values() if "webhook" in one])
    assert "hushed" not in trouble
    box.restart()
    eventually(lambda: hook.heard)
    with contextlib.closing(sign_in(box)) as owner:
        box.library.troubles[webhook.TASK] = trouble
        assert "was delivered" in said(owner.submit("/webhook/test"))
        assert webhook.TASK not in box.library.troubles
        tried = owner.form("/settings", "/settings").send({"webhook.format": "text"}, to="/webhook/test")
        assert owner.form(tried, "/settings").fields["webhook.format"] == ["text"]
    assert hook.heard.pop() == "This box can reach you."
    assert [json.loads(one)["message"] for one in hook.heard] == [
        "The source mail is failing.",
        "This box can reach you.",
    ]


def test_a_silent_webhook_is_given_up_on(monkeypatch):
    monkeypatch.setattr(webhook, "SECONDS", 0.1)
    with HTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler) as deaf, pytest.raises(Unavailable, match="Timeout"):
        webhook.send(WebhookSettings(url=f"http://127.0.0.1:{deaf.server_port}"), webhook.Message("test", "Hello."))


def test_the_demo_has_something_to_decide_and_leaves_nothing(tmp_path, models):
    with serving("demo", until="Ctrl-C", env=os.environ | {"TMPDIR": str(tmp_path)}) as printed:
        url, password = re.search(r"(http://\S+)/console\s+Its password is (\w+)", printed).groups()
        with Visitor(url) as owner:
            today = said(owner.submit("/login", password=password))
        assert re.search(r"Open problems.*label printer.*What changed.*PostgreSQL 17.*Was.*PostgreSQL 16", today)
        assert re.search(r"\d conflicts.*A proposal.*bank-feed has been failing.*It merged \d+ duplicates", today)
        assert list(tmp_path.iterdir())
    assert not list(tmp_path.iterdir())
