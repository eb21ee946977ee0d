"""Clock times without a date: on which day of the shift they fall, and in which half of it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pointer_tsp.problem.arrays import Floats
from pointer_tsp.solver.reading.cells import Column
from pointer_tsp.solver.reading.times import DAY, HALF_DAY, Moment
from pointer_tsp.support.errors import InputError

_DAWN = 6 * 60
_ONE_PM = 13 * 60
_EVENING = 16 * 60
_NEAR = 8 * 60  # a time so near to a shift's start is surely not the one a day earlier or later
_DAYS = (0, DAY, -DAY)


class Side(NamedTuple):
    """The opening times of all rows, or their closing times."""

    column: Column
    moments: Sequence[Moment | None]
    times: Floats  # minutes after midnight, NaN for no limit. The functions here change them


def settle_afternoons(opens: Side, closes: Side, shifts: Sequence[int]) -> bool:
    """Read 9:00-5:00, or 1:00-3:00 in a day shift, as the afternoon. Returns whether any was.

    `shifts` are the rows whose windows are those of the vehicles.
    """
    stops = sorted(set(range(len(opens.times))) - set(shifts))
    moments = [side.moments[row] for side in (opens, closes) for row in stops]
    tells_halves_apart = any(map(_tells_its_half, filter(None, moments)))
    changed = False
    for rows in (shifts, stops):
        start, end = _span(opens, closes, shifts) if rows is stops else (np.nan, np.nan)
        if end < start or end > DAY or start >= _EVENING:
            break  # in a night shift, 3:00 is at night
        dawn = start
        if np.isnan(start) and rows is stops and not tells_halves_apart:
            dawn = _DAWN
        for row in rows:
            late = _afternoon_ends(opens, closes, row, dawn)
            if late and (tells_halves_apart or (rows is stops and np.isnan(start))):
                raise _either_half(late[0], row, "03:00")
            for side in late:
                side.times[row] += HALF_DAY
                changed = True
    return changed


def refuse_doubtful_nights(opens: Side, closes: Side, shifts: Sequence[int]) -> None:
    """A workbook saves 9:00 to 5:00 as 09:00 to 05:00, which would last through the night.

    That is believed only if some stop shows that the file can write an afternoon.
    """
    stops = set(range(len(opens.times))) - set(shifts)
    moments = filter(None, (side.moments[row] for side in (opens, closes) for row in stops))
    has_afternoons = any(moment.minutes >= _ONE_PM for moment in moments)
    for row in np.flatnonzero(closes.times < opens.times).tolist():
        start, end = opens.moments[row], closes.moments[row]
        assert start
        assert end
        fits_the_afternoon = 0 < end.minutes < start.minutes < min(end.minutes + HALF_DAY, _ONE_PM)
        if fits_the_afternoon and not end.twelve_hours and (end.date or not has_afternoons):
            raise _either_half(closes, row, "27:00")


def _either_half(side: Side, row: int, at_night: str) -> InputError:
    return InputError(
        f"{side.column.locate(row)}, which may be in the morning or the afternoon: "
        f"write its hours as {at_night} or 3:00 AM, or else as 15:00 or 3:00 PM"
    )


def _tells_its_half(moment: Moment) -> bool:
    """Unlike 3:00, and unlike 10:00 to 12:59, which both kinds of clock write alike."""
    return moment.twelve_hours or not (moment.bare or 10 * 60 <= moment.minutes < 13 * 60)


def _afternoon_ends(opens: Side, closes: Side, row: int, dawn: float) -> list[Side]:
    """Those ends of a window that make more sense twelve hours later. Work begins at `dawn`."""
    start, end = opens.moments[row], closes.moments[row]
    starts_early = start is not None and start.bare and start.minutes < dawn
    if start and not end:
        return [opens] if starts_early and start.minutes < _DAWN else []
    if not end or not end.bare:
        return []
    if start and end.minutes <= start.minutes < end.minutes + HALF_DAY:
        return [closes] if start.minutes < _ONE_PM else []
    if end.minutes <= dawn and (starts_early or not start):
        return [opens, closes] if start else [closes]
    return []


def _span(opens: Side, closes: Side, shifts: Sequence[int]) -> tuple[float, float]:
    """From the first shift's start to the last one's end. Either is NaN if a shift lacks it."""
    starts = opens.times[list(shifts)]
    ends = closes.times[list(shifts)]
    return starts.min(), np.where(ends < starts, ends + DAY, ends).max()


def settle_days(opens: Side, closes: Side, shifts: Sequence[int]) -> None:
    """Put each window on the day on which the vehicles meet it."""
    start, end = _span(opens, closes, shifts)
    overnight = closes.times < opens.times
    closes.times[overnight] += DAY
    closes.times[(closes.times == 0) & np.isnan(opens.times)] = DAY  # "by 00:00"
    if np.isnan(start):
        if overnight.any():
            raise InputError("a window crosses midnight, so the depot needs an opening time")
        return
    for row in sorted(set(range(len(opens.times))) - set(shifts)):
        first, last = opens.times[row], closes.times[row]
        if last - first >= DAY - 1 and not end <= last:  # it never closes
            opens.times[row] = closes.times[row] = np.nan
        elif not (np.isnan(first) and np.isnan(last)):
            if np.isnan(end):
                days = _days_without_end(first, last, start)
            else:
                days = _days_in_shift(first, last, start, end)
            if len(days) != 1:
                side = opens if np.isnan(last) else closes
                remedy = "give the shift a closing time, or " if np.isnan(end) else ""
                raise InputError(
                    f"{side.column.locate(row)}, which may be on the day on which the shift "
                    f"begins, or on the next: {remedy}write dates, as in 2026-03-16 08:00"
                )
            opens.times[row] += days[0]
            closes.times[row] += days[0]


def _days_in_shift(first: float, last: float, start: float, end: float) -> list[int]:
    """The minutes by which a window can be moved into the shift, or else nearest to it."""
    first, last = np.fmin(first, last), np.fmax(first, last)  # with one end, it is an instant
    overlaps = {day: min(last + day, end) - max(first + day, start) for day in _DAYS}
    if inside := [day for day in _DAYS if overlaps[day] > 0]:
        return inside
    return [max(_DAYS, key=overlaps.__getitem__) if end >= DAY else 0]


def _days_without_end(first: float, last: float, start: float) -> list[int]:
    """The same, where only the shift's start is known."""
    if last - DAY > start:  # it opened the evening before, and is still open
        return [-DAY]
    if np.fmax(first, last) >= start - _NEAR:
        return [0]
    if np.fmin(first, last) + DAY <= start + _NEAR:
        return [DAY]
    return [0, DAY]
