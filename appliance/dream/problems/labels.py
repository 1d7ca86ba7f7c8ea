"""What sort of thing a statement says, and how much each of its terms tells about its subject."""

import functools
import itertools
import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from appliance.core.files import digest
from appliance.core.language import is_english
from appliance.dream.classify import embed_parts, embed_text, load_classifier, read_examples
from appliance.dream.models import NightModels
from appliance.dream.problems import EXAMPLES
from appliance.index import words
from appliance.index.statements import find_terms
from appliance.index.vectors import quantize
from appliance.inference.embedder import Embedder
from appliance.inference.scores import softmax
from appliance.librarian.library import Library

VERSION = 2  # raise it when statements are cut, judged or weighed in another way, so that they are read again

# A vector shows a statement's subject more than whether things go well, so the examples' words have a say too.
MEANING_WEIGHT = 4.0
WORDING_WEIGHT = 1.5
PRIOR_EXAMPLES = 3  # a word's odds count as if so many more examples of the usual sorts had it

CENTRE_EXAMPLES = 64
COMMON_TOKEN, RARE_TOKEN = 1000, 150_000  # places in a tokenizer's vocabulary, which lists the commonest first

_centres: dict[str, list[float]] = {}  # by reader


class Judged(NamedTuple):
    odds: dict[str, float]  # the probability of each label
    vector: Sequence[float]


def name_reader(embedder: Embedder) -> str:
    return digest(f"{VERSION} {embedder.fingerprint} ".encode() + EXAMPLES.read_bytes())[:12]


class Sorter:
    """Sorts statements as a file of examples does. For one night. Raises `ModelUnavailable`."""

    def __init__(self, library: Library, models: NightModels, embedder: Embedder, file: Path) -> None:
        self._embedder = embedder
        self._classifier = load_classifier(library, models, file)
        self._examples = read_examples(file)
        self._labels_by_cue: dict[int | str, Counter[str]] = defaultdict(Counter)
        totals: Counter[str] = Counter()
        for example in self._examples:
            for cue in _find_cues(example.text):
                self._labels_by_cue[cue][example.label] += 1
                totals[example.label] += 1
        self._shares = {label: count / totals.total() for label, count in totals.items()}
        self.judge = functools.lru_cache(maxsize=2000)(self._judge)

    def judge_words(self, statement: str) -> dict[str, float]:
        """Each label's probability by the words alone, which costs no embedding."""
        return self._add_words(statement, dict.fromkeys(self._shares, 0))

    def _judge(self, statement: str) -> Judged:
        vectors = embed_parts(self._embedder, "", statement)
        logits = {label: MEANING_WEIGHT * score for label, score in self._classifier.score(vectors).items()}
        return Judged(self._add_words(statement, logits), vectors.text)

    def _add_words(self, statement: str, logits: dict[str, float]) -> dict[str, float]:
        cues = _find_cues(statement)
        weight = WORDING_WEIGHT / math.sqrt(max(len(cues), 4))
        for seen in filter(None, map(self._labels_by_cue.get, cues)):
            for label, share in self._shares.items():
                logits[label] += weight * math.log(seen[label] / share + PRIOR_EXAMPLES)
        return dict(zip(logits, softmax(list(logits.values())), strict=True))


class Labeller(Sorter):
    """Tells troubles, waiting tasks and fixes from all else."""

    def __init__(self, library: Library, models: NightModels, embedder: Embedder) -> None:
        super().__init__(library, models, embedder, EXAMPLES)
        troubles = [example.text for example in self._examples if example.label != "other"]
        if (reader := name_reader(embedder)) not in _centres:
            _centres[reader] = _find_centre(embedder, troubles[:: len(troubles) // CENTRE_EXAMPLES])
        self._centre = _centres[reader]

    def find_subject(self, statement: str) -> bytes:
        """Its vector without what all troubles have in common, or zeros if the embedder cannot read its language."""
        is_read = self._embedder.thresholds.multilingual or is_english(statement)
        pairs = zip(self.judge(statement).vector, self._centre, strict=True)
        return quantize([(value - centre) * is_read for value, centre in pairs])

    def weigh_terms(self, text: str) -> dict[int, float]:
        """From 0 to 1. A word counts for less the commoner it is, in its language or among the examples."""
        weights = {}
        for term, spelling in find_terms(text).items():
            seen = self._labels_by_cue[term].total() if term in self._labels_by_cue else 0
            unusual = min(1, math.log(len(self._examples) / (1 + seen)) / math.log(len(self._examples) / 2))
            weights[term] = self._measure_rarity(spelling) * unusual / math.sqrt(1 + seen / 8)
        return weights

    def _measure_rarity(self, word: str) -> float:
        """The embedder's tokenizer stands in for a list of the common words of every language."""
        tokens = self._embedder.tokenize(word)
        if not word.isascii() and tokens[1:] and tokens[0] < 10:  # a mark for the start of a word, by itself
            tokens = tokens[1:]
        if len(tokens) != 1:
            return 1 if word.isascii() else 0.8
        return min(1, max(0.05, math.log(max(tokens[0], 1) / COMMON_TOKEN) / math.log(RARE_TOKEN / COMMON_TOKEN)))


def _find_cues(text: str) -> set[int | str]:
    """Its terms, signs and single characters, and its pairs of words, which tell "no errors" from "errors"."""
    pieces = words.split(words.fold(text))
    single = (word for word in pieces if len(word) == 1 and not word.isascii())
    pairs = (pair for pair in itertools.pairwise(pieces) if all(len(word) > 1 and word.isalpha() for word in pair))
    return {*find_terms(text), *single, *map(" ".join, pairs)}


def _find_centre(embedder: Embedder, texts: Sequence[str]) -> list[float]:
    return [
        statistics.fmean(values) for values in zip(*(embed_text(embedder, "", text) for text in texts), strict=True)
    ]
