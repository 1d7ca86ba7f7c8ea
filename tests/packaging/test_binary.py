"""dist/commonplace in a Debian root that has the essential packages and nothing else."""

import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from appliance.core.settings import ModelSettings
from tests.packaging.shipped import CACHE, DIST, does_the_main_job, eventually, run, serving

pytestmark = pytest.mark.binary

# qemu-x86_64 does not follow an exec: the new program would run on the real CPU. So this script stands where the
# program does, the dream's child starts through it too, and the variables keep the loader from starting itself again.
EMULATING = """#!/bin/sh
exec /emulator/ld-linux-x86-64.so.2 --library-path /emulator /emulator/qemu-x86_64 -cpu Nehalem \\
    -E LD_LIBRARY_PATH=/unpacked -E _PYI_ARCHIVE_FILE=/unpacked/program -E _PYI_PARENT_PROCESS_LEVEL=0 \\
    -E _PYI_APPLICATION_HOME_DIR=/unpacked /unpacked/program "$@"
"""


@pytest.fixture(scope="module")
def root(tmp_path_factory, models):
    debian = CACHE / "bookworm-essential.tar"
    if not debian.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        partial = debian.with_suffix(".partial.tar")
        run("mmdebstrap", "--variant=essential", "bookworm", partial)
        partial.rename(debian)
    folder = tmp_path_factory.mktemp("root")
    run("tar", "-xf", debian, "-C", folder)
    assert not [*folder.glob("usr/bin/python*"), *folder.glob("usr/bin/cc")]
    shutil.copy(DIST / "commonplace", folder)
    (folder / "models").mkdir()
    for model in models.values():
        run("cp", "--preserve=timestamps", model, f"{model}.seal", folder / "models")
    yield folder
    shutil.rmtree(folder)


def inside(root, data):
    jail = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc", f"--root={root}"]
    return [*jail, "env", "-i", "HOME=/root", "PATH=/usr/bin", "COMMONPLACE_MODELS=/models", f"COMMONPLACE_DATA={data}"]


def use(root, program, data):
    """Does the main job, and returns the memory map of the process in which llama.cpp ran."""
    command = [*inside(root, data), program]
    with serving(*command) as url, ThreadPoolExecutor() as pool:
        key = json.loads(run(*command, "key", "add", "tester", "--owner", "--json"))["key"]
        code = json.loads(run(*command, "status", "--json"))["claim_code"]
        job = pool.submit(does_the_main_job, url, key, code)
        mapped = eventually(lambda: map_of_llama(root) or job.done(), "the dream's child", pause=0.03)  # it is brief
        job.result()
    return mapped


def map_of_llama(root):
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "root").readlink() == root:
                mapped = (process / "maps").read_text()
                # The judge's file is mapped while llama.cpp still tries each variant, and the grader's only afterwards.
                if ModelSettings().grader in mapped and "libggml-cpu" in mapped:
                    return mapped
        except OSError:
            continue
    return None


def variants(mapped):
    return set(re.findall(r"libggml-cpu-(\w+)", mapped))


def test_it_does_the_main_job_with_the_best_variant(root):
    has_avx2 = "avx2" in Path("/proc/cpuinfo").read_text()
    assert variants(use(root, "/commonplace", "/native")) in ([{"haswell"}, {"alderlake"}] if has_avx2 else [{"sse42"}])
    assert not list(root.glob("tmp/_MEI*"))


def test_it_does_the_main_job_on_a_nehalem(root):
    with serving(*inside(root, "/unused"), "/commonplace"):
        shutil.copytree(next(root.glob("tmp/_MEI*")), root / "unpacked", symlinks=True)
    program = root / "unpacked/commonplace"
    program.rename(root / "unpacked/program")
    program.write_text(EMULATING)
    program.chmod(0o755)
    qemu = shutil.which("qemu-x86_64")
    (root / "emulator").mkdir()
    for file in [qemu, *re.findall(r"(/\S+) \(", run("ldd", qemu))]:
        shutil.copy(file, root / "emulator")
    mapped = use(root, "/unpacked/commonplace", "/emulated")
    assert "qemu-x86_64" in mapped
    assert variants(mapped) == {"sse42"}


def test_it_holds_every_module_of_the_package():
    from PyInstaller.archive.readers import CArchiveReader

    names = CArchiveReader(str(DIST / "commonplace")).extract("commonplace")
    package = Path(sys.modules["appliance"].__file__).parent
    modules = [file.relative_to(package.parent).with_suffix("") for file in package.rglob("[!_]*.py")]
    assert [module for module in modules if ".".join(module.parts).encode() not in names] == []


def test_it_is_small_and_carries_its_licences(root):
    assert (DIST / "commonplace").stat().st_size <= 60_000_000
    licences = run(*inside(root, "/unused"), "/commonplace", "licences")
    for holder in ("The ggml authors", "Python Software Foundation", "NumPy Developers", "hnswlib", "sqlite-vec"):
        assert holder in licences


def test_other_programs_do_not_get_its_libraries(tmp_path):
    env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "COMMONPLACE_DATA": str(tmp_path / "data")}
    run(DIST / "commonplace", "status", env=env)
    seen = run(DIST / "commonplace", "job", "run", "probe", "--", "env", env=env | {"LD_LIBRARY_PATH": "/own"})
    assert "LD_LIBRARY_PATH=/own\n" in seen
    assert "_MEI" not in seen


def test_install_names_the_way_on_a_system_without_systemd(root):
    done = subprocess.run([*inside(root, "/unused"), "/commonplace", "install"], capture_output=True, text=True)
    assert (done.returncode, "no systemd" in done.stderr) == (1, True)
    assert not (root / "opt/commonplace").exists()
