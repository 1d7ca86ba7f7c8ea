"""The console in headless Chromium. Every test also fails on a request to another host, or a breach of the policy."""

import contextlib
import re
import shutil
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from appliance.app import background
from appliance.core.access import OWNER
from appliance.core.settings import FILE_NAME
from appliance.librarian.admin.password import claim_code, set_password
from appliance.nervous import sessions
from bench.harness import RunningBox, eventually
from tests.web.console.helpers import HOSTILE, NO_MODELS, PASSWORD, fill_with_hostile_text, late_job, serving

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium")
    assert chromium, "These tests need Debian's chromium: apt-get install chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    """As narrow as a phone."""
    hosts, faults = set(), []
    with browser.new_context(viewport={"width": 390, "height": 800}) as context:
        context.set_default_timeout(120_000)
        context.on("request", lambda request: hosts.add(request.url.split("/")[2]))
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        context.on("dialog", lambda dialog: dialog.accept())
        yield context.new_page()
    assert len({host for host in hosts if host}) == 1
    assert not faults


@pytest.fixture
def box(start_box):
    return start_box(NO_MODELS)


def enter(page, box, path):
    set_password(box.library, OWNER, PASSWORD)
    page.goto(f"{box.url}/console{path}")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.wait_for_url(f"{box.url}/console{path}")


def claim(page, url, code):
    page.goto(url)
    page.get_by_label("Code").fill(code)
    page.get_by_label("Choose a password").fill(PASSWORD)
    page.get_by_label("Type it again").fill(PASSWORD)
    press(page, "Claim the box")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def press_key(page, key):
    """Once the shield against a second press has gone."""
    page.evaluate("Promise.all(document.getAnimations().map((one) => one.finished))")
    page.keyboard.press(key)


def shows(page, text):
    page.get_by_text(text).first.wait_for()
    page.wait_for_load_state()


def test_first_run(page, box):
    claim(page, box.url, claim_code(box.library, OWNER))
    page.get_by_label("Name").fill("scout")
    press(page, "Add the agent")
    shows(page, "Waiting to hear from scout")
    page.context.grant_permissions(["clipboard-read"])
    press(page, "Copy the trial")
    copied = page.evaluate("navigator.clipboard.readText()")
    subprocess.run(["sh", "-c", copied], check=True, capture_output=True)
    page.locator("#arrival").get_by_text("I can reach the shared memory.").wait_for()
    assert re.fullmatch(r"cp_\w+", page.locator("#key pre").inner_text())  # the page was not loaded again


def test_deciding_a_conflict_by_keyboard(page, box):
    old = box.agent("ada").write("The wiki runs on port 80.", title="Wiki")
    new = box.agent("bo").write("The wiki runs on port 81.", title="Wiki")
    enter(page, box, "/review")
    assert page.locator("mark").all_inner_texts() == ["80", "81"]
    press_key(page, "2")
    shows(page, "Nothing to review")
    assert box.owner.note(old["id"])["superseded_by"] == new["id"]
    press_key(page, "u")
    shows(page, "Which is right?")
    assert box.owner.note(old["id"])["status"] == "active"
    page.keyboard.press("c")
    page.keyboard.press("Control+a")
    page.keyboard.type("Port 12, by default.")  # 1, 2, b and d are shortcuts, but not while typing
    press(page, "Replace them with this")
    shows(page, "Nothing to review")
    assert [note["body"] for note in box.owner.everything("/m/ops")] == ["Port 12, by default."]


def test_approving_a_proposal(page, box):
    late_job(box, box.agent("ada"), "digest")
    (proposal,) = box.owner.call("POST", "/advice")["made"]
    enter(page, box, "/proposals")
    shows(page, proposal["remedy"])
    shows(page, proposal["evidence"][0]["text"])
    press(page, "Approve")
    shows(page, "Approved and applied.")
    assert box.owner.call("GET", "/jobs")["results"][0]["grace"] == proposal["change"]["seconds"]
    page.get_by_role("link", name="See the job").first.click()
    assert page.get_by_label("Grace").input_value() in proposal["remedy"].partition(";")[0]
    page.go_back()
    press(page, "Undo")
    shows(page, "The proposal is undone")
    assert box.owner.call("GET", "/jobs")["results"][0]["grace"] == proposal["change"]["was"]


def test_dreaming_restoring_one_note_and_undoing_the_night(page, box):
    ada = box.agent("ada")
    for body in ("The wiki runs on port 80", "The printer is in the hall"):
        ada.write(body)
        ada.write(f"{body}.")
    enter(page, box, "/dreams")
    with box.library.models.turn:  # the dream waits, so that its page is seen before it ends
        press(page, "Dream now")
        page.get_by_role("progressbar").wait_for()
    shows(page, "It merged 2 duplicates.")
    press(page, "Restore")
    shows(page, "Restored.")
    assert len(ada.everything("/m/ops")) == 3
    press(page, "Undo the night")
    shows(page, "put back")
    assert len(ada.everything("/m/ops")) == 4


def test_the_board_and_a_task_are_live(page, box):
    ada = box.agent("ada")
    enter(page, box, "/board")
    for body in ("The first news.", "The second news."):
        ada.call("POST", "/events", {"topic": "news", "body": body})
        shows(page, body)
    ada.call("PATCH", "/m/ops/tasks/move", {"state": {"step": "packing"}})
    page.goto(f"{box.url}/console/tasks/ops/move")
    ada.call("PATCH", "/m/ops/tasks/move", {"state": {"step": "unloading"}})
    shows(page, "unloading")


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """One box for the tests of forms, in which each has a project of its own."""
    with contextlib.closing(RunningBox(tmp_path_factory.mktemp("forms") / "data", NO_MODELS)) as running:
        set_password(running.library, OWNER, PASSWORD)
        yield running


def resume(page, box, path):
    """Come with a session, which saves hashing the password."""
    name, secret = f"commonplace-{box.url.rpartition(':')[2]}", sessions.begin(box.library.nervous, box.clock.now())
    page.context.add_cookies([{"name": name, "value": secret, "domain": "127.0.0.1", "path": "/console"}])
    page.goto(f"{box.url}/console{path}")


def test_a_double_tap_decides_one_review(page, shared):
    for project in ("one", "two"):
        for port in (80, 81):
            shared.owner.write(f"Port {port}.", project, title="Wiki")
    resume(page, shared, "/review")
    # The second tap comes before the first is answered.
    with shared.library.decisions.deciding, page.expect_request("**/review?*"):
        page.evaluate("""() => {
            const button = document.querySelector('[value=keep_both]');
            button.click();
            setTimeout(() => button.click());
        }""")
    shows(page, "Kept side by side: 2 notes.")
    assert len(shared.owner.everything("/decisions")) == 1
    # It comes as the next review appears. That moment is played again, so that the test does not race it.
    page.evaluate("""() => {
        window.was = "answered" in document.body.dataset;
        delete document.body.dataset.answered;
        document.body.offsetTop;
        document.body.dataset.answered = "";
        const button = document.querySelector('[value=keep_both]');
        button.scrollIntoView({block: "center"});
        const {x, y} = button.getBoundingClientRect();
        window.hit = document.elementFromPoint(x + 9, y + 9).tagName;
        window.pressed = false;
        button.addEventListener("click", () => (pressed = true));
        document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "b", bubbles: true}));
    }""")
    assert page.evaluate("[was, hit, pressed]") == [True, "BODY", False]
    press(page, "Undo")
    shows(page, "The decision is undone.")
    assert len(shared.owner.everything("/reviews")) == 2


def test_the_shield_outlasts_its_style_sheet_until_the_page_is_painted(page, shared):
    resume(page, shared, "/rules")
    page.add_init_script("""
        PerformanceObserver.prototype.observe = () => {};  // the paint is late
        addEventListener("DOMContentLoaded", () => {
            document.getAnimations().find((one) => one.animationName === "shield")?.finish();
            window.hit = document.elementFromPoint(99, 99).tagName;
        });""")
    press(page, "Save the rules")
    shows(page, "Nothing was changed.")
    assert page.evaluate("hit") == "BODY"


def test_typed_text_outlasts_the_network_the_session_and_an_agents_edit(page, shared):
    note = shared.owner.write("The first text.", "typing", title="Old")
    resume(page, shared, f"/notes/{note['id']}/edit")
    text = page.get_by_role("textbox", name="Text")
    text.fill("My text,\nin two lines.")
    shared.owner.patch(f"/notes/{note['id']}", json={"title": "New"}, headers={"If-Match": "*"})
    page.context.set_offline(True)
    press(page, "Save")
    shows(page, "The box cannot be reached")
    page.context.set_offline(False)
    page.reload()
    shows(page, "What you typed here earlier is back.")
    page.context.clear_cookies()
    press(page, "Save")
    shows(page, "You were signed out.")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")
    shows(page, "so that was not done")
    press(page, "Save")
    shows(page, "Saved.")
    assert shared.owner.note(note["id"]).items() >= {"title": "New", "body": "My text,\nin two lines."}.items()
    page.goto(f"{shared.url}/console/notes/{note['id']}/edit")
    assert not page.locator(".form-note").count()


def test_an_error_is_in_view_at_its_field(page, shared):
    resume(page, shared, "/settings")
    page.locator('[name="ages.task_days"]').fill("30")
    page.locator('[name="dream.at"]').fill("3am")
    press(page, "Save dream")
    page.wait_for_selector('[name="dream.at"]:focus + #field-error')
    assert 0 < page.locator("#field-error").bounding_box()["y"] < 700
    page.locator('[name="dream.at"]').fill("3:00")
    page.keyboard.press("Enter")
    shows(page, "Saved: dream › At, ages › Task days.")


def test_a_night_that_is_moved_to_later_today_runs(page, start_box, monkeypatch):
    monkeypatch.setattr(background, "LOOK_EVERY", 0.2)
    box = start_box(NO_MODELS.replace("nightly = false", "nightly = true") + '[server]\ntimezone = "UTC"\n')
    box.stop()
    box.clock.set(noon := datetime(2020, 5, 1, 12, tzinfo=UTC))
    box.start()
    eventually(lambda: box.library.nervous.recall("last night").startswith("2020"))
    set_password(box.library, OWNER, PASSWORD)
    resume(page, box, "/settings")
    page.locator('[name="dream.at"]').fill("15:00")
    press(page, "Save dream")
    shows(page, "only after a restart")
    box.restart()
    box.clock.set(noon + timedelta(hours=3))
    eventually(lambda: [dream for dream in box.owner.everything("/dreams") if dream["state"] == "finished"])
    page.goto(f"{box.url}/console/dreams")
    shows(page, "No note was changed.")
    assert len(list(box.data.parent.glob("data-backups/commonplace-2020-05-01-15*"))) == 1


def test_moving_in_a_folder_and_opening_a_hit_in_its_day(page, shared, tmp_path):
    (folder := tmp_path / "clawd" / "memory").mkdir(parents=True)
    routine = "".join(f"- Round {number} was quiet.\n" for number in range(40))
    (folder / "2026-03-01.md").write_text(f"## Rounds\n{routine}\n## Roof\n- The gutter overflowed.\n")
    (folder.parent / "MEMORY.md").write_text("- The ladder is in the shed.\n")
    resume(page, shared, "/move-in")
    page.get_by_label("Choose a folder").set_input_files(folder.parent)
    page.get_by_label("Whose memory").fill("a/b")
    press(page, "Upload and check")
    page.wait_for_selector("[name=agent]:focus + #field-error")
    page.get_by_label("Whose memory").fill("warden")
    press(page, "Upload and check")
    shows(page, "would bring 1 note and 41 history entries")
    page.get_by_text("Change the agent or the project").click()
    page.get_by_label("Into which project").fill("a/b")
    press(page, "Check again")
    page.wait_for_selector("details[open] [name=project] + #field-error")
    press(page, "Import")
    shows(page, "brought 1 note")
    page.goto(f"{shared.url}/console")
    page.keyboard.press("/")
    page.keyboard.type("gutter\n")
    page.get_by_role("link", name="Roof").press("Enter")
    page.locator(".chosen:focus").wait_for()
    assert 0 < page.locator(".chosen mark").bounding_box()["y"] < 700


def test_large_text_fits_a_phone_and_the_keyboard_reaches_every_section(page, shared):
    page.context.new_cdp_session(page).send("Page.setFontSizes", {"fontSizes": {"standard": 32}})
    resume(page, shared, "/rules")
    page.get_by_role("button", name="More").press("Enter")
    page.keyboard.press("Tab")
    assert page.evaluate("document.activeElement.innerText").strip() == "Agents"
    sections = page.get_by_role("navigation", name="Sections").get_by_role("link")
    for url in sections.evaluate_all("links => links.map(link => link.href)"):
        page.goto(url)
        assert page.evaluate("document.documentElement.scrollWidth") == 390, url
    is_cut = "labels => labels.some(label => label.scrollWidth > label.clientWidth)"
    assert not page.locator(".sections > * > span:visible").evaluate_all(is_cut)


def test_hostile_text_stays_text(page, box):
    paths = fill_with_hostile_text(box)
    enter(page, box, "/settings")
    for path in paths:
        page.goto(f"{box.url}/console{path}")
        typed = page.locator("textarea").all_text_contents()
        assert HOSTILE[:40] in "".join([page.locator("main").inner_text(), *typed]), path
        assert not page.locator("main :is(img, script, style, iframe, [href^=javascript])").count(), path
        assert page.evaluate("document.documentElement.scrollWidth") == 390, path


def test_restoring_a_backup(page, box, tmp_path):
    box.agent("ada").write("The wiki runs on port 80.")
    backup = box.owner.call("POST", "/backups")["file"]
    (tmp_path / "new").mkdir()
    (tmp_path / "new" / FILE_NAME).write_text(NO_MODELS)
    with serving("serve", "--data", tmp_path / "new", "--port", 0, until=r"code:\s+\S+\n") as printed:
        claim(page, re.search(r"http://\S+", printed)[0], printed.split()[-1])
        page.get_by_role("link", name="Restore its backup").click()
        page.wait_for_url(re.compile("/system"))
        page.get_by_label("Backup file").set_input_files({"name": "x.zst", "mimeType": "", "buffer": b"no backup"})
        press(page, "Restore")
        shows(page, "is not a Commonplace backup")
        page.get_by_label("Backup file").set_input_files(backup)
        press(page, "Restore")
        shows(page, "The backup is restored")
        page.goto(page.url.partition("/console")[0] + "/console/notes")
        shows(page, "The wiki runs on port 80.")
