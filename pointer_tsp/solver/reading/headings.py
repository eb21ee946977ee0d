"""What the heading of a column says that it holds."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from functools import lru_cache

from pointer_tsp.solver.reading.numerals import is_number

Cells = Sequence[str]

PLANE = ("x", "y")
GLOBE = ("lat", "lon")
PAIR = ("origin", "destination")
_REQUIREMENTS = ("open", "close", "service", "demand", "after", "prize")
XYZ = ("x", "y", "z")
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
        "customer": "customer client kunde",
        "origin": "origin orig from source src start input von",
        "destination": "destination dest to target dst end nach ziel",
        "duration": "duration durations time times seconds secs minutes mins hours dauer zeit",
        "distance": "distance distances dist length km metres meters miles entfernung",
    }.items()
}
# What tells a stroke's first end from its second, as in x1 and x2, or in start_x and end_x.
_ENDS = [("1", "2"), ("0", "1"), ("start", "end"), ("begin", "end"), ("from", "to"), ("a", "b")]
_ENDS += [("", "end"), ("", "2"), ("", "to")]
_STOP_WORDS = {"waypoint", "point", "stop", "node", "vertex", "city", "location", "place", "id"}
_SIZE_WORDS = {"size", "width", "height", "depth", "hohe", "hoehe", "tiefe", "gewicht", "cm", "mm"}
_PLACE = re.compile(
    r"[ck]oord|gps|geo|position|location|point|standort|^xy$|lat.*(lo|lng)|(lo|lng).*lat"
)
_LABEL_WORDS = SPELLINGS["id"] | SPELLINGS["name"] | {"point", "address", "code", "vid"}
_TOTAL = re.compile(r"(grand |sub)?totals?\b|sum(me)?\b|gesamt", re.IGNORECASE)


def named(header: Cells, role: str, loosely: bool = True) -> list[int]:
    """The columns called just by the role's name, or else those with it among their words."""
    spellings = SPELLINGS[role]
    words = [words_of(cell) for cell in header]
    if role in PAIR:  # "origin id" is the origin; "origin latitude" is not
        words = [tuple(w for w in ws if w not in _LABEL_WORDS) for ws in words]
        loosely = False
    exact = [k for k, found in enumerate(words) if "".join(found) in spellings]
    if exact or not loosely:
        return exact
    if role in ("id", "name"):  # "store id" names the cities; "number of parcels" does not
        words = [found[-1:] for found in words]
    barred = _SIZE_WORDS - {"cm", "mm"} if role in XYZ else set()  # "size x" is no place
    return [k for k, found in enumerate(words) if spellings & {*found} and not barred & {*found}]


def named_pair(header: Cells, roles: Sequence[str], loosely: bool = True) -> tuple[list[int], ...]:
    """The candidates for each of two roles, or nothing unless both have some."""
    first, second = (named(header, role, loosely) for role in roles)
    return (first, second) if first and second and first != second else ()


def named_ends(header: Cells) -> tuple[list[int], ...]:
    """The candidates for origin and destination. A title's "from A to B" names neither."""
    found = named_pair(header, PAIR)
    stems = [re.sub(r"[\W_]*(\d|(?<=[\W_])[ab])$", "", cell.casefold()) for cell in header]
    twins = [k for k, stem in enumerate(stems) if stem in _STOP_WORDS and stems.count(stem) == 2]
    if not found and len(twins) == 2 and header[twins[0]] != header[twins[1]]:
        return twins[:1], twins[1:]  # as stop1 and stop2
    if found and header[found[1][0]].casefold() == "to" and abs(found[1][0] - found[0][0]) > 1:
        return found if len(found[0]) > 1 else ()
    return found


def named_stroke(header: Cells) -> tuple[int, ...]:
    """The columns x1, y1, x2 and y2, or nothing."""
    parts = [set(re.findall(r"\d+", cell)) | set(words_of(cell)) for cell in header]
    parts = [words if words & set(sum(_ENDS, ())) else {"", *words} for words in parts]
    for ends in _ENDS:
        found = [
            [k for k, words in enumerate(parts) if end in words and words & SPELLINGS[axis]]
            for end in ends
            for axis in PLANE
        ]
        if all(len(columns) == 1 for columns in found) and len({c[0] for c in found}) == 4:
            return tuple(columns[0] for columns in found)
    return ()


def coordinates_in(header: Cells) -> list[int]:
    pairs = (named_pair(header, roles) for roles in (PLANE, GLOBE))
    return [k for found in pairs for candidates in found for k in candidates]


def names_coordinates(cells: Cells, chosen: Collection[str] = ()) -> bool:
    """Whether a row is a header that names two coordinates, or the columns that were `chosen`."""
    if chosen and not any(map(str.isdecimal, chosen)):
        return set(map(str.casefold, chosen)) <= set(map(str.casefold, cells))
    return bool(coordinates_in(cells))


def names_pairs(header: Cells) -> bool:
    """Whether a header names two stops and more, and does not place one city in each row."""
    places = coordinates_in(header)
    ends = named_ends(header)
    return bool(ends) and len(places) != 2 and len(header) > len({*ends[0], *ends[1], *places})


def names_a_place(heading: str) -> bool:
    return bool(_PLACE.search("".join(words_of(heading))))


def axes_in(heading: str) -> tuple[str, ...]:
    """The order in which one heading names two coordinates, if it does."""
    found = re.findall(r"lat|lon|lng|^x(?=y$)|(?<=^x)y$", "".join(words_of(heading)))
    return tuple(axis.replace("lng", "lon") for axis in found) if len(found) == 2 else ()


def names_a_plane(heading: str) -> bool:
    """By a unit of length, or a surveyor's word."""
    units = {"mm", "cm", "m", "km", "mil", "in", "ft"}
    return not (units | {"easting", "rechtswert"}).isdisjoint(words_of(heading))


def is_placeholder(heading: str) -> bool:
    """Such as the V1 and the 0 that R and pandas put above a column without a name."""
    return words_of(heading) in ((), ("v",), ("col",), ("column",), ("field",), ("unnamed",))


def decimals_needed(header: Cells, latitude: int) -> int:
    """German has one word for latitude and width, so there the cells must look like degrees."""
    sized = any(_SIZE_WORDS.intersection(words_of(cell)) for cell in header)
    return 0 if "breite" not in words_of(header[latitude]) else 3 if sized else 1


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


def is_requirement(role: str) -> bool:
    return role in _REQUIREMENTS or bool(load_kind(role))


def load_kind(name: str, prefix: str = "demand") -> str:
    """The "kg" of `demand_kg` or `Demand (kg)`. Empty for any other heading or role."""
    first, *rest = re.findall(r"[^\W_]+", name.casefold()) or [""]
    return "_".join(rest) if first == prefix else ""


def names_a_total(cell: str) -> bool:
    return bool(_TOTAL.match(cell))


@lru_cache(maxsize=8192)
def words_of(name: str) -> tuple[str, ...]:
    """'GPSLänge (°)' as ('gps', 'lange')."""
    decomposed = unicodedata.normalize("NFKD", name[:200])
    plain = "".join(c for c in decomposed if not unicodedata.combining(c))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", plain)
    ends = "(?:start|begin|end|from|to)"
    spaced = re.sub(rf"^([xy](?={ends}$)|{ends}(?=[xy]$))", r"\1 ", spaced.casefold())
    return tuple(re.findall(r"[^\W\d_]+", spaced))
