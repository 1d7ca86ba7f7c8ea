"""Dates and times of day, in one spelling each."""

import re

from appliance.core.dates.words import MONTHS, WEEKDAYS, find_position, read_month
from appliance.core.wording.numbers import NUMERALS, count_han

_WEEKDAY = re.compile(rf"(?i:({'|'.join(WEEKDAYS)})(?:s|en?)?)(?![a-z])")
_SHORT_WEEKDAYS = ("Mon", "Tues?", "Weds?", "Thu(?:rs?)?", "Fri", "Sat", "Sun")
_SHORT_WEEKDAY = re.compile(rf"({'|'.join(_SHORT_WEEKDAYS)})\b")
_MONTH = rf"(?!may|march)(?P<month>(?i:{'|'.join(MONTHS)}))\b"
_DAY = r"(?P<day>3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)?\b(?![:.,]\d)"
_YEAR = r"(?:,? (?P<year>(?:1\d|20)\d\d)\b)?"
_LAST_DAY = _DAY.replace("<day>", "<last>")
_HAN = "[一二两三四五六七八九十]{1,3}"
_DATES = (
    re.compile(r"(?P<year>\d{4})[-/](?P<month>[01]\d)[-/](?P<day>\d\d)(?![A-Za-z\d/-])"),
    re.compile(r"(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>\d{4})(?!\.?\d)"),
    # Only the word before it tells the German short form from a decimal that ends a sentence.
    re.compile(
        r"(?i:(?<=\b(?:am|ab) )|(?<=\b(?:bis|zum|vom|den) ))"
        r"(?P<day>3[01]|[12]\d|0?[1-9])\.(?P<month>1[0-2]|0?[1-9])\.(?!\d)"
    ),
    # With slashes, only a day above 12 shows which is the month.
    re.compile(r"(?P<day>1[3-9]|2\d|3[01])/(?P<month>0?[1-9]|1[0-2])/(?P<year>\d{4})(?![/\d])"),
    re.compile(r"(?P<month>0?[1-9]|1[0-2])/(?P<day>1[3-9]|2\d|3[01])/(?P<year>\d{4})(?![/\d])"),
    re.compile(rf"(?:(?P<year>\d{{4}})年)?(?P<month>\d\d?|{_HAN})月(?:(?P<day>\d\d?|{_HAN})[日号])?"),
    re.compile(rf"{_DAY}(?:[-–]| to ){_LAST_DAY} {_MONTH}{_YEAR}"),
    re.compile(rf"{_MONTH}\.? {_DAY}[-–]{_LAST_DAY}{_YEAR}"),
    re.compile(rf"{_DAY}\.? (?:of |de )?{_MONTH}{_YEAR}"),
    re.compile(rf"{_MONTH}\.? (?:the )?{_DAY}{_YEAR}"),
    re.compile(rf"(?![a-z]{{3}}\b){_MONTH}(?!-\w)"),
)
_QUARTER = re.compile(r"(?i:q([1-4])|(first|second|third|fourth|1st|2nd|3rd|4th)[ -]quarter)\b(?!-\d)")
_TWELVE_HOUR = re.compile(r"(?i:(1[0-2]|0?[1-9])(?:[:.]([0-5]\d))? ?([ap])(?:m\b|\.m\b\.?))")
_CLOCK = re.compile(r"([01]?\d|2[0-3])(?::([0-5]\d)(?![\dA-Za-z]|:\d)(?: Uhr)?| Uhr)|(?i:(noon|midday)|midnight)\b")
_FRENCH_CLOCK = re.compile(r"([01]?\d|2[0-3]) ?h ?([0-5]\d)\b(?! ?m)")
# Without a part of the day, a numeral before 点 is as often a count of points.
_EASTERN_CLOCK = re.compile(
    r"(?P<part>(?P<late>下午|晚上|傍晚|午後|夕方|夜)|上午|早上|凌晨|午前|朝)?"
    rf"(?P<hour>[01]?\d|2[0-3]|(?(part){_HAN}|(?!)))[時点](?!間)[钟整]?"
    rf"(?:(?P<half>半)|(?P<minute>[0-5]?\d|{_HAN})分)?"
)
_HOURS = {word: value for word, value in NUMERALS.items() if 0 < value <= 12} | {"eins": 1}
_MINUTES = {"half past": 30, "quarter past": 15, "quarter to": -15, "halb": -30, "viertel nach": 15, "viertel vor": -15}
_SPOKEN_CLOCK = re.compile(
    rf"(?i:(?:(?P<minutes>{'|'.join(_MINUTES)}) )?(?P<hour>{'|'.join(_HOURS)}|1[0-2]|[1-9])\b(?![:.]\d)"
    r"(?P<clock> o['’]clock| (?<!\d )Uhr)?"
    r"(?P<part> in the morning| a\.?m\b\.?|(?P<late> in the (?:afternoon|evening)| p\.?m\b\.?))?)"
)
# The words with which a date or a time may begin.
DATE_OPENINGS = "|".join(
    (
        *MONTHS,
        *(f"(?:{day})(?:s|en?)?" for day in WEEKDAYS),
        *_SHORT_WEEKDAYS,
        *_HOURS,
        *(minutes.split()[0] for minutes in _MINUTES),
        "first|second|third|fourth|noon|midday|midnight",
    )
)


def read_date(text: str, start: int) -> tuple[list[str], int] | None:
    """What the date or weekday that begins here states, and where it ends. A year is a statement of its own."""
    for pattern in _DATES:
        if found := pattern.match(text, start):
            parts = found.groupdict()
            month = f"month {(count_han if re.match(_HAN, found['month']) else read_month)(found['month'])}"
            days = [f"{month} day {count_han(parts[end])}" for end in ("day", "last") if parts.get(end)]
            return [*(days or [month]), *filter(None, [parts.get("year")])], found.end()
    for pattern, spellings in ((_WEEKDAY, WEEKDAYS), (_SHORT_WEEKDAY, _SHORT_WEEKDAYS)):
        if found := pattern.match(text, start):
            return [f"weekday {find_position(found[1], spellings)}"], found.end()
    if found := _QUARTER.match(text, start):
        ordinal = (found[1] or found[2]).lower()
        quarter = ordinal[0] if ordinal[0].isdigit() else ["first", "second", "third", "fourth"].index(ordinal) + 1
        return [f"quarter {quarter}"], found.end()
    return None


def read_time(text: str, start: int) -> tuple[list[int], int, int] | None:
    """The time of day that begins here: the hours that it may mean, the minute, and where it ends."""
    if found := _TWELVE_HOUR.match(text, start):
        return [int(found[1]) % 12 + 12 * (found[3].lower() == "p")], int(found[2] or 0), found.end()
    if found := _EASTERN_CLOCK.match(text, start):
        hour, minute = count_han(found["hour"]), count_han(found["minute"] or "") or 30 * bool(found["half"])
        return [hour + 12 * (bool(found["late"]) and hour < 12)], minute, found.end()
    if (found := _SPOKEN_CLOCK.match(text, start)) and any(found.group("minutes", "clock", "part")):
        hour = _HOURS.get(found["hour"].lower()) or int(found["hour"])
        hour, minute = divmod((60 * hour + _MINUTES.get((found["minutes"] or "").lower(), 0)) % 720, 60)
        return [hour + 12 * bool(found["late"])] if found["part"] else [hour, hour + 12], minute, found.end()
    if found := _CLOCK.match(text, start):
        return [int(found[1] or (12 if found[3] else 0))], int(found[2] or 0), found.end()
    if found := _FRENCH_CLOCK.match(text, start):
        return [int(found[1])], int(found[2]), found.end()
    return None
