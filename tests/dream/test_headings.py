from msgspec.structs import replace

from appliance.dream.wording.titles import find_lost_value, list_lost_words
from tests.dream.small_memory import note

BODY = "The wiki listens on port 8080."


def test_the_heading_of_a_diary_keeps_no_copy_alive_but_one_that_names_a_subject_does():
    survivor = note(BODY, "Wiki port")
    for heading in ("Work log", "09:30 Lessons learned"):
        copy = replace(note(BODY, heading), origin="distilled:a")
        assert (find_lost_value(survivor, copy), list_lost_words(survivor, copy)) == (None, [])
    assert list_lost_words(survivor, replace(note(BODY, "Staging"), origin="distilled:a")) == ["Staging"]
    assert list_lost_words(survivor, note(BODY, "Work log")) == ["Work", "log"]
