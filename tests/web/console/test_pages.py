"""What the pages show and do, over plain HTTP."""

import contextlib
import re
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markupsafe import Markup, escape

from appliance.core.settings import FILE_NAME, load_settings
from appliance.web.console.markup import mark_differences, mark_matches, markdown
from bench.harness import eventually
from tests.web.console.helpers import MARKDOWN, NO_MODELS, fill_with_hostile_text, said, sign_in


@pytest.fixture
def box(start_box, request):
    return start_box(getattr(request, "param", NO_MODELS))


@pytest.fixture
def owner(box):
    with contextlib.closing(sign_in(box)) as visitor:
        yield visitor


def marks(html):
    return [Markup(mark).unescape() for mark in re.findall("<mark>(.*?)</mark>", html)]


def test_hostile_text_is_escaped_on_every_page(box, owner):
    for path in fill_with_hostile_text(box):
        reply = owner.get(path)
        assert reply.status_code == 200, path
        assert "<img id=pwned src=x>" in said(reply), path
        assert not re.search("<img id|<script>|<iframe|<style", reply.text), path


def test_markdown_links_only_outward_and_loads_nothing():
    html = markdown(MARKDOWN)
    assert re.findall('href="([^"]*)"', html) == ["http://127.0.0.1:9/pixel.png", "https://example.org/"]
    assert set(re.findall(r"<(\w+)", html)) == {"p", "a", "table", "thead", "tbody", "tr", "th", "td"}
    assert "style=" not in html


def test_marks():
    assert marks(mark_differences("It runs at 02:45 on port 80.", "It runs at 03:45 on Port 80.")) == ["02:45"]
    assert marks(mark_differences("今天玩游戏", "明天玩游戏")) == ["今"]
    assert marks(mark_differences("word " * 2000 + "more", "word " * 2000)) == ["more"]
    assert marks(mark_matches("The backups of Müller's nginx.conf", "the backup muller")) == ["backups", "Müller's"]
    assert marks(mark_matches("From 54.0 to 18.3", "18.3")) == ["18.3"]
    assert marks(mark_matches("filler " * 300 + "needle", "needle")) == ["needle"]


@given(st.text("ab <>&\"'/mark\n"), st.text("ab <>&"))
def test_marking_only_adds_marks(text, other):
    assert re.sub("</?mark>", "", mark_differences(text, other)) == escape(text)
    assert "<" not in re.sub("</?mark>", "", mark_matches(text, other))


def test_today_counts_what_was_written_and_kept(box, owner):
    assert "Add your first agent" in said(owner.get("/"))
    ada = box.agent("ada")
    for body in ("The wiki runs on port 80.", "The wiki runs on port 80", "The printer is in the hall."):
        ada.write(body)
    ada.call("PUT", "/jobs/digest", {"schedule": "1h"})
    box.clock.advance(timedelta(days=1))
    box.owner.dream()
    ada.write("Written the day after.")
    ada.call("POST", "/sources/bank", {"ok": False})
    eventually(lambda: "digest missed its last run" in said(owner.get("/")))
    today = owner.get("/")
    assert re.findall(r"(\d+) written, (\d+) kept\.", today.text) == [("3", "2"), ("1", "1")]
    for part in ("It merged 1 duplicate.", "bank has been failing", "ada here now", "No backup yet"):
        assert part in said(today)
    owner.submit("/sources/bank/mute", muted="yes", project="global")
    owner.submit("/jobs/digest/remove", project="global")
    assert re.search("Health 1 muted source is failing", said(owner.get("/")))


def test_a_notes_life(box, owner):
    ada = box.agent("ada")
    note = ada.write("The wiki runs on port 80.", tags=["a, b"], expires="2099-01-01T12:30:00Z")
    ada.write("The wiki is not in this project.", "books")
    page = f"/notes/{note['id']}"
    found = owner.get("/notes", params={"q": "wiki ports", "project": "ops"})
    assert marks(found.text) == ["wiki", "port"]

    form, other_tab = (owner.form(f"{page}/edit", f"{page}/edit") for _ in range(2))
    assert marks(form.send(body="The wiki runs on port 81.").text) == ["80"]
    now = ada.note(note["id"])
    assert (now["tags"], now["expires"], now["edited_by"]) == (note["tags"], note["expires"], "owner")

    late = other_tab.send(body="Typed in another tab.")
    assert late.status_code == 412
    assert "port 81" in said(late)
    assert "Typed in another tab." in said(late)

    owner.submit(f"{page}/endorse", etag=note["etag"], endorsed="yes")
    assert not ada.note(note["id"])["endorsed"]  # the owner had not seen this text
    owner.submit(f"{page}/endorse", etag=now["etag"], endorsed="yes")
    owner.submit(f"{page}/archive")
    assert "port 81" in said(owner.get("/notes?status=archived"))
    owner.submit(f"{page}/restore")
    assert ada.note(note["id"]).items() >= {"status": "active", "endorsed": True}.items()


