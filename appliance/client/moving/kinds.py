"""Which files are memory, by their names. The box asks here too, so that no client can bring the others."""

from __future__ import annotations

MARKDOWN = (".md", ".markdown")
JSON = (".json", ".jsonl", ".ndjson")

MIRROR = "commonplace"
STATE = ".sync.json"

OWN = ("soul", "identity", "heartbeat", "user", "tools")
_INSTRUCTIONS = ("agents", "claude", "claude.local", "boot", "bootstrap", "skill")


def why_not_memory(path: str) -> str | None:
    """`path` has / between its parts."""
    *folders, name = path.lower().split("/")
    stem, _, suffix = name.rpartition(".")
    first, *others = name.split(".")
    if first.strip() in OWN and (not others or any(f".{one}".startswith(MARKDOWN) for one in others)):  # and backups
        return "It is the agent's own, and stays on its machine."
    if f".{suffix}" in MARKDOWN and stem in _INSTRUCTIONS:
        return "It holds instructions, not memory."
    if name == "dreams.md" or ".dreams" in folders or "/memory/dreaming/" in f"/{path.lower()}":
        return "It is generated, not memory."
    return None
