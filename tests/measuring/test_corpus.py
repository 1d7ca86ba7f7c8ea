"""The made-up memory has the shape that was measured in three real workspaces, whose range each bound gives."""

import re
import statistics

from appliance.measuring import corpus

SECTIONS = [corpus.note_and_question(number)[0] for number in range(900)]


def test_the_same_number_gives_the_same_text() -> None:
    assert corpus.note_and_question(7)[0] == SECTIONS[7]
    assert len(set(SECTIONS)) == len(SECTIONS)


def test_sections_are_as_long_as_real_ones() -> None:
    deciles = statistics.quantiles([len(section.encode()) for section in SECTIONS], n=10)
    assert 269 <= deciles[4] <= 606
    assert 618 <= deciles[8] <= 1202


def test_bullets_recur_with_other_numbers_as_often_as_real_ones() -> None:
    bullets = [re.sub(r"\d+", "0", line) for section in SECTIONS for line in section.splitlines()[1:]]
    assert 0.03 <= 1 - len(set(bullets)) / len(bullets) <= 0.35


def test_the_vocabulary_grows_as_a_real_one_does() -> None:
    words = re.findall(r"\w+", " ".join(SECTIONS).lower())
    assert 790 <= len(set(words[:4000])) <= 2125
    assert 1866 <= len(set(words[:16_000])) <= 7099
