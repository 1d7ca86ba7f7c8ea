from datetime import UTC, datetime

from msgspec.structs import replace

from appliance.core.clock import Clock
from appliance.notebook.decisions import Decisions
from tests.dream.small_memory import note


def test_a_restored_note_is_remembered_in_that_wording_and_is_no_decision_to_undo(tmp_path):
    restored, other = note("The van is blue."), note("Rent is due.")
    writer = Decisions(tmp_path, Clock())
    writer.record_restored([restored], datetime.now(UTC), "Restored from the archive.")
    for decisions in (writer, Decisions(tmp_path, Clock())):
        notes = (restored, replace(restored, body="The van is red."), other)
        assert (list(map(decisions.has_restored, notes)), decisions.all()) == ([True, False, False], [])
    [file] = tmp_path.glob("reviews/*/*.md")
    assert "van" not in file.read_text()


def test_the_restored_notes_that_format_1_listed_still_count_unless_the_line_is_torn(tmp_path):
    notes = first, torn, last = [note(text) for text in ("One.", "Two.", "Three.")]

    def line(one):
        return f"\n- 2026-03-09T10:00:00+01:00 `keep {one.id}@{one.text_hash}` Restored from the archive."

    (tmp_path / "reviews").mkdir()
    text = f"# Decisions, March 2026\n{line(first)}{line(torn)[:-9]}{line(last)}\n"
    (tmp_path / "reviews/2026-03.md").write_text(text)
    assert list(map(Decisions(tmp_path, Clock()).has_restored, notes)) == [True, False, True]
