import itertools
import os

import pytest

from appliance.client import disk
from appliance.core import files
from appliance.notebook import layout
from appliance.notebook.journal import Group, Journal, Step, Version

BEFORE = {"a.md": b"a", "b.md": b"b\xff"}
AFTER = {"archive/a.md": b"a, archived", "b.md": b"b, richer", "c.md": b"c"}
STEPS = [
    Step("a", Version("a.md", b"a"), Version("archive/a.md", b"a, archived")),
    Step("b", Version("b.md", b"b\xff"), Version("b.md", b"b, richer")),
    Step("c", None, Version("c.md", b"c")),
]


class PowerCut(BaseException):
    pass


class CuttingOs:
    """Stands in for `os` in the file seam, and dies at its Nth step."""

    def __init__(self, steps):
        self.steps = steps

    def __getattr__(self, name):
        if name in ("write", "fsync", "replace", "unlink"):
            self.steps -= 1
            if self.steps < 0:
                raise PowerCut
        return getattr(os, name)


def journal_in(folder):
    for path, data in BEFORE.items():
        files.write(folder / "notebook" / path, data)
    return Journal(folder / "journal", folder / "notebook")


def contents(journal):
    return {path: (journal.notebook / path).read_bytes() for path in layout.memory_files(journal.notebook)}


def test_a_change_cut_at_any_step_is_whole_or_absent_even_if_recovery_is_cut_too(tmp_path, monkeypatch):
    outcomes = []
    for cut in itertools.count():
        journal = journal_in(tmp_path / str(cut))
        with monkeypatch.context() as patch:
            patch.setattr(disk, "os", CuttingOs(cut))
            try:
                journal.apply("test/one", [Group(STEPS[:2])])
                journal.apply("test/one", [Group(STEPS[2:])])
                journal.commit("test/one")
                break
            except PowerCut:
                pass
            for second_cut in itertools.count():
                patch.setattr(disk, "os", CuttingOs(second_cut))
                try:
                    assert journal.recover() == []
                    break
                except PowerCut:
                    pass
        outcomes.append(contents(journal))
        assert outcomes[-1] == (AFTER if list(journal.steps("test/one")) else BEFORE)
    assert BEFORE in outcomes
    assert AFTER in outcomes
    assert list(journal.steps("test/one")) == STEPS[::-1]


def test_new_files_are_each_synced_before_any_is_renamed_and_share_the_sync_of_their_folder(tmp_path, monkeypatch):
    journal, calls = journal_in(tmp_path), []

    class ListingOs:
        def __getattr__(self, name):
            calls.extend([name] * (name in ("fsync", "replace")))
            return getattr(os, name)

    journal.apply("test/one", [Group(STEPS[2:])])
    monkeypatch.setattr(disk, "os", ListingOs())
    journal.apply("test/one", [Group([Step(str(n), None, Version(f"{n}.md", b"new"))]) for n in range(30)])
    of_the_record = ["fsync", "replace", "fsync"]
    assert calls == [*of_the_record, *["fsync"] * 30, *["replace"] * 30, "fsync"]


def test_a_group_is_dropped_when_a_file_that_it_relies_on_has_changed(tmp_path):
    journal = journal_in(tmp_path)
    stale = Group(STEPS[:1], relies_on={"b.md": files.digest(b"an earlier b")})
    assert journal.apply("test/one", [stale, Group(STEPS[2:])]) == [stale]
    assert contents(journal) == BEFORE | {"c.md": b"c"}


@pytest.mark.parametrize("path", list(AFTER))
def test_recovery_leaves_bytes_that_it_does_not_recognise(tmp_path, path):
    journal = journal_in(tmp_path)
    journal.apply("test/one", [Group(STEPS)])
    (journal.notebook / path).write_bytes(b"edited by hand")
    [left] = journal.recover()
    assert path in left.paths
    untouched = {old: data for old, data in BEFORE.items() if old not in left.paths}
    assert contents(journal) == untouched | {path: b"edited by hand"}
