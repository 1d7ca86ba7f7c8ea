"""Small logistic models that turn what is known about two texts into a probability.

Their weights and thresholds are in calibration.json, which `python -m bench.calibrate` fits to labelled pairs.
"""

import functools
import math
from collections.abc import Mapping
from importlib import resources
from typing import Literal

import msgspec

Name = Literal["merge", "audit", "audit of a shuffle", "conflict", "conflict without the judge", "may replace"]
Signs = Mapping[str, float]

FILE_NAME = "calibration.json"
_SUREST = 0.999


class Calibration(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    threshold: float  # a score from here up is a yes
    doubt: float  # a score below this is a clear no
    weights: dict[str, float]

    def score(self, signs: Signs) -> float:
        total = self.weights["bias"] + sum(self.weights.get(name, 0.0) * value for name, value in signs.items())
        return 0.5 + math.tanh(total / 2) / 2


def load_calibration(name: Name) -> Calibration:
    return _load_all()[name]


def weigh_odds(probability: float) -> float:
    """A model's probability as a sign: its log odds, brought to about -2 to 2."""
    bounded = min(max(probability, 1 - _SUREST), _SUREST)
    return math.log(bounded / (1 - bounded)) / 3


@functools.cache
def _load_all() -> dict[Name, Calibration]:
    text = resources.files("appliance.inference").joinpath(FILE_NAME).read_bytes()
    return msgspec.json.decode(text, type=dict[Name, Calibration])
