"""What a pass sees of the memory, and what it may propose."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from appliance.core.note import Note
from appliance.core.note_change import NoteChange
from appliance.dream.outdating.statements import Statement
from appliance.inference.scores import Entailment
from appliance.librarian.notes.disagreement import Likeness
from appliance.librarian.reviews.questions import Question
from appliance.notebook.journal import Group

if TYPE_CHECKING:
    from appliance.dream.topics.survey import Survey


class Memory(Protocol):
    """A pass's view of the memory. It holds only active notes that may be merged, and cannot change any."""

    @property
    def fresh(self) -> Sequence[Note]:
        """The notes that no dream has examined in their present wording, the most urgent first."""

    def nearby(self, note: Note) -> list[tuple[Note, float]]:
        """The other notes of its place that are near enough for a look, with their cosine, closest first."""

    def exact_duplicates(self, note: Note) -> list[Note]:
        """The other notes in the same place whose body has the same `core.text.normal_form`."""

    def stood_for(self, note: Note) -> list[Note]:
        """The archived notes that earlier dreams merged into this one, directly or not."""

    def judge(self, premise: str, hypothesis: str) -> Entailment | None:
        """None when the pair is longer than the judge's window. Raises `ModelUnavailable`."""

    def judge_reads(self, text: str) -> bool:
        """Whether the text is in a language that the judge knows. Raises `ModelUnavailable`."""

    @property
    def likeness(self) -> Likeness:
        """By the embedder. Raises `ModelUnavailable`."""

    def out_of_time(self) -> bool:
        """True once only the time kept for grading is left."""


class Grading(Protocol):
    """The grader, as the audit sees it. Both calls raise `ModelUnavailable`."""

    def choose(self, prompt: str, options: Sequence[str]) -> list[float] | None:
        """Each option's probability, or None when the prompt is longer than the grader's window."""

    def reads(self, text: str) -> bool:
        """Whether the grader has tokens for all of this text."""


@dataclass(frozen=True)
class Merge:
    """Archive `copy`, because `survivor` says all that it says."""

    copy: Note
    survivor: Note
    reason: str


@dataclass(frozen=True)
class Undecided:
    """Two notes that may contradict each other, but not likely enough to ask the owner."""

    older: Note
    newer: Note
    score: float  # from 0 to 1


@dataclass(frozen=True)
class Tidying:
    """A change to an agent's own files, which touches no note."""

    group: Group
    reason: str


@dataclass(frozen=True)
class Outdate:
    """Mark `earlier`, because `later` gives the same thing another value."""

    earlier: Statement
    later: Statement
    is_of_a_number: bool


@dataclass
class Plan:
    merges: list[Merge] = field(default_factory=list)
    changes: list[NoteChange] = field(default_factory=list)
    outdatings: list[Outdate] = field(default_factory=list)
    tidyings: list[Tidying] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)  # sentences for the report, with nothing to change or decide
    examined: list[Note] = field(default_factory=list)  # fresh notes that need no second look
    unreadable: list[Note] = field(default_factory=list)  # notes that the models cannot read
    undecided: list[Undecided] = field(default_factory=list)  # for a larger model to take up
    read: list[Note] = field(default_factory=list)  # notes that the night model could read
    survey: "Survey | None" = None  # the topics, which are stored in the morning if the dream is accepted
    trouble: str | None = None  # why the pass could not use its model
