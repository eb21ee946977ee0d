"""Which columns of a table hold the coordinates: by `--columns`, by the header, or by the cells."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from pointer_tsp.formats import wkt
from pointer_tsp.formats.headings import (
    GLOBE,
    PAIR,
    PLANE,
    SPELLINGS,
    STROKE,
    Cells,
    named,
    named_pair,
    named_stroke,
    names_coordinates,
)
from pointer_tsp.formats.numerals import is_number
from pointer_tsp.formats.source import listed, quoted
from pointer_tsp.support.errors import InputError

__all__ = ["Columns", "choose", "find_column", "names_coordinates", "parse_flag"]

XYZ, GEOMETRY = ("x", "y", "z"), ("geometry",)
_KINDS = {PLANE: "points", XYZ: "points", GLOBE: "latlon", STROKE: "strokes", PAIR: "pairs"}
_HINT = "choose with --columns, as in --columns x=2,y=3 or --columns lat=NAME,lon=NAME"


@dataclass(frozen=True)
class Columns:
    coordinates: tuple[int, ...]  # one for each of the `roles`, counted from 0
    on_globe: bool
    labels: list[int]  # the columns that are said to name the cities, best first
    other_text: list[int]  # those that could serve instead
    roles: tuple[str, ...] = PLANE
    guessed: bool = False  # neither a flag nor a heading named the coordinates


def parse_flag(flag: str | None) -> dict[str, str]:
    """`x=East,y=3,id=Site` as {role: a column's name, or its number from 1}."""
    chosen: dict[str, str] = {}
    for part in re.split(r",(?=\s*\w+\s*=)", flag) if flag else ():
        key, _, column = (piece.strip() for piece in part.partition("="))
        role = next((r for r in SPELLINGS if key.lower() in SPELLINGS[r]), key.lower())
        role = "id" if role == "name" else role
        if role not in ("id", *XYZ, *GLOBE, *STROKE, *PAIR) or role in chosen or not column:
            raise InputError(
                f"--columns: found {quoted(part)}; wanted ROLE=COLUMN, once each for x and y, "
                "or for lat and lon, and for id"
            )
        chosen[role] = column
    if set(chosen) - {"id"} and not _roles_of(chosen):
        raise InputError(
            "--columns: give both x and y (and z), or both lat and lon, or x1, y1, x2 and y2, "
            "or origin and destination"
        )
    return chosen


def kind_with(chosen: dict[str, str], kind: str) -> str:
    """What a table holds, going by both flags."""
    implied = _KINDS.get(_roles_of(chosen), kind)
    if kind not in ("auto", implied):
        raise InputError(f"--columns contradicts --input_kind {kind}")
    return implied


def choose(header: Cells, sample: Sequence[Cells], chosen: dict[str, str], kind: str) -> Columns:
    """`header` is empty where the table has none; `sample` holds its first rows."""
    kind, width = kind_with(chosen, kind), max(len(header), *map(len, sample))
    given = {role: find_column(column, header, width) for role, column in chosen.items()}
    filled = [[row[k] for row in sample if k < len(row) and row[k]] for k in range(width)]
    numeric = [k for k, cells in enumerate(filled) if are_numbers(cells)]
    shapes = [
        k for k, cells in enumerate(filled) if 2 * sum(map(wkt.is_geometry, cells)) > len(cells)
    ]
    counters = [k for k in numeric[:1] if _counts_up(filled[k])]
    labels = [given["id"]] if "id" in given else label_columns(header)

    guessed = False
    if roles := _roles_of(chosen):
        found = tuple(given[role] for role in roles)
        if len(set(found)) < len(found):
            raise InputError("--columns gives one column for two coordinates")
    elif kind in ("auto", "strokes") and (found := named_stroke(header)):
        roles = STROKE
    elif kind != "strokes" and (by_header := _by_header(header, kind, numeric)):
        found, roles = by_header
    elif kind != "strokes" and shapes:
        if len(shapes) > 1:
            raise InputError(f"found {len(shapes)} columns of WKT shapes: keep only one")
        found, roles = (shapes[0],), GEOMETRY
    else:
        roles = {"latlon": GLOBE, "strokes": STROKE}.get(kind, PLANE)
        free = [k for k in numeric if k not in labels]
        found = tuple(k for k in free if k not in counters or len(free) != len(roles) + 1)
        if len(found) != len(roles) or any(k in found for r in GLOBE for k in named(header, r)):
            raise InputError(_no_coordinates(header, free, kind))
        guessed = bool(header) or sum(map(bool, filled)) > len(roles)

    text = sorted({k for k, cells in enumerate(filled) if cells}.difference(numeric, shapes))
    others = [k for k in text + counters if k not in found]
    labels = [k for k in labels if k not in found and k not in shapes]
    return Columns(found, roles == GLOBE, labels, others, roles, guessed)


def label_columns(header: Cells) -> list[int]:
    """The columns whose headings say that they name the cities, best first."""
    return named(header, "id") + named(header, "name")


def are_numbers(cells: Cells) -> bool:
    """Whether most of a column's filled cells are numbers, and not just names such as Nan."""
    numbers = list(filter(is_number, cells))
    return 2 * len(numbers) > len(cells) and any(map(str.isdigit, "".join(numbers)))


def find_column(column: str, header: Cells, width: int) -> int:
    """The position of the column that `--columns` names by its heading or its number."""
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


def heading_of(header: Cells, position: int) -> str:
    return (header[position] if position < len(header) else "") or f"column {position + 1}"


def _roles_of(chosen: dict[str, str]) -> tuple[str, ...]:
    return next((roles for roles in _KINDS if set(roles) == set(chosen) - {"id"}), ())


def _by_header(
    header: Cells, kind: str, numeric: list[int]
) -> tuple[tuple[int, ...], tuple[str, ...]] | None:
    plane, globe = named_pair(header, PLANE), named_pair(header, GLOBE)
    if plane and globe and kind == "auto" and plane != globe[::-1]:
        raise InputError(f"found both x, y and latitude, longitude: {_HINT}")
    named_globe = bool(globe) and not (plane and kind == "points")
    on_globe = kind == "latlon" or (named_globe and kind == "auto")
    if not (found := globe if named_globe else plane):
        return None
    if on_globe != named_globe:  # x is east
        found = found[::-1]
    heights = [k for k in named(header, "z") if k in numeric and all(k not in c for c in found)]
    if heights and not (on_globe or named_globe):
        found = (*found, heights)
    for candidates in found:
        if len(candidates) > 1:
            names = " and ".join(quoted(header[k]) for k in candidates[:2])
            raise InputError(f"the columns {names} could hold the same coordinate: {_HINT}")
    return tuple(candidates[0] for candidates in found), GLOBE if on_globe else XYZ[: len(found)]


def _no_coordinates(header: Cells, numeric: list[int], kind: str) -> str:
    names = listed([heading_of(header, k) for k in numeric])
    if kind == "strokes":
        return (
            f"cannot tell the ends of the strokes among {len(numeric)} column(s) of numbers: "
            "choose with --columns, as in --columns x1=1,y1=2,x2=3,y2=4"
        )
    if len(numeric) < 2:
        found = f"only {names} holds numbers" if numeric else "no column holds numbers but ids"
        return (
            f"found no coordinates: {found}. Addresses need a latitude and a longitude first; "
            f"if there are coordinates, {_HINT}"
        )
    return (
        f"cannot tell the coordinates among {len(numeric)} columns of numbers ({names}): {_HINT}; "
        "or give --input_kind matrix, pairs or strokes"
    )


def _counts_up(cells: Cells) -> bool:
    return any(all(cell == str(k) for k, cell in enumerate(cells, first)) for first in (0, 1))
