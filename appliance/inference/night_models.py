"""Asking the big models, in the child process. Each child imports this first, so it imports next to nothing itself."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from appliance.core.settings import ModelServerSettings
    from appliance.inference.catalogue import Role


def ask_model(
    role: "Role", source: "Path | ModelServerSettings", threads: int, method: str, arguments: Sequence[object]
) -> object:
    """A model is loaded at its first question, and stays until the process ends."""
    return getattr(_load(role, source, threads), method)(*arguments)


@functools.cache
def _load(role: "Role", source: "Path | ModelServerSettings", threads: int) -> object:
    if not isinstance(source, Path):
        from appliance.inference.model_server import ModelServer

        return ModelServer(source)
    if role == "checker":
        from appliance.inference.checker import Checker

        return Checker(source)
    from appliance.inference.chat import Chat
    from appliance.inference.grader import Grader
    from appliance.inference.judge import Judge

    return {"judge": Judge, "grader": Grader, "advisor": Chat}[role](source, threads=threads)
