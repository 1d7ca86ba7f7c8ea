"""Fit the weights and thresholds in appliance/inference/calibration.json to the labelled pairs in bench/data.

It prints what each model would do with pairs that it was not fitted to, in five-fold cross-validation, and takes the
thresholds from those scores. The held-back and locked sets and `nights-3.jsonl` are left out, for measuring. So are
`pairs-6` to `pairs-8`, on which only the vetoes and the night model's rules were tuned.
"""

import argparse
import itertools
import json
import random
import re
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from appliance.core.settings import ModelSettings
from appliance.core.text import normal_form
from appliance.core.wording.contrast import list_contrasts
from appliance.core.wording.diff import substitute
from appliance.core.wording.tokens import make_plain, tokenize
from appliance.dream import audit
from appliance.dream.passes import compare
from appliance.inference import calibration
from appliance.inference.cache import resolve
from appliance.inference.calibration import Calibration, Name, Signs
from appliance.inference.catalogue import Role
from appliance.inference.embedder import Embedder
from appliance.inference.grader import Grader
from appliance.inference.judge import Judge
from appliance.inference.pull import pull
from appliance.inference.scores import Entailment, Judging
from appliance.librarian.notes import disagreement, may_replace
from bench.pairs import DATA, Pair, read_pairs

PAIR_FILES = ("pairs", "pairs-2", "pairs-3", "pairs-4", "pairs-5", "corrections")
HARD = "pairs-4"  # written to catch the rules out, so it teaches the weights and sets no threshold
NIGHT_FILES = ("nights", "nights-2")
MOST_WORDINGS = 4  # of two different facts, that are set side by side
FOLDS = 5
COST_OF_A_LOSS = 3  # how many times a wrong merge counts, beside a missed one
WEIGHT_OF_A_SWAP = 0.1  # in the pass: most swaps make nonsense, which no agent writes
# The shares of the sound merges that the pass may miss, and that it may dismiss outright.
MISSED, DISMISSED = 0.04, 0.01
REFUSED: dict[Name, float] = {"audit": 0.04, "audit of a shuffle": 0.07}  # the same, that the audit may refuse
# The shares of the distinct pairs that may be flagged, and named in the reply to a write.
FLAGGED, NAMED = 0.075, 0.15
OVERLOOKED = 0.03  # the share of the contradictions that may pass for a clear no

Floats = NDArray[np.float64]


class Example(NamedTuple):
    pair: Pair
    signs: Signs
    is_yes: bool
    weight: float
    survivor: str = ""


class Models:
    """The default models. Their answers are kept in a file, if one is named, so that a second fit takes seconds."""

    def __init__(self, scores: Path | None) -> None:
        self._scores = sqlite3.connect(scores or ":memory:", isolation_level=None)
        self._scores.executescript(
            "PRAGMA synchronous = OFF; CREATE TABLE IF NOT EXISTS scores (asked PRIMARY KEY, said)"
        )
        self._judge, self._grader = Judge(_locate("judge")), Grader(_locate("grader"))
        self.embedder = Embedder(_locate("embedder"))
        self.likeness = disagreement.make_likeness(self.embedder)
        self.judge = Judging(self._score, self._judge.reads)
        self.reads = self._grader.reads

    def choose(self, prompt: str, options: Iterable[str]) -> Any:
        return self._ask(self._grader, "choose", prompt, list(options))

    def _score(self, premise: str, hypothesis: str) -> Entailment | None:
        scores = self._ask(self._judge, "score", premise, hypothesis)
        return Entailment(*scores) if scores else None

    def _ask(self, model: Judge | Grader, method: str, *arguments: object) -> Any:
        asked = json.dumps([model.fingerprint, method, *arguments])
        if known := self._scores.execute("SELECT said FROM scores WHERE asked = ?", (asked,)).fetchone():
            return json.loads(known[0])
        said = getattr(model, method)(*arguments)
        self._scores.execute("INSERT INTO scores VALUES (?, ?)", (asked, json.dumps(said)))
        return said


def _locate(role: Role) -> Path:
    model = resolve(role, getattr(ModelSettings(), role))
    return model if isinstance(model, Path) else pull(model, lambda _: None)


