import base64
import contextlib

import pytest

from appliance.client import disk
from appliance.core.access import OWNER
from appliance.core.clock import Clock
from appliance.core.settings import Settings
from appliance.exchange.check import check
from appliance.exchange.imports import plan, undo
from appliance.index import lookup
from appliance.librarian.library import Library
from appliance.librarian.trusted.indexing import index_all
from appliance.notebook import earlier
from appliance.notebook.journal import Journal
from tests.faults.power_cuts import RecordingOs

EVERYTHING = lookup.Filter(lambda _: True, ("active", "archived", "superseded"), ("note", "plain", "history"))


def memory(library):
    state = (path for name in ("CONTEXT.md", "task.json") for path in library.notebook.rglob(name))
    notes = set(lookup.list_page(library.index, EVERYTHING, limit=1000)[0])
    assert all(earlier.list_kept(library.journal.folder, note.id) for note in notes if note.edited)
    return notes, {path.name: path.read_bytes() for path in state}, library.decisions.all()


def after_restart(image, data):
    for name, content in image.items():
        (data / name).parent.mkdir(parents=True, exist_ok=True)
        (data / name).write_bytes(content)
    with contextlib.closing(Library(data, Settings(), Clock())) as library:
        assert library.journal.recover() == []
        index_all(library)
        library.opened.set()
        assert check(library, OWNER).faults == []
        return memory(library)


def copies(box):
    for subject in ("disk", "queue"):
        box.agent(subject).write(f"The {subject} is full.", tags=[subject])
        box.owner.write(f"the {subject} is **full**.")


def write(box):
    return lambda: box.owner.write("New.", "fresh")


def supersede(box):
    old = box.owner.write("Port 80.")
    return lambda: box.owner.write("Port 81.", supersedes=old["id"])


def edit(box):
    note = box.owner.write("Port 80.")
    return lambda: box.owner.patch(f"/notes/{note['id']}", json={"body": "Port 81."}, headers={"If-Match": "*"})


def append_to_a_history(box):
    box.owner.call("POST", "/history", {"body": "First."})
    return lambda: box.owner.call("POST", "/history", {"body": "Zwölf Boxkämpfer. " * 30})


def record_an_instruction(box):
    return lambda: box.owner.call("POST", "/context", {"what": "instruction", "text": "Water the plants."})


def reflect(box):
    return lambda: box.owner.call("POST", "/reflect", {"summary": "Done.", "project": "ops", "learned": ["A.", "B."]})


def dream(box):
    copies(box)
    return box.owner.dream


def undo_a_dream(box):
    copies(box)
    report = box.owner.dream()
    return lambda: box.owner.call("POST", f"/dreams/{report['id']}/undo")


def decide_a_review(box):
    for body in ("Port 80.", "Port 81."):
        box.owner.write(body, title="Port")
    [review] = box.owner.everything("/reviews")
    return lambda: box.owner.call("POST", "/decisions", {"reviews": [review["id"]], "choice": "correct", "body": "82."})


def undo_a_decision(box):
    decision = decide_a_review(box)()
    return lambda: box.owner.call("POST", f"/decisions/{decision['id']}/undo")


def archive_an_agents_writes(box):
    box.agent("scout").write("Port 81.", supersedes=box.owner.write("Port 80.")["id"])
    return lambda: box.owner.call("POST", "/decisions/archive", {"agent": "scout", "since": "2001-01-01"})


def update_a_task(box):
    return lambda: box.owner.call("PATCH", "/m/ops/tasks/move", {"state": {"step": 1}})


def undo_an_import(box):
    imported = import_a_file(box)()
    return lambda: box.owner.call("POST", f"/imports/{imported['id']}/undo")


def import_a_file(box):
    file = {"path": "MEMORY.md", "data": base64.b64encode(b"- Rent is due monthly.\n- The van is blue.\n").decode()}
    return lambda: box.owner.call("POST", "/imports", {"files": [file], "project": "ops"})


def import_files_in_one_batch(box):
    """New files in two folders, and an edit that sends a note to the archive."""
    import_a_file(box)()
    texts = {"MEMORY.md": "- Rent is due monthly.\n- The van is red.\n", "memory/2025-03-01.md": "- Washed the van.\n"}
    texts["memory/keys.md"] = "# Keys\n\nThe spare one hangs by the door.\n"
    files = [{"path": path, "data": base64.b64encode(text.encode()).decode()} for path, text in texts.items()]
    return lambda: box.owner.call("POST", "/imports", {"files": files, "project": "ops"})


@pytest.mark.parametrize(
    "prepare",
    [
        write,
        supersede,
        edit,
        append_to_a_history,
        record_an_instruction,
        reflect,
        dream,
        undo_a_dream,
        decide_a_review,
        undo_a_decision,
        archive_an_agents_writes,
        update_a_task,
        import_a_file,
        import_files_in_one_batch,
        undo_an_import,
    ],
)
def test_cut_at_any_step_it_is_whole_or_absent_and_once_acknowledged_it_is_there(box, prepare, tmp_path, monkeypatch):
    if prepare is not import_files_in_one_batch:
        for module in (plan, undo):  # so that an import of two notes is cut between its batches too
            monkeypatch.setattr(module, "BATCH", 1)
    act = prepare(box)
    before = memory(box.library)
    with RecordingOs(box.data) as recorder, monkeypatch.context() as patch:
        patch.setattr(disk, "os", recorder)
        act()
        acknowledged = recorder.synced()
    after = memory(box.library)
    assert after != before
    assert after_restart(acknowledged, tmp_path / "acknowledged") == after
    undoable = Journal(tmp_path / "acknowledged/journal", tmp_path).committed()
    assert set(box.library.journal.committed()) <= set(undoable)
    outcomes = [after_restart(image, tmp_path / str(number)) for number, image in enumerate(recorder.images)]
    assert before in outcomes
    assert all(outcome in (before, after) for outcome in outcomes)
