"""Turning a file's bytes into text."""

import codecs


def decode(data: bytes) -> tuple[str, str | None]:
    """The text, and a warning if its encoding had to be assumed."""
    try:
        return data.decode("utf-16" if data[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8-sig"), None
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace"), "It is not UTF-8, so it was read as Windows-1252. Save it as UTF-8."
