"""Clock times and windows as people write them in a cell, and as minutes on one axis."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pointer_tsp.problem.arrays import Floats
from pointer_tsp.solver.requirements import Clock
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.messages import quoted

DAY = 24 * 60
HALF_DAY = 12 * 60
_DATE = (
    r"\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[./-]\d\d?[./-]\d{4}|\d\d?[./]\d\d?[./]\d\d"
    r"|\d\d?[ -][a-z]{3,9}[ -]\d{4}|[a-z]{3,9} \d\d?, \d{4}"
)
_TIME = re.compile(
    rf"(?:(?P<date>{_DATE})(?:T|,? +))?(?P<hours>\d\d?)"
    r"(?:(?:[:h]|\.(?=\d\d\s?[apu]))(?P<minutes>[0-5]\d)?"
    r"(?::(?P<seconds>[0-5]\d(?:\.\d+)?))?|(?=\s?[apu]))"
    r"\s?(?:(?P<half>[ap])\.? ?m\.?|uhr|h)?(?: ?(?P<zone>Z|UTC|[+-]\d\d:?\d\d))?",
    re.IGNORECASE,
)
_BETWEEN = re.compile(r"\s*(?:[-–—/~]|\b(?:to|till?|until|and|bis)\b)\s*", re.IGNORECASE)
_OPENING = re.compile(
    r"(?:after|from|between|not? (?:before|earlier than)|ab|nach|von|>=?)\s*", re.I
)
_CLOSING = re.compile(r"(?:before|by|until|till?|not? (?:after|later than)|bis|vor|<=?)\s*", re.I)
_LISTED = re.compile(r'\[+"?([^][",]+)"?, ?"?([^][",]+)"?]+')
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_HOUR = re.compile(r"(\d\d?)(?:\.([0-5]\d))?")
_LONGEST_WINDOW = 80  # characters
_DATE_PATTERNS = (
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%d.%m.%Y",
    "%d-%m-%Y",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%y",
    "%d/%m/%y",
    "%m/%d/%y",
    "%m-%d-%Y",
    "%d %b %Y",
    "%d-%b-%Y",
    "%d %B %Y",
    "%b %d, %Y",
    "%B %d, %Y",
)
_EXCEL_DAY_ZERO = datetime(1899, 12, 31)


class Moment(NamedTuple):
    minutes: float  # after midnight
    date: str = ""
    twelve_hours: bool = False
    zone: float | None = None  # minutes ahead of UTC
    bare: bool = False  # as 3:00, which unlike 03:00 or 3:00 AM may mean the afternoon


@lru_cache(maxsize=8192)
def moment_of(cell: str) -> Moment | None:
    """None if the cell is no clock time."""
    match = _TIME.fullmatch(cell)
    if not match or (match["zone"] and not match["date"]):
        return None
    is_iso = match["seconds"] or re.search(r"\dT\d", cell)
    if re.fullmatch(r"-\d\d:\d\d", match["zone"] or "") and not is_iso:
        return None  # 2026-03-16 09:00-10:00 is a window, and no time in Hawaii
    hours = int(match["hours"])
    half = (match["half"] or "").lower()
    if hours > (12 if half else 47):
        return None
    if half:
        hours = hours % 12 + (12 if half == "p" else 0)
    minutes = 60 * hours + int(match["minutes"] or 0) + float(match["seconds"] or 0) / 60
    date = match["date"] or ""
    if re.fullmatch(r"1899-12-3[01]|1900-01-0[1-9]", date):  # a workbook's time past 24:00
        minutes += DAY * max(0, (datetime.fromisoformat(date) - _EXCEL_DAY_ZERO).days)
        date = ""
    bare = not (half or date) and len(match["hours"]) == 1 and hours > 0
    return Moment(minutes, date, bool(half), _ahead_of_utc(match["zone"]), bare)


def _ahead_of_utc(zone: str | None) -> float | None:
    if zone is None:
        return None
    if zone.isalpha():
        return 0.0
    minutes = 60 * int(zone[1:3]) + int(zone[-2:])
    return -minutes if zone.startswith("-") else minutes


@lru_cache(maxsize=8192)
def halves(cell: str) -> tuple[str, str] | None:
    """The ends of a window in one cell, as 08:00-10:00, before 9:00 or [120, 180]; or None."""
    if len(cell) > _LONGEST_WINDOW:
        return None
    if pair := _LISTED.fullmatch(cell):
        return pair[1], pair[2]
    if word := _CLOSING.match(cell):
        rest = cell[word.end() :]
        return ("", rest) if _is_end(rest) else None
    if word := _OPENING.match(cell):
        cell = cell[word.end() :]
        if _is_end(cell):
            return cell, ""
    for mark in _BETWEEN.finditer(cell):
        first, second = cell[: mark.start()], cell[mark.end() :]
        if _NUMBER.fullmatch(first) and _NUMBER.fullmatch(second):
            return first, second
        if first and second:
            first, second = _with_minutes(first), _with_minutes(second)
        start, end = moment_of(first), moment_of(second)
        if start and end:
            return _completed(first, second, start, end)
        if (start and not second) or (end and not first):
            return first, second
    return None


def _is_end(text: str) -> bool:
    return bool(moment_of(text) or _NUMBER.fullmatch(text))


def _with_minutes(end: str) -> str:
    """Beside a clock time, as in 1-3 PM, a plain number is an hour."""
    match = _HOUR.fullmatch(end)
    return f"{match[1]}:{match[2] or '00'}" if match else end


def _completed(first: str, second: str, start: Moment, end: Moment) -> tuple[str, str]:
    """An end takes the date that only the other has, and the AM or PM that puts it nearest."""
    length = (end.minutes - start.minutes) % HALF_DAY or HALF_DAY
    if end.twelve_hours and not start.twelve_hours:
        first = _with_half(first, start, end.minutes - length)
    elif start.twelve_hours and not end.twelve_hours:
        second = _with_half(second, end, start.minutes + length)
    if start.date and not end.date:
        second = f"{start.date} {second}"
    return first, second


def _with_half(text: str, moment: Moment, minutes: float) -> str:
    """The text with the AM or PM of `minutes`, unless its hour is one of a 24-hour clock."""
    if not 60 <= moment.minutes < HALF_DAY + 60:
        return text
    return f"{text} {'AM' if minutes % DAY < HALF_DAY else 'PM'}"


def on_one_axis(moments: Sequence[Moment | None]) -> tuple[Floats, Clock]:
    """Minutes from the first midnight, NaN for no moment. One without a date is on that day."""
    given = [moment for moment in moments if moment]
    pattern, days = _days({moment.date for moment in given} - {""})
    midnight = min(days.values(), default=datetime(2000, 1, 1))
    zone = next((moment.zone for moment in given if moment.zone is not None), 0.0)

    def minutes(moment: Moment) -> float:
        day = (days.get(moment.date, midnight) - midnight) / timedelta(minutes=1)
        return day + moment.minutes + (0 if moment.zone is None else zone - moment.zone)

    twelve_hours = any(moment.twelve_hours for moment in given)
    seconds = ":%S" if any(moment.minutes % 1 for moment in given) else ""
    time = f"%I:%M{seconds} %p" if twelve_hours else f"%H:%M{seconds}"
    values = np.array([minutes(moment) if moment else np.nan for moment in moments])
    return values, Clock(midnight, f"{pattern} {time}".strip())


def _days(dates: set[str]) -> tuple[str, dict[str, datetime]]:
    """The one pattern that reads all dates, and each one's midnight."""
    readings = []
    for pattern in _DATE_PATTERNS if dates else [""]:
        with suppress(ValueError):
            readings.append((pattern, {date: datetime.strptime(date, pattern) for date in dates}))
    spans = {tuple(day - min(days.values()) for day in days.values()) for _, days in readings}
    if len(spans) != 1:
        raise InputError(
            f"dates such as {quoted(min(dates))} have {'two' if readings else 'no'} readings: "
            "write all as 2026-03-16"
        )
    return readings[0]
