"""Giving freed memory back to the system."""

import contextlib
import gc


def give_back_memory() -> None:
    """glibc keeps what a big piece of work has freed, unless it is asked. Other C libraries have no such call."""
    import ctypes

    gc.collect()
    with contextlib.suppress(AttributeError):
        ctypes.CDLL(None).malloc_trim(0)
