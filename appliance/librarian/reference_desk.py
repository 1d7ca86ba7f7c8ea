"""The reference desk: what do we know about this, and has anyone done it?"""

import dataclasses
from collections.abc import Iterable, Iterator

from msgspec import Struct
from msgspec.structs import asdict

from appliance.core.access import Caller
from appliance.core.note import Note, Status
from appliance.index import lookup
from appliance.index.search import Hit, search
from appliance.librarian.bearing import Bearing, closeness, subject_of
from appliance.librarian.excerpts import Excerpt, as_item, at_hand, cited, excerpt, has_expired
from appliance.librarian.history_reading import gist, varied_hits
from appliance.librarian.library import Library
from appliance.librarian.reading import Selection, filter_for
from appliance.librarian.reviews import open_about
from appliance.librarian.searching import USED, checked_query, keyword_only_notice

SOURCE_TOKENS = 250

_SUMMARIES: dict[Bearing, str] = {
    "known": "Something matches the question closely. Check that it says what you need before you rely on it.",
    "related": "Nothing matches closely. What follows is only related: it may hold the answer, or may not.",
    "nothing": "Nothing is known about this in the notes, the histories or the archive that this key may read.",
}


class Source(Excerpt, frozen=True, kw_only=True):
    close: bool  # False when it is only related
    status: Status = "active"
    superseded_by: str | None = None
    expired: bool = False
    repeats: int = 1


class Written(Struct, frozen=True):
    """A chat model's answer. Its names and numbers are in the notes that it cites; it may still have misread them."""

    text: str
    cites: list[str]
    model: str


class Answer(Struct, frozen=True, kw_only=True):
    question: str
    verdict: Bearing
    summary: str
    notes: list[Source]
    history: list[Source]  # who has done something like it
    archive: list[Source]
    notice: str | None  # why the desk did less than usual
    answer: Written | None = None


def ask(library: Library, caller: Caller, question: str, *, project: str | None = None, limit: int = 5) -> Answer:
    """Up to `limit` sources of each sort, and with them the other side of any dispute and what replaced an old note."""
    hits = candidates(library, caller, checked_query(question), project=project, limit=limit)
    bearings = {hit.note.id: closeness(library, question, hit).bearing() for hit in hits}
    near = [hit for grade in ("known", "related") for hit in hits if bearings[hit.note.id] == grade]

    def source(note: Note, *, like: Hit, repeats: int = 1) -> Source:
        passage = like.passage if note is like.note else None
        return Source(
            **asdict(excerpt(library, note, tokens=SOURCE_TOKENS, passage=passage)),
            close=bearings[like.note.id] == "known",
            status=note.status,
            superseded_by=lookup.last_successor(library.index, note),
            expired=has_expired(library, note),
            repeats=repeats,
        )

    current = [hit for hit in near if hit.note.form != "history" and hit.note.status == "active"][:limit]
    old = [hit for hit in near if hit.note.form != "history" and hit.note.status != "active"][:limit]
    notes = {hit.note.id: source(hit.note, like=hit) for hit in current}
    for hit in [*current, *old]:
        for other in _to_be_read_with(library, hit.note):
            if other.id not in notes and other.status == "active" and caller.may_read(other.place):
                notes[other.id] = source(other, like=hit)
    # A merged copy says nothing that its survivor does not.
    archive = [source(hit.note, like=hit) for hit in old]
    archive = [each for each in archive if each.status == "superseded" or each.superseded_by not in notes]
    runs = _repeats(hit for hit in near if hit.note.form == "history")[:limit]
    verdict: Bearing = bearings[near[0].note.id] if near else "nothing"
    library.uses.count(list(notes)[:USED], caller.agent, "found", library.clock.now())
    return Answer(
        question=question,
        verdict=verdict,
        summary=_SUMMARIES[verdict],
        notes=list(notes.values()),
        history=[source(run[-1].note, like=run[-1], repeats=len(run)) for run in runs],
        archive=archive,
        notice=None if library.models.embedder() else keyword_only_notice(library, caller),
    )


def candidates(library: Library, caller: Caller, question: str, *, project: str | None, limit: int) -> list[Hit]:
    """The notes, the archive and the histories are searched apart, so that none crowds out another."""
    among = filter_for(library, caller, Selection()) if project is None else at_hand(library, caller, project)
    embedder = library.embedder()
    subject, vector = subject_of(question), embedder.embed(question) if embedder else None
    archive = dataclasses.replace(among, statuses=("archived", "superseded"))
    histories = dataclasses.replace(among, forms=("history",), statuses=("active", "archived"))
    return [
        *search(library.index, subject, vector, among, limit=max(limit, 10)),
        *search(library.index, subject, vector, archive, limit=limit),
        *varied_hits(lambda most: search(library.index, subject, vector, histories, limit=most), limit),
    ]


def as_markdown(answer: Answer) -> str:
    parts = [answer.summary]
    if written := answer.answer:
        cites = ", ".join(f"`{note_id}`" for note_id in written.cites)
        parts += ["## Answer", f"- {as_item(written.text)} (written by {written.model} from {cites})"]
    for heading, sources in (("Notes", answer.notes), ("Histories", answer.history), ("Archive", answer.archive)):
        if sources:
            parts += [f"## {heading}", "\n".join(cited(source, *_remarks(source)) for source in sources)]
    return "\n\n".join(filter(None, [*parts, answer.notice])) + "\n"


def _remarks(source: Source) -> Iterator[str]:
    if not source.close:
        yield "only related"
    if source.repeats > 1:
        yield f"{source.repeats} times"
    if source.expired:
        yield "expired"
    if source.status != "active":
        yield f"replaced by {source.superseded_by}" if source.superseded_by else source.status


def _to_be_read_with(library: Library, note: Note) -> list[Note]:
    """The note that now stands for it, and the latest of those that dispute that."""
    current = lookup.get(library.index, lookup.last_successor(library.index, note) or note.id) or note
    ids = [each for review in open_about(library, current) if review.kind == "conflict" for each in review.notes[-5:]]
    return [current, *filter(None, (lookup.get(library.index, note_id) for note_id in ids))]


def _repeats(hits: Iterable[Hit]) -> list[list[Hit]]:
    """Entries that say the same, the latest of each last."""
    runs: dict[object, list[Hit]] = {}
    for hit in hits:
        runs.setdefault(gist(hit.note), []).append(hit)
    return [sorted(run, key=lambda hit: hit.note.age_key) for run in runs.values()]
