"""Choosing the threads and the quantization of the dream's models, from their times on this box."""

import contextlib
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from appliance.core.settings import ModelSettings
from appliance.core.settings_file import change_settings
from appliance.inference import cache
from appliance.inference.catalogue import SHRUNK, Model, Role
from appliance.inference.child import Child
from appliance.inference.pull import pull
from appliance.measuring import models

WORTH_A_CORE = 1.3  # a further thread must make the models this much faster,
WORTH_FOUR_BITS = 1.5  # and the less exact model this much, which with AVX2 it is not
ROLES: tuple[Role, ...] = ("judge", "grader")


@dataclass(frozen=True)
class Quantized:
    """One model's time for a pair of notes at each precision, and the setting that follows."""

    q8_0_ms: float
    q4_0_ms: float
    best: str


def best_threads(milliseconds: dict[int, float], cores: int) -> int:
    """The most threads that still pay, leaving one core to the agents."""
    best = 1
    for count in sorted(milliseconds):
        if count < cores and milliseconds[best] >= WORTH_A_CORE * milliseconds[count]:
            best = count
    return best


def compare_quantizations(settings: ModelSettings, threads: int) -> dict[Role, Quantized]:
    """A model file of the owner's own is left as it is."""
    compared = {}
    for role in ROLES:
        chosen = cache.resolve(role, getattr(settings, role))
        if isinstance(chosen, Model):
            path = cache.converted_path(chosen.copy_of or chosen)
            exact = in_child(models.verdict_ms, role, path, threads)
            shrunk = in_child(models.shrunk_verdict_ms, role, path, threads)
            compared[role] = Quantized(exact, shrunk, chosen.name + SHRUNK * (exact >= WORTH_FOUR_BITS * shrunk))
    return compared


def save(data: Path, settings: ModelSettings, threads: int, compared: dict[Role, Quantized]) -> None:
    """The 4-bit copies are made first, so that no dream finds its model missing."""
    changes: dict[str, Any] = {"dream.threads": threads}
    for role, quantized in compared.items():
        if isinstance(model := cache.resolve(role, quantized.best), Model) and model.copy_of:
            pull(model, lambda _: None)
        changes[f"models.{role}"] = quantized.best
    if "grader" in compared and settings.advisor == settings.grader:
        changes["models.advisor"] = compared["grader"].best
    change_settings(data, changes)


def in_child(function: Callable[..., Any], *arguments: object) -> Any:
    with contextlib.closing(Child(threading.Event())) as child:
        return child.call(function, *arguments)
