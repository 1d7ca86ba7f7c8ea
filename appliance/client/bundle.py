"""This package as one file that Python runs: commonplace.pyz."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Iterator
from importlib import resources
from typing import Any

PACKAGE = "appliance/client"
MAIN = """\
import sys

if sys.version_info < (3, 9):
    sys.exit("commonplace.pyz needs Python 3.9 or later.")

from appliance.client.cli import main

sys.exit(main())
"""


def build() -> bytes:
    """The same bytes for the same sources, be they in a folder, in a .pyz, or a frozen program's data files."""
    files = {"__main__.py": MAIN.encode(), "appliance/__init__.py": b""}
    files.update(_sources(resources.files(__package__), PACKAGE))
    if f"{PACKAGE}/cli.py" not in files:
        raise FileNotFoundError(f"This program was packaged without the sources in {PACKAGE}. Add them as data files.")
    archive = io.BytesIO()
    archive.write(b"#!/usr/bin/env python3\n")
    with zipfile.ZipFile(archive, "w") as zipped:
        for name in sorted(files):
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o644 << 16
            zipped.writestr(entry, files[name], zipfile.ZIP_DEFLATED)
    return archive.getvalue()


def _sources(folder: Any, prefix: str) -> Iterator[tuple[str, bytes]]:
    for entry in folder.iterdir():
        if entry.is_dir():
            yield from _sources(entry, f"{prefix}/{entry.name}")
        elif entry.name.endswith(".py"):
            yield f"{prefix}/{entry.name}", entry.read_bytes()
