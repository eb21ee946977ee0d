"""What the heading of a column says that it holds."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from pointer_tsp.formats.numerals import is_number

Cells = Sequence[str]

PLANE, GLOBE, PAIR = ("x", "y"), ("lat", "lon"), ("origin", "destination")
STROKE = ("x1", "y1", "x2", "y2")
SPELLINGS = {
    role: frozenset(spellings.split())
    for role, spellings in {
        "x": "x xcoord xpos coordx posx east easting rechtswert",
        "y": "y ycoord ypos coordy posy north northing hochwert",
        "z": "z zcoord zpos coordz posz",
        "lat": "lat latitude lattitude latitud latitudine breite breitengrad breedtegraad "
        "широта 纬度 緯度",
        "lon": "lon long lng longitude longtitude longitud longitudine lange laenge langengrad "
        "laengengrad lengtegraad долгота 经度 経度",
        "id": "id no nr num number index idx node key",
        "name": "name label city town place site stop location title nom nombre ort stadt ville",
        "origin": "origin orig from source src start input von",
        "destination": "destination dest to target dst end nach ziel",
        "duration": "duration durations time times seconds secs minutes mins hours dauer zeit",
        "distance": "distance distances dist length km metres meters miles entfernung",
    }.items()
}
# What tells a stroke's first end from its second, as in x1 and x2, or in start_x and end_x.
_ENDS = [("1", "2"), ("0", "1"), ("start", "end"), ("begin", "end"), ("from", "to"), ("a", "b")]
_LABEL_WORDS = SPELLINGS["id"] | SPELLINGS["name"] | {"point", "address", "code"}
_TOTAL = re.compile(r"(grand |sub)?totals?\b|sum(me)?\b|gesamt", re.IGNORECASE)


def named(header: Cells, role: str, loosely: bool = True) -> list[int]:
    """The columns called just by the role's name, or else those with it among their words."""
    spellings, words = SPELLINGS[role], [_words(cell) for cell in header]
    if role in PAIR:  # "origin id" is the origin; "origin latitude" is not
        words, loosely = [tuple(w for w in ws if w not in _LABEL_WORDS) for ws in words], False
    exact = [k for k, found in enumerate(words) if "".join(found) in spellings]
    if exact or not loosely:
        return exact
    if role in ("id", "name"):  # "store id" names the cities; "number of parcels" does not
        words = [found[-1:] for found in words]
    return [k for k, found in enumerate(words) if not spellings.isdisjoint(found)]


def named_pair(header: Cells, roles: Sequence[str], loosely: bool = True) -> tuple[list[int], ...]:
    """The candidates for each of two roles, or nothing unless both have some."""
    first, second = (named(header, role, loosely) for role in roles)
    return (first, second) if first and second and first != second else ()


def named_ends(header: Cells) -> tuple[list[int], ...]:
    """The candidates for origin and destination. A title's "from A to B" names neither."""
    found = named_pair(header, PAIR)
    if found and header[found[1][0]].casefold() == "to" and abs(found[1][0] - found[0][0]) > 1:
        return found if len(found[0]) > 1 else ()
    return found


def named_stroke(header: Cells) -> tuple[int, ...]:
    """The columns x1, y1, x2 and y2, or nothing."""
    parts = [set(re.findall(r"\d+", cell)) | set(_words(cell)) for cell in header]
    for ends in _ENDS:
        found = [
            [k for k, words in enumerate(parts) if end in words and words & SPELLINGS[axis]]
            for end in ends
            for axis in PLANE
        ]
        if all(len(columns) == 1 for columns in found) and len({c[0] for c in found}) == 4:
            return tuple(columns[0] for columns in found)
    return ()


def names_coordinates(cells: Cells, chosen: dict[str, str]) -> bool:
    """Whether a row is a header that names two coordinates, or those that were `chosen`."""
    wanted = {column.casefold() for role, column in chosen.items() if role != "id"}
    if wanted and not any(map(str.isdecimal, wanted)):
        return wanted <= {cell.casefold() for cell in cells}
    return any(named_pair(cells, roles) for roles in (PLANE, GLOBE)) or bool(named_stroke(cells))


def heads(cells: Cells, below: Sequence[Cells]) -> bool:
    """Whether a row names coordinates or pairs, and one of the rows `below` bears that out."""
    for roles in (PLANE, GLOBE):
        if found := named_pair(cells, roles):
            first, second = found[0][0], found[1][0]
            rows = (row for row in below if len(row) > max(first, second))
            if any(is_number(row[first]) and is_number(row[second]) for row in rows):
                return True
    return bool(named_ends(cells)) and any(
        len(row) == len(cells) > 2 and any(map(is_number, row)) for row in below
    )


def names_a_total(cell: str) -> bool:
    return bool(_TOTAL.match(cell))


@lru_cache(maxsize=8192)
def _words(name: str) -> tuple[str, ...]:
    """'GPSLänge (°)' as ('gps', 'lange')."""
    decomposed = unicodedata.normalize("NFKD", name[:200])
    plain = "".join(c for c in decomposed if not unicodedata.combining(c))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", plain)
    return tuple(re.findall(r"[^\W\d_]+", spaced.casefold()))
