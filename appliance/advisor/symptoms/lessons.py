"""A lesson that the agents write down again and again, because nothing puts it before them.

`lessons.jsonl` has model-written, model-labelled statements in eleven languages. Each is a `rule` that is meant to
stand, a `task` that is done once, or a `report` of any kind.
"""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from appliance.advisor.changes import Rule, find_fault, plain_line
from appliance.advisor.symptoms.failures import COUNTED, IN_A_RULE
from appliance.advisor.symptoms.fixes import exposure, list_rule_terms
from appliance.advisor.symptoms.histories import MOST_KEPT, Histories, join_names, name_subject
from appliance.advisor.symptoms.problems import is_same_subject
from appliance.advisor.symptoms.symptom import MOST_CITED, Evidence, Outcome, Remedy, Symptom
from appliance.client.credentials import MASK
from appliance.core.counting import counted
from appliance.core.language import SMALL_WORDS
from appliance.core.note import Note
from appliance.dream.models import NightModels
from appliance.dream.problems.labels import Sorter
from appliance.index import logs
from appliance.index.statements import find_terms, split_rows
from appliance.librarian.library import Library

EXAMPLES = Path(__file__).with_name("lessons.jsonl")

MOST_READ = 10_000  # lines, the latest first
MOST_JUDGED = 60  # of the lines that recur, those whose words are most like a rule's
SURE_RULE = 0.8
FEWEST_TELLINGS = 3  # each in another section
FEWEST_SHARED = 3  # terms of two tellings
OF_THE_SHORTER, OF_THE_LONGER = 0.5, 0.25  # the least share of their terms that those are
COMMON = 50  # wordings; a term that more of them have tells nothing about a line's subject


class Telling(NamedTuple):
    sentences: list[str]  # of one line
    terms: dict[int, str]
    entry: Note
    section: tuple[int, tuple[str, ...]]  # its log's number, and its headings

    @property
    def text(self) -> str:
        return " ".join(self.sentences)


def find_repeated_lessons(histories: Histories, models: NightModels, failures: Sequence[Symptom]) -> Iterator[Symptom]:
    """The fix of one of the `failures` is left to that. Raises `ModelUnavailable`."""
    library = histories.library
    if not (groups := _list_retold(list(itertools.islice(_read_tellings(library), MOST_READ)))):
        return
    sorter = Sorter(library, models, library.require_embedder(""), EXAMPLES)

    def measure_rule(telling: Telling) -> float:
        return max(sorter.judge(sentence).odds["rule"] for sentence in telling.sentences)

    groups.sort(key=lambda group: -max(sorter.judge_words(sentence)["rule"] for sentence in group[0].sentences))
    sure = (group for group in groups[:MOST_JUDGED] if measure_rule(group[0]) >= SURE_RULE)
    taken = list_rule_terms(library) + [set(find_terms(one.text)) for failure in failures for one in failure.lessons]
    least = library.thresholds().about_failure
    for lesson, *others in sorted(sure, key=lambda group: -measure_rule(group[0])):
        same = [lesson, *(one for one in others if (histories.cosine(one.text, lesson.text) or 0) >= least)]
        is_taken = any(len(one.terms.keys() & terms) >= IN_A_RULE * len(one.terms) for one in same for terms in taken)
        if is_taken or not _is_retold(same):
            continue
        rules = [one for one in same if measure_rule(one) >= SURE_RULE]
        latest = max(rules, key=lambda one: library.clock.local(one.entry.created).date())  # it may correct the others
        # The classifier misreads a line now and then, but seldom two wordings of it.
        if _has_two_wordings(rules) and (symptom := _build_symptom(histories, latest, same)):
            taken += [set(one.terms) for one in same]
            yield symptom


def lesson_outcome(library: Library, subject: tuple[str, ...], since: datetime) -> Outcome:
    later = [one for one in itertools.islice(_read_tellings(library), MOST_READ) if one.entry.created > since]
    if not later:
        return Outcome(None, "No agent has written a history entry since.")
    again = {
        one.section
        for one in later
        if len(one.terms) >= FEWEST_SHARED
        and is_same_subject(subject, name_subject(one.terms.values()), "repeated-lesson")
    }
    sections = len({one.section for one in later})
    return Outcome(not again, f"It is in {len(again)} of the {counted(sections, 'section')} of history written since.")


def _read_tellings(library: Library) -> Iterator[Telling]:
    for number, log in enumerate(logs.list_latest_logs(library.index, MOST_KEPT)):
        for line in logs.read_lines(library.index, log):
            for row in split_rows(line.text) if line.entry.place.area != "private" else ():
                terms = {term: word for term, word in find_terms(" ".join(row)).items() if word not in SMALL_WORDS}
                yield Telling(row, terms, line.entry, (number, line.headings))


def _list_retold(tellings: Sequence[Telling]) -> list[list[Telling]]:
    """Each wording that recurs, followed by all the lines that have much the same terms."""
    by_wording: dict[frozenset[int], list[Telling]] = defaultdict(list)
    for one in tellings:
        by_wording[frozenset(one.terms)].append(one)
    having: dict[int, list[frozenset[int]]] = defaultdict(list)
    for wording in by_wording:
        for term in wording:
            having[term].append(wording)

    def is_alike(ours: frozenset[int], theirs: frozenset[int]) -> bool:
        shorter, longer = sorted((len(ours), len(theirs)))
        return len(ours & theirs) >= max(FEWEST_SHARED, OF_THE_SHORTER * shorter, OF_THE_LONGER * longer)

    groups = []
    for wording, own in by_wording.items():
        near = dict.fromkeys(other for term in wording if len(having[term]) <= COMMON for other in having[term])
        others = (other for other in near if other != wording and is_alike(wording, other))
        groups.append([*own, *(one for other in others for one in by_wording[other])])
    return list(filter(_is_retold, groups))


def _is_retold(group: Sequence[Telling]) -> bool:
    """A line that comes back word for word is part of a template, and nobody has had to learn it again."""
    return len({one.section for one in group}) >= FEWEST_TELLINGS and _has_two_wordings(group)


def _has_two_wordings(group: Sequence[Telling]) -> bool:
    return any(one.terms.keys() != group[0].terms.keys() for one in group)


def _build_symptom(histories: Histories, lesson: Telling, group: Sequence[Telling]) -> Symptom | None:
    """None if it is long past, or unfit for a rule."""
    rule = Rule(plain_line(lesson.text))
    told = sorted({one.section: one for one in reversed(group)}.values(), key=lambda one: one.entry.age_key)
    agents = sorted({one.entry.agent for one in told})
    if MASK in lesson.text or find_fault(rule) or histories.find_latest(agents) - told[-1].entry.created > COUNTED:
        return None
    first, last = (f"{histories.library.clock.local(one.entry.created):%d %B %Y}" for one in (told[0], told[-1]))
    when = f"on {first}" if first == last else f"from {first} to {last}"
    finding = f"{join_names(agents)} wrote the same lesson down {len(told)} times {when}: “{lesson.text}”"
    replay = f"A rule made after the first time would have been in the briefing for the other {len(told) - 1}."
    cited = [lesson, *(one for one in told[::-1] if one.section != lesson.section)][:MOST_CITED]
    evidence = [Evidence.of(one.entry, one.text) for one in sorted(cited, key=lambda one: one.entry.age_key)]
    spread = Counter(term for one in told for term in one.terms)
    subject = name_subject(word for term, word in lesson.terms.items() if spread[term] > 1)
    remedy = Remedy("rule", "", rule, replay=replay, warning=exposure(lesson.entry.place))
    return Symptom("repeated-lesson", subject, finding, evidence, [remedy])
