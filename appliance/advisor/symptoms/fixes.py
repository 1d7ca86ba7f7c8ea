"""What is known to cure a recurring failure, and the two ways to put it before the agents: a trigger or a rule."""

from collections.abc import Callable, Sequence

from appliance.advisor.changes import Rule, Trigger, find_fault, plain_line
from appliance.advisor.symptoms.histories import Histories, join_names
from appliance.advisor.symptoms.symptom import Lesson, Remedy
from appliance.core import files
from appliance.core.counting import counted
from appliance.core.note import Note
from appliance.core.outline import split_blocks
from appliance.core.place import Place
from appliance.dream.problems.labels import Labeller
from appliance.dream.problems.mentions import LEAST_FIX_BESIDE
from appliance.dream.problems.notes import SAID_BY_A_NOTE, find_notes_about
from appliance.index import logs, words
from appliance.index.logs import SECTION_BYTES
from appliance.index.statements import BRIEF, find_terms, hash_statement, shorten, split_rows
from appliance.librarian.admin.keys import caller_of
from appliance.librarian.library import Library
from appliance.librarian.trusted.problem_text import quote
from appliance.librarian.trusted.recurrences import Recurrence, time_of

READ_OF_A_NOTE = 2000
FIXES_READ = 8
ON_THE_FAILURE = 0.6  # the share of its core terms that a note has
SURE_FIX = 0.75
FEWEST_NEW_TERMS = 4  # in a fix that says what to do, and not just that it was done
LINES_BELOW = 2  # how far under a failure its fix is looked for
LATEST_ACCOUNTS = 10


def list_rule_terms(library: Library) -> list[set[int]]:
    """Those of each line of RULES.md."""
    rules = (files.read(library.notebook / "RULES.md") or b"").decode(errors="replace")
    return [set(find_terms(rule)) for rule in rules.splitlines()]


def build_rule(failure: str, lesson: str) -> str | None:
    """It quotes both, so it needs no grammar and says nothing that they do not. None if it is unfit for a rule."""
    rule = plain_line(f"A known failure: “{shorten(failure, BRIEF)}” What helps: “{lesson}”")
    return None if find_fault(Rule(rule)) else rule


def list_lessons(library: Library, problem: Recurrence, failure: Lesson, *, closely: bool) -> list[Lesson]:
    """What the histories say has helped, the likeliest first, each as it was first written.

    `closely` keeps only those that surely tell a fix, were told with the failure, name something of it, and
    say what to do.
    """
    accounts = {one.passage for one in problem.troubles}
    first = {fix.statement: fix for fix in reversed(problem.fixes)}
    fixes = (fix for fix in problem.rank_fixes() if not closely or (fix.passage in accounts and fix.score >= SURE_FIX))
    wordings = list(dict.fromkeys(fix.statement for fix in fixes))[:FIXES_READ]
    quotes = filter(None, (quote(library, first[wording]) for wording in wordings))
    return [Lesson(one.text, one.entry) for one in quotes if not closely or _is_close(problem, failure, one.text)]


def find_fixes_below(library: Library, problem: Recurrence, failure: Lesson, labeller: Labeller) -> list[Lesson]:
    """Sure fixes that stand just under the failure, under the same heading, whatever that heading is."""
    told = {(one.entry, one.statement) for one in problem.troubles[-LATEST_ACCOUNTS:]}
    found = []
    for log in logs.list_logs(library.index, {entry for entry, _ in told}):
        rows = [(line, row) for line in logs.read_lines(library.index, log) for row in split_rows(line.text)]
        for at, (line, row) in enumerate(rows):
            if line.headings and any((line.entry.id, hash_statement(sentence)) in told for sentence in row):
                below = (pair for pair in rows[at + 1 : at + 1 + LINES_BELOW] if pair[0].headings == line.headings)
                found += [Lesson(sentence, other.entry) for other, sentences in below for sentence in sentences]
    close = (one for one in found if _is_close(problem, failure, one.text))
    return sorted(
        (one for one in close if labeller.judge(one.text).odds["fixed"] >= SURE_FIX),
        key=lambda one: -labeller.judge(one.text).odds["fixed"],
    )


def keep_latest(library: Library, lessons: Sequence[Lesson]) -> list[Lesson]:
    """Those of the last day that brought a new fix, which has replaced the earlier ones."""
    first = {one.text: one for one in sorted(lessons, key=lambda one: one.source.created, reverse=True)}
    days = {text: library.clock.local(one.source.created).date() for text, one in first.items()}
    return [one for one in lessons if days[one.text] == max(days.values())]


