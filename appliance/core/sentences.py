"""Cutting text into sentences, in any script. In doubt it does not cut: half a sentence may say something else."""

import re
from collections.abc import Iterator

# These need no space after them: Chinese, Japanese, Devanagari, Arabic, Urdu, Armenian, Ethiopic, Burmese and Khmer.
_OWN_STOPS = "。｡！？।॥؟۔։።፧။។"
_END = re.compile(
    rf"(?<![.!?])(?P<stop>[.!?]+)[\"'”’“»«)\]*_]*(?:\s+|(?=[\u3040-\u9fff]))"
    rf"|(?P<own_stop>[{_OWN_STOPS}]+)[”’」』）)】》]*(?:\*\*(?=\s))?\s*"
    r"|\n\s*"
)
# What a full stop may follow within a sentence: an initial, a short form, a day in German, or the number of an item.
_SHORT_FORM = re.compile(
    r"(?:(?<![\w°/-])(?:[A-ZА-Я]|(?:[^\W\d]\.)+[^\W\d]|Mrs?|Ms|Dr|Prof|St|Nr|vs|approx|incl|excl|ca|bzw|ggf|inkl)"
    r"|\b(?:am|zum|vom|ab|de[mnr]|jeden|Am) \d\d?|^[\s#>*-]*\d{1,3})$"
)
_BEFORE_A_NUMBER = re.compile(r"\b[A-Z][a-z]{1,2}$")  # as in "No. 5" and "Mar. 3"
_PAIRS = ("()", "（）", "「」", "『』")
_LONGEST_ASIDE = 500  # characters; beyond it a bracket was just never closed


def split_sentences(text: str) -> list[str]:
    """Each without the space around it. A line's end ends a sentence too, unless the line was only wrapped."""
    return [sentence for piece in cut_at_sentences(text) if (sentence := piece.strip())]


def cut_at_sentences(text: str) -> Iterator[str]:
    """The sentences with the space that follows each, so that together they are the text."""
    start = 0
    for end in _END.finditer(text):
        if end.end() < len(text) and _is_an_end(text, start, end):
            yield text[start : end.end()]
            start = end.end()
    if text:
        yield text[start:]


def _is_an_end(text: str, start: int, end: re.Match[str]) -> bool:
    before, following = text[max(start, end.start() - _LONGEST_ASIDE) : end.start()], text[end.end()]
    if "\n" in end[0]:
        is_wrapped = end.lastgroup is None and end[0].count("\n") == 1 and following.islower()
        return not is_wrapped
    said = before + end[0]
    is_aside = said.count("`") % 2 or any(said.count(pair[0]) > said.count(pair[1]) for pair in _PAIRS)
    if is_aside and len(before) < _LONGEST_ASIDE:
        return False
    if end["own_stop"]:
        return not end[0].endswith(("」", "』"))  # Japanese goes on after a quotation
    is_short = _SHORT_FORM.search(before[-16:]) or (following.isdigit() and _BEFORE_A_NUMBER.search(before[-4:]))
    return not (following.islower() or (end["stop"] == "." and is_short))
