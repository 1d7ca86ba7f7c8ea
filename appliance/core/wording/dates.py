"""Dates and times of day, in one spelling each."""

import re

from appliance.core.dates.words import MONTHS, WEEKDAYS, find_position, read_month

_WEEKDAY = re.compile(rf"(?i:({'|'.join(WEEKDAYS)})(?:s|en?)?)(?![a-z])")
_SHORT_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_SHORT_WEEKDAY = re.compile(rf"({'|'.join(_SHORT_WEEKDAYS)})\b")
_MONTH = rf"(?!may|march)(?P<month>(?i:{'|'.join(MONTHS)}))\b"
_DAY = r"(?P<day>3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)?\b(?![:.,]\d)"
_YEAR = r"(?:,? (?P<year>(?:1\d|20)\d\d)\b)?"
_DATES = (
    re.compile(r"(?P<year>\d{4})[-/](?P<month>[01]\d)[-/](?P<day>\d\d)(?![A-Za-z\d/-])"),
    re.compile(r"(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>\d{4})(?!\.?\d)"),
    re.compile(r"(?:(?P<year>\d{4})年)?(?P<month>\d\d?)月(?:(?P<day>\d\d?)[日号])?"),
    re.compile(rf"{_DAY}\.? (?:of |de )?{_MONTH}{_YEAR}"),
    re.compile(rf"{_MONTH}\.? (?:the )?{_DAY}{_YEAR}"),
    re.compile(rf"(?![a-z]{{3}}\b){_MONTH}(?!-\w)"),
)
_QUARTER = re.compile(r"(?i:q([1-4])|(first|second|third|fourth|1st|2nd|3rd|4th)[ -]quarter)\b(?!-\d)")
_TWELVE_HOUR = re.compile(r"(?i:(1[0-2]|0?[1-9])(?:[:.]([0-5]\d))? ?([ap])(?:m\b|\.m\b\.?))")
_CLOCK = re.compile(r"([01]?\d|2[0-3])(?::([0-5]\d)(?![\dA-Za-z]|:\d)(?: Uhr)?| Uhr)|(?i:(noon|midday)|midnight)\b")
_EASTERN_CLOCK = re.compile(
    r"(?:(?P<late>下午|晚上|午後|夜)|上午|早上|凌晨|午前|朝)?(?P<hour>[01]?\d|2[0-3])[時点](?!間)"
    r"(?:(?P<half>半)|(?P<minute>[0-5]?\d)分)?"
)


def read_date(text: str, start: int) -> tuple[list[str], int] | None:
    """What the date or weekday that begins here states, and where it ends. A year is a statement of its own."""
    for pattern in _DATES:
        if found := pattern.match(text, start):
            parts = found.groupdict()
            month = f"month {read_month(found['month'])}"
            day = f" day {int(parts['day'])}" if parts.get("day") else ""
            return [month + day, *filter(None, [parts.get("year")])], found.end()
    for pattern, spellings in ((_WEEKDAY, WEEKDAYS), (_SHORT_WEEKDAY, _SHORT_WEEKDAYS)):
        if found := pattern.match(text, start):
            return [f"weekday {find_position(found[1], spellings)}"], found.end()
    if found := _QUARTER.match(text, start):
        ordinal = (found[1] or found[2]).lower()
        quarter = ordinal[0] if ordinal[0].isdigit() else ["first", "second", "third", "fourth"].index(ordinal) + 1
        return [f"quarter {quarter}"], found.end()
    return None


def read_time(text: str, start: int) -> tuple[int, int, int] | None:
    """The hour and the minute of the time of day that begins here, and where it ends."""
    if found := _TWELVE_HOUR.match(text, start):
        return int(found[1]) % 12 + 12 * (found[3].lower() == "p"), int(found[2] or 0), found.end()
    if found := _EASTERN_CLOCK.match(text, start):
        hour = int(found["hour"])
        return (
            hour + 12 * (bool(found["late"]) and hour < 12),
            int(found["minute"] or 30 * bool(found["half"])),
            found.end(),
        )
    if found := _CLOCK.match(text, start):
        return int(found[1] or (12 if found[3] else 0)), int(found[2] or 0), found.end()
    return None
