"""The rubric on which a dream is graded. It must pass every line, or nothing of it stays."""

from collections import Counter
from collections.abc import Sequence

from appliance.core.counting import counted
from appliance.core.note import Note
from appliance.core.wording.diff import measure_overlap
from appliance.dream.night.grading import is_gradable
from appliance.dream.pass_result import PassResult, Proposal
from appliance.dream.plan import Merge
from appliance.dream.report import Mark
from appliance.index import lookup
from appliance.librarian.library import Library
from appliance.librarian.search.notes_only import MAX_QUERY, find_best_hits

PASS_MARK = 0.6
BENEFIT_OF_DOUBT = 2  # counted as upheld, so that one objection on a quiet night does not fail it
BENEFIT_FOR_NEW_NOTES = 5  # a quiet night offers three, and to make none of them harms nothing
CLOSE_CALL = 0.25  # of an objection
SHARED_WORDS = 0.7
LARGE_LOSS = 0.25  # of the active notes
FEW = 2
FEW_OBJECTIONS = 5  # with more, the night model must uphold half of what it reads
FLOOD = 20  # with more new notes, they may be at most NOTES_A_DAY for each day of one agent that they come from
NOTES_A_DAY = 5
FOUND_WITHIN = 50  # results


def passes(marks: Sequence[Mark]) -> bool:
    return all(mark.passed for mark in marks)


def grade_of(result: PassResult) -> float:
    against = sum(CLOSE_CALL if _is_close_call(one) else 1 for one in result.having("refused"))
    only_creates = all(one.action == "create" for one in result.proposals)
    in_favour = len(result.upheld) + (BENEFIT_FOR_NEW_NOTES if only_creates else BENEFIT_OF_DOUBT)
    return in_favour / (in_favour + against)


def _is_close_call(proposal: Proposal) -> bool:
    """Two notes in nearly the same words, with nothing to veto. Telling these apart is what the grader is there for,
    so its doubt is little sign of a pass gone wrong. The merge is dropped either way."""
    verdict = proposal.verdict
    if not isinstance(proposal.change, Merge) or verdict.score is None or verdict.is_close_call or proposal.opinion:
        return verdict.is_close_call
    return measure_overlap(proposal.change.copy.body, proposal.change.survivor.body) >= SHARED_WORDS


def grade_plans(results: Sequence[PassResult], *, active: int) -> tuple[float, list[Mark]]:
    """The grade is that of the worst pass, so that one pass's many good changes cannot hide another's bad ones."""
    worst = min(results, key=grade_of)
    grade = grade_of(worst)
    upheld = [proposal for result in results for proposal in result.upheld]
    refused = [proposal for result in results for proposal in result.having("refused")]
    blamed = f" for the {worst.name} pass" if grade < 1 else ""
    unbacked = sum(proposal.action in ("merge", "archive") for proposal in refused)
    # A decision that an agent has recorded as one is not judged, and has no score.
    made = [one.notes[0] for one in upheld if one.action == "create" and one.verdict.score is not None]
    days = len({(note.agent, note.created.date()) for note in made})
    return round(grade, 3), [
        Mark(
            "Changes upheld",
            grade >= PASS_MARK,
            f"The grader upheld {len(upheld)} of {len(upheld) + len(refused)}: "
            f"a grade of {grade:.2f}{blamed}, where {PASS_MARK} passes."
            if upheld or refused
            else "The grader had no change to read.",
        ),
        Mark(
            "No unexplained large loss",
            unbacked <= max(FEW, LARGE_LOSS * active),
            f"The plan would have archived {unbacked} of {active} active notes without the grader's backing."
            if unbacked
            else "No note was to be archived without the grader's backing.",
        ),
        Mark(
            "Few new notes",
            len(made) <= max(FLOOD, NOTES_A_DAY * days),
            f"The plan makes {counted(len(made), 'note')} from {counted(days, 'day')} of the agents' histories."
            if made
            else "The plan picks no note out of the agents' histories.",
        ),
    ]


def grade_opinions(results: Sequence[PassResult], model: str) -> list[Mark]:
    """The night model's line of the rubric, if it graded anything."""
    proposals = [proposal for result in results if not result.is_night_models for proposal in result.proposals]
    opinions = [proposal.opinion for proposal in proposals if proposal.opinion]
    if not opinions:
        return []
    objections = Counter(opinion.reason for opinion in opinions if not opinion.upheld)
    ungraded = sum(is_gradable(proposal) and not proposal.opinion for proposal in proposals)
    detail = [
        f"The night model {model} upheld {len(opinions) - objections.total()} of the {len(opinions)} that it read.",
        *(f"It stopped {count} with the reason “{reason}”" for reason, count in objections.most_common()),
        *[f"It did not read {ungraded} more."] * bool(ungraded),
    ]
    return [Mark("Second opinion", objections.total() <= max(FEW_OBJECTIONS, len(opinions) / 2), " ".join(detail))]


def grade_result(library: Library, results: Sequence[PassResult], *, rewritten: Sequence[Note]) -> list[Mark]:
    def naming(notes: Sequence[Note]) -> str:
        return ", ".join(note.id for note in notes[:10])

    applied = [proposal for result in results for proposal in result.going_ahead]
    merges = [proposal.change for proposal in applied if isinstance(proposal.change, Merge)]
    searches = {(merge.copy.text_hash, merge.survivor.id): merge for merge in merges}
    retired = {proposal.notes[0].id for proposal in applied if proposal.action in ("archive", "move")}
    lost = [
        one.copy
        for one in searches.values()
        if one.survivor.id not in retired and _is_lost(library, one.copy, one.survivor)
    ]
    count = len(merges)
    found = f"A search for a merged note finds its survivor, {count} of {count}." if count else "No note was merged."
    return [
        Mark(
            "No body changed",
            not rewritten,
            f"The text of {naming(rewritten)} changed." if rewritten else "Every note that it touched reads as before.",
        ),
        Mark(
            "Survivors are found",
            not lost,
            f"A search for {naming(lost)} does not find its survivor." if lost else found,
        ),
    ]


def _is_lost(library: Library, copy: Note, survivor: Note) -> bool:
    """Whether a search for the copy's text misses its survivor. One that an agent has since changed is theirs."""
    among = lookup.Filter(readable=lambda place: place == copy.place)
    hits = find_best_hits(library, f"{copy.given_title or ''}\n{copy.body}"[:MAX_QUERY], among, limit=FOUND_WITHIN)
    if any(hit.note.id == survivor.id for hit in hits):
        return False
    now = lookup.get(library.index, survivor.id)
    return now is None or (now.status != "superseded" and now.text_hash == survivor.text_hash)
