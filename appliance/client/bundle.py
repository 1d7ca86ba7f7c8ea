"""This package as one file that Python runs: commonplace.pyz."""

from __future__ import annotations

import functools
import importlib.util
import io
import marshal
import zipfile
from collections.abc import Iterator
from importlib import resources
from typing import Any

PACKAGE = "appliance/client"
MAIN = """\
import sys

if sys.version_info < (3, 9):
    sys.exit("commonplace.pyz needs Python 3.9 or later.")

from appliance.client.launch import main

sys.exit(main())
"""


@functools.cache
def build() -> bytes:
    """The same bytes for the same sources, be they in a folder, in a .pyz, or a frozen program's data files.

    Python keeps no bytecode for an archive, so this one brings its own. Any other version of Python passes that over.
    """
    files = {"__main__.py": MAIN.encode(), "appliance/__init__.py": b""}
    files.update(_sources(resources.files(__package__), PACKAGE))
    if f"{PACKAGE}/cli.py" not in files:
        raise FileNotFoundError(f"This program was packaged without the sources in {PACKAGE}. Add them as data files.")
    for name in [name for name in files if name.endswith(".py")]:
        files[f"{name}c"] = _compile(name, files[name], files.get(f"{name}c", b""))
    archive = io.BytesIO()
    archive.write(b"#!/usr/bin/env python3\n")
    with zipfile.ZipFile(archive, "w") as zipped:
        for name in sorted(files):
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o644 << 16
            zipped.writestr(entry, files[name], zipfile.ZIP_DEFLATED)
    return archive.getvalue()


def _compile(name: str, source: bytes, earlier: bytes) -> bytes:
    """A .pyc of the kind that is not compared with its source (PEP 552). An archive may have the right one already."""
    header = importlib.util.MAGIC_NUMBER + (1).to_bytes(4, "little") + importlib.util.source_hash(source)
    if earlier.startswith(header):
        return earlier
    code = compile(source, name, "exec", dont_inherit=True)
    return header + marshal.dumps(code, 2)  # in later versions of the format, the bytes vary from run to run


def _sources(folder: Any, prefix: str) -> Iterator[tuple[str, bytes]]:
    for entry in folder.iterdir():
        if entry.is_dir() and entry.name != "__pycache__":
            yield from _sources(entry, f"{prefix}/{entry.name}")
        elif entry.name.endswith((".py", ".pyc", ".js")):
            yield f"{prefix}/{entry.name}", entry.read_bytes()
