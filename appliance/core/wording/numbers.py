"""Amounts with their units, in one spelling each: "$4.2M" is "4.2 million dollars"."""

import functools
import re
from decimal import Decimal
from typing import NamedTuple

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_GERMAN_SMALL = """zwei drei vier fünf sechs sieben acht neun zehn elf zwölf dreizehn vierzehn fünfzehn sechzehn
    siebzehn achtzehn neunzehn"""
_GERMAN_TENS = "zwanzig dreißig vierzig fünfzig sechzig siebzig achtzig neunzig"
_ORDINALS = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth
    fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"""
ORDINALS = {word: value for value, word in enumerate(_ORDINALS.split(), 1)} | {"thirtieth": 30}
NUMERALS = {word: value for value, word in enumerate(_SMALL.split())}
NUMERALS |= {word: value for value, word in enumerate(_GERMAN_SMALL.split(), 2)}
NUMERALS |= {word: 10 * value for tens in (_TENS, _GERMAN_TENS) for value, word in enumerate(tens.split(), 2)}
_VALUES = NUMERALS | ORDINALS | {"ein": 1, "hundert": 100, "tausend": 1000}
_VALUES |= {
    count + word: _VALUES[count] * _VALUES[word]
    for count in ("ein", *_GERMAN_SMALL.split()[:8])
    for word in ("hundert", "tausend")
}
_POWERS = {"hundred": 2, "thousand": 3, "k": 3, "million": 6, "m": 6, "billion": 9, "bn": 9, "b": 9, "trillion": 12}
_HAN_DIGITS = {digit: value for value, digit in enumerate("〇一二三四五六七八九")} | {"两": 2}
_HAN_POWERS = {"十": 10, "百": 100, "千": 1000}
_CURRENCIES = {"$": "USD", "€": "EUR", "£": "GBP", "¥": "JPY"}

_compile = functools.cache(re.compile)  # at first use, as the units would delay every start
# A unit's spellings, the unit that it is counted in, and how many of those it makes.
_UNITS = tuple(
    (rf"[ -]?(?:{spellings})(?:(?<=[\u3040-\u9fff])|(?![^\W\u3040-\u9fff]))", unit, size)
    for spellings, unit, size in (
        ("%|％|percent|per cent|Prozent|pour cent|por ciento|パーセント", "%", 1),
        (r"(?:US )?dollars?|USD|\$(?!\d)", "USD", 1),
        (r"[Ee]uros?|EUR|€(?!\d)", "EUR", 1),
        ("pounds?(?: sterling)?|GBP", "GBP", 1),
        ("yen|JPY|円", "JPY", 1),
        ("° ?C|℃|degrees (?:Celsius|C)|Grad Celsius|摄氏度", "°C", 1),
        ("° ?F|degrees (?:Fahrenheit|F)", "°F", 1),
        ("ms|milliseconds?", "ms", 1),
        ("s|secs?|seconds?|Sekunden?|secondes?|segundos?|秒[钟間]?", "ms", 1000),
        ("mins?|minutes?|Minuten?|minutos?|分[钟間]?", "ms", 60_000),
        ("h|hrs?|hours?|Stunden?|heures?|horas?|个?小时|時間", "ms", 3_600_000),
        ("days?|Tag(?:en?)?|jours?|días?|天|日間", "ms", 86_400_000),
        ("weeks?|Wochen?|semaines?|semanas?|周|个?星期|週間", "ms", 7 * 86_400_000),
        ("months?|Monat(?:en?)?|mois|mes(?:es)?|[个ヶかカ]月|(?<=个半)月", "months", 1),
        ("years?|Jahr(?:en?)?|ans?|años?|年間", "months", 12),
        ("mm|[mM]illimet(?:re|er)[sn]?|毫米|ミリメートル", "mm", 1),
        ("cm|centimet(?:re|er)s?|Zentimetern?|厘米|センチ(?:メートル)?", "mm", 10),
        ("m|[mM]et(?:re|er)[sn]?|米|メートル", "mm", 1000),
        ("km|[kK]ilomet(?:re|er)[sn]?|公里|キロメートル", "mm", 1_000_000),
        ("mi|miles?", "miles", 1),
        ("ft|foot|feet", "feet", 1),
        ("mg|[mM]illigramm?s?|毫克|ミリグラム", "mg", 1),
        ("g|[gG]ramm?s?|克|グラム", "mg", 1000),
        ("kg|[kK]ilos?|[kK]ilogramm?s?|公斤|キログラム", "mg", 1_000_000),
        ("tonnes?|Tonnen?|吨|トン", "mg", 1_000_000_000),
        ("lbs?", "lb", 1),
        ("m[lL]|[mM]illilit(?:re|er)[sn]?|毫升|ミリリットル", "ml", 1),
        ("[lL]|[lL]it(?:re|er)[sn]?|升|リットル", "ml", 1000),
        ("[kK]B|kilobytes?", "kB", 1),
        ("MB|megabytes?", "MB", 1),
        ("GB|gigabytes?", "GB", 1),
        ("TB|terabytes?", "TB", 1),
    )
)
_OTHER_UNIT = re.compile(r" ?([kKmMGTµn]?(?:i?[bB](?:it|ps)?|Wh?|V|Hz|Pa|J)(?:/s)?|mcg|µ[gs]|ns|m?Ah|mA|oz|mph)\b")
# The first ten ordinals are as often used for something else, and so is "ein".
_SPELLED = "|".join(
    (
        f"(?:{'|'.join(_TENS.split())})[ -](?:{'|'.join([*_SMALL.split()[1:10], *_ORDINALS.split()[:9]])})",
        f"(?:{'|'.join(['ein', *_GERMAN_SMALL.split()[:8]])})und(?:{'|'.join(_GERMAN_TENS.split())})",
        *(word for word in _VALUES if word != "ein" and ORDINALS.get(word, 11) > 10),
    )
)
_AMOUNT = re.compile(
    r"(?P<sign>[-−](?=[\d$€£¥])|minus )?(?:(?P<currency>[$€£¥]|USD|EUR|GBP|JPY) ?)?"
    r"(?:(?P<digits>(?:[1-9]\d{0,2}(?:,\d{3}){1,6}|[1-9]\d{0,17}|0)(?:[.,]\d{1,9})?)(?![.,:/]?\d)"
    r"(?:e(?P<exponent>-\d\d?)\b|st|nd|rd|th)?"
    rf"|(?i:(?P<spelled>{_SPELLED})\b))(?P<half> and a half)?"
    r"(?: (?P<power>hundred|thousand|million|billion|trillion)\b|(?P<letter>[kK]|M|bn|(?(currency)[mbB]|(?!)))\b)?"
)
_HAN_AMOUNT = re.compile(
    r"(?:\d{1,9}(?=[百千万])|[〇一二三四五六七八九两十])(?:\d{1,4}|[〇一二三四五六七八九两十百千万]){0,12}"
)
# Amounts without a numeral. "For a year" is one, and "twice a year" is not.
_SPANS = tuple(
    (
        re.compile(
            rf"(?i:{words})(?= (?:minute|hour|day|week|month|year|kilo(?:gram)?|lit(?:re|er)|mile|Stunden?|Jahre?n?)\b)"
        ),
        Decimal(count),
    )
    for words, count in (
        ("half an?|halbe[nrs]?", "0.5"),
        ("(?:a )?quarter of an?", "0.25"),
        ("three[ -]quarters of an?", "0.75"),
        ("anderthalb|eineinhalb", "1.5"),
        (r"an?(?= \w+ and a half)|eine[mr]?(?= Stunde| Jahr)", "1"),
        ("(?:(?<=for )|(?<=after )|(?<=within )|(?<=in )|(?<=takes )|(?<=lasts ))an?", "1"),
    )
)
# The words with which an amount may begin.
AMOUNT_OPENINGS = rf"{_SPELLED}|minus|usd|eur|gbp|jpy|an?|half|halbe.?|quarter|anderthalb|eine.?|eineinhalb"
_AND_A_HALF = re.compile(" and a half|半")
_HAN_AND_A_HALF = re.compile("个半(?=小时|月)")
_LINK = re.compile(" (?:and )?")
_EUROS_WITH_A_DOT = re.compile(r"[1-9]\d{0,2}\.\d{3} ?(?:€|Euro\b)")  # which groups thousands where that is written
_WORD_GOES_ON = re.compile(r"[A-Za-z\d_]|-\d+[-A-Za-z]")


class Amount(NamedTuple):
    number: str  # as it was written, but in digits
    measure: str  # in its basic unit, which is the last word; the same as `number` if it has no unit
    end: int


def read_amount(text: str, start: int) -> Amount | None:
    """The amount that begins here."""
    if found := _HAN_AMOUNT.match(text, start):
        half = _HAN_AND_A_HALF.match(text, found.end())
        return _measure(count_han(found[0]) + Decimal("0.5" if half else 0), text, (half or found).end())
    for pattern, count in _SPANS:
        if found := pattern.match(text, start):
            return _measure(count, text, found.end())
    found = _AMOUNT.match(text, start)
    if not found:
        return None
    value, end = _read_number(found)
    amount = _measure(value.copy_negate() if found["sign"] else value, text, end)
    if currency := found["currency"]:
        measure = f"{Decimal(amount.number).normalize():f} {_CURRENCIES.get(currency, currency)}"
        amount = Amount(amount.number, measure, end)
    return None if _WORD_GOES_ON.match(text, amount.end) else amount


def _read_number(found: re.Match[str]) -> tuple[Decimal, int]:
    """Its value without the sign, and where it ends."""
    if not found["digits"]:
        value = Decimal(sum(_VALUES.get(word, 0) for word in re.split("[ -]|und(?!ert)", found["spelled"].lower())))
    elif _EUROS_WITH_A_DOT.match(found.string, found.start("digits")):
        value = Decimal(found["digits"].replace(".", ""))
    else:
        value = Decimal(re.sub(r",(?=\d{3}\b)", "", found["digits"]).replace(",", "."))
    if found["half"]:
        value += Decimal("0.5")
    if power := _POWERS.get((found["power"] or found["letter"] or "").lower(), int(found["exponent"] or 0)):
        value = value.scaleb(power)
    if found["spelled"] and found["power"] and (link := _LINK.match(found.string, found.end())):
        following = _AMOUNT.match(found.string, link.end())
        if following and following["spelled"] and not following["power"]:  # "one hundred and twenty"
            rest, end = _read_number(following)
            return value + rest, end
    return value, found.end()


def _measure(value: Decimal, text: str, start: int) -> Amount:
    for pattern, unit, size in _UNITS:
        if found := _compile(pattern).match(text, start):
            if half := _AND_A_HALF.match(text, found.end()):
                value += Decimal("0.5")
            return Amount(f"{value:f}", f"{(value * size).normalize():f} {unit}", (half or found).end())
    if found := _OTHER_UNIT.match(text, start):
        return Amount(f"{value:f}", f"{value.normalize():f} {found[1]}", found.end())
    return Amount(f"{value:f}", f"{value:f}", start)  # a bare 3.10 may be a version, which 3.1 is not


def count_han(numeral: str) -> int:
    """The value of a Chinese or Japanese numeral, which may hold digits too."""
    total = group = digits = 0
    for sign in numeral:
        if sign == "万":
            total, group, digits = total + 10_000 * (group + digits), 0, 0
        elif sign in _HAN_POWERS:
            group, digits = group + _HAN_POWERS[sign] * (digits or 1), 0
        else:
            digits = 10 * digits + (_HAN_DIGITS[sign] if sign in _HAN_DIGITS else int(sign))
    return total + group + digits
