"""What each form does and says, over plain HTTP. The tests share one box, and each has a project of its own."""

import contextlib
import html
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from appliance.core.access import OWNER
from appliance.core.clock import Clock
from appliance.core.settings import FILE_NAME, load_settings
from appliance.dream.report import Report, headline_of, summary_of
from appliance.exchange.backup.take_and_restore import back_up
from appliance.index import lookup
from appliance.librarian.admin.password import set_password
from appliance.librarian.reviews.questions import Question, store_questions
from appliance.librarian.trusted import backups
from appliance.web.console.differences import show_differences
from appliance.web.console.note_form import join_labels, split_labels
from appliance.web.console.templating import when
from bench.harness import RunningBox, eventually
from tests.web.console.helpers import NO_MODELS, PASSWORD, Visitor, field_error, late_job, said, sign_in, told


@pytest.fixture(scope="module")
def box(tmp_path_factory):
    with contextlib.closing(RunningBox(tmp_path_factory.mktemp("forms") / "data", NO_MODELS)) as running:
        yield running


@pytest.fixture(scope="module")
def owner(box):
    with contextlib.closing(sign_in(box)) as visitor:
        yield visitor


@pytest.fixture(scope="module")
def ada(box):
    return box.agent("ada")


def link(page, words):
    return html.unescape(re.search(rf'href="/console([^"]*)"[^>]*>\s*{words}', page.text)[1])


def conflict(ada, project, bodies=("Port 80.", "Port 81.")):
    return [ada.write(body, project, title="Wiki") for body in bodies]


def review_of(owner, note):
    return owner.form(f"/review?note={note['id']}", "/review")


def patch(agent, note, **fields):
    agent.patch(f"/notes/{note['id']}", json=fields, headers={"If-Match": "*"}).raise_for_status()


def test_a_form_that_is_sent_many_times_at_once_makes_one_key(box, owner):
    form = owner.form("/agents", "/agents")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: form.send(agent="twice"), range(4)))
    secret = re.search(r"cp_\w+", form.send(agent="twice").text)[0]
    assert [key.agent for key in box.library.keys.all()].count("twice") == 1
    assert box.client(secret).get("/m").status_code == 200
    box.clock.advance(timedelta(minutes=2))
    assert "cp_" not in form.send(agent="twice").text


def test_a_second_choice_says_what_the_first_did(owner, ada):
    old, new = conflict(ada, "second")
    form = review_of(owner, old)
    done = ("good", "Kept: “Wiki: Port 81.”, in place of 1 other note.")
    assert [told(form.send(choice=f"choose {new['id']}")) for _ in range(2)] == [done, done]
    assert "Kept: Wiki: Port 81. by ada In place of: Wiki: Port 80." in said(owner.get("/decisions"))
    late = form.send(choice=f"choose {old['id']}")
    assert told(late) == ("warn", f"That had been decided already. {done[1]}")
    assert old["id"] in owner.undo(late).text
    assert ada.note(old["id"])["status"] == "active"


def test_a_correction_keeps_no_rejected_title(box, owner, ada):

    notes = [ada.write(f"We meet on {day}.", "meet", title=f"Meeting is on {day}") for day in ("Monday", "Tuesday")]
    question = Question.between("conflict", [lookup.get(box.library.index, note["id"]) for note in notes], "Days.")
    store_questions(box.library, [question], box.clock.now())
    review = review_of(owner, notes[0]).fields["review"]
    made = box.owner.call("POST", "/decisions", {"reviews": review, "choice": "correct", "body": "On Thursday."})
    assert ada.note(made["reviews"][0]["kept"])["title"] == "On Thursday."
    owner.submit(f"/decisions/{made['id']}/undo")
    form = review_of(owner, notes[0])
    assert form.fields["title"] == [""]
    form.send(choice="correct", body="On Thursday.", title="Meeting day")
    assert [(note["title"], note["body"]) for note in ada.everything("/m/meet")] == [("Meeting day", "On Thursday.")]


def test_a_correction_outlasts_a_change_of_its_review(owner, ada):
    old, new = conflict(ada, "changing")
    form = review_of(owner, old)
    patch(ada, new, body="Port 82.")
    again = owner.form(form.send(choice="correct", body="My <careful> text."), "/review")
    assert ("Port 82." in said(again.page), again.fields["body"]) == (True, ["My <careful> text."])
    patch(ada, new, title="Another")
    assert "What you typed, which is not saved My <careful> text." in said(again.send(choice="correct"))


