"""What code finds: a symptom, the records that show it, and the remedies that would have helped."""

from dataclasses import dataclass
from typing import Literal
from urllib.parse import quote, urlencode

from msgspec import Struct

from appliance.advisor.changes import Change
from appliance.core.note import Note
from appliance.librarian.views.excerpts import clip
from appliance.nervous.registers import Named

Kind = Literal[
    "late-job",
    "failing-job",
    "dead-source",
    "flapping-source",
    "recurring-failure",
    "repeated-lesson",
    "stalled-task",
    "unanswered-question",
    "repeated-work",
    "overruled-agent",
    "slow-dreams",
    "restored-notes",
]

QUOTED_TOKENS = 70
MOST_CITED = 6


class Evidence(Struct, frozen=True, omit_defaults=True):
    """One real record. `link` is the route that serves it, and is empty for a question."""

    kind: Literal["job", "source", "entry", "note", "dream", "question"]
    id: str
    link: str
    text: str
    path: str | None = None  # relative to notebook/
    text_hash: str | None = None

    @staticmethod
    def of(note: Note, said: str | None = None) -> "Evidence":
        """It quotes what is `said` in the note, or else its beginning."""
        text = f"{note.agent}, {note.created:%Y-%m-%d}: {clip(' '.join((said or note.body).split()), QUOTED_TOKENS)}"
        kind: Literal["entry", "note"] = "entry" if note.form == "history" else "note"
        return Evidence(kind, note.id, f"/notes/{note.id}", text, note.path, note.text_hash)

    @staticmethod
    def on_the_board(kind: Literal["job", "source"], named: Named, text: str) -> "Evidence":
        query = "" if named.place.area == "global" else "?" + urlencode({"project": named.place.label})
        route = f"/{kind}s/{quote(named.name)}/{'runs' if kind == 'job' else 'changes'}"
        return Evidence(kind, named.name, route + query, text)


@dataclass(frozen=True)
class Remedy:
    """Without a change, it is advice."""

    name: str  # what a chat model answers with
    option: str  # the case in which it is right, as the model reads it
    change: Change | None = None
    advice: str = ""
    replay: str | None = None
    warning: str | None = None


@dataclass(frozen=True)
class Lesson:
    """A sentence that may say how a failure is avoided."""

    text: str
    source: Note


@dataclass(frozen=True)
class Symptom:
    kind: Kind
    subject: tuple[str, ...]  # tells it from others of its kind: a place and a name, or hashes of words
    finding: str
    evidence: list[Evidence]
    remedies: list[Remedy]  # code's own choice first
    account: str = ""  # what the records say in words, and the question that the model answers with a remedy's option
    failure: Lesson | None = None  # what a rule would be about
    lessons: tuple[Lesson, ...] = ()
    is_shared: bool = False  # the account has nothing from a private place, so a model server may read it


class Outcome(Struct, frozen=True):
    """The report a week after approval. `gone` is null when the week's records cannot tell."""

    gone: bool | None
    detail: str
