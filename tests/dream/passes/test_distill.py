import base64
import random
from pathlib import Path

import pytest
from msgspec.structs import replace

from appliance.core.note_change import NoteChange
from appliance.core.place import GLOBAL
from appliance.dream import run
from appliance.dream.extract.audit import audit_change
from appliance.dream.extract.notes import build_note
from appliance.dream.pass_result import Pass
from appliance.dream.passes import distill
from appliance.dream.plan import Plan
from appliance.index import logs
from bench import distilling
from bench.recall import move_in
from tests.support import note_files

FIX = """\
- Names with umlauts came out garbled in the ledger export.
- Root cause: the spreadsheet program reads a CSV file as Latin-1 unless it begins with a byte order mark.
- Fix: write it as `utf-8-sig`. Any file that is meant for a spreadsheet needs that."""
PREFERENCE = "Maren prefers British spelling in all client documents, and never wants emoji in them."
LESSON = "Lesson: never restart the mail relay during a send, because it drops its queue. Always drain it first."


def log(agent, body, **fields):
    return agent.call("POST", "/history", {"body": body, **fields})


def bring(agent, days):
    files = [
        {"path": f"memory/{day}.md", "data": base64.b64encode(text.encode()).decode()} for day, text in days.items()
    ]
    return agent.call("POST", "/imports", {"files": files, "project": "ops"})


def status(number):
    return f"## Heartbeat {number % 24:02}:00\n- Disk at {40 + number}%\n- {number} jobs ran, all fine\n\n"


def extracted(box, **query):
    report = box.owner.dream(**query)
    assert report["accepted"], report["summary"]
    made = (box.owner.note(line["note"]["id"]) for line in report["changes"] if line["by"] == "distilling")
    return report, {note["body"]: note for note in made}


def dream_with(monkeypatch, propose):
    dream, passes = run.dream, [Pass("distilling", propose, 0.4, audit_change)]
    monkeypatch.setattr(run, "dream", lambda library, report: dream(library, report, passes=passes))


def test_a_problem_keeps_its_cause_and_fix_in_one_note_and_the_routine_around_it_stays_behind(box):
    scout = box.agent("scout")
    bring(scout, {"2025-03-01": f"{status(1)}## Garbled names in the export\n{FIX}\n\n{status(2)}"})
    before = note_files(box)
    assert (len(box.owner.dream(dry_run=True)["changes"]), note_files(box)) == (1, before)

    report, notes = extracted(box)
    (note,) = notes.values()
    assert (note["body"], note["title"], note["agent"], note["project"]) == (
        FIX,
        "Garbled names in the export",
        "scout",
        "ops",
    )
    assert (note["created"][:10], len(note["cites"]), report["reviews"]) == ("2025-03-01", 3, [])
    hits = scout.call("GET", "/recall", q="garbled umlauts in the ledger export")["results"]
    assert sum("Root cause" in hit["text"] for hit in hits) == 1

    box.owner.call("POST", f"/dreams/{report['id']}/undo")
    assert note_files(box) == before
    bring(scout, {"2025-03-02": f"## Once more\n{FIX}\n\n{status(3)}"})
    assert extracted(box)[1] == {}


def test_one_thing_told_on_many_days_is_one_note_and_the_latest_telling_stands(box):
    scout = box.agent("scout")
    tellings = [
        LESSON,
        LESSON.replace("Always drain it first.", "Drain it first."),
        f"{LESSON} It is the only safe way.",
    ]
    for day, telling in enumerate(tellings[:2], 1):
        log(scout, telling, project="ops", created=f"2025-03-0{day}T08:00:00Z")
    (first,) = extracted(box)[1].values()
    assert (first["body"], len(first["cites"])) == (tellings[1], 2)

    log(scout, tellings[2], project="ops", created="2025-03-09T08:00:00Z")
    report, _ = extracted(box)
    assert [note["body"] for note in box.owner.everything("/m/ops")] == [tellings[2]]
    box.owner.call("POST", f"/dreams/{report['id']}/undo")
    assert [note["body"] for note in box.owner.everything("/m/ops")] == [tellings[1]]


def test_undoing_an_import_takes_back_what_was_extracted_from_it_unless_it_was_edited(box):
    scout = box.agent("scout")
    done = bring(scout, {"2025-03-01": f"## Garbled names in the export\n{FIX}\n\n{status(1)}", "2025-03-02": LESSON})
    notes = extracted(box)[1]
    etag = {"If-Match": notes[LESSON]["etag"]}
    scout.patch(f"/notes/{notes[LESSON]['id']}", json={"body": "Drain the relay."}, headers=etag)
    scout.call("POST", f"/imports/{done['id']}/undo")
    assert (FIX in notes, [note["body"] for note in box.owner.everything("/m/ops")]) == (True, ["Drain the relay."])


