"""Which columns of a table hold the coordinates.

A column gets that role on evidence alone: a flag, its heading, or its being all that the file
holds. Where two readings remain, the table is refused, with the flag for each.
"""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pointer_tsp.solver.reading import headings, wkt
from pointer_tsp.solver.reading.headings import (
    GLOBE,
    PAIR,
    PLANE,
    STROKE,
    XYZ,
    Cells,
    named,
    named_pair,
)
from pointer_tsp.solver.reading.ids import counts_up
from pointer_tsp.solver.reading.numerals import (
    EITHER_KIND,
    TWO_NUMBERS,
    could_be_degrees,
    is_number,
    parse,
)
from pointer_tsp.solver.reading.options import ReadOptions
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.messages import listed, quoted

Roles = dict[str, int]  # to positions from 0. Two in one cell are in the order that they have there
_HINT = "choose with --columns, as in --columns x=2,y=3 or --columns lat=NAME,lon=NAME"


class Columns(NamedTuple):
    roles: Roles  # of the coordinates
    labels: list[int]  # the columns that are said to name the cities, best first
    other_text: list[int]  # those that could serve instead


def choose(
    header: Cells, sample: Sequence[Cells], options: ReadOptions, placed: bool = True
) -> Columns:
    """`header` is empty where the table has none; `sample` holds its first rows.

    A table that is not `placed` has no coordinates, so only its labels are sought.
    """
    kind = options.kind
    width = max(len(header), *map(len, sample))
    given = {role: find_column(column, header, width) for role, column in options.chosen.items()}
    filled = [[row[k] for row in sample if k < len(row) and row[k]] for k in range(width)]
    for k in ignored_columns(header, width, options):
        header = [*header[:k], "", *header[k + 1 :]][: len(header)]
        filled[k] = []
    numeric = [k for k, cells in enumerate(filled) if are_numbers(cells)]
    shapes = [k for k, cells in enumerate(filled) if _most(wkt.is_geometry, cells)]
    text = [k for k, cells in enumerate(filled) if cells and k not in numeric + shapes]
    counters = [k for k in numeric[:1] if counts_up(filled[k])]
    labels = [given["id"]] if "id" in given else named(header, "id") + named(header, "name")

    others = [] if "id" in given else named(header, "customer") + text + counters
    if not placed:
        return Columns({}, labels, others)

    roles = {role: given[role] for role in options.placing}
    for k in roles.values():
        most_roles = 2 if k in text else 1  # a cell of text may hold a pair of numbers
        if list(roles.values()).count(k) > most_roles:
            raise InputError("--columns gives one column for two coordinates")
    if not roles and kind in ("auto", "strokes"):
        roles = dict(zip(STROKE, headings.named_stroke(header), strict=False))
    if not roles and kind != "strokes":
        roles = _by_header(header, kind, filled)
        if not roles and len(shapes) > 1:
            raise InputError(f"found {len(shapes)} columns of WKT shapes: keep only one")
        roles = roles or dict(zip(["geometry"], shapes, strict=False))
    if not roles:
        wanted = {"latlon": GLOBE, "strokes": STROKE}.get(kind, PLANE)
        free = [k for k in numeric if k not in (*labels, *given.values())]
        free = [k for k in free if k not in counters or len(free) != len(wanted) + 1]
        unnamed = all(headings.is_placeholder(cell) for k in free for cell in header[k : k + 1])
        is_all = len(text) <= 1 if unnamed else sum(map(bool, filled)) == len(free)
        spoken_for = any(k in free for role in (*GLOBE, *PAIR) for k in named(header, role))
        if len(free) != len(wanted) or spoken_for or (kind == "auto" and not is_all):
            raise InputError(_no_coordinates(header, free, kind))
        roles = dict(zip(wanted, free, strict=True))
    others = [k for k in others if k not in roles.values()]
    return Columns(roles, [k for k in labels if k not in (*roles.values(), *shapes)], others)


def are_numbers(cells: Cells) -> bool:
    """Whether most of a column's filled cells are numbers, and not just names such as Nan."""
    numbers = list(filter(is_number, cells))
    return 2 * len(numbers) > sum(map(bool, cells)) and any(map(str.isdigit, "".join(numbers)))


def find_column(column: str, header: Cells, width: int, flag: str = "--columns") -> int:
    """The position of the column that a flag names by its heading or its number."""
    for spelling in (str, str.casefold):
        matches = [k for k, name in enumerate(header) if spelling(name) == spelling(column)]
        if len(matches) == 1:
            return matches[0]
    if re.fullmatch(r"\d{1,9}", column) and 1 <= int(column) <= width:
        return int(column) - 1
    names = f"one of {', '.join(map(quoted, header[:20]))}, or " if header else ""
    raise InputError(
        f"{flag}: no single column is {quoted(column)}; give {names}a number from 1 to {width}"
    )


def ignored_columns(header: Cells, width: int, options: ReadOptions) -> set[int]:
    """The positions of those that `--ignore` names. A heading may itself hold a comma."""
    ignored: set[int] = set()
    for given in options.ignored:
        names = [given] if given in header else filter(None, map(str.strip, given.split(",")))
        ignored.update(find_column(name, header, width, "--ignore") for name in names)
    for name in options.chosen.values() if ignored else ():
        if find_column(name, header, width) in ignored:
            raise InputError(f"both --columns and --ignore name {quoted(name)}")
    return ignored


