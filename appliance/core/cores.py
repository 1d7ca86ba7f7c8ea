"""How many cores there are to work on, and who comes first on them."""

import os
import sys


def count_cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def lower_priority() -> None:
    """Of the calling thread. Elsewhere than on Linux it would be that of the whole process."""
    if sys.platform == "linux":
        os.nice(5)
