import subprocess
import sys

import pytest

PROGRAM = """
import mmap, pathlib, sys
from appliance.core import heap
heap.CGROUPS = pathlib.Path(sys.argv[1])
heap.OWN_CGROUP = heap.CGROUPS / "own"
heap.keep_within_cap()
for size in (800_000_000, 1_300_000_000):
    try:
        mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE).close()
        print("fits")
    except OSError:
        print("refused")
"""


@pytest.mark.parametrize(
    ("slice_cap", "service_cap", "large"),
    [("max", "max", "fits"), ("max", 1_200_000_000, "refused"), (200_000_000, 2_000_000_000, "refused")],
)
def test_an_allocation_past_the_tightest_cap_fails(tmp_path, slice_cap, service_cap, large):
    (tmp_path / "system.slice/box.service").mkdir(parents=True)
    (tmp_path / "own").write_text("1:name=systemd:/elsewhere\n0::/system.slice/box.service\n")
    (tmp_path / "system.slice/memory.max").write_text(f"{slice_cap}\n")
    (tmp_path / "system.slice/box.service/memory.max").write_text(f"{service_cap}\n")
    assert subprocess.check_output([sys.executable, "-c", PROGRAM, tmp_path], text=True).split() == ["fits", large]
