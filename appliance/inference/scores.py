"""What the models answer, in types that load no model."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

LABELS = ("entailment", "neutral", "contradiction")


class Entailment(NamedTuple):
    """How a premise bears on a hypothesis: three probabilities that add up to one."""

    entails: float
    neutral: float
    contradicts: float


class Judging(NamedTuple):
    """The judge, wherever it runs. Both calls may raise `ModelUnavailable`."""

    score: Callable[[str, str], Entailment | None]  # None when the pair is longer than the judge's window
    reads: Callable[[str], bool]  # whether the text is in a language that the judge knows


def read_entailment(labels: Sequence[str], logits: Sequence[float]) -> Entailment:
    """A classifier's answer, whatever the order of its labels."""
    probabilities = dict(zip(labels, softmax(logits), strict=True))
    return Entailment(*(probabilities[label] for label in LABELS))


def softmax(logits: Sequence[float]) -> list[float]:
    """The probabilities that these logits stand for."""
    highest = max(logits)
    weights = [math.exp(logit - highest) for logit in logits]
    total = sum(weights)
    return [weight / total for weight in weights]