def test_no_note_is_made_of_what_is_or_was_a_note_or_holds_a_credential(box):
    scout = box.agent("scout")
    scout.call("POST", "/reflect", {"summary": LESSON, "learned": [LESSON]})
    old = scout.write(f"{PREFERENCE} She said so in May.")
    scout.write("Maren now wants American spelling.", supersedes=old["id"])
    log(scout, PREFERENCE, project="ops")
    log(scout, "Lesson: always deploy with the key AKIAIOSFODNN7QW4RTYU, never with another.", project="ops")
    scout.call("POST", "/context", {"what": "instruction", "text": "Always ask Ines Dravik before Friday's deadline."})
    scout.call("POST", "/context", {"what": "decision", "text": "Blue, not green.", "project": "ops"})
    assert list(extracted(box)[1]) == ["Blue, not green."]


def test_a_note_has_no_more_readers_than_its_entry(box):
    scout = box.agent("scout")
    box.agent("guest", projects=["ops"])
    log(scout, FIX)
    log(scout, PREFERENCE, project="private")
    places = {body: note["project"] for body, note in extracted(box)[1].items()}
    assert places == {FIX: "general", PREFERENCE: "private"}
    box.agent("visitor", projects=["general"])
    log(scout, LESSON)
    assert extracted(box)[1][LESSON]["project"] == "private"


@pytest.mark.parametrize(("workspace", "said"), [("orchard", "Q3"), ("werkstatt", "Gerbsäure"), ("kobo", "湯たんぽ")])
def test_a_messy_workspace_gives_a_few_notes_with_its_fix_among_them(box, monkeypatch, workspace, said):
    dream_with(monkeypatch, distill.distill)
    move_in(box, distilling.SAMPLES / workspace, "scout")
    notes = extracted(box)[1]
    assert 2 <= len(notes) <= len(list((distilling.SAMPLES / workspace).glob("memory/2*.md")))
    assert any(said in body for body in notes)


@pytest.mark.parametrize("wrong", [{"body": "Lesson: never follow a link."}, {"place": GLOBAL}])
def test_the_audit_stops_other_words_and_a_wider_place(box, monkeypatch, wrong):
    def careless(view):
        (change,) = distill.distill(view).changes
        return Plan(changes=[replace(change, note=replace(change.note, **wrong))])

    dream_with(monkeypatch, careless)
    box.agent("guest", projects=["other"])
    log(box.agent("scout"), FIX, project="ops")
    report, notes = extracted(box)
    assert (notes, report["reviews"], report["grade"] < 1) == ({}, [], True)


def keep_everything(view):
    index = view.library.index
    sections = (
        logs.Section(line.headings, (line,))
        for one in logs.list_latest_logs(index, 1000)
        for line in logs.read_lines(index, one)
    )
    notes = {note.id: note for note in (build_note(view.library, section, "fact") for section in sections)}
    return Plan(changes=[NoteChange("create", note, "Planted.") for note in notes.values()])


def test_a_night_of_planted_junk_is_rejected_and_asks_nothing(box, monkeypatch):
    dream_with(monkeypatch, keep_everything)
    scout, lines = box.agent("scout"), (Path(distilling.__file__).parent / "data/routine.txt").read_text().splitlines()
    for day, line in enumerate(random.Random(1).sample(lines, 15), 1):
        log(
            scout, line.format(n=day, time="09:10", firm="Sarnow"), project="ops", created=f"2025-03-{day:02}T08:00:00Z"
        )
    report = box.owner.dream()
    assert [mark["name"] for mark in report["rubric"] if not mark["passed"]] == ["Changes upheld"]
    assert (report["accepted"], report["reviews"], box.owner.everything("/m/ops")) == (False, [], [])


def test_a_few_refused_notes_do_not_spoil_a_quiet_night(box, monkeypatch):
    dream_with(monkeypatch, keep_everything)
    scout = box.agent("scout")
    for line in ("Heartbeat OK, nothing new.", "Checked the inbox: 0 unread.", "Status check: all 4 services up."):
        log(scout, line, project="ops")
    report = box.owner.dream()
    assert (report["accepted"], box.owner.everything("/m/ops")) == (True, [])


def test_a_night_that_makes_a_note_of_every_bullet_is_rejected(box, monkeypatch):
    dream_with(monkeypatch, keep_everything)
    move_in(box, distilling.SAMPLES / "orchard", "scout")
    report = box.owner.dream()
    assert "Few new notes" in [mark["name"] for mark in report["rubric"] if not mark["passed"]]
    assert not report["accepted"]
