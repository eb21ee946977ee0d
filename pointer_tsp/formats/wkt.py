"""Points in well-known text, as GIS programs export them: `POINT (5.16 52.15)`."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from pointer_tsp.problem.arrays import Floats

DEGREES = "4326"  # the SRID of longitude and latitude

_SRID = r"(?:SRID=(?P<srid>\d+) ?; ?)?"
_SHAPES = r"(?:MULTI)?(?:POINT|LINESTRING|POLYGON)|GEOMETRYCOLLECTION"
_GEOMETRY = re.compile(
    rf"{_SRID}(?:{_SHAPES})\s?Z?M?\s?(?:\([\sA-Z(]*[-+.\de]+\s+[-+.\d].*\)|EMPTY)", re.I
)
_POINT = re.compile(
    rf"{_SRID}(?:MULTI)?POINT\s?(?P<more>Z?M?)\s?\(\(?(?P<numbers>[^(),]*)\)?\)", re.I
)
_LIST = re.compile(rf"\s*({_SRID})MULTIPOINT\s*(Z?M?)\s*\(([-+.,\de\s()]*)\)\s*", re.I)


def is_geometry(cell: str) -> bool:
    return bool(_GEOMETRY.fullmatch(cell))


def parse_points(cells: Sequence[str]) -> tuple[Floats, set[str]]:
    """Each cell's x, y and z, NaN where it has none, and the reference systems that are named."""
    points, systems = np.full((len(cells), 3), math.nan), set()
    for row, cell in enumerate(cells):
        if (match := _POINT.fullmatch(cell)) and 2 <= len(words := match["numbers"].split()) <= 4:
            words = words[: 2 if match["more"].upper() == "M" else 3]
            systems.add(match["srid"])
            with suppress(ValueError):
                points[row, : len(words)] = [float(word) for word in words]
    return points, systems - {None}


def as_lines(text: str) -> str:
    """A text that is one MULTIPOINT with a POINT on each line instead. Any other stays as it is."""
    if not (match := _LIST.fullmatch(text)):
        return text
    srid, _, more, members = match.groups()
    points = (" ".join(member.strip("() \t\n").split()) for member in members.split(","))
    return "\n".join(f"{srid}POINT {more}({point})" for point in points)
