"""Numbers as people write them: 1234.5, 1,234.5, 1.234,5, 1 234,5, and angles such as 48°51'N.

Babel's `parse_decimal` needs a locale, which a file does not name, and is eight times as slow.
"""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pointer_tsp.problem.arrays import Floats
from pointer_tsp.problem.instance import Dialect, Instance
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.messages import quoted

_SPACES = " '’\u00a0\u2009\u202f"  # any of these may stand between groups of three digits
_SIGNS = str.maketrans("−–", "--")
_GROUPING = {".": "," + _SPACES, ",": "." + _SPACES}
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?:(?:[1-9]\d{{0,2}}(?:[{grouping}]\d{{3}})+|\d+)(?:[{mark}]\d+|\.)?|[{mark}]\d+)"
        r"(?:[eE][+-]?\d+)?"
    )
    for mark, grouping in _GROUPING.items()
}
_PART = r"\d+(?:[.,]\d+)?"
_ANGLE = re.compile(
    rf"(?P<before>[NSEW+-]?) ?(?P<degrees>{_PART})"
    rf"(?: ?[°º] ?(?:(?P<minutes>{_PART}) ?['′’] ?(?:(?P<seconds>{_PART}) ?(?:[\"″”]|''))?)?)?"
    r" ?(?P<after>[NSEW]?)"
)
_NOT_FINITE = frozenset(("nan", "inf", "-inf", "+inf", "infinity", "na", "n/a", "#n/a", "null"))
_NO_ROAD = frozenset(("", "null", "none", "∞"))  # beside the spellings of infinity
_UNIT = re.compile(r"(?<=\d) ?(mm|cm|km|mil|mi|m|in|ft|min|s)$")
_DURATION = re.compile(r"(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)")
_HALF = r"[-+−]?\d+(?:\.\d+)?°? ?[NSEW]?|[-+−]?\d+,\d+(?=[;)]| |, |$)|\d+°[\d.'′″\" ]+[NSEW]"
TWO_NUMBERS = re.compile(
    rf"[(\[]? ?({_HALF})(?: ?[;/] ?|, |(?<![ ,]),(?=.*\.)| +)({_HALF}) ?[)\]]?"
)
EITHER_KIND = "give --input_kind latlon for places on the globe, or --input_kind points for a plane"


class Notation(NamedTuple):
    mark: str = "."  # before the decimals
    unit: str = ""  # that a cell may end with

    def given_to(self, instance: Instance) -> Instance:
        return replace(instance, dialect=Dialect(decimal_mark=self.mark), stated_unit=self.unit)


def is_number(cell: str) -> bool:
    """Whether a cell stands for a number, in any spelling, even for one that is missing."""
    cell = _UNIT.sub("", cell.translate(_SIGNS))
    return (
        any(pattern.fullmatch(cell) for pattern in (*_NUMBER.values(), _DURATION))
        or cell.lower() in _NOT_FINITE
        or (("°" in cell or "." in cell) and bool(_ANGLE.fullmatch(cell)))
    )


def could_be_degrees(points: Floats) -> bool:
    """Whether they fit on the globe, and lie too far out to be a drawing at the origin."""
    sizes = np.sort(np.abs(points[:, :2]).max(axis=0))
    width = np.ptp(points[:, :2], axis=0).max()
    away = np.hypot(points[:, 0], points[:, 1])
    far = np.hypot(*points[:, :2].mean(axis=0)) > width and away.min() > 0.75 * width
    return bool((sizes <= (90, 180)).all() and sizes[1] > 1 and far)


def notation_of(cells: Sequence[str], separator: str, degrees: bool = False) -> Notation:
    """The unit is the first one that is written. A cell with another is then no number."""
    unit = next((m[1] for m in map(_UNIT.search, cells[:1000]) if m and not degrees), "")
    if not unit and any(map(_DURATION.fullmatch, cells[:10])):
        unit = "s"
    cells = [_UNIT.sub("", cell) for cell in cells] if unit else cells
    return Notation(_decimal_mark(cells, separator, degrees), unit)


def _decimal_mark(cells: Sequence[str], separator: str, degrees: bool) -> str:
    """The decimal mark, as shown by the first cell that can be read in only one way.

    Where all are like 1.234, the mark is the one that goes with the table's separator.
    """
    usual = "," if separator == ";" else "."
    unusual = "." if separator == ";" else ","
    if unusual not in "".join(cells):
        return usual
    doubtful = ""
    for cell in cells:
        if "," in cell or "." in cell:
            marks = [mark for mark in _NUMBER if _NUMBER[mark].fullmatch(cell.translate(_SIGNS))]
            if len(marks) == 1:
                return marks[0]
            if marks and unusual in cell:
                doubtful = cell
    if doubtful and not degrees:  # degrees have no thousands
        raise InputError(
            f"the {unusual!r} in {quoted(doubtful)} may mark decimals or thousands: "
            f"save the numbers with {usual!r} for decimals and nothing for thousands"
        )
    return unusual if doubtful else usual


def parse(cells: Sequence[str], notation: Notation = Notation(), hemispheres: str = "") -> Floats:  # noqa: B008
    """The cells' values, NaN where one is no number. `hemispheres`, "NS" or "EW", admits angles."""
    mark, unit = notation
    plain = cells if mark == "." else [cell.replace(".", "?").replace(",", ".") for cell in cells]
    try:
        return np.array(plain, dtype=np.float64)
    except ValueError:
        values = np.empty(len(cells))
    for position, cell in enumerate(cells):
        try:
            values[position] = float(plain[position])
        except ValueError:
            bare = cell.translate(_SIGNS).removesuffix(unit).strip()
            values[position] = _value(bare, mark, hemispheres)
    return values


def parse_distances(cells: Sequence[str], notation: Notation) -> Floats:
    """As `parse`, but a cell that says that there is no road is infinite."""
    with suppress(ValueError):
        if notation.mark == ".":
            return np.array(cells, dtype=np.float64)
    return parse(["inf" if len(c) < 5 and c.lower() in _NO_ROAD else c for c in cells], notation)


def _value(cell: str, mark: str, hemispheres: str) -> float:
    if hemispheres and not math.isnan(angle := _angle(cell, hemispheres)):
        return angle
    if not hemispheres and (time := _DURATION.fullmatch(cell)):
        return 3600 * int(time[1]) + 60 * int(time[2]) + float(time[3])
    if not _NUMBER[mark].fullmatch(cell):
        return math.nan
    return float(re.sub(f"[{_GROUPING[mark]}]", "", cell).replace(",", "."))


def _angle(cell: str, hemispheres: str) -> float:
    match = _ANGLE.fullmatch(cell.upper())
    if not match:
        return math.nan
    side = match["before"] + match["after"]
    degrees, minutes, seconds = (
        float((match[part] or "0").replace(",", ".")) for part in ("degrees", "minutes", "seconds")
    )
    if side not in ("", "+", "-", *hemispheres) or max(minutes, seconds) > 60:
        return math.nan
    return (degrees + minutes / 60 + seconds / 3600) * (-1 if side in ("-", "S", "W") else 1)