def read_labelled(models: Models) -> list[Pair]:
    """The labelled pairs, and each fact of the nights beside its restatements and beside the facts near it."""
    pairs = [pair for name in PAIR_FILES for pair in read_pairs(DATA.with_stem(name))]
    thresholds = models.embedder.thresholds
    near = disagreement.scale_cosine(thresholds.same_subject, thresholds.unrelated)
    for name in NIGHT_FILES:
        facts = defaultdict(list)
        for row in map(json.loads, DATA.with_stem(name).read_text().splitlines()):
            facts[row["fact"]].append(row["body"])
        restated = [Pair(first, body, "same", "night") for first, *others in facts.values() for body in others]
        pairs += [*restated, *filter(None, map(change_value, restated[::2]))]
        for ours, theirs in itertools.combinations(facts.values(), 2):
            others = (Pair(*bodies, "distinct", "night") for bodies in itertools.product(ours, theirs))
            near_ones = [pair for pair in others if models.likeness(pair.older, pair.newer) >= near]
            pairs += near_ones[:: len(near_ones) // MOST_WORDINGS + 1]
    return [pair for pair in dict.fromkeys(pairs) if normal_form(pair.older) != normal_form(pair.newer)]


def change_value(pair: Pair) -> Pair | None:
    """The restatement with another amount in the place of one that both notes give, which makes it a contradiction."""
    text = make_plain(pair.newer)
    shared = {token.key for token in tokenize(make_plain(pair.older))}
    amounts = [token for token in tokenize(text) if token.sort == "number" and " " in token.key and token.key in shared]
    if not (amounts := [token for token in amounts if re.search(r"\d", token.text)]):
        return None
    amount = random.Random(text).choice(amounts)
    other = re.sub(r"\d+", lambda digits: str(int(digits[0]) + 3), amount.text, count=1)
    return Pair(pair.older, substitute(text, [(amount, other)]), "contradicts", "night")


def swap_words(pair: Pair) -> Pair | None:
    """The restatement with two of its words exchanged. Few labelled pairs are as hard to tell from a sound merge."""
    text = make_plain(pair.newer)
    row = tokenize(text)
    choices = [
        (first, second)
        for (a, first), (b, second) in itertools.combinations(enumerate(row), 2)
        if first.has_content
        and (first.sort, first.text.istitle(), first.text[-1] == "s")
        == (second.sort, second.text.istitle(), second.text[-1] == "s")
        and first.key != second.key
        and not (b - a <= 3 and any(token.key in (",", "and", "or") for token in row[a:b]))  # a list has no order
    ]
    if not choices:
        return None
    first, second = random.Random(text).choice([one for one in choices if one[0].is_value] or choices)
    return Pair(pair.older, substitute(text, [(first, second.text), (second, first.text)]), "contradicts", "swapped")


def list_merges(pairs: list[Pair], models: Models) -> dict[Name, list[Example]]:
    """Each way of merging that no veto forbids, as the pass sees it and as the audit does."""
    examples: dict[Name, list[Example]] = defaultdict(list)
    swapped = filter(None, (swap_words(pair) for pair in pairs if pair.label == "same"))
    for pair in (*pairs, *swapped):
        for survivor, copy in ((pair.newer, pair.older), (pair.older, pair.newer)):
            signs = compare.list_signs(survivor, copy, models.judge, models.likeness)
            if isinstance(signs, compare.Finding) or not (graded := audit.list_signs(survivor, copy, models)):
                continue
            is_sound = pair.label == "same" or (pair.label == "adds" and survivor == pair.richer)
            is_swap, weight = pair.trap == "swapped", 1 if is_sound else COST_OF_A_LOSS
            examples["merge"].append(Example(pair, signs, is_sound, WEIGHT_OF_A_SWAP if is_swap else weight, survivor))
            if graded[0] == "audit of a shuffle" or not is_swap:
                examples[graded[0]].append(Example(pair, graded[1], is_sound, 1 if is_swap else weight, survivor))
    return examples


def list_conflicts(pairs: list[Pair], list_signs: Callable[[Pair], Signs | None], *yes: str) -> list[Example]:
    """Restatements are easier to tell from conflicts than distinct facts are, and count for less."""
    return [
        Example(pair, signs, pair.label in yes, 1 if pair.label in ("contradicts", "distinct") else 0.4)
        for pair in pairs
        if list_contrasts(pair.older, pair.newer) and (signs := list_signs(pair))
    ]


def fit(examples: list[Example], *, monotone: bool) -> dict[str, float]:
    """Logistic regression with a ridge. If `monotone`, a sign that would count the wrong way round is left out."""
    names = ["bias", *sorted({name for example in examples for name, value in example.signs.items() if value})]
    truth, weight = (np.array([getattr(one, field) for one in examples], float) for field in ("is_yes", "weight"))
    while True:
        signs = np.array([[1, *(one.signs.get(name, 0) for name in names[1:])] for one in examples], float)
        ridge, fitted = np.diag([0.01] + [3 if ": " in name else 1.5 for name in names[1:]]), np.zeros(len(names))
        for _ in range(12):
            scores = 1 / (1 + np.exp(-signs @ fitted))
            curvature = (signs.T * weight * scores * (1 - scores)) @ signs + ridge
            fitted -= np.linalg.solve(curvature, signs.T @ (weight * (scores - truth)) + ridge @ fitted)
        if not monotone or fitted[1:].min() >= 0:
            return {name: round(float(value), 3) for name, value in zip(names, fitted, strict=True)}
        del names[1 + int(fitted[1:].argmin())]


def cross_validate(examples: list[Example], *, monotone: bool) -> Floats:
    """Each example's score by a model that saw no pair with the same older note."""
    folds = [random.Random(example.pair.older).randrange(FOLDS) for example in examples]
    models = [
        Calibration(0, 0, fit([one for one, at in zip(examples, folds, strict=True) if at != fold], monotone=monotone))
        for fold in range(FOLDS)
    ]
    return np.array([models[fold].score(example.signs) for example, fold in zip(examples, folds, strict=True)])


def find_quantile(examples: list[Example], scores: Iterable[float], label: str, share: float) -> float:
    """Among the pairs with this label, each with its best score. Of the nights, only restatements count."""
    best: dict[Pair, float] = defaultdict(float)
    for example, score in zip(examples, scores, strict=True):
        pair = example.pair
        if pair.label == label and (label == "same" or (pair.trap != "night" and pair.source != HARD)):
            best[pair] = max(best[pair], score)
    return round(float(np.quantile(list(best.values()), share)), 3)


def print_shares(name: str, pairs: list[Pair], said_yes: set[Pair]) -> None:
    written = [pair for pair in pairs if pair.trap != "night" and pair.source != HARD]
    for is_english, language in ((True, "English"), (False, "other")):
        by_label = defaultdict(list)
        for pair in written:
            if pair.is_english == is_english:
                by_label[pair.label].append(pair in said_yes)
        print(
            f"{name:28}{language:9}", *(f"{label} {sum(said)}/{len(said)}" for label, said in sorted(by_label.items()))
        )


def calibrate_merges(pairs: list[Pair], models: Models) -> dict[Name, Calibration]:
    found: dict[Name, Calibration] = {}
    yeses: Counter[tuple[Pair, str, bool]] = Counter()
    for name, examples in list_merges(pairs, models).items():
        scores = cross_validate(examples, monotone=True)
        threshold = find_quantile(examples, scores, "same", REFUSED.get(name, MISSED))
        doubt = find_quantile(examples, scores, "same", DISMISSED)
        found[name] = Calibration(threshold, doubt, fit(examples, monotone=True))
        passed = (example for example, score in zip(examples, scores, strict=True) if score >= threshold)
        yeses.update((one.pair, one.survivor, one.is_yes) for one in passed if one.pair.trap != "swapped")
    merged = [(pair, is_sound) for (pair, _, is_sound), count in yeses.items() if count == 2]
    print_shares("merged", pairs, {pair for pair, _ in merged})
    for pair in dict.fromkeys(pair for pair, is_sound in merged if not is_sound):
        print(f"  a fact could be lost: {pair.older!r} and {pair.newer!r}")
    return found


def calibrate_conflicts(name: str, examples: list[Example], false_alarms: float) -> Calibration:
    scores = cross_validate(examples, monotone=False)
    threshold = find_quantile(examples, scores, "distinct", 1 - false_alarms)
    flagged = {example.pair for example, score in zip(examples, scores, strict=True) if score >= threshold}
    print_shares(name, [example.pair for example in examples], flagged)
    return Calibration(
        threshold, find_quantile(examples, scores, "contradicts", OVERLOOKED), fit(examples, monotone=False)
    )


def calibrate(models: Models) -> dict[Name, Calibration]:
    pairs = read_labelled(models)

    def list_judged(pair: Pair) -> Signs | None:
        judged = disagreement.list_judged_signs(list_contrasts(pair.older, pair.newer), models.likeness, models.judge)
        return judged[1] if judged else None

    def list_unjudged(pair: Pair) -> Signs:
        return disagreement.list_signs(list_contrasts(pair.older, pair.newer)[0], models.likeness)

    def list_by_day(pair: Pair) -> Signs | None:
        return may_replace.list_signs(pair.older, pair.newer, models.likeness(pair.older, pair.newer))

    found = calibrate_merges(pairs, models)
    conflicts: list[tuple[Name, list[Example], float]] = [
        ("conflict", list_conflicts(pairs, list_judged, "contradicts"), FLAGGED),
        ("conflict without the judge", list_conflicts(pairs, list_unjudged, "contradicts"), FLAGGED),
        ("may replace", list_conflicts(pairs, list_by_day, "contradicts", "same", "adds"), NAMED),
    ]
    return found | {name: calibrate_conflicts(name, examples, alarms) for name, examples, alarms in conflicts}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scores", type=Path, help="a file in which the models' answers are kept between runs")
    parser.add_argument("--write", action="store_true", help="replace calibration.json with the result")
    options = parser.parse_args()
    found = calibrate(Models(options.scores))
    for name, one in found.items():
        print(f"{name:28}threshold {one.threshold}, doubt {one.doubt}, {len(one.weights)} weights")
    if options.write:
        text = msgspec.json.format(msgspec.json.encode(found), indent=1)
        Path(calibration.__file__).with_name(calibration.FILE_NAME).write_bytes(text + b"\n")


if __name__ == "__main__":
    main()
