"""Points in well-known text, as GIS programs export them, and their reference systems."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from pointer_tsp.problem.arrays import Floats
from pointer_tsp.solver.reading.numerals import EITHER_KIND
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.messages import listed, quoted

SRID = r"SRID=(?P<srid>\d+) ?; ?"
_SHAPES = r"(?:MULTI)?(?:POINT|LINESTRING|POLYGON)|GEOMETRYCOLLECTION"
_GEOMETRY = re.compile(
    rf"(?:{SRID})?(?:{_SHAPES})\s?Z?M?\s?(?:\([\sA-Z(]*[-+.\de]+\s+[-+.\d].*\)|EMPTY)", re.I
)
_POINT = re.compile(
    rf"(?:{SRID})?(?:MULTI)?POINT\s?(?P<more>Z?M?)\s?\(\(?(?P<numbers>[^(),]*)\)?\)", re.I
)
_LIST = re.compile(rf"\s*({SRID})?MULTIPOINT\s*(Z?M?)\s*\(([-+.,\de\s()]*)\)\s*", re.I)


def is_geometry(cell: str) -> bool:
    return bool(_GEOMETRY.fullmatch(cell))


def kind_in(system: str) -> str:
    """What the coordinates of a reference system are, by PROJ's register."""
    import pyproj  # a tenth of a second, which other files need not pay

    with suppress(pyproj.exceptions.CRSError):
        crs = pyproj.CRS(system)
        if crs.is_projected or crs.is_engineering:
            return "points"
        if crs.is_geographic and crs.axis_info[0].unit_name == "degree":
            return "latlon"
    raise InputError(
        f"the system {quoted(system)} is neither known degrees nor flat: {EITHER_KIND}"
    )


def read_points(cells: Sequence[str], kind: str) -> tuple[Floats, str]:
    """The points, NaN for a cell that has none, and whether they are "latlon" or "points"."""
    points = np.full((len(cells), 3), np.nan)
    systems = set()
    for row, cell in enumerate(cells):
        match = _POINT.fullmatch(cell)
        if not match:
            continue
        words = match["numbers"].split()
        if 2 <= len(words) <= 4:
            words = words[: 2 if match["more"].upper() == "M" else 3]
            systems.add(match["srid"] or "none")
            with suppress(ValueError):
                points[row, : len(words)] = [float(word) for word in words]
    if len(systems - {"none"}) > 1:
        raise InputError(
            f"the points are in different systems: SRID {listed(sorted(systems), str)}"
        )
    flat = points[np.isfinite(points[:, 0]), :2]
    if kind == "auto" and systems - {"none"}:
        kind = kind_in(f"EPSG:{min(systems)}")
    elif kind == "auto" and len(flat) and (np.abs(flat) <= (180, 90)).all():
        raise InputError(f"the WKT points name no reference system: {EITHER_KIND}")
    kept = [1, 0] if kind == "latlon" else [0, 1] if np.isnan(points[:, 2]).all() else [0, 1, 2]
    return np.ascontiguousarray(points[:, kept]), "latlon" if kind == "latlon" else "points"


def as_lines(text: str) -> str:
    """A text that is one MULTIPOINT with a POINT on each line instead. Any other stays as it is."""
    if not (match := _LIST.fullmatch(text)):
        return text
    srid, _, more, members = match.groups("")
    points = (" ".join(member.strip("() \t\n").split()) for member in members.split(","))
    return "\n".join(f"{srid}POINT {more}({point})" for point in points)
