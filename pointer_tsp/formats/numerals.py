"""Numbers as people write them: 1234.5, 1,234.5, 1.234,5, 1 234,5, and angles such as 48°51'N.

Babel's `parse_decimal` needs a locale, which a file does not name. Given German, it reads 1.5 as 15
(its strict mode refuses that, and +1.234,5 too), refuses 1 234,5 and 1'234,5, and takes 3.2 s for
a million cells like 1234,5, where `parse` takes 0.4 s.
"""

import math
import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from pointer_tsp.formats.source import quoted
from pointer_tsp.problem.arrays import Floats
from pointer_tsp.support.errors import InputError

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


def is_number(cell: str) -> bool:
    """Whether a cell stands for a number, in any spelling, even for one that is missing."""
    cell = cell.translate(_SIGNS)
    return (
        any(pattern.fullmatch(cell) for pattern in _NUMBER.values())
        or cell.lower() in _NOT_FINITE
        or (("°" in cell or "." in cell) and bool(_ANGLE.fullmatch(cell)))
    )


def decimal_mark(cells: Sequence[str], separator: str, degrees: bool = False) -> str:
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


def parse(cells: Sequence[str], mark: str, hemispheres: str = "") -> Floats:
    """The cells' values, NaN where one is no number. `hemispheres`, "NS" or "EW", admits angles."""
    plain = cells if mark == "." else [cell.replace(".", "?").replace(",", ".") for cell in cells]
    try:
        return np.array(plain, dtype=np.float64)
    except ValueError:
        values = np.empty(len(cells))
    for position, cell in enumerate(cells):
        try:
            values[position] = float(plain[position])
        except ValueError:
            values[position] = _value(cell.translate(_SIGNS), mark, hemispheres)
    return values


def parse_distances(cells: Sequence[str], mark: str) -> Floats:
    """As `parse`, but a cell that says that there is no road is infinite."""
    with suppress(ValueError):
        if mark == ".":
            return np.array(cells, dtype=np.float64)
    return parse(["inf" if len(c) < 5 and c.lower() in _NO_ROAD else c for c in cells], mark)


def _value(cell: str, mark: str, hemispheres: str) -> float:
    if hemispheres:
        angle = _angle(cell, hemispheres)
        if not math.isnan(angle):
            return angle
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
