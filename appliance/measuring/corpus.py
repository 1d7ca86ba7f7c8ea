"""A made-up memory with the lengths, repetition and vocabulary growth of real agents' workspaces.

Its unit is the section: a heading above a few bullets. The words are in no grammatical order, so it serves to measure
time and memory, and not the quality of answers. The same numbers give the same texts.
"""

import functools
import random
from datetime import UTC, datetime, timedelta
from pathlib import Path

from appliance.core.names import new_id
from appliance.core.note import Note
from appliance.core.place import Place
from appliance.measuring.vocabulary import draw_rank, spell
from appliance.notebook import layout, note_file

PROJECTS = ("ops", "books", "research", "clients")
SECTIONS_A_DAY = 12

# Both are log-normal: the mean and the deviation of the logarithm.
_BULLETS_A_SECTION = 1.45, 0.7
_WORDS_A_BULLET = 2.3, 0.55

_NUMBERS = 0.11  # of the words
_ON_SUBJECT = 0.2  # of the words, which come from the few that belong to the section's subject
_SUBJECT_WORDS = 12
_ROUTINE_BULLETS = 0.13  # of the bullets, which recur with other numbers
_ROUTINE_HEADINGS = 0.35
_ROUTINES = 40  # the scale of their ranks: some recur daily, and most seldom
_QUESTIONS = ("what do we know about the {}?", "when was the {}?", "why is there a {}?", "how do we {}?", "{}")


@functools.lru_cache(maxsize=256)  # so that it can be made before a call is timed
def note_and_question(number: int) -> tuple[str, str]:
    """A section as the body of a note, and a question of a few words from one of its bullets."""
    chance = random.Random(number)
    subject = _list_subject_words(chance)
    if chance.random() < _ROUTINE_HEADINGS:
        heading = _draw_words(_pick_routine(chance, "heading"), 3, [])
    else:
        heading = _draw_words(chance, chance.randint(2, 5), subject)
    own = _draw_words(chance, max(5, _draw_length(chance, _WORDS_A_BULLET)), subject)
    bullets = [own, *(_draw_bullet(chance, subject) for _ in range(_draw_length(chance, _BULLETS_A_SECTION) - 1))]
    chance.shuffle(bullets)
    lines = [f"## {_write_line(chance, heading)}", *(f"- {_write_line(chance, bullet)}" for bullet in bullets)]
    words = [word for word in own if word]
    asked = chance.sample(words, min(len(words), chance.randint(3, 7)))
    return "\n".join(lines), chance.choice(_QUESTIONS).format(" ".join(asked))


def statement(number: int) -> str:
    """One sentence, as an agent writes when it notes a single fact."""
    chance = random.Random(f"statement {number}")
    return f"The {_write_line(chance, _draw_words(chance, chance.randint(10, 20), [])).lower()}."


def project_of(number: int) -> str:
    return PROJECTS[number % len(PROJECTS)]


def write_notebook(data: Path, count: int) -> None:
    """The first `count` notes as files, which is quicker than writing them through a server."""
    notebook, start = data / "notebook", datetime.now(UTC) - timedelta(days=30)
    for project in PROJECTS:
        (notebook / "projects" / project).mkdir(parents=True, exist_ok=True)
    for number in range(count):
        body, when = note_and_question(number)[0], start + timedelta(days=30 * number / count)
        place, note_id = Place("project", project_of(number)), new_id(f"corpus {number}")
        note = Note(id=note_id, path="", place=place, body=body, agent=f"agent{number % 9}", created=when, written=when)
        (notebook / layout.path_for(notebook, place, note.title, note_id)).write_bytes(note_file.render(note))


def write_workspace(folder: Path, sections: range, *, a_day: int = SECTIONS_A_DAY) -> None:
    """These sections as an agent's daily files, the last of which is yesterday's."""
    (folder / "memory").mkdir(parents=True, exist_ok=True)
    starts, today = range(0, len(sections), a_day), datetime.now(UTC).date()
    for position, start in enumerate(starts):
        day = today - timedelta(days=len(starts) - position)
        texts = [f"# {day}", *(note_and_question(number)[0] for number in sections[start : start + a_day])]
        (folder / "memory" / f"{day}.md").write_text("\n\n".join(texts) + "\n")


def _list_subject_words(chance: random.Random) -> list[str]:
    subject = random.Random(f"subject {draw_rank(chance)}")
    return [spell(draw_rank(subject)) for _ in range(_SUBJECT_WORDS)]


def _pick_routine(chance: random.Random, kind: str) -> random.Random:
    """The source of a recurring line's words."""
    return random.Random(f"{kind} {int(_ROUTINES * (chance.paretovariate(2) - 1))}")


def _draw_length(chance: random.Random, shape: tuple[float, float]) -> int:
    return max(1, round(chance.lognormvariate(*shape)))


def _draw_bullet(chance: random.Random, subject: list[str]) -> list[str]:
    if chance.random() < _ROUTINE_BULLETS / (1 - 1 / 5):  # one bullet of the usual five is always the section's own
        chance, subject = _pick_routine(chance, "bullet"), []
    return _draw_words(chance, _draw_length(chance, _WORDS_A_BULLET), subject)


def _draw_words(chance: random.Random, count: int, subject: list[str]) -> list[str]:
    """An empty word stands for a number. The first is never one."""

    def draw() -> str:
        return chance.choice(subject) if subject and chance.random() < _ON_SUBJECT else spell(draw_rank(chance))

    return ["" if position and chance.random() < _NUMBERS else draw() for position in range(count)]


def _write_line(chance: random.Random, words: list[str]) -> str:
    return " ".join(word or str(int(10 ** chance.uniform(0, 3))) for word in words).capitalize()
