import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from appliance.core.access import OWNER
from appliance.dream import apply, run
from appliance.dream import report as report_module
from appliance.dream.models import NightModels
from appliance.dream.pass_result import Pass
from appliance.dream.plan import Merge, Plan
from appliance.librarian.admin.keys import NewKey, add_key
from appliance.librarian.trusted import merges
from bench.harness import QUIET, eventually
from tests.support import ids, note_files, problem

WIKI = ("The wiki is backed up every night at 02:45.", "Every night at 02:45 the wiki gets backed up.")
UNRELATED = [
    "The team prefers trains to planes.",
    "The printer jams on heavy paper.",
    "The plants need watering.",
    "Our invoices are sent as attachments.",
    "The kitchen tap is leaking.",
    "New clients get a welcome letter.",
    "The archive smells of damp.",
    "The newsletter needs pictures.",
]


def copies(box, subject="disk"):
    """Two notes that merge without a model."""
    return box.owner.write(f"The {subject} is full."), box.owner.write(f"the {subject} is **full**.")


def spoil(monkeypatch, plan):
    dream = run.dream
    monkeypatch.setattr(
        run, "dream", lambda library, report: dream(library, report, passes=[Pass("duplicates", plan, 0.4)])
    )


def test_a_dream_merges_a_restatement_and_undo_restores_every_byte(box):
    old = box.agent("scout").write(WIKI[0], kind="decision", tags=["wiki"], title="Wiki backup")
    new = box.agent("sysop").write(WIKI[1], tags=["backup"], expires="2999-01-01", title="Wiki backup")
    others = [box.owner.write(text) for text in ("Run took 41 ms", "Run took 47 ms")]
    others.append(box.owner.write(WIKI[0], "elsewhere"))
    before = note_files(box)

    rehearsal = box.owner.dream(dry_run=True)
    assert (len(rehearsal["merges"]), note_files(box), box.owner.everything("/dreams")) == (1, before, [])

    report = box.owner.dream()
    assert (report["accepted"], report["merges"]) == (True, rehearsal["merges"])
    archived, survivor = box.owner.note(old["id"]), box.owner.note(new["id"])
    assert (archived["status"], archived["superseded_by"], archived["body"]) == ("archived", new["id"], WIKI[0])
    assert (survivor["body"], survivor["also_by"], survivor["tags"]) == (WIKI[1], ["scout"], ["backup", "wiki"])
    assert (survivor["kind"], survivor["expires"], survivor["needs_review"]) == ("decision", None, False)
    assert all(box.owner.note(note["id"])["status"] == "active" for note in others)
    page = (box.notebook / report["path"]).read_text()
    assert all(part in page for part in (old["id"], new["id"], "Changes upheld: pass", f"undo {report['id']}"))

    after = note_files(box)
    for _ in range(2):
        assert (box.owner.dream()["merges"], note_files(box)) == ([], after)
    assert "did nothing" in (box.notebook / box.owner.everything("/dreams")[0]["path"]).read_text()

    later = box.owner.write("Written after the dream.")
    before[later["path"]] = note_files(box)[later["path"]]
    box.stop()
    (box.data / "nervous.db").unlink()  # neither undo nor the owner's decisions depend on it
    box.start()
    owner = box.client(add_key(box.library, OWNER, NewKey(agent="owner", owner=True)).key)
    assert owner.call("POST", f"/dreams/{report['id']}/undo")["left"] == []
    assert note_files(box) == before
    problem(owner.post(f"/dreams/{report['id']}/undo"), 409)
    box.restart()
    assert (owner.dream()["merges"], note_files(box)) == ([], before)


def test_undo_names_what_was_changed_since_and_leaves_it(box):
    old = box.agent("scout").write("The disk is full.")
    new = box.owner.write("the disk is **full**.")
    report = box.owner.dream()
    box.owner.patch(f"/notes/{new['id']}", json={"body": "The disk is fine."}, headers={"If-Match": "*"})
    undone = box.owner.call("POST", f"/dreams/{report['id']}/undo")
    assert (undone["restored"], ids(undone["left"])) == ([old["id"]], [new["id"]])
    assert {note["body"] for note in box.owner.everything("/m/ops")} == {"The disk is full.", "The disk is fine."}


