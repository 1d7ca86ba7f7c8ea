"""Whether what the server prints is kept in systemd's journal, which is no place for a secret."""

import os


def prints_to_journal() -> bool:
    """A desktop's terminal inherits the variable too, so it counts only where it names our own standard output."""
    if not (stream := os.environ.get("JOURNAL_STREAM")):
        return False
    output = os.fstat(1)
    return stream == f"{output.st_dev}:{output.st_ino}"
