"""The owner's console: pages rendered on the server. None of it is loaded before the first visit."""

from collections.abc import Callable

from appliance.dream.service import Dreamer
from appliance.exchange.imports.moving_in import MovingIn
from appliance.librarian.library import Library

ROOT = "/console"


def serves(path: str) -> bool:
    return path in ("/", ROOT) or path.startswith(f"{ROOT}/")


class Console:
    """What every page works with."""

    def __init__(self, library: Library, dreamer: Dreamer) -> None:
        self.library = library
        self.dreamer = dreamer
        self.moving_in = MovingIn(library)
        self.restart: Callable[[], None] | None = None  # set by whoever can stop the server and start it again
        self.flags: dict[str, str | int] = {}  # by setting, what `serve` was given in its place