def test_a_dream_that_was_cut_off_before_its_report_can_be_undone(box, monkeypatch):
    copies(box)
    before, save = note_files(box), report_module.save
    with monkeypatch.context() as patch:
        patch.setattr(report_module, "save", lambda library, report: report.state != "running" or save(library, report))
        box.owner.dream()
    box.restart()
    [report] = box.owner.everything("/dreams")
    assert "can be undone" in report["summary"]
    box.owner.call("POST", f"/dreams/{report['id']}/undo")
    assert note_files(box) == before


def test_a_restored_note_is_not_archived_again(box):
    old, _ = copies(box)
    before = note_files(box)
    box.owner.dream()
    box.owner.call("POST", f"/notes/{old['id']}/restore")
    assert note_files(box) == before
    newest = box.owner.write("the disk is *full*.")
    box.owner.dream()
    assert ids(box.owner.everything("/m/ops")) == [newest["id"], old["id"]]


@pytest.mark.parametrize("spoiled", [3, 4], ids=["unrelated notes merged", "half the memory archived"])
def test_the_real_grader_rejects_a_spoiled_plan_and_nothing_of_it_stays(box, monkeypatch, spoiled):
    for text in UNRELATED:
        box.owner.write(text)
    good = copies(box) if spoiled == 3 else ()
    before = note_files(box)

    def plan(memory):
        notes = sorted(memory.fresh, key=lambda note: note.age_key)
        pairs = [*zip(notes[:spoiled], notes[4:], strict=False), *([notes[-2:]] if good else [])] if notes else []
        return Plan(merges=[Merge(*pair, "The same text.") for pair in pairs], examined=notes)

    spoil(monkeypatch, plan)
    report = box.owner.dream()
    assert (report["accepted"], report["merges"], note_files(box)) == (False, [], before)
    assert "Rejected" in report["summary"]
    [event] = box.owner.call("GET", "/events", topic="dream.rejected")["results"]
    assert event["body"] == report["summary"]
    assert any("grader doubts" in review["reason"] for review in report["reviews"])
    assert len(box.owner.everything("/reviews")) == spoiled + bool(good)

    box.library.nervous.rows("DELETE FROM examined")
    assert box.owner.dream()["accepted"]  # the same pairs are set aside, and spoil no later night
    assert note_files(box) == before


def test_a_dream_that_changes_a_body_is_taken_back(box, monkeypatch):
    copies(box)
    copies(box, "queue")
    before = note_files(box)
    monkeypatch.setattr(
        merges, "merge_metadata", lambda survivor, _: merges.replace(survivor, body=survivor.body + " Or not.")
    )
    report = box.owner.dream()
    assert [mark["name"] for mark in report["rubric"] if not mark["passed"]] == ["No body changed"]
    assert (report["accepted"], note_files(box)) == (False, before)
    assert len(box.owner.everything("/m/ops")) == 4


def test_a_merge_is_dropped_when_a_note_is_edited_during_the_dream(box, monkeypatch):
    old, _ = copies(box)
    copies(box, "queue")
    file, plan_merge = box.notebook / old["path"], apply.plan_merge

    def edit_first(*arguments):
        file.write_text(file.read_text().replace("full", "empty"))
        return plan_merge(*arguments)

    monkeypatch.setattr(apply, "plan_merge", edit_first)
    report = box.owner.dream()
    assert (len(report["merges"]), [line["copy"]["id"] for line in report["dropped"]]) == (1, [old["id"]])
    assert box.owner.note(old["id"])["body"] == "The disk is empty."


