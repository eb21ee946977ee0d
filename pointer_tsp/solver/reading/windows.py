"""The columns of opening and closing times, as numbers on one axis."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np

from pointer_tsp.problem.arrays import Floats
from pointer_tsp.solver.reading.cells import Column
from pointer_tsp.solver.reading.durations import MINUTES_IN, unit_doubt, unit_in
from pointer_tsp.solver.reading.shifts import (
    Side,
    refuse_doubtful_nights,
    settle_afternoons,
    settle_days,
)
from pointer_tsp.solver.reading.times import DAY, Moment, halves, moment_of, on_one_axis
from pointer_tsp.solver.requirements import Clock

_WANTED = "a time such as 08:30"
_HHMM = re.compile(r"(?P<hours>[01]?\d|2[0-4])[.,]?(?P<minutes>[0-5]\d)(?:\.0)?|0+(?:\.0)?")
_UNIX = datetime(1970, 1, 1)
_EXCEL = datetime(1899, 12, 30)
# Counts from a fixed day: that day, the seconds in one count, and the counts of 2001 and 2096.
_COUNTS = {
    "Unix seconds": (_UNIX, 1, 1e9, 4e9),
    "Unix milliseconds": (_UNIX, 1e-3, 1e12, 4e12),
    "Excel's serial dates": (_EXCEL, 86_400, 36_892, 71_590),
}
_WEEK = 7 * 86_400  # seconds


class Units(NamedTuple):
    """What is known of the unit of plain numbers. Each is a key of `MINUTES_IN`, or empty."""

    flag: str = ""  # --time_unit, which may also be "hhmm"
    travel: str = ""  # that of the costs, if they are times; or minutes, with --speed
    service: str = ""  # in the heading of the service times


class Windows(NamedTuple):
    opens: Floats  # -inf for no limit
    closes: Floats
    clock: Clock | None  # with one, the times are minutes; without, they are as written
    spelling: str  # how the cells were read, such as "clock times" or "seconds"


def read_windows(opens: Column, closes: Column, shifts: Sequence[int], units: Units) -> Windows:
    """The two columns may be one. `shifts` are the rows whose windows are the vehicles'."""
    sides = ends_of(opens, closes)
    if any(moment_of(cell) for side in sides for cell in side.cells):
        windows = _from_moments(sides, [list(map(moment_of, s.cells)) for s in sides], shifts)
    else:
        windows = _from_numbers(sides, shifts, units)
    for row in np.flatnonzero(windows.closes < windows.opens).tolist():
        raise closes.fault(row, "a time that is not before its opening")
    return windows


def ends_of(opens: Column, closes: Column) -> list[Column]:
    """Two columns that hold just the opening times and just the closing times."""
    return _both_ends(opens) if opens is closes else [_end(opens, 0), _end(closes, 1)]


def _both_ends(column: Column) -> list[Column]:
    if all(moment_of(cell) for cell in column.cells if cell):  # appointments
        return [column, column]
    ends = [halves(cell) if cell else ("", "") for cell in column.cells]
    if None in ends:
        raise column.fault(ends.index(None), "one window, such as 08:00-10:00 or before 9:00")
    return [column.holding([both[side] for both in ends if both]) for side in (0, 1)]


def _end(column: Column, side: int) -> Column:
    """A cell may repeat what its heading says, as "by 9:00" does among closing times."""

    def bare(cell: str) -> str:
        both = None if moment_of(cell) else halves(cell)
        return both[side] if both and not both[1 - side] else cell

    return column.holding(list(map(bare, column.cells)))


def _from_moments(
    columns: list[Column],
    moments: list[list[Moment | None]],
    shifts: Sequence[int],
    spelling: str = "clock times",
) -> Windows:
    for column, found in zip(columns, moments, strict=True):
        for row, cell in enumerate(column.cells):
            if cell and not found[row]:
                raise column.fault(row, _WANTED)
    times, clock = on_one_axis([*moments[0], *moments[1]])
    opens, closes = map(Side, columns, moments, np.split(times, 2))
    if any(moment.date for moment in filter(None, [*moments[0], *moments[1]])):
        if columns[0].heading == columns[1].heading:  # as in 2026-03-16 22:00-02:00
            refuse_doubtful_nights(opens, closes, shifts)
            closes.times[closes.times < opens.times] += DAY
    else:
        if settle_afternoons(opens, closes, shifts):
            spelling += ", with hours such as 3:00 in the afternoon"
        refuse_doubtful_nights(opens, closes, shifts)
        settle_days(opens, closes, shifts)
    first, last = np.nan_to_num(opens.times, nan=-np.inf), np.nan_to_num(closes.times, nan=np.inf)
    return Windows(first, last, clock, spelling)


