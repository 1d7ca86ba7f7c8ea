"""A text as a row of words, names, values and identifiers."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from appliance.core.language import SMALL_WORDS, words
from appliance.core.text import normal_form, without_markup
from appliance.core.wording.dates import DATE_OPENINGS, read_date, read_time
from appliance.core.wording.numbers import AMOUNT_OPENINGS, ORDINALS, read_amount

Sort = Literal["stop", "small", "word", "negation", "name", "number", "date", "identifier"]


class Token(NamedTuple):
    sort: Sort
    key: str  # equal for two spellings of one thing
    text: str  # as written
    start: int  # in the text as `make_plain` gives it
    digits: str = ""  # the bare number in it: "5" of "5 days", "5th", "fifth" and "05:00"

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_value(self) -> bool:
        """Whether it is a number, date, identifier or name, which a restatement has to keep."""
        return self.sort in ("name", "number", "date", "identifier")

    @property
    def has_content(self) -> bool:
        return self.sort == "word" or self.is_value


_NEGATIONS = words(
    """not no never none nobody nothing nowhere neither nor without cannot nicht kein keine keinen keinem keiner nie
    niemals ohne pas jamais sans nunca não niet geen не нет 不 没 未 无 無 非 别 勿"""
)
_LIMIT = re.compile(r"(?i:not?) (?:more|less|fewer|\w+er) than\b")  # "no later than" negates nothing
_JAPANESE_NEGATION = re.compile("ない|ません|なかっ|なく|なし|ず$")
# These may stand for a number, and are as often used for something else.
_COUNTS = {word: str(count) for word, count in ORDINALS.items() if count <= 10}
_COUNTS |= {"one": "1", "一": "1", "single": "1", "once": "1", "twice": "2", "both": "2", "dozen": "12"}
_COUNTS |= {"half": "50", "quarter": "25"}  # in percent
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_LONGEST_IDENTIFIER = 200  # a longer one is read in pieces
_CHUNK = re.compile(rf"[^\s,;()\[\]\"“”—–、。{_UNSPACED}]+")
_IDENTIFIER = re.compile(r"[\d_@\\=^*]|^[/~.$#]+\w|^--?\w|\w/\w+/|[^\W\d]{2}\.\w\w|\w\.\w{2}|\w[+#]+$|::")
_VERSION_MARK = re.compile(r"^v(?=\d+\.\d+\.)")
_ASSIGNED = re.compile(r"[a-z]+=(?=\w)")  # "owner=Ana" is two words, and "LOG_LEVEL=debug" is one setting
# Chinese and Japanese have no spaces, so each ideograph counts as a word, and so does each run of one kana script.
_WORD = re.compile(
    rf"[\u3040-\u309f]+|[\u30a0-\u30fa\u30fc]+|[^\W\d_{_UNSPACED}]+(?:'(?:t|s|re|ve|ll|m|d)\b)?"
    r"|\[[ xX]\]|~~|->|[<>!]=|\S"
)
_PLAIN_WORD = re.compile(r"[A-Za-z]+(?=[.,:;]?(?:\s|$))")
_OPENING = re.compile(f"{DATE_OPENINGS}|{AMOUNT_OPENINGS}", re.IGNORECASE)
_LIST_NUMBER = re.compile(r"^\d\d?[.)] (?=\D)", re.MULTILINE)
_TYPED_QUOTE = re.compile(r"(?<!`)``(?!`)|''")
_SILENT = frozenset("\"'`[]-*_•/\\#…・\ufe0f")
_SENTENCE_END = frozenset(".!?:\n。")
_STOPS = _SENTENCE_END | {*",;()–—、=&+", "->"}
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|(?<!s)s|ly|e|y|ie[sd])$")


def make_plain(text: str) -> str:
    return _LIST_NUMBER.sub("", without_markup(_TYPED_QUOTE.sub('"', text)))


@lru_cache(maxsize=256)
def tokenize(plain: str) -> tuple[Token, ...]:
    return tuple(_scan(plain))


def find_content(text: str) -> frozenset[str]:
    """The keys of the words and values."""
    return frozenset(token.key for token in tokenize(make_plain(text)) if token.has_content)


def _scan(text: str) -> Iterator[Token]:
    at, opening, shouted = 0, True, text.isupper()
    while at < len(text):
        if text[at] == " ":
            at += 1
        elif _may_be_value(text, at) and (values := _read_value(text, at)):
            yield from values
            at, opening = values[0].end, False
        else:
            word = found[0] if (found := _WORD.match(text, at)) else text[at]
            if word in _STOPS:
                yield Token("stop", ",", word, at)
                opening = opening or word in _SENTENCE_END
            elif limit := _LIMIT.match(text, at):
                word = limit[0]
                yield Token("word", word.partition(" ")[2], word, at)
            elif word not in _SILENT and not word.isspace():
                yield _read_word(word, at, capital_counts=not (shouted or (opening and word == word.capitalize())))
                opening = False
            at += len(word)


def _may_be_value(text: str, at: int) -> bool:
    """A quick no for most words, which would otherwise be tried against some thirty patterns."""
    return not (plain := _PLAIN_WORD.match(text, at)) or bool(_OPENING.fullmatch(plain[0]))


def _read_value(text: str, at: int) -> list[Token]:
    if text[at] in "-./" and text[at - 1 : at].isascii() and text[at - 1 : at].isalnum():
        return []
    if date := read_date(text, at):
        return [Token("number" if key.isdigit() else "date", key, text[at : date[1]], at) for key in date[0]]
    if time := read_time(text, at):
        hours, minute, end = time
        key = " or ".join(f"time {hour}:{minute:02}" for hour in hours)
        return [Token("date", key, text[at:end], at, "" if minute else str(hours[0]))]
    if (amount := read_amount(text, at)) and text[at : amount.end].lower() not in _COUNTS:
        return [Token("number", amount.measure, text[at : amount.end], at, amount.number)]
    chunk = _CHUNK.match(text, at, at + _LONGEST_IDENTIFIER)
    written = chunk[0].rstrip(".:!?'`").removesuffix("'s") if chunk and not _ASSIGNED.match(text, at) else ""
    if written[:1] not in ("'", "`", "=", ":") and _IDENTIFIER.search(written):
        return [Token("identifier", normal_form(_VERSION_MARK.sub("", written)), written, at)]
    return []


def _read_word(text: str, at: int, *, capital_counts: bool) -> Token:
    word, _, suffix = text.partition("'")
    lower = word.lower()
    is_kana = "\u3040" <= text[0] <= "\u309f"
    if lower in _NEGATIONS or suffix == "t" or (is_kana and _JAPANESE_NEGATION.search(text)):
        return Token("negation", "-", text, at)
    if not word[0].isalpha():
        return Token("identifier", lower, text, at)  # a sign, an emoji or a check box
    if lower in _COUNTS:
        return Token("word", lower, text, at, _COUNTS[lower])
    if capital_counts and word != lower and word != "I" and (word.isupper() or lower not in SMALL_WORDS):
        return Token("name", word if lower in SMALL_WORDS else _stem(lower), text, at)
    if is_kana or lower in SMALL_WORDS:
        return Token("small", lower, text, at)
    return Token("word", _stem(lower), text, at)


@lru_cache(maxsize=1024)
def _stem(word: str) -> str:
    return re.sub(r"(?<=\w\w)(\w)\1$", r"\1", _ENDING.sub("", word))
