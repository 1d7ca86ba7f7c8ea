"""Offering the night model: to which boxes, and at what cost."""

import os

from appliance.core.settings import Settings
from appliance.inference import cache
from appliance.inference.catalogue import NIGHT_MODEL, Model, catalogue, list_with_companions

LEAST_MEMORY = 3_400_000_000  # bytes; what firmware, graphics and the kernel may leave of 4 GB
PURPOSE = "It merges notes and finds conflicts in more languages, checks what a dream does, and sums up problems."


def measure_memory() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def find_offer(settings: Settings) -> Model | None:
    """The recommended night model, if the box has room for it and the owner has neither fetched it nor chosen."""
    is_settled = settings.models.advisor or settings.model_server.url or cache.locate("advisor", NIGHT_MODEL)
    if is_settled or measure_memory() < LEAST_MEMORY:
        return None
    return next(model for model in catalogue(everything=True) if model.name == NIGHT_MODEL)


def word_offer(settings: Settings) -> list[str]:
    """The offer as lines for a terminal, or none."""
    if not (model := find_offer(settings)):
        return []
    return [
        f"This box has room for the optional night model. {PURPOSE}",
        describe_cost(model),
        f"To fetch it: commonplace models pull {model.name}",
    ]


def describe_cost(model: Model) -> str:
    """What an optional model takes, to be said before it is fetched."""
    download = f"It is a download of {_size(sum(one.download_size for one in list_with_companions(model)))}."
    if not model.measured:
        return download + " It has not been measured as a night model, and is not recommended." * (
            model.role == "advisor"
        )
    disk, memory = model.measured.disk, model.measured.memory
    cost = (
        f"{download} It needs {_size(model.download_size + disk)} of disk while it is converted, and {_size(disk)} "
        f"afterwards. With it a dream takes about {_size(memory)} of RAM."
    )
    if measure_memory() < LEAST_MEMORY:
        return f"{cost} This box has only {_size(measure_memory())}, and 4 GB are recommended."
    return cost


def _size(count: int) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB"
