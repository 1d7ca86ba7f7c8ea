"""The process's memory: staying within a cap, and giving back what has been freed."""

import contextlib
import gc
import resource
from pathlib import Path

CGROUPS = Path("/sys/fs/cgroup")
OWN_CGROUP = Path("/proc/self/cgroup")
LEAST_LIMIT = 10**9  # the limit also counts the threads' stacks, which are hardly used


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


def give_back_memory() -> None:
    """glibc keeps what a big piece of work has freed, unless it is asked. Other C libraries have no such call."""
    import ctypes

    gc.collect()
    with contextlib.suppress(AttributeError):
        ctypes.CDLL(None).malloc_trim(0)
