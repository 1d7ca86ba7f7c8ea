"""Long texts that differ in little, shown so that the difference is in view."""

import re

from markupsafe import Markup

from appliance.core.telling_apart import count_same_start
from appliance.web.console.markup import mark_differences

SHORT = 400  # characters; such a text is shown whole
AROUND = 80

_GAP = Markup('<span class="quiet"> […] </span>')


def is_folded(text: str) -> bool:
    return len(text) > SHORT


def show_differences(text: str, other: str) -> Markup:
    """`text` with its own words marked, and without the long stretches that `other` has too."""
    if not is_folded(text):
        return mark_differences(text, other)
    same_start = count_same_start(text, other)
    same_end = count_same_start(text[same_start:][::-1], other[same_start:][::-1])
    start, end = max(0, same_start - AROUND), max(0, same_end - AROUND)
    start = start and max(start, text.find(" ", start, same_start) + 1)
    marked = mark_differences(text[start : len(text) - end], other[start : len(other) - end])
    runs = [Markup(run) for run in re.split(r"(<mark>.*?</mark>)", marked, flags=re.DOTALL)]
    return _GAP * bool(start) + Markup().join(map(_fold, runs)) + _GAP * bool(end)


def _fold(run: Markup) -> Markup:
    words = run.unescape()
    if run.startswith("<mark>") or len(words) <= 3 * AROUND:
        return run
    return Markup("{}{}{}").format(words[:AROUND], _GAP, words[-AROUND:])