def test_a_partial_undo_and_a_restored_loser_are_warnings(owner, ada):
    old, new = conflict(ada, "loser")
    review_of(owner, old).send(choice=f"choose {new['id']}")
    tone, text = told(owner.submit(f"/notes/{old['id']}/restore"))
    assert (tone, "“Wiki: Port 81.”, which replaced it, is current too" in text) == ("warn", True)

    old, _ = conflict(ada, "partly")
    decided = review_of(owner, old).send(choice="correct", body="Port 82.")
    patch(ada, ada.everything("/m/partly")[0], body="Port 83.")
    tone, text = told(owner.undo(decided))
    assert (tone, "only partly undone: 1 note could not be put back. “Wiki”: It has been" in text) == ("warn", True)


def test_a_save_leaves_what_an_agent_changed_and_can_be_undone(owner, ada):
    note = ada.write("Line one.\nLine two.", "edit", title="Old", tags=["a, b"])
    path = f"/notes/{note['id']}/edit"
    form = owner.form(path, path)
    patch(ada, note, title="New", kind="decision", expires="2099-01-01T12:00:00Z")
    saved = form.send(body="Mine.", tags=form.fields["tags"][0] + ", c")
    wanted = {"title": "New", "kind": "decision", "expires": "2099-01-01T12:00:00Z"}
    assert ada.note(note["id"]).items() >= (wanted | {"body": "Mine.", "tags": ["a, b", "c"]}).items()
    assert 'Tags: "a, b"' in said(saved)
    assert "Title: Old Kind: fact Expires: none" in said(saved)
    owner.undo(saved)
    assert ada.note(note["id"]).items() >= (wanted | {"body": note["body"], "tags": ["a, b"]}).items()

    clash = form.send(title="Ours", triggers="kept")
    assert field_error(clash)[0] == "title"
    assert "changed to “New”" in field_error(clash)[1]
    owner.form(clash, path).send()
    assert ada.note(note["id"]).items() >= {"title": "Ours", "triggers": ["kept"], "kind": "decision"}.items()
    assert field_error(form.send(tags="x" * 101))[0] == "tags"


@given(st.lists(st.text("a, \"'").map(str.strip).filter(bool)))
def test_labels_come_back_from_their_field(labels):
    assert split_labels(join_labels(labels)) == labels


@pytest.mark.parametrize("ending", ["it was on Monday", "It was on Monday and it was"])
def test_the_difference_of_long_texts_is_in_view(ending):
    same = "It was on Monday, and on Friday it was not.\n" * 300
    shown = show_differences(f"{same}{ending} Friday.", f"{same}{ending} Monday.")
    assert len(shown) < 300
    assert "<mark>Friday</mark>" in shown


def test_settings_from_an_older_tab_revert_nothing(box, owner):
    older, newer = (owner.form("/settings", "/settings") for _ in range(2))
    newer.send({"ages.fact_days": "90", "backup.keep": "3"})
    assert told(older.send({"ages.task_days": "30"})) == ("good", "Saved: ages › Task days.")
    clash = older.send({"backup.keep": "5", "dream.at": "04:00"})
    assert field_error(clash)[0] == "backup.keep"
    owner.form(clash, "/settings").send()
    saved = load_settings(box.data)
    assert (saved.ages.fact_days, saved.ages.task_days, saved.backup.keep, saved.dream.at) == (90, 30, 5, "04:00")


@pytest.mark.parametrize(
    ("name", "typed", "sentence"),
    [
        ("dream.at", "25:00", "Write the time from 00:00 to 23:59"),
        ("dream.minutes", "nan", "This must be more than 0."),
        ("dream.general_project", "a/b", "cannot be the name of a project"),
        ("webhook.url", "ntfy.example.org/box", "Start the address with http://"),
        ("backup.folder", "~backups", "There is no such user's home."),
        ("backup.folder", "data/notebook", "inside the data folder"),
        ("backup.folder", f"data/../data/{FILE_NAME}/../../taken/x", "cannot write there"),
        ("backup.folder", "x" * 300, "cannot write there"),
        ("backup.folder", "a\0b", "control character"),
        ("backup.keep", "9" * 30, "too large"),
        ("models.reranker", "/nowhere/x.gguf", "no such file"),
        ("server.timezone", "Mars", "Unknown timezone"),
    ],
)
def test_a_bad_setting_is_refused_at_its_field(box, owner, name, typed, sentence):
    (box.data.parent / "taken").write_text("A file.")
    before = (box.data / FILE_NAME).read_text()
    refused = owner.form("/settings", "/settings").send({name: typed})
    assert field_error(refused)[0] == name
    assert sentence in field_error(refused)[1]
    assert (box.data / FILE_NAME).read_text() == before


