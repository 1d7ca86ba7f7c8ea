"""A dream's report: JSON in the journal for programs, and markdown in the notebook for people."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from msgspec import Struct

from appliance.core.counting import counted
from appliance.core.note import Note, derive_title
from appliance.dream.filing import Filing, escape
from appliance.librarian.library import Library
from appliance.librarian.trusted.view_files import write_view


class Named(Struct, frozen=True):
    id: str
    title: str
    agent: str

    @staticmethod
    def of(note: Note) -> "Named":
        """The heading that an imported or distilled note stood under would not tell it from its neighbours."""
        return Named(note.id, derive_title(note.body) if note.origin else note.title, note.agent)

    @staticmethod
    def among(notes: Sequence[Note]) -> list["Named"]:
        """Notes that share a title are named by how they begin. A purge would not find words from further in."""
        named = [Named.of(note) for note in notes]
        shared = Counter(one.title for one in named)
        return [
            Named(one.id, derive_title(note.body), one.agent) if shared[one.title] > 1 else one
            for one, note in zip(named, notes, strict=True)
        ]


class MergeLine(Struct, frozen=True):
    copy: Named
    survivor: Named
    reason: str
    grader: str
    score: float | None


class ReviewLine(Struct, frozen=True):
    kind: str
    notes: list[Named]
    reason: str


class PassLine(Struct, frozen=True):
    name: str
    examined: int
    proposed: int
    asked: int


class ChangeLine(Struct, frozen=True):
    by: str  # the pass
    action: Literal["create", "archive", "move", "tidy", "outdate"]
    note: Named | None
    place: str | None  # where the note is, or went
    reason: str


class Mark(Struct, frozen=True):
    """One line of the rubric."""

    name: str
    passed: bool
    detail: str


class Report(Struct, kw_only=True):
    id: str
    state: Literal["running", "finished", "undone"] = "running"
    accepted: bool = False
    dry_run: bool = False
    summary: str = "The dream is under way."
    started: datetime
    seconds: float = 0
    grade: float | None = None
    rubric: list[Mark] = []
    passes: list[PassLine] = []
    merges: list[MergeLine] = []  # carried out; in a dry run, those that would be
    changes: list[ChangeLine] = []  # all but merges
    findings: list[str] = []
    reviews: list[ReviewLine] = []
    grouped_into: int | None = None  # how many reviews those questions make
    dropped: list[MergeLine] = []  # a note changed while the dream ran
    unreadable: int = 0  # notes that the models cannot read
    waiting: int = 0  # notes left for the next dream
    troubles: list[str] = []
    timed_out: bool = False  # a model was still at work when the time was up
    current_pass: str | None = None  # while it runs
    path: str | None = None  # of the markdown, relative to notebook/


REPORTS = Filing("reports", Report, "dream")


def save(library: Library, report: Report) -> None:
    report.path = f"dreams/{report.id}.md"
    REPORTS.save(library, report.id, report)
    write_view(library, report.path, as_markdown(report))


_DONE: dict[Literal["create", "archive", "move", "tidy", "outdate"], tuple[str, str]] = {
    "create": ("made", "new note"),
    "move": ("promoted", "note"),
    "archive": ("retired", "note"),
    "outdate": ("outdated", "statement"),
    "tidy": ("tidied", "context"),
}


def summary_of(report: Report) -> str:
    # One missing model troubles several passes, and each gives the cause.
    sentences = (sentence for trouble in report.troubles for sentence in re.split(r"(?<=\.) ", trouble))
    return " ".join([_word_outcome(report), *dict.fromkeys(sentences)])


def headline_of(report: Report) -> str:
    """The summary without the troubles. That of a dream which runs, failed or was cut off is all headline."""
    return _word_outcome(report) if report.summary == summary_of(report) else report.summary


def _word_outcome(report: Report) -> str:
    if failed := [mark.detail for mark in report.rubric if not mark.passed]:
        parts = ["Rejected, so no note was changed.", *failed]
    elif report.merges or report.changes:
        tally = Counter(line.action for line in report.changes)
        done = [f"merged {counted(len(report.merges), 'duplicate')}"] * bool(report.merges)
        done += [f"{verb} {counted(tally[action], noun)}" for action, (verb, noun) in _DONE.items() if tally[action]]
        listed = " and ".join(filter(None, [", ".join(done[:-1]), done[-1]]))
        parts = [f"{'It would have' if report.dry_run else 'It'} {listed}."]
    else:
        parts = ["Stopped, and no note was changed." if not report.accepted else "No note was changed."]
    if report.reviews:
        parts.append(f"{counted(report.grouped_into or len(report.reviews), 'question')} for the owner.")
    if report.waiting:
        parts.append(f"{counted(report.waiting, 'note')} left for the next dream.")
    return " ".join(parts)


def as_markdown(report: Report) -> str:
    def named(note: Named) -> str:
        return f"“{escape(note.title)}” (`{note.id}`, {escape(note.agent)})"

    def merged(line: MergeLine) -> str:
        score = "" if line.score is None else f" ({line.score:.2f})"
        return f"{named(line.copy)} → {named(line.survivor)}\n  {escape(line.reason)} {escape(line.grader)}{score}"

    def passed(line: PassLine) -> str:
        did = [f"proposed {counted(line.proposed, 'change')}"] * bool(line.proposed)
        outcome = " and ".join(did + [f"had {counted(line.asked, 'question')}"] * bool(line.asked)) or "did nothing"
        read = (
            f"{line.examined:,} of the history entries" if line.name == "distilling" else counted(line.examined, "note")
        )
        examined = f"examined {read} and " * bool(line.examined)  # the passes that go by use or age count none
        return f"{line.name}: {examined}{outcome}."

    def changed(line: ChangeLine) -> str:
        where = f"{'to' if line.action == 'move' else 'in'} {escape(line.place or '')}"
        what = f" {named(line.note)} {where}\n " if line.note else ""
        return f"{_DONE[line.action][0].capitalize()}:{what} {escape(line.reason)}"

    unreadable = f"{counted(report.unreadable, 'note')} that the models cannot read; only identical text was merged."
    sections = {
        "Would merge" if report.dry_run else "Merged": [merged(line) for line in report.merges],
        "Would change" if report.dry_run else "Changed": [changed(line) for line in report.changes],
        "Noticed": [escape(finding) for finding in report.findings],
        "For the owner to review": [
            f"{line.kind}: {' and '.join(map(named, line.notes))}\n  {escape(line.reason)}" for line in report.reviews
        ],
        "Dropped, because a note changed meanwhile": [merged(line) for line in report.dropped],
        "Passes": [passed(line) for line in report.passes] + [unreadable] * bool(report.unreadable),
        "Grade": [f"{mark.name}: {'pass' if mark.passed else 'FAIL'}. {mark.detail}" for mark in report.rubric],
    }
    lines = [f"# Dream {report.id}", "", escape(report.summary), ""]
    lines.append(f"It began at {report.started:%H:%M on %d %B %Y} and took {report.seconds:.0f} s.")
    if report.state == "undone":
        lines.append("It has since been undone.")
    elif (report.merges or report.changes) and not report.dry_run:
        lines.append(f"To take it back: `commonplace dream undo {report.id}`. For one note: `commonplace restore ID`.")
    for heading, items in sections.items():
        if items:
            lines += ["", f"## {heading}", "", *(f"- {item}" for item in items)]
    return "\n".join(lines) + "\n"
