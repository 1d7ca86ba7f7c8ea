"""After the grade: the report's lines, the questions for the owner, and what need not be looked at again."""

from collections.abc import Iterator, Sequence

from appliance.core.note import Note
from appliance.dream.pass_result import PassResult
from appliance.dream.plan import Merge
from appliance.dream.report import ChangeLine, MergeLine, Named, PassLine, Report, ReviewLine
from appliance.librarian.library import Library
from appliance.librarian.notes.dated import are_ordered_by_time
from appliance.librarian.reviews.grouping import group_questions
from appliance.librarian.reviews.questions import Question, is_settled, store_questions, was_asked
from appliance.nervous import examined


def conclude(library: Library, report: Report, results: Sequence[PassResult]) -> None:
    """Every proposal has its outcome by now."""
    accepted = [proposal for result in results for proposal in result.having("accepted")]
    archived = {proposal.notes[0].id for proposal in accepted if proposal.action in ("merge", "archive")}
    questions = (question for result in results for question in _list_questions(report, result))
    for result in results if report.accepted else ():
        _report_changes(report, result)
    _ask(library, report, [question for question in questions if archived.isdisjoint(question.note_ids)])

    waiting, unreadable = set(), set()
    for result in results:
        finished = _list_finished(result) if report.accepted or not result.plan.outdatings else []
        proposed = len(result.proposals) + len(result.plan.tidyings) + len(result.plan.outdatings)
        report.passes.append(PassLine(result.name, len(finished), proposed, len(result.plan.questions)))
        report.findings += [*result.plan.findings, *_list_unmade(result)]
        waiting |= result.view.taken_up - {note.id for note in finished} - archived
        unreadable |= {note.id for note in result.plan.unreadable}
        if not report.dry_run:
            # A pass can thus tell that it has made a note before, even when that note is gone.
            made = [proposal.notes[0] for proposal in result.having("accepted") if proposal.action == "create"]
            examined.mark(library.nervous, result.name, [*finished, *made])
    unreadable -= {note.id for result in results for note in result.plan.read}
    report.waiting, report.unreadable = len(waiting), len(unreadable)


def _report_changes(report: Report, result: PassResult) -> None:
    for proposal in result.having("accepted", "dropped"):
        change, verdict = proposal.change, proposal.verdict
        if isinstance(change, Merge):
            score = None if verdict.score is None else round(verdict.score, 3)
            graded = f"{verdict.reason} {proposal.opinion.reason}" if proposal.opinion else verdict.reason
            copy, survivor = Named.among([change.copy, change.survivor])
            line = MergeLine(copy, survivor, change.reason, graded, score)
            (report.merges if proposal.outcome == "accepted" else report.dropped).append(line)
        elif proposal.outcome == "accepted":
            place = (change.to or change.note.place).folder
            reason = f"{change.reason} {proposal.opinion.reason}" if proposal.opinion else change.reason
            report.changes.append(ChangeLine(result.name, change.action, Named.of(change.note), place, reason))
    report.changes += [ChangeLine(result.name, "tidy", None, None, one.reason) for one in result.plan.tidyings]
    for one in result.plan.outdatings:
        old, new = one.earlier.record, one.later.record
        reason = f"It is of {old.created:%Y-%m-%d}. On {new.created:%Y-%m-%d}, {new.id} says: {one.later.plain}"
        named = Named(old.id, one.earlier.plain, old.agent)
        report.changes.append(ChangeLine(result.name, "outdate", named, old.place.folder, reason))


def _list_unmade(result: PassResult) -> Iterator[str]:
    for proposal in result.having("refused"):
        if proposal.action == "create" and proposal.opinion:
            named = Named.of(proposal.notes[0])
            yield f"“{named.title}” stays in {named.agent}'s history, and is not made a note. {proposal.opinion.reason}"


def _list_questions(report: Report, result: PassResult) -> Iterator[Question]:
    yield from result.plan.questions
    for proposal in result.proposals:
        if proposal.action == "create" and proposal.outcome != "left_to_owner":
            continue  # the history still has it, so there is nothing to decide
        if proposal.outcome == "refused":
            yield proposal.as_question(proposal.verdict.reason)
        elif proposal.outcome == "left_to_owner":
            yield proposal.as_question()
        elif proposal.outcome in ("set_aside", "dropped") and not report.accepted:
            yield proposal.as_question(f"Set aside, because dream {report.id} was rejected.")


def _ask(library: Library, report: Report, questions: Sequence[Question]) -> None:
    """Put to the owner those questions that have never been put."""
    new: dict[str, Question] = {}
    for question in questions:
        if question.kind == "conflict" and are_ordered_by_time(library, question.notes):
            continue
        if not (question.id in new or was_asked(library, question) or is_settled(library, question.notes)):
            report.reviews.append(ReviewLine(question.kind, Named.among(question.notes), question.reason))
            new[question.id] = question
    report.grouped_into = len(group_questions(list(new.values())))
    if not report.dry_run:
        store_questions(library, new.values(), report.started)


def _list_finished(result: PassResult) -> list[Note]:
    """The notes that the pass need not examine again."""
    unfinished = result.having("ungraded", "dropped", "taken_back")
    if any(proposal.action != "merge" for proposal in unfinished):
        return []  # only the pass knows which of its sources such a change came from; its verdicts are cached
    again = {note.id for proposal in unfinished for note in proposal.notes}
    return [note for note in result.plan.examined if note.id not in again and result.view.was_placed(note)]
