"""The process's memory: staying within a cap, and giving back what has been freed."""

import contextlib
import ctypes
import gc
import resource
from collections.abc import Iterator
from pathlib import Path

CGROUPS = Path("/sys/fs/cgroup")
OWN_CGROUP = Path("/proc/self/cgroup")
LEAST_LIMIT = 10**9  # the limit also counts the threads' stacks, which are hardly used
OWN_MAPPING = 1 << 20  # bytes; a buffer so large goes back to the system when it is freed
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def keep_within_cap() -> None:
    """Under systemd's or a container's cap, have an allocation fail before the kernel would kill the server.

    The request that asked for too much is then refused, and the others go on.
    """
    caps = []
    with contextlib.suppress(OSError):
        own = Path(OWN_CGROUP.read_text().rpartition("0::/")[2].strip())
        for group in (own, *own.parents):
            with contextlib.suppress(OSError, ValueError):  # "max" is no cap
                caps.append(int((CGROUPS / group / "memory.max").read_text()))
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    if caps and soft == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_DATA, (max(min(caps), LEAST_LIMIT), hard))


def keep_heap_tight() -> None:
    """By itself glibc gives each thread a heap, and each heap keeps the largest buffers that it has ever held."""
    _tell_glibc("mallopt", _M_ARENA_MAX, 1)  # Python's threads take turns anyway
    _tell_glibc("mallopt", _M_MMAP_THRESHOLD, OWN_MAPPING)
    _tell_glibc("mallopt", _M_TRIM_THRESHOLD, 2 * OWN_MAPPING)  # or each search would shrink and grow the heap


@contextlib.contextmanager
def lasting() -> Iterator[None]:
    """What is made here, such as modules, stays for good, so the collector need not look at it, now or later."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def give_back_memory() -> None:
    """glibc keeps what a big piece of work has freed, unless it is asked."""
    gc.collect()
    _tell_glibc("malloc_trim", 0)


def _tell_glibc(function: str, *arguments: int) -> None:
    with contextlib.suppress(AttributeError):  # another C library
        getattr(ctypes.CDLL(None), function)(*arguments)
