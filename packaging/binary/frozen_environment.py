"""Undoes what PyInstaller's loader puts in the environment."""

import os


def restore() -> None:
    """Other programs must find the system's libraries and not ours, and our own must start afresh."""
    os.environ.pop("LD_LIBRARY_PATH", None)
    if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
        os.environ["LD_LIBRARY_PATH"] = original
    for name in [name for name in os.environ if name.startswith("_PYI_")]:
        del os.environ[name]
