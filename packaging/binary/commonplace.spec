# One file that holds a whole program folder. Run by hand, it unpacks the folder and runs the program in it.
# `commonplace install` keeps the folder, so an installed box never unpacks, and a child process starts at once.

import sys
from pathlib import Path

from PyInstaller.building.utils import process_collected_binary
from PyInstaller.utils.hooks import collect_submodules, copy_metadata, get_package_paths

HERE = Path(SPECPATH)
sys.path.insert(0, SPECPATH)
import licences

# Development tools, and what dependencies import only for features that are not used here.
EXCLUDED = """
    _pytest curses faker greenlet hypothesis litestar.cli mcp mypy pip pkg_resources playwright polyfactory
    pydantic.mypy pydantic.v1.mypy pygments pytest readline rich setuptools tkinter watchfiles
""".split()


def folder_of(package):
    return Path(get_package_paths(package)[1])


SITE = folder_of("appliance").parent


def kept_in_place(files):
    return [(str(file), str(file.parent.relative_to(SITE))) for file in files]


ours = [file for file in folder_of("appliance").rglob("*") if file.is_file() and "__pycache__" not in file.parts]
client = folder_of("appliance") / "client"  # its sources are served as commonplace.pyz
data = [file for file in ours if file.suffix not in (".py", ".pyi", ".so") or file.is_relative_to(client)]
# python-multipart's stand-in package hides Litestar's multipart.py, and then looks for that as a file.
data.append(SITE / "multipart.py")
ask_about_themselves = ("httpcore2", "httpx2", "litestar", "opentelemetry-api")

program = Analysis(
    [str(HERE / "program.py")],
    binaries=kept_in_place([folder_of("sqlite_vec") / "vec0.so"]),
    datas=kept_in_place(data) + [entry for name in ask_about_themselves for entry in copy_metadata(name)],
    hiddenimports=[
        *(".".join(file.relative_to(SITE).with_suffix("").parts) for file in ours if file.match("[!_]*.py")),
        *collect_submodules("apsw", lambda name: not name.startswith("apsw.tests")),
        "wsgiref.headers",  # for multipart.py
    ],
    excludes=EXCLUDED,
)
opener = Analysis([str(HERE / "unpacked.py")], excludes=EXCLUDED)

# The wheel has each of llama.cpp's libraries under three names. These are the ones that get asked for.
llama = folder_of("llama_cpp") / "lib"
libraries = [llama / "libllama.so", *llama.glob("libggml*.so.?"), *llama.glob("libggml-cpu-*.so")]
program.binaries += [(str(file.relative_to(SITE)), str(file), "BINARY") for file in libraries]

notices = Path(DISTPATH) / "LICENCES.txt"
contents = program.pure + program.scripts + program.binaries + program.datas
notices.write_text(licences.gathered(source for _, source, _ in contents if source))

launcher = EXE(PYZ(program.pure), program.scripts, exclude_binaries=True, contents_directory=".", name="program")
# The build machine's own libraries carry debugging symbols. Those of NumPy's wheel break when stripped.
binaries = [
    (name, process_collected_binary(source, name, use_strip=True), kind)
    if kind != "SYMLINK" and not name.startswith("numpy") else (name, source, kind)
    for name, source, kind in program.binaries
]
EXE(
    PYZ(opener.pure),
    opener.scripts,
    binaries,
    program.datas,
    [("commonplace", launcher.name, "BINARY"), (notices.name, str(notices), "DATA")],
    name="commonplace",
)