@pytest.mark.parametrize("folder", ["~backups", "x" * 300, "a\0b"], ids=["no home", "too long", "NUL"])
def test_a_bad_backup_folder_in_the_file_breaks_no_page(box, owner, ada, monkeypatch, folder):

    settings = box.library.settings
    monkeypatch.setattr(
        box.library, "settings", replace(settings, backup=replace(settings.backup, folder=folder, nightly=True))
    )
    assert [reply.status_code for reply in (owner.get("/"), owner.get("/system"), box.owner.get("/status"))] == [
        200
    ] * 3


def test_backups_on_demand_leave_the_nightly_ones(box, owner, monkeypatch):

    settings = box.library.settings
    monkeypatch.setattr(box.library, "settings", replace(settings, backup=replace(settings.backup, keep=1)))
    nightly = back_up(box.library, OWNER, nightly=True).file
    for _ in range(2):
        box.clock.advance(timedelta(minutes=1))
        owner.submit("/backups")
    assert [str(file) == nightly for file in backups.in_folder(box.library)] == [False, True]


@pytest.mark.parametrize(
    ("typed", "projects"),
    [
        ({"reach": "all"}, None),
        ({"reach": "all", "projects": "ops"}, ["ops"]),
        ({"reach": "some", "projects": "ops", "new_project": "Yard plan"}, ["ops", "yard plan"]),
        ({"reach": "some"}, "refused"),
        ({"new_project": ","}, "refused"),
        ({"new_project": "ops books"}, "refused"),
    ],
)
def test_a_key_is_never_wider_than_meant(box, owner, ada, typed, projects):
    ada.write("The wiki runs on port 80.", "ops")
    reply = owner.form("/agents", "/agents").send(typed, agent="limited")
    if projects == "refused":
        assert (field_error(reply)[0], owner.form(reply, "/agents").fields["agent"]) == ("new_project", ["limited"])
    else:
        key = box.library.keys.find(re.search(r"cp_\w+", reply.text)[0])
        assert (key.projects and list(key.projects)) == projects


def test_the_setup_page_says_what_was_refused(box, owner):
    old = box.agent("cy", projects=["ops"])
    old.write("An old note.", "ops")
    new = box.client(re.search(r"cp_\w+", owner.submit("/keys/cy/rotate").text)[0])
    for client, cause in ((old, "has been replaced"), (new, "no access to projects/books")):
        client.post("/m/books", json={"body": "No."})
        page = said(owner.get("/agents/cy/setup"))
        assert (cause in page, "It works" in page) == (True, False)
    new.write("A new note.", "ops")
    assert "It works. cy wrote: A new note." in said(owner.get("/agents/cy/setup"))


def test_the_owner_reaches_each_agents_private_board(box, owner, ada):
    bo, private = box.agent("bo"), {"project": "private"}
    for agent in (ada, bo):
        agent.call("POST", "/sources/mail", {"ok": False, **private})
        agent.call("POST", "/jobs/tidy/runs", {"ok": False, **private})
    bo.call("PUT", "/drafts/plan", {"body": "Bo's plan.", **private})
    board = owner.get("/board")
    assert "Bo's plan." in said(owner.get(link(board, "plan")))
    muted = owner.form(board, "/sources/mail/mute").send()
    owner.form(board, "/jobs/tidy/remove").send()
    assert [one.call("GET", "/sources")["results"][0]["muted"] for one in (ada, bo)] == [True, False]
    assert [len(one.call("GET", "/jobs")["results"]) for one in (ada, bo)] == [0, 1]
    owner.undo(muted)
    assert not ada.call("GET", "/sources")["results"][0]["muted"]


