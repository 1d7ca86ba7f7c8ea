"""Random days on a box, against a simple model: no text is ever lost, and no key sees what it may not."""

import contextlib
import shutil
import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from appliance.core.access import OWNER, Caller
from appliance.core.clock import Clock
from appliance.core.errors import CommonplaceError
from appliance.core.settings import Settings
from appliance.core.text import normal_form
from appliance.dream.dreamer import Dreamer
from appliance.exchange.check import check
from appliance.librarian import deciding, editing, reading, reviews, searching, shelving, writing
from appliance.librarian.library import Library

CALLERS = {
    "owner": OWNER,
    "ann": Caller(agent="ann"),
    "bob": Caller(agent="bob", projects=frozenset({"ops"})),
}
callers = st.sampled_from(sorted(CALLERS))
bodies = st.sampled_from(
    [f"{style}The disk is {state}{style}." for state in ("full", "fine") for style in ("", "**", "*")]
)
picks = st.integers(0, 50)


def readers(project, author):
    return {"ops": set(CALLERS), "books": {"owner", "ann"}, "private": {"owner", author}}[project]


class Days(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.data = Path(tempfile.mkdtemp())
        self.texts = {}  # by id: every body that the note has had, the present one last
        self.readers = {}
        self.undoable = []
        self.open()

    def open(self):
        self.library = Library(self.data, Settings(), Clock())
        self.dreamer = Dreamer(self.library, afterwards=lambda _: None)
        self.library.journal.recover()
        shelving.shelve_all(self.library)
        self.library.opened.set()

    def close(self):
        self.dreamer.close()
        self.library.close()

    def teardown(self):
        self.close()
        shutil.rmtree(self.data)

    def note(self, pick):
        return reading.read_note(self.library, OWNER, list(self.texts)[pick % len(self.texts)])

    @rule(who=callers, project=st.sampled_from(["ops", "ops", "books", "private"]), body=bodies, how=picks)
    def write(self, who, project, body, how):
        fields = [{}, {}, {"title": "Disk"}, {"name": "disk"}, {"tags": (who,)}][how % 5]
        if how > 40 and self.texts:
            fields = {"supersedes": self.note(how).id}
        with contextlib.suppress(CommonplaceError):
            note = writing.write_note(self.library, CALLERS[who], project, writing.NewNote(body=body, **fields))
            assert who in readers(project, who)
            self.texts.setdefault(note.id, [body])
            self.readers.setdefault(note.id, readers(project, who))

    @precondition(lambda self: self.texts)
    @rule(who=callers, pick=picks, body=bodies)
    def edit(self, who, pick, body):
        note = self.note(pick)
        with contextlib.suppress(CommonplaceError):
            editing.edit_note(self.library, CALLERS[who], note.id, editing.Edit(body=body), if_match=note.etag)
            assert who in self.readers[note.id]
            self.texts[note.id].append(body)

    @precondition(lambda self: self.texts)
    @rule(pick=picks)
    def edit_by_hand(self, pick):
        note = self.note(pick)
        file = self.library.notebook / note.path
        file.write_text(f"{file.read_text().rstrip()} Checked.\n")
        shelving.shelve(self.library, [note.path])
        self.texts[note.id][-1] += " Checked."

    @rule()
    def dream(self):
        before = self.current_sayings()
        report = self.dreamer.start(OWNER)[1].result()
        assert report.accepted, report.summary
        assert self.current_sayings() == before
        self.undoable.append(lambda: self.dreamer.undo(OWNER, report.id))

    @rule(pick=picks, choice=st.sampled_from(["choose", "keep_both", "dismiss"]))
    def decide(self, pick, choice):
        for review in reviews.list_reviews(self.library, OWNER, limit=50).results[pick % 2 :][:1]:
            wanted = deciding.NewDecision(
                reviews=[review.id], choice=choice, keep="newest" if choice == "choose" else None
            )
            decided = deciding.decide(self.library, OWNER, wanted).id
            self.undoable.append(lambda decided=decided: deciding.undo_decision(self.library, OWNER, decided))

    @precondition(lambda self: self.undoable)
    @rule(pick=picks)
    def undo(self, pick):
        with contextlib.suppress(CommonplaceError):
            self.undoable[pick % len(self.undoable)]()

    @rule(losing=st.sampled_from(["", "index", "nervous.db"]))
    def restart(self, losing):
        self.close()
        if losing == "index":
            shutil.rmtree(self.data / losing)
        elif losing:
            (self.data / losing).unlink()
        self.open()

    def current_sayings(self):
        notes = reading.list_notes(self.library, OWNER, reading.Selection(), limit=1000).results
        return {(note.path.rpartition("/")[0], normal_form(note.body)) for note in notes}

    @invariant()
    def no_text_is_lost(self):
        for note_id, (*earlier, present) in self.texts.items():
            assert reading.read_note(self.library, OWNER, note_id).body == present
            assert set(earlier) <= {present, *(old.body for old in reading.earlier_texts(self.library, OWNER, note_id))}
        assert check(self.library, OWNER).faults == []

    @invariant()
    def each_key_finds_exactly_what_it_may_read(self):
        for who, caller in CALLERS.items():
            found = searching.search_notes(self.library, caller, "disk", reading.Selection(status="all"), limit=100)
            assert {note.id for note in found.results} == {note for note, may in self.readers.items() if who in may}


def test_random_days(tmp_path, monkeypatch):
    monkeypatch.setenv("COMMONPLACE_MODELS", str(tmp_path))  # without models a dream takes milliseconds
    steps = settings.default.max_examples // 10
    run_state_machine_as_test(Days, settings=settings(max_examples=steps, stateful_step_count=40))