def heading_of(header: Cells, position: int) -> str:
    return (header[position] if position < len(header) else "") or f"column {position + 1}"


def _by_header(header: Cells, kind: str, filled: list[list[str]]) -> Roles:
    plane = named_pair(header, PLANE)
    globe = named_pair(header, GLOBE)
    if globe and kind != "latlon" and (decimals := headings.decimals_needed(header, globe[0][0])):
        fine = re.compile(rf"[.,]\d{{{decimals}}}|°").search
        globe = globe if any(map(fine, filled[globe[0][0]])) else ()
    joint = [k for k, cell in enumerate(header) if headings.names_a_place(cell)]
    joint = [k for k in joint if _most(TWO_NUMBERS.fullmatch, filled[k])]
    if plane and (globe or joint) and kind == "auto" and plane != globe[::-1]:
        raise InputError(f"found both x, y and latitude, longitude: {_HINT}")
    if joint and not (globe or (plane and kind != "latlon")):
        return _in_one_cell(header, joint, kind, filled[joint[0]])
    named_globe = bool(globe) and not (plane and kind == "points")
    on_globe = kind == "latlon" or (named_globe and kind == "auto")
    found = globe if named_globe else plane
    found = found[::-1] if on_globe != named_globe else found  # x is east
    heights = [k for k in named(header, "z") if are_numbers(filled[k])]
    if found and heights and not (on_globe or named_globe or heights[0] in found[0] + found[1]):
        found = (*found, heights)
    for candidates in found:
        if len(candidates) > 1:
            names = " and ".join(quoted(header[k]) for k in candidates[:2])
            raise InputError(f"the columns {names} could hold the same coordinate: {_HINT}")
    return {role: k for role, (k,) in zip(GLOBE if on_globe else XYZ, found, strict=False)}


def _in_one_cell(header: Cells, joint: list[int], kind: str, cells: Cells) -> Roles:
    """The order needs evidence: maps' sites put the latitude first, and programs the longitude."""
    k = joint[0]
    order = headings.axes_in(header[k])
    if not order:
        order = PLANE if kind == "points" else _order_of_degrees(cells, kind == "latlon")
    implied = "latlon" if "lat" in order else "points"
    if not order or len(joint) > 1 or kind not in ("auto", implied):
        raise InputError(
            f"{listed([header[k] for k in joint])} may hold two coordinates in a cell: give their "
            f"order with --columns lat={k + 1},lon={k + 1}, or --columns lon={k + 1},lat={k + 1}, "
            f"or --columns x={k + 1},y={k + 1}"
        )
    return dict.fromkeys(order, k)


def _order_of_degrees(cells: Cells, on_globe: bool) -> tuple[str, ...]:
    """From letters such as N and E, or from a longitude beyond 90. Empty if neither says."""
    pairs = [pair.groups() for pair in map(TWO_NUMBERS.fullmatch, cells) if pair]
    if pairs[0][0].endswith(tuple("NSEW")):
        return GLOBE if pairs[0][0].endswith(tuple("NS")) else GLOBE[::-1]
    sides = [[cell.replace(",", ".") for cell in side] for side in zip(*pairs, strict=True)]
    points = np.column_stack([parse(side, hemispheres="NSEW") for side in sides])
    beyond = np.abs(points).max(axis=0) > 90
    are_fine = _most(re.compile(r"°|\.\d{3}").search, sides[0])
    if beyond.any() and (on_globe or (are_fine and could_be_degrees(points))):
        return GLOBE if beyond[1] else GLOBE[::-1]
    return GLOBE if on_globe else ()


def _no_coordinates(header: Cells, numeric: list[int], kind: str) -> str:
    names = listed([heading_of(header, k) for k in numeric])
    if kind == "strokes":
        return f"cannot tell the strokes' ends among {names}: give --columns x1=1,y1=2,x2=3,y2=4"
    if len(numeric) > 2:
        return (
            f"found no coordinates among {len(numeric)} columns of numbers ({names}): {_HINT}; "
            "or give --input_kind matrix, pairs or strokes"
        )
    found = f"only {names} holds numbers" if numeric else "no column holds numbers but ids"
    if len(numeric) == 2:
        found = f"no heading says that {names} are such. If they are, {EITHER_KIND}"
    needed = "Addresses need a latitude and a longitude, or --matrix"
    return f"found no coordinates: {found}. {needed}; {_HINT}"


def _most(holds: Callable[[str], object], cells: Cells) -> bool:
    return 2 * sum(bool(holds(cell)) for cell in cells) > len(cells)


def choose_cost(costs: Sequence[str], wanted: str, warnings: list[str]) -> str:
    """The cost that `--cost` names, even loosely; without the flag, the only one or the time."""
    if wanted:
        role = next((role for role in ("duration", "distance") if named([wanted], role, False)), "")
        for matches in (
            [cost for cost in costs if cost.casefold() == wanted.casefold()],
            [cost for cost in costs if wanted.casefold() in cost.casefold()],
            [costs[k] for k in named(costs, role)] if role else [],
        ):
            if len(matches) == 1:
                return matches[0]
        raise InputError(f"--cost: no single cost is {quoted(wanted)}; found {listed(costs)}")
    if len(costs) == 1:
        return costs[0]
    if len(times := named(costs, "duration")) != 1:
        raise InputError(f"found the costs {listed(costs)}: choose one with --cost")
    warnings.append(
        f"found the costs {listed(costs)}, and took {quoted(costs[times[0]])}; choose with --cost"
    )
    return costs[times[0]]