def test_a_clash_is_put_to_the_owner_once_and_different_facts_are_not(box):
    clash = [box.owner.write(text) for text in ("I love Chinese food", "I hate Chinese food")]
    german = [box.owner.write(text) for text in ("Das Lager ist voll.", "Das Lager ist nicht voll.")]
    for text in ("Ana is Acme's CTO", "Ana administers Acme's GitHub"):
        box.owner.write(text)
    report = box.owner.dream()
    assert report["merges"] == []
    asked = [(review["kind"], review["notes"]) for review in box.owner.everything("/reviews")]
    assert sorted(asked) == sorted([("conflict", ids(clash)), ("conflict", ids(german))])
    box.library.nervous.rows("DELETE FROM examined")
    assert box.owner.dream()["reviews"] == []


def test_without_the_grader_only_identical_text_merges_and_the_rest_waits(start_box):
    box = start_box(QUIET.replace("[dream]", 'grader = "/nowhere/grader.gguf"\n[dream]'))
    copies(box)
    for text in WIKI:
        box.owner.write(text)
    report = box.owner.dream()
    assert (len(report["merges"]), report["waiting"]) == (1, 2)
    assert "/nowhere/grader.gguf" in report["summary"]
    assert box.owner.get("/health").json()["status"] == "degraded"
    (box.data / "commonplace.toml").write_text(QUIET)
    box.restart()
    assert len(box.owner.dream()["merges"]) == 1


@pytest.mark.parametrize(
    ("asking", "fault", "said"),
    [
        ("choose", signal.SIGSTOP, "The grader failed. The model process timed out"),
        ("choose", signal.SIGKILL, "The grader failed. The model process crashed"),
        ("judge", signal.SIGKILL, "The judge failed. The model process crashed"),
    ],
    ids=["the grader hangs", "the grader dies", "the judge dies"],
)
def test_writes_go_on_while_a_model_hangs_or_dies_and_the_next_dream_catches_up(box, monkeypatch, asking, fault, said):
    notes = [box.owner.write(text) for text in WIKI]
    ask, popen, children, faulted = getattr(NightModels, asking), subprocess.Popen, [], []

    def start(*arguments, **options):
        children.append(popen(*arguments, **options))
        if faulted:
            os.kill(children[-1].pid, fault)
        return children[-1]

    def ask_with_fault(models, *arguments):
        if not faulted:
            models.close()
            faulted.append(models)
            models.deadline = time.monotonic() + (1 if fault == signal.SIGSTOP else 600)
        return ask(models, *arguments)

    with monkeypatch.context() as patch, ThreadPoolExecutor() as pool:
        patch.setattr(subprocess, "Popen", start)
        patch.setattr(NightModels, asking, ask_with_fault)
        dreaming = pool.submit(box.owner.dream)
        eventually(lambda: faulted)
        notes += [box.owner.write(text) for text in UNRELATED[:2]]
        report = dreaming.result()
    assert (said in report["summary"], report["timed_out"]) == (True, fault == signal.SIGSTOP)
    assert set(ids(box.owner.everything("/m/ops"))) == set(ids(notes))
    assert all(child.returncode is not None for child in children)

    report = box.owner.dream()
    assert ([line["copy"]["id"] for line in report["merges"]], report["troubles"]) == (ids(notes[:1]), [])
    assert box.owner.call("GET", "/status")["troubles"] == []


def test_a_damaged_report_hides_no_other_and_stops_no_advice(box):
    first, second = box.owner.dream(), box.owner.dream()
    (box.data / f"journal/reports/{second['id']}.json").write_text("{")
    assert ids(box.owner.everything("/dreams")) == [first["id"]]
    assert "from a backup" in problem(box.owner.get(f"/dreams/{second['id']}"), 400)
    assert box.owner.call("POST", "/advice")["made"] == []


def test_a_failure_after_the_commit_does_not_report_the_changes_as_taken_back(box, monkeypatch):
    def fail(*_):
        raise KeyError("morning")

    monkeypatch.setattr(run, "prepare_morning", fail)
    box.owner.write("The van is in bay 4")
    box.owner.write("The van is in bay 4.")
    report = box.owner.dream()
    assert (report["accepted"], len(box.owner.everything("/m/ops"))) == (True, 1)
    assert "can be undone" in report["summary"]
    assert "dream.rejected" not in [event["topic"] for event in box.owner.call("GET", "/events")["results"]]
