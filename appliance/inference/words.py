"""BERT's rules for cutting text into words, as llama.cpp applies them. They are here as Python has Unicode's tables."""

import string
import unicodedata

_REMEMBERED = 4096  # characters; text that holds all of Unicode must not grow the table
_SPACES = frozenset("\t\n\v\f\r\x85")  # besides the separators
_IDEOGRAPHS = (
    (0x3400, 0x4DBF),
    (0x4E00, 0x9FFF),
    (0xF900, 0xFAFF),
    (0x20000, 0x2A6DF),
    (0x2A700, 0x2B81F),
    (0x2B920, 0x2CEAF),
    (0x2F800, 0x2FA1F),
)


class WordRules(dict[int, str]):
    """A table for `str.translate` that normalises text and leaves spaces between its words. It fills as it is used."""

    def __init__(self, *, lowercase: bool, strip_accents: bool) -> None:
        self._lowercase = lowercase
        self._strip_accents = strip_accents

    def __missing__(self, code: int) -> str:
        parts = unicodedata.normalize("NFD", chr(code)) if self._strip_accents else chr(code)
        spelling = "".join(map(self._respell, parts))
        if len(self) < _REMEMBERED:
            self[code] = spelling
        return spelling

    def _respell(self, character: str) -> str:
        category = unicodedata.category(character)
        if category[0] == "Z" or character in _SPACES:
            return " "
        if category == "Cs":
            return " ? "  # half of a surrogate pair has no UTF-8
        if category in ("Cc", "Cf", "Co") or character == "\ufffd" or (self._strip_accents and category[0] == "M"):
            return ""
        if self._lowercase:
            character = character.lower()[0]
        ideograph = any(first <= ord(character) <= last for first, last in _IDEOGRAPHS)
        return f" {character} " if ideograph or category[0] == "P" or character in string.punctuation else character