def test_an_approved_grace_is_seen_and_edited_on_its_jobs_page(box, owner, ada):
    late_job(box, ada, "digest")
    (proposal,) = (one for one in box.owner.call("POST", "/advice")["made"] if one["symptom"] == "late-job")
    approved = owner.submit(f"/proposals/{proposal['id']}/approve")
    assert "it has 5m" not in said(approved)
    form = owner.form(link(approved, "See the job"), "/jobs/digest")
    assert f"from 5m to {form.fields['grace'][0]}." in told(approved)[1]
    assert link(approved, re.escape(proposal["evidence"][0]["text"][:20])) == link(approved, "See the job")
    assert field_error(form.send(schedule="now and then"))[0] == "schedule"
    assert field_error(form.send(grace="soon"))[0] == "grace"

    def terms():
        (job,) = (one for one in ada.call("GET", "/jobs")["results"] if one["name"] == "digest")
        return job["schedule"], job["grace"], job["agent"]

    saved = form.send(schedule="30 6 * * *")
    assert terms() == ("30 6 * * *", proposal["change"]["seconds"], "ada")
    owner.undo(saved)
    assert terms()[0] == "1h"


def test_a_cron_job_moves_with_the_zone(box, ada, monkeypatch):
    monkeypatch.setattr(box.clock, "zone", ZoneInfo("Asia/Tokyo"))
    ada.call("PUT", "/jobs/dawn", {"schedule": "0 6 * * *", "project": "zones"})
    box.clock.zone = ZoneInfo("America/Chicago")
    (job,) = ada.call("GET", "/jobs?project=zones")["results"]
    assert (box.clock.local(datetime.fromisoformat(job["due"])).hour, job["state"]) == (6, "new")


def test_an_expiry_holds_after_a_restore_unless_the_restore_overruled_it(box, owner, ada):
    note, yesterday = ada.write("The lift is out.", "expiry"), f"{box.clock.local() - timedelta(days=1):%F}"
    page = f"/notes/{note['id']}"
    owner.undo(owner.form(page, f"{page}/archive").send())
    owner.form(f"{page}/edit", f"{page}/edit").send(expires=yesterday)
    ada.write("Spare key", "expiry", title="Spare key"), ada.write("Spare key.", "expiry", title="Spare key")
    dream = box.owner.dream()
    assert ada.note(note["id"])["status"] == "archived"
    assert re.search(r"Kept: Spare key: Spare key.*In place of: Spare key: ", said(owner.get(f"/dreams/{dream['id']}")))
    assert told(owner.submit(f"/dreams/{dream['id']}/undo")) == ("good", "The night is undone: 2 notes put back.")
    box.owner.dream()
    assert ada.note(note["id"])["status"] == "active"

    owner.form(f"{page}/edit", f"{page}/edit").send(body="The lift works.", expires="")
    assert "The lift works." in (box.notebook / "projects/expiry/MEMORY.md").read_text()


def test_a_preview_outlasts_the_next_dream_but_no_purge(box, owner, ada):
    ada.write("Quillonbury is the word.", "preview")
    preview = owner.submit("/dreams", dry_run="yes").url
    eventually(lambda: "data-live" not in owner.get(preview).text)
    box.owner.dream()
    assert owner.get(preview).url == preview
    box.owner.call("POST", "/purge", {"text": "Quillonbury", "confirm": True})
    assert told(owner.get(preview))[0] == "warn"


def test_a_date_without_a_time_shows_none():
    assert when(Clock(UTC), datetime(2020, 3, 4, tzinfo=UTC)).striptags() == "4 Mar 2020"
    today = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    assert "00:00" not in when(Clock(UTC), today).striptags()
    assert when(Clock(UTC), today + timedelta(days=1), exact=True).striptags() == "tomorrow 00:00"


def test_a_headline_has_none_of_the_troubles():
    report = Report(id="x", started=datetime.now(UTC), accepted=True, troubles=["No judge. Pull.", "No grader. Pull."])
    report.summary = summary_of(report)
    assert headline_of(report) == "No note was changed."


def test_signing_in_twice_and_after_a_lock_out(box, owner):
    """It comes last, as it signs the other tests' browser out."""
    with Visitor(box.url) as other:
        first, second = (other.form("/login", "/login") for _ in range(2))
        assert [first.send(password="wrong").status_code for _ in range(6)][-2:] == [401, 429]
        set_password(box.library, OWNER, PASSWORD)
        assert [form.send(password=PASSWORD).url.path for form in (first, second)] == ["/console"] * 2
        change, cookies = other.form("/settings", "/password"), dict(other.cookies)
        typed = {"current": PASSWORD, "password": "another one", "again": "another one"}
        change.send(typed)
    with Visitor(box.url, cookies=cookies) as change.visitor:  # the first answer never arrived
        change.visitor.follow_redirects = False
        again = change.send(typed)
    with Visitor(box.url, cookies=dict(again.cookies)) as after:
        assert told(after.get("/settings"))[1].startswith("The password is changed")
