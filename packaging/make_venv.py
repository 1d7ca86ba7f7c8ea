"""Build `.venv/` from the lock file, compiling llama.cpp and hnswlib at most once for each machine.

`--portable FOLDER` builds the binary's environment there instead.
Standard library only: this runs before anything is installed.
"""

import hashlib
import importlib.util
import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
LEAN = ROOT / "packaging" / "llama-lean.cmake"
PORTABLE = ROOT / "packaging" / "llama-portable.cmake"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "commonplace" / "wheels"

# Packages that publish no wheel, with the CMake flags for each.
COMPILED = {
    "hnswlib": "",
    "llama-cpp-python": "-DLLAVA_BUILD=OFF -DLLAMA_OPENSSL=OFF -DGGML_OPENMP=OFF",
}
ANY_CPU = "-DGGML_NATIVE=OFF -DGGML_BACKEND_DL=ON -DGGML_CPU_ALL_VARIANTS=ON -DCMAKE_INSTALL_BINDIR=llama_cpp/lib"


def pip(venv: Path) -> "list[str]":
    return [str(venv / "bin" / "python"), "-m", "pip", "--disable-pip-version-check"]


def missing_prerequisites() -> list[str]:
    missing = []
    if sys.version_info < (3, 11):  # noqa: UP036 (an older Python must get this message)
        missing.append(f"Python 3.11 or newer (this is {platform.python_version()}); run: make PYTHON=python3.11")
    if importlib.util.find_spec("ensurepip") is None:
        missing.append("Python's venv module (Debian: apt install python3-venv)")
    if not (Path(sysconfig.get_path("include")) / "Python.h").exists():
        missing.append("Python's C headers (Debian: apt install python3-dev)")
    if not shutil.which((os.environ.get("CXX") or "c++").split()[0]):
        missing.append("a C++ compiler (Debian: apt install g++; macOS: xcode-select --install)")
    return missing


def locked_requirements() -> "dict[str, str]":
    """The lock file's entries, each with its hashes, grouped by package name."""
    entries: dict[str, str] = {}
    for entry in re.split(r"\n(?=\w)", (ROOT / "requirements.lock").read_text()):
        name = entry.partition("==")[0]
        entries[name] = entries.get(name, "") + entry + "\n"
    return entries


def cpu_features() -> str:
    """Both packages compile for this very CPU, so a wheel from another one must not be reused."""
    cpuinfo = Path("/proc/cpuinfo")
    found = re.search(r"^(?:flags|Features).*", cpuinfo.read_text(), re.MULTILINE) if cpuinfo.exists() else None
    return found[0] if found else platform.processor()


def run_step(title: str, command: "list[str]", env: "dict[str, str] | None" = None) -> None:
    """Run a command quietly, reporting a build's progress as it goes, and its whole output only if it fails."""
    print(title, flush=True)
    output, started, shown = [], time.monotonic(), 0
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        for line in process.stdout or ():
            output.append(line)
            step = re.match(r"\s*\[ *(\d+)(?:/(\d+)|%)\]", line)  # Ninja's [12/80] or make's [ 15%]
            percent = 100 * int(step[1]) // int(step[2] or 100) if step else 0
            if percent >= shown + 5:
                shown = percent
                print(f"  {percent:3d}%  {time.monotonic() - started:4.0f} s", flush=True)
    if process.returncode:
        sys.exit("".join(output[-60:]) + f"\nFailed: {title}. Mend the cause above, then run make again.")


def compiled_wheel(venv: Path, name: str, requirement: str, scratch: Path, *, portable: bool) -> Path:
    flags = f"{COMPILED[name]} {ANY_CPU if portable else os.environ.get('CMAKE_ARGS', '')}"
    cmake = LEAN.read_text() + (PORTABLE.read_text() if portable else "")
    recipe = [requirement, flags, cmake, sysconfig.get_config_var("SOABI"), "" if portable else cpu_features()]
    folder = CACHE / f"{name}-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:16]}"
    if not any(folder.glob("*.whl")):
        (scratch / "one.txt").write_text(requirement)
        hook = scratch / "hook.cmake"  # CMAKE_ARGS is split at spaces, which the checkout's path may hold
        hook.write_text(cmake)
        env = {
            "CMAKE_BUILD_PARALLEL_LEVEL": str(os.cpu_count() or 1),
            **os.environ,
            **({"HNSWLIB_NO_NATIVE": "1"} if portable else {}),
            "CMAKE_ARGS": f"{flags} -DCMAKE_PROJECT_llama.cpp_INCLUDE={hook}",
        }
        command = ["wheel", "-v", "--no-deps", "--no-cache-dir", "--require-hashes", "-r", str(scratch / "one.txt")]
        run_step(f"Compiling {name}, once for this machine", [*pip(venv), *command, "-w", str(scratch / name)], env)
        folder.mkdir(parents=True, exist_ok=True)
        built = next((scratch / name).glob("*.whl"))
        Path(shutil.copy(built, folder / f"{os.getpid()}.partial")).rename(folder / built.name)
    return next(folder.glob("*.whl"))


def build(venv: Path, *, portable: bool) -> None:
    """Make an environment with every locked package. A portable one runs on any x86-64-v2 CPU, not only on this one."""
    missing = missing_prerequisites()
    if missing:
        sys.exit("\n".join(f"Missing: {what}" for what in missing))
    run_step(f"Creating {venv}", [sys.executable, "-m", "venv", str(venv)])
    locked = locked_requirements()
    install = [*pip(venv), "install", "--no-deps"]
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        ready_made = scratch / "ready-made.txt"
        ready_made.write_text("".join(entry for name, entry in locked.items() if name not in COMPILED))
        run_step("Installing the locked packages", [*install, "--require-hashes", "-r", str(ready_made)])
        wheels = [str(compiled_wheel(venv, name, locked[name], scratch, portable=portable)) for name in COMPILED]
    run_step("Installing the compiled packages", [*install, "--force-reinstall", *wheels])


def main() -> None:
    if sys.argv[1:2] == ["--portable"]:
        build(Path(sys.argv[2]), portable=True)
    else:
        build(VENV, portable=False)
        editable = ["install", "--no-deps", "--no-build-isolation", "--editable", str(ROOT)]
        run_step("Installing commonplace", [*pip(VENV), *editable])


if __name__ == "__main__":
    main()
