"""When two texts are the same text.

Notes with one normal form merge without any model looking at them, so whatever might carry meaning is kept. Every
pattern stops at the next mark of its own kind, which keeps the time linear.
"""

import re
import unicodedata

_UNSPACED = "\u3001-\u30ff\u3400-\u9fff"  # Chinese and Japanese, where a space between words means nothing
_LOOKALIKES = {
    **{wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)},
    **str.maketrans("‘’“”", "''\"\"", "\u00ad\u200b\ufeff"),
}

_FENCE = re.compile(r"\s*(?:```|~~~)[\w+-]*\s*")
_CODE_SPAN = re.compile(r"(?<!`)`([^`]+)`(?!`)")
# Before a number these marks may be a sign, a comparison or "number". A plus stays: it tells the sides of a diff apart.
_LINE_MARK = re.compile(r"^\s*(?:(?:#{1,6}|>)\s+(?![\s\d$€£.-])|[*•]\s+|-\s+(?![\s\d$€£.]))")
_EMPHASIS = re.compile(
    rf"(?<![^\s(\[\"'{_UNSPACED},:;])"
    r"(?:(\*{2,3})(?=[^\s*/.])([^*]+)(?<![\s/])\1|(\*)(?=\w)([^*]+)(?<![\s/.])\*|(_)(?=\w)([^_]+)(?<!\s)_"
    r"|(__)([^_\s]+\s[^_]+)__)"  # one word between double underscores is a name in a program
    rf"(?![^\s)\]\"'{_UNSPACED},:;!?.]|\.\w)"
)
_CHUNK = re.compile(rf"[^\s{_UNSPACED}]+")
_CASE_MATTERS = re.compile(
    r"[/\\_=]|^--?[A-Za-z]|[$%][A-Za-z]|[A-Za-z]\.[A-Za-z]{2}"  # paths, options, variables and file names
    r"|[a-z][A-Z]"
    r"|(?<![A-Za-z])(?i:[kmgtp]i?b(?:ps|it)?|m(?:w|wh|v|j|hz|pa))$"  # a bit is not a byte, nor milli mega
    r"|\d[mMbB]$"
)
_ACRONYMS_THAT_SPELL_WORDS = frozenset({"US", "IT", "WHO"})
_IDLE_SPACE = re.compile(rf" (?=[{_UNSPACED}])|(?<=[{_UNSPACED}]) |(?<=[{_UNSPACED}][,:;!?]) ")
_FULL_STOP = re.compile(r"(?<=[\w)%])[.。]$")


def normal_form(text: str) -> str:
    """The text without what carries no meaning: letter case, spacing, markup and a last full stop."""
    shouted = text.isupper()
    parts: list[str] = []
    fenced = False
    for line in _standard(text).splitlines():
        if _FENCE.fullmatch(line.strip()):
            fenced = not fenced
        elif fenced:
            parts.append(line.rstrip() + "\n")
        else:
            pieces = _pieces(line)
            pieces[::2] = [_fold_case(prose, shouted=shouted) for prose in pieces[::2]]
            if words := "".join(pieces).split():
                parts.append(_IDLE_SPACE.sub("", " ".join(words)))
    return _FULL_STOP.sub("", " ".join(parts).rstrip())


def without_markup(text: str) -> str:
    """The text as a reader sees it, with its case and its lines."""
    return "\n".join(" ".join("".join(_pieces(line)).split()) for line in _standard(text).splitlines()).strip()


def _standard(text: str) -> str:
    # Not NFKC, which reads 10² as 102.
    return unicodedata.normalize("NFC", text).translate(_LOOKALIKES)


def _pieces(line: str) -> list[str]:
    """Prose and inline code by turns, without their marks."""
    pieces = _CODE_SPAN.split(_LINE_MARK.sub("", line))
    pieces[::2] = [_EMPHASIS.sub(lambda span: span[span.lastindex or 0], prose) for prose in pieces[::2]]
    return pieces


def _fold_case(prose: str, *, shouted: bool) -> str:
    def fold(chunk: re.Match[str]) -> str:
        if chunk[0].isalpha() and chunk[0].islower():  # most words, and quick to tell
            return chunk[0]
        word = chunk[0].strip("()[]\"',;:!?.")
        # A mix of cases and digits is a password or a generated id.
        generated = not word.isupper() and word.isalnum() and any(map(str.isdigit, word))
        if generated or _CASE_MATTERS.search(word) or (word in _ACRONYMS_THAT_SPELL_WORDS and not shouted):
            return chunk[0]
        return chunk[0].lower()  # casefold() would read Maße as Masse

    return _CHUNK.sub(fold, prose)