def _from_numbers(columns: list[Column], shifts: Sequence[int], units: Units) -> Windows:
    """Numbers in the unit of travel stay as they are. Any others become clock times."""
    cells = [cell for column in columns for cell in column.cells if cell]
    if units.flag == "hhmm" or (not units.flag and are_four_digit_times(cells)):
        moments = [list(map(_from_four_digits, column.cells)) for column in columns]
        return _from_moments(columns, moments, shifts, "clock times without a colon")
    values = np.array([columns[0].numbers(-np.inf, _WANTED), columns[1].numbers(np.inf, _WANTED)])
    if not (units.travel or units.flag) or not np.isfinite(values).any():
        return Windows(values[0], values[1], None, "the unit of the costs")

    stated = [unit_in(column.heading) for column in columns]
    stated = [unit or max(stated) or units.flag for unit in stated]
    count = count_in(values[np.isfinite(values)])
    if count.startswith("Unix") or (count and not stated[0]):
        moments = [[_from_count(value, count) for value in side] for side in values.tolist()]
        return _from_moments(columns, moments, shifts, count)
    if not stated[0]:
        stated = [_evident_unit(columns, values, units)] * 2
    if stated == [units.travel] * 2:
        return Windows(values[0], values[1], None, units.travel)
    opens, closes = (side * MINUTES_IN[unit] for side, unit in zip(values, stated, strict=True))
    both = np.r_[opens, closes]
    pattern = "day %j %H:%M" if both[np.isfinite(both)].max() > 2 * DAY else "%H:%M"
    return Windows(opens, closes, Clock(datetime(2000, 1, 1), pattern), stated[1])


def are_four_digit_times(cells: Sequence[str]) -> bool:
    """As 0800 and 1330. Nobody writes a count of minutes with a zero before it."""
    padded = any(re.fullmatch(r"0\d{3}", cell) for cell in cells)
    return padded and all(map(_HHMM.fullmatch, cells))


def _from_four_digits(cell: str) -> Moment | None:
    match = _HHMM.fullmatch(cell)
    return match and Moment(60 * int(match["hours"] or 0) + int(match["minutes"] or 0))


def count_in(values: Floats) -> str:
    """The key of `_COUNTS`, if the numbers are times of one week, counted from a fixed day."""
    for name, (_, seconds, least, most) in _COUNTS.items():
        if least <= values.min() and values.max() <= most and np.ptp(values) * seconds <= _WEEK:
            return name
    return ""


def _from_count(value: float, count: str) -> Moment | None:
    if not np.isfinite(value):
        return None
    day_zero, seconds, _, _ = _COUNTS[count]
    days, rest = divmod(round(value * seconds), 86_400)
    return Moment(rest / 60, f"{day_zero + timedelta(days):%Y-%m-%d}")


def _evident_unit(columns: list[Column], values: Floats, units: Units) -> str:
    """The unit of travel, unless the numbers look as much like another."""
    given = values[np.isfinite(values)]
    side, row = divmod(int(np.where(np.isfinite(values), values, -np.inf).argmax()), len(values[0]))
    times = given[given != 0]
    on_the_quarter = np.isin(times % 100, (0, 15, 30, 45, 59)).all()
    other = ""
    if given.max() <= 24:
        other = "hours"
    elif on_the_quarter and times.min() >= 400 and times.max() <= 2400:
        other = "hhmm"
    elif units.travel == "minutes" and given.max() > 2 * DAY:
        if units.service == "seconds":
            return "seconds"
        other = "seconds"
    elif units.travel == "seconds" and units.service == "minutes":
        other = "minutes"
    if other and other != units.travel:
        raise unit_doubt(columns[side], row, other, units.travel)
    return units.travel
