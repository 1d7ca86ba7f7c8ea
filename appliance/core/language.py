"""The small words of some languages, and a guess from them at whether a text is English."""

import re
import unicodedata

# A note this short may be English without showing it: "Run took 41 ms".
_TERSE = 8


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ONLY_ENGLISH = words(
    """the and that this these those with from are were been has have had not which who what when it its they their
    our you your she his would should must does there than because after before every each only about into"""
)
_ALSO_ELSEWHERE = words("a an in on at to of for is was be by as or we he her will no can may all per i my up over")
# The commonest words of other languages in Latin script, less those that English has too.
_FOREIGN = words(
    """der das den dem des ein eine einen einem einer und ist sind wird werden wurde nicht kein keine mit von für auf
    zu zum zur im um bei nach aus ich wir sie auch oder noch nur die hat haben kann muss soll vom beim wegen bleibt
    le la les un une du et est sont pas ne dans pour avec sur au aux ce cette qui que nous il elle
    el los las una unos es está están del en por para con se su y muy
    os um uma não são foi em na da dos das
    gli di che è sono della nel alle
    het een niet zijn wordt naar voor op te van
    och är inte att på av ikke og er til det
    jest nie się w z że je jsou ei ja oli
    yang dan tidak ini itu untuk dengan akan ke adalah bir ve bu için değil și este nu az egy nem"""
)
_NEGATION = re.compile(r"\b(?:no|not|never|none|without|cannot)\b|n['’]t\b", re.IGNORECASE)
# Words that say little by themselves. They weigh less when two texts are compared, and decide nothing.
SMALL_WORDS = (_ONLY_ENGLISH | _ALSO_ELSEWHERE | _FOREIGN) - words("only before after over may") | words(
    """am being having do did shall get gets got me us him them here where whose how then but so also since while any
    onto via out 的 了 是 在 为 由 已 于 和"""
)
_NOT_PROSE = re.compile(r"(?<!\S)(?=\S*(?:[/\\@_\d]|\w\.\w))\S+")


def is_english(text: str) -> bool:
    """False for any text with letters of another script, or with more signs of another language than of English."""
    if any(letter.isalpha() and letter != "µ" and not _is_latin(letter) for letter in set(text)):
        return False
    prose = _prose(text)
    sure = sum(word.lower() in _ONLY_ENGLISH for word in prose)
    likely = sum(word.lower() in _ALSO_ELSEWHERE for word in prose)
    # A capital after the first word marks a name, and names come from anywhere.
    common = [word.lower() for word in prose[:1]] + [word for word in prose[1:] if word.islower()]
    foreign = sum(word in _FOREIGN or (not word.isascii() and word in prose) for word in common)
    if foreign:
        return sure > 0 and sure + likely >= 2 * foreign
    return sure + likely > 0 or 0 < len(prose) <= _TERSE


def has_negation(text: str) -> bool:
    return bool(_NEGATION.search(text))


def _is_latin(letter: str) -> bool:
    return unicodedata.name(letter, "").startswith("LATIN")


def _prose(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", _NOT_PROSE.sub(" ", text))