def find_fix_note(
    library: Library, problem: Recurrence, failure: Lesson, load_labeller: Callable[[], Labeller], *, loosely: bool
) -> tuple[Note | None, list[Lesson]]:
    """A note with a fix that all the agents concerned may read, and the sentences that tell it."""
    keys = [caller_of(library, key) for key in library.keys.all() if key.agent in problem.agents and not key.revoked]

    def is_shared(place: Place) -> bool:
        blind = {key.agent for key in keys} - {key.agent for key in keys if key.may_read(place)}
        return place.area in ("global", "project") and not blind

    for note, share in find_notes_about(library, problem, failure.text, is_shared):
        if not loosely and not (share >= SAID_BY_A_NOTE and _is_one_section(note)):
            continue
        sentences = (sentence for row in split_rows(note.body[:READ_OF_A_NOTE]) for sentence in row)
        odds = {sentence: load_labeller().judge(sentence).odds for sentence in sentences}
        fixes = [sentence for sentence in odds if odds[sentence]["fixed"] >= LEAST_FIX_BESIDE]
        # Whatever a note on the failure says, other than that it happens, is likely to be advice.
        fixes = fixes or [sentence for sentence in odds if share >= ON_THE_FAILURE and odds[sentence]["trouble"] < 0.4]
        if fixes:
            return note, [Lesson(one, note) for one in sorted(fixes, key=lambda one: -odds[one]["fixed"])]
    return None, []


def list_remedies(
    histories: Histories, problem: Recurrence, failure: Lesson, lessons: Sequence[Lesson], note: Note | None
) -> list[Remedy]:
    """A trigger comes first: it costs an agent's prompt nothing until it is needed."""
    remedies = [trigger] if note and (trigger := _find_trigger(histories, problem, note)) else []
    if lessons and (rule := build_rule(failure.text, lessons[0].text)):
        times = {one.entry: one.created for one in problem.troubles}.values()
        known_since = min(lesson.source.created for lesson in lessons).timestamp()
        later = sum(time > known_since for time in times)
        replay = f"{later} of the {len(times)} failures came after a fix had been written down, and a rule would "
        replay += "have put it in the agent's briefing."
        replay = replay if later else "The fix has only just been written down, so it has had no chance to help yet."
        option = "The fix is one short habit that every agent should always keep."
        remedies.append(Remedy("rule", option, Rule(rule), replay=replay))
    return remedies or [_advise(problem, note)]


def exposure(*places: Place) -> str | None:
    """What the owner must know before words from these places go where every key reads them."""
    limited = [
        f"the project {place.project}" if place.project else f"{place.agent}'s own history"
        for place in places
        if place.area != "global"
    ]
    if not limited:
        return None
    return (
        f"Every key reads RULES.md. This rule has words from {' and '.join(dict.fromkeys(limited))}, which not every "
        "key may read. Approving shows them to all."
    )


def _is_close(problem: Recurrence, failure: Lesson, fix: str) -> bool:
    named, own = find_terms(failure.text).keys() & problem.core.keys(), find_terms(fix).keys()
    return bool(own & named) and len(own - named) >= FEWEST_NEW_TERMS


def _is_one_section(note: Note) -> bool:
    """A fix in a longer note may be that of another thing."""
    return len(note.body.encode()) <= SECTION_BYTES and len({one.headings for one in split_blocks(note.body)}) == 1


def _advise(problem: Recurrence, note: Note | None) -> Remedy:
    who = join_names(problem.agents)
    advice = f"Have the cause found and repaired, or the failing step dropped, and have {who} write down what helped."
    if note:
        advice = f"Point {who} to note {note.id}, which seems to hold the fix."
    replay = f"A repair on the first day would have spared {counted(len(problem.days) - 1, 'more day')} of it."
    return Remedy("advice", "", advice=advice, replay=replay)


def _find_trigger(histories: Histories, problem: Recurrence, note: Note) -> Remedy | None:
    """A word of the note itself, so that it shows the note's readers nothing new. Prompts are not kept; entries are."""
    ids = {one.entry for one in problem.troubles}
    if not problem.agents[1:]:  # its entries may be far older than the others'
        first = time_of(histories.library, problem.troubles[0])
        histories = Histories.since(histories.library, first, problem.agents[0])
    held = [(entry.id in ids, set(words.split(words.fold(entry.body)))) for entry in histories.entries]

    def replay(word: str) -> tuple[int, int]:
        found = [is_failure for is_failure, said in held if said.issuperset(words.split(words.fold(word)))]
        return sum(found), len(found) - sum(found)

    if any(replay(word)[0] >= 0.6 * len(ids) for word in note.triggers):
        return None  # it has been tried
    own = find_terms(f"{note.given_title or ''} {note.body[:READ_OF_A_NOTE]}")
    said = (own[term] for term in problem.core if term in own)
    # In a script without spaces a term is a pair of characters, which need not be a word.
    replays = {word: replay(word) for word in said if not word.isdigit() and len(words.split(word)) == 1}
    word = max(replays, key=lambda word: replays[word][0] - replays[word][1] / 2, default=None)
    if word is None or replays[word][0] < 0.6 * len(ids) or replays[word][1] > 2 * len(ids):
        return None
    told = f'"{word}" occurs in {replays[word][0]} of the {len(ids)} entries about the failure, and in '
    told += f"{replays[word][1]} of the {len(held) - len(ids)} other recent entries."
    option = "The fix is a detailed procedure that is needed only for this one task."
    return Remedy("trigger", option, Trigger(note.id, word), replay=told)
