"""Which columns of a table hold the coordinates: by `--columns`, by the header, or by the cells."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from pointer_tsp.formats.numerals import is_number
from pointer_tsp.formats.source import quoted
from pointer_tsp.support.errors import InputError

Cells = Sequence[str]

_PLANE, _GLOBE = ("x", "y"), ("lat", "lon")
_SPELLINGS = {
    "x": "x xcoord xpos coordx posx east easting rechtswert",
    "y": "y ycoord ypos coordy posy north northing hochwert",
    "z": "z zcoord zpos coordz posz",
    "lat": "lat latitude lattitude latitud latitudine breite breitengrad breedtegraad "
    "широта 纬度 緯度",
    "lon": "lon long lng longitude longtitude longitud longitudine lange laenge langengrad "
    "laengengrad lengtegraad долгота 经度 経度",
    "id": "id no nr num number index idx node key",
    "name": "name label city town place site stop location title nom nombre ort stadt ville",
}
_HINT = "choose with --columns, as in --columns x=2,y=3 or --columns lat=NAME,lon=NAME"


@dataclass(frozen=True)
class Columns:
    coordinates: tuple[int, int]  # (x, y) or (latitude, longitude), counted from 0
    on_globe: bool
    labels: list[int]  # the columns that are said to name the cities, best first
    other_text: list[int]  # those that could serve instead


def parse_flag(flag: str | None) -> dict[str, str]:
    """`x=East,y=3,id=Site` as {role: a column's name, or its number from 1}."""
    chosen: dict[str, str] = {}
    for part in re.split(r",(?=\s*\w+\s*=)", flag) if flag else ():
        key, _, column = (piece.strip() for piece in part.partition("="))
        role = next((r for r in _SPELLINGS if key.lower() in _SPELLINGS[r].split()), "")
        role = "id" if role == "name" else role
        if role in ("", "z") or role in chosen or not column:
            raise InputError(
                f"--columns: found {quoted(part)}; wanted ROLE=COLUMN, "
                "once each for x and y, or for lat and lon, and for id"
            )
        chosen[role] = column
    if set(chosen) - {"id"} not in (set(), set(_PLANE), set(_GLOBE)):
        raise InputError("--columns: give both x and y, or both lat and lon")
    return chosen


def names_coordinates(cells: Cells, chosen: dict[str, str]) -> bool:
    """Whether a row is a header that names two coordinates."""
    wanted = {column.casefold() for role, column in chosen.items() if role != "id"}
    if wanted and not any(map(str.isdecimal, wanted)):
        return wanted <= {cell.casefold() for cell in cells}
    return any(_named_pair(cells, roles) for roles in (_PLANE, _GLOBE))


def choose(header: Cells, sample: Sequence[Cells], chosen: dict[str, str], kind: str) -> Columns:
    """`header` is empty where the table has none; `sample` holds its first rows."""
    width = max(len(header), *map(len, sample))
    given = {role: _find(column, header, width) for role, column in chosen.items()}
    filled = [[row[k] for row in sample if k < len(row) and row[k]] for k in range(width)]
    numeric = [k for k, cells in enumerate(filled) if 2 * sum(map(is_number, cells)) > len(cells)]
    counters = [k for k in numeric[:1] if _counts_up(filled[k])]
    labels = [given["id"]] if "id" in given else _named(header, "id") + _named(header, "name")

    if "x" in given or "lat" in given:
        on_globe = "lat" in given
        if kind == ("points" if on_globe else "latlon"):
            raise InputError(f"--columns contradicts --input_kind {kind}")
        pair = (given["lat"], given["lon"]) if on_globe else (given["x"], given["y"])
        if pair[0] == pair[1]:
            raise InputError("--columns gives one column for both coordinates")
    elif named := _by_header(header, kind):
        pair, on_globe = named
    else:
        free = [k for k in numeric if k not in labels]
        free = [k for k in free if k not in counters] if len(free) == 3 else free
        if len(free) != 2 or any(k in free for r in _GLOBE for k in _named(header, r)):
            raise InputError(
                f"cannot tell the coordinates among {len(numeric)} column(s) of numbers: {_HINT}; "
                "for a table of distances, give --input_kind matrix"
            )
        pair, on_globe = (free[0], free[1]), kind == "latlon"

    text = sorted({k for k, cells in enumerate(filled) if cells}.difference(numeric))
    others = [] if "id" in given else [k for k in text + counters if k not in pair]
    return Columns(pair, on_globe, [k for k in labels if k not in pair], others)


def _by_header(header: Cells, kind: str) -> tuple[tuple[int, int], bool] | None:
    plane, globe = _named_pair(header, _PLANE), _named_pair(header, _GLOBE)
    if plane and globe and kind == "auto" and plane != globe[::-1]:
        raise InputError(f"found both x, y and latitude, longitude: {_HINT}")
    named_globe = bool(globe) and not (plane and kind == "points")
    found = globe if named_globe else plane
    if not found:
        return None
    for candidates in found:
        if len(candidates) > 1:
            names = " and ".join(quoted(header[k]) for k in candidates[:2])
            raise InputError(f"the columns {names} could hold the same coordinate: {_HINT}")
    if not named_globe and _named(header, "z"):
        raise InputError(f"found x, y and z, but cities lie in a plane: {_HINT}")
    on_globe = kind == "latlon" or (named_globe and kind == "auto")
    first, second = found[0][0], found[1][0]
    return (first, second) if on_globe == named_globe else (second, first), on_globe  # x is east


def _named_pair(header: Cells, roles: tuple[str, str]) -> tuple[list[int], ...]:
    first, second = (_named(header, role) for role in roles)
    return (first, second) if first and second and first != second else ()


def _named(header: Cells, role: str) -> list[int]:
    """The columns called just by the role's name, or else those with it among their words."""
    spellings = set(_SPELLINGS[role].split())
    words = [_words(cell) for cell in header]
    exact = [k for k, found in enumerate(words) if "".join(found) in spellings]
    if role in ("id", "name"):  # "store id" names the cities; "number of parcels" does not
        words = [found[-1:] for found in words]
    return exact or [k for k, found in enumerate(words) if spellings.intersection(found)]


def _words(name: str) -> list[str]:
    """'GPSLänge (°)' as ['gps', 'lange']."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", plain)
    return re.findall(r"[^\W\d_]+", spaced.casefold())


def _find(column: str, header: Cells, width: int) -> int:
    for spelling in (str, str.casefold):
        matches = [k for k, name in enumerate(header) if spelling(name) == spelling(column)]
        if len(matches) == 1:
            return matches[0]
    if re.fullmatch(r"\d{1,9}", column) and 1 <= int(column) <= width:
        return int(column) - 1
    names = f"one of {', '.join(map(quoted, header[:20]))}, or " if header else ""
    raise InputError(
        f"--columns: no single column is {quoted(column)}; give {names}a number from 1 to {width}"
    )


def _counts_up(cells: Cells) -> bool:
    return any(all(cell == str(k) for k, cell in enumerate(cells, first)) for first in (0, 1))
