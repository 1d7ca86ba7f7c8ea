"""Finding notes by what they are, as opposed to what they say, which is the work of `search`."""

from appliance.index.lookup.alike import (
    find_exact_duplicates,
    find_named,
    find_same_title,
    list_title_clashes,
    with_body,
)
from appliance.index.lookup.notes import get, holds_any, in_file, list_quarantined, list_screened, with_triggers
from appliance.index.lookup.pages import count_by_place, cursor_at, find_places, iterate, list_page
from appliance.index.lookup.successors import last_successor, merged_into, predecessors
from appliance.index.scope import Filter

__all__ = [
    "Filter",
    "count_by_place",
    "cursor_at",
    "find_exact_duplicates",
    "find_named",
    "find_places",
    "find_same_title",
    "get",
    "holds_any",
    "in_file",
    "iterate",
    "last_successor",
    "list_page",
    "list_quarantined",
    "list_screened",
    "list_title_clashes",
    "merged_into",
    "predecessors",
    "with_body",
    "with_triggers",
]
