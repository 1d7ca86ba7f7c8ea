"""Made-up notes and questions, of the length and kind that agents write. The same numbers give the same texts."""

import random
from datetime import UTC, datetime, timedelta
from pathlib import Path

from appliance.core.names import new_id
from appliance.core.note import Note
from appliance.core.place import Place
from appliance.notebook import layout, note_file

PROJECTS = ("ops", "books", "research", "clients")

_SYLLABLES = "al ber cor dan el fen gar hol is jor kel lin mar nor os pel quin ros sar tor ul ven wick yar zan".split()  # noqa: SIM905
_WORDS = {
    "thing": "database,mail server,web shop,wiki,build cache,search index,printer,calendar,payroll export,newsletter,"
    "price list,warehouse feed,support desk,photo archive,phone system,badge reader,ledger,forecast,status page,router",
    "trade": "bakery,brewery,foundry,print shop,dairy,hotel,nursery,shipyard,clinic,courier,joinery,laundry,vineyard",
    "fault": "timed out,ran out of memory,lost its connection,returned stale data,refused the login,filled its disk",
    "remedy": "restarting it,raising the limit,rolling back,clearing the queue,renewing the licence,a new cable",
    "paper": "invoice,quote,contract,credit note,purchase order,report,proposal,survey,audit",
    "wish": "short summaries,calls before noon,plain text mail,figures in a table,a week's notice,travel by train",
    "day": "Monday,Tuesday,Wednesday,Thursday,Friday,Saturday,Sunday",
}
_NOTES_AND_QUESTIONS = (
    ("The {thing} on host {host} is backed up every {day} at {hour}:15, and copies are kept for {few} days.",
     "when is the {thing} on {host} backed up"),
    ("{person} of the {firm} {trade} approved {paper} {code} for {many} euros, which is due in {few} days.",
     "who approved {paper} {code}"),
    ("The {thing} on {host} {fault} after {many} requests. It was mended by {remedy}.",
     "what went wrong with the {thing} on {host}"),
    ("{person} prefers {wish}, and is away on {day}s.", "what does {person} prefer"),
    ("We decided to move the {thing} of {firm} to {host}, because the old one {fault} {few} times last month.",
     "why did we move the {thing} of {firm}"),
    ("The {firm} {trade} has {many} customers and {few} staff, and wants a {paper} about its {thing}.",
     "how big is the {firm} {trade}"),
)  # fmt: skip


def note_and_question(number: int) -> tuple[str, str]:
    """A note, and a question that it answers."""
    chance = random.Random(number)

    def name(syllables: int) -> str:
        return "".join(chance.choices(_SYLLABLES, k=syllables))

    blanks: dict[str, object] = {blank: chance.choice(words.split(",")) for blank, words in _WORDS.items()}
    blanks |= {"host": name(3), "firm": name(3).title(), "person": f"{name(2)} {name(3)}".title()}
    blanks |= {"code": f"DOC-{number}", "many": chance.randrange(100, 9000)}
    blanks |= {"few": chance.randrange(2, 60), "hour": chance.randrange(24)}
    note, question = chance.choice(_NOTES_AND_QUESTIONS)
    return note.format_map(blanks), question.format_map(blanks)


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