def test_a_correction_and_a_held_secret(box, owner):
    ada = box.agent("ada")
    old = [ada.write(f"Port {port}.", title="Wiki") for port in (80, 81)]
    held = ada.write("The token is ghp_" + "a1B2c3D4e5F6" * 3)
    secret, conflict = (review["id"] for review in box.owner.call("GET", "/reviews")["results"])
    assert "Release to ops" in said(owner.get("/review"))
    assert marks(owner.get("/review?at=1").text) == ["80", "81"]
    assert owner.submit("/review?at=1", review=conflict, choice="correct", body=" ").status_code == 400
    owner.submit("/review", review=conflict, choice="correct", body="Port 82.")
    assert ada.note(ada.note(old[0]["id"])["superseded_by"])["body"] == "Port 82."
    assert "Nothing to review" in said(owner.submit("/review", review=secret, choice="no"))
    assert ada.note(held["id"])["status"] == "archived"
    assert "Corrected" in said(owner.get("/decisions"))


def test_a_masked_credential_is_listed_edited_whole_and_released(box, owner):
    text, bob = "DB_PASS=Heron42\nThe ledger export must run after the warehouse has closed.", box.agent("bob")
    note = box.agent("ada").write(text, title="Export")
    listed = said(owner.get("/secrets"))
    assert ("a password" in listed, "by ada" in listed, "Heron42" in listed) == (True, True, False)
    assert all("Heron42" in owner.get(f"/notes/{note['id']}{page}").text for page in ("", "/edit"))
    owner.submit(f"/notes/{note['id']}/edit", etag=note["etag"], title="Nightly export", body=text, kind="fact")
    assert "Released." in said(owner.submit("/secrets", secret=note["id"], choice="release"))
    assert (bob.note(note["id"])["title"], bob.note(note["id"])["body"]) == ("Nightly export", text)


def test_answering_for_a_part_of_a_list(start_box):
    box = start_box(NO_MODELS.replace("[dream]\n", '[dream]\nask_first = ["ops"]\n'))
    tomorrow = (box.clock.now() + timedelta(days=1)).isoformat()
    notes = [box.owner.write(body, expires=tomorrow) for body in ("The lift is out.", "The office is shut.")]
    box.owner.write("The till is away for repair.", "books", expires=tomorrow)
    box.clock.advance(timedelta(days=2))
    dream = box.owner.dream()
    (review,) = box.owner.call("GET", "/reviews")["results"]
    with contextlib.closing(sign_in(box)) as owner:
        assert re.search("Retired: The till.*Restore.*Left to you.*The lift", said(owner.get(f"/dreams/{dream['id']}")))
        assert "Are these over?" in said(owner.get("/review"))
        answer = {"review": review["id"], "choice": "yes", "list": "yes"}
        assert "No note is ticked" in said(owner.submit("/review", **answer))
        assert "Is this over?" in said(owner.submit("/review", only=notes[0]["id"], **answer))
    assert [box.owner.note(note["id"])["status"] for note in notes] == ["archived", "active"]


def test_a_key_is_shown_once_and_keeps_to_its_limits(box, owner):
    made = owner.submit("/agents", agent="Ada", projects=["ops", "books"], read_only="on")
    ada = box.client(re.search(r"cp_\w+", made.text)[0])
    assert "cp_" not in owner.get(made.url).text
    assert [ada.get(f"/m/{project}").status_code for project in ("ops", "other")] == [200, 403]
    assert ada.post("/m/ops", json={"body": "No."}).status_code == 403
    assert "reads books, ops used just now" in said(owner.get("/agents"))
    replaced = box.client(re.search(r"cp_\w+", owner.submit("/keys/ada/rotate").text)[0])
    assert [client.get("/m").status_code for client in (ada, replaced)] == [401, 200]
    owner.submit("/keys/ada/revoke")
    assert replaced.get("/m").status_code == 401


def test_settings_are_checked_and_keep_their_comments(box, owner):
    file = box.data / FILE_NAME
    file.write_text(before := f"# Mine.\n{file.read_text()}[ages]\nfact_days = 200  # as agreed\n")
    server = {"section": "server", "server.host": "127.0.0.1", "server.port": "7350"}
    for fields, cause in [
        ({"section": "ages", "ages.fact_days": "2", "ages.task_days": "45"}, "The least is 7."),
        ({"section": "ages", "ages.fact_days": "many", "ages.task_days": "45"}, "whole number"),
        ({"section": "webhook", "webhook.url": "file:///x", "webhook.format": "text"}, "Start the address with http"),
        (server | {"server.timezone": "Mars"}, "Unknown timezone"),
        (server | {"server.tls_certificate": "missing.pem"}, "cannot be loaded"),
        (server | {"server.port": box.url.rpartition(":")[2]}, "cannot listen"),
    ]:
        assert cause in said(owner.submit("/settings", **fields))
        assert file.read_text() == before
    saved = owner.submit("/settings", section="ages", **{"ages.fact_days": "90", "ages.task_days": "45"})
    assert "Restart now" in said(saved)
    assert file.read_text() == before.replace("200", "90")
    assert load_settings(box.data).ages.fact_days == 90


def test_pulling_a_model(box, owner):
    """It is in the cache already, so this checks every byte of it and fetches nothing."""
    assert "no model 'x'" in said(owner.submit("/models/x/pull"))
    assert "data-live" in owner.submit("/models/granite-embedding-107m-multilingual/pull").text
    eventually(lambda: "data-live" not in owner.get("/system", headers={"X-Refresh": "yes"}).text)
    assert "Apache-2.0 on disk all-MiniLM" in said(owner.get("/system"))
