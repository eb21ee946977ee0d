"""Reading a table with one city in each row."""

import re
from collections.abc import Sequence

import numpy as np

from pointer_tsp.formats import checks, columns, ids, numerals
from pointer_tsp.formats.sheet import Cells, Sheet
from pointer_tsp.formats.source import quoted
from pointer_tsp.problem.arrays import Floats
from pointer_tsp.problem.distances import Metric
from pointer_tsp.problem.instance import Instance, Table
from pointer_tsp.support.errors import InputError

_TOTAL = re.compile(r"(grand )?total|sum|gesamt", re.IGNORECASE)


def read_table(sheet: Sheet, name: str, chosen: dict[str, str], kind: str) -> Instance:
    header, start = _find_header(sheet, chosen)
    rows = [row for row in sheet.rows(start) if row[1] != header]
    checks.check_size(len(rows))
    cells = [row[1] for row in rows]
    layout = columns.choose(header, cells[: len(sheet.head)], chosen, kind)
    _check_widths(rows, header, layout, sheet.separator)

    width = max(len(header), *map(len, cells))
    names = [*(header or _default_header(layout, width)), *[""] * width][:width]
    texts = [column(cells, position) for position in layout.coordinates]
    points = _points(texts, layout.on_globe, sheet.separator)
    if _is_total(cells[-1], points):
        cells, points = cells[:-1], points[:-1]
    metric = Metric.GREAT_CIRCLE if layout.on_globe else Metric.EUCLIDEAN

    def locate(row: int, axis: int) -> str:
        found = quoted(texts[axis][row]) if texts[axis][row] else "nothing"
        heading = quoted(names[layout.coordinates[axis]])
        return f"row {rows[row][0]}, column {heading}: found {found}"

    checks.check_points(points, metric, locate)
    return Instance(metric, points, _ids(cells, layout), name, table=Table(names, cells))


def column(rows: Sequence[Sequence[str]], position: int) -> list[str]:
    return [cells[position] if position < len(cells) else "" for cells in rows]


def _find_header(sheet: Sheet, chosen: dict[str, str]) -> tuple[Cells, int]:
    """The header's cells, none if there is no header, and the position of the first city's row."""
    named = [k for k, row in enumerate(sheet.head) if columns.names_coordinates(row.cells, chosen)]
    above_data = [k for k in named if k < sheet.first_data]
    if above_data:  # a title, too, may speak of x and y
        position = above_data[-1]
        return sheet.head[position].cells, position + 1
    for position in named:  # below a title with numbers in it
        if not any(map(numerals.is_number, sheet.head[position].cells)):
            return sheet.head[position].cells, position + 1
    start = sheet.first_data
    if start == len(sheet.head):
        raise InputError("found no cities: wanted rows of coordinates, a matrix or a TSPLIB file")
    above = sheet.head[start - 1].cells if start else ()
    width = len(sheet.head[start].cells)
    fits = len(above) == width if sheet.separator == " " else len(above) > 1
    return above if fits else (), start


def _check_widths(
    rows: list[tuple[int, Cells]], header: Cells, layout: columns.Columns, separator: str
) -> None:
    """Refuse a row whose cells may have slipped sideways, since its coordinates would be wrong."""
    needed = max(layout.coordinates) + 1
    width = len(header) or max(len(rows[0][1]), needed)
    for number, cells in rows:
        if len(cells) == width:
            continue
        if header:
            slipped = len(cells) > width
        elif separator == " ":
            slipped = len(cells) >= needed
        else:  # some rows may end with a remark
            slipped = len(cells) > width and numerals.is_number(cells[-1])
        if slipped:
            raise InputError(
                f"row {number} has {len(cells)} cells, but the {'header' if header else 'first'} "
                f"row has {width}: put quotes around a cell that holds {separator!r}"
            )


def _default_header(layout: columns.Columns, width: int) -> list[str]:
    roles = ("latitude", "longitude") if layout.on_globe else ("x", "y")
    names = dict(zip(layout.coordinates, roles, strict=True))
    return [names.get(position, f"column {position + 1}") for position in range(width)]


def _points(texts: list[list[str]], on_globe: bool, separator: str) -> Floats:
    mark = numerals.decimal_mark(texts[0] + texts[1], separator, degrees=on_globe)
    hemispheres = ("NS", "EW") if on_globe else ("", "")
    return np.column_stack([numerals.parse(texts[k], mark, hemispheres[k]) for k in range(2)])


def _is_total(last_row: Cells, points: Floats) -> bool:
    """Whether the last row is no city, but a spreadsheet's sum of the others."""
    if len(points) < 3 or not any(map(_TOTAL.match, last_row)):
        return False
    with np.errstate(all="ignore"):
        return bool(np.isclose(points[:-1].sum(axis=0), points[-1], rtol=1e-3).any())


def _ids(rows: list[Cells], layout: columns.Columns) -> Sequence[int] | Sequence[str]:
    """The first column that tells all cities apart, or else the first that names any."""
    named = [labels for k in layout.labels if any(labels := column(rows, k))]
    for labels in named or (column(rows, k) for k in layout.other_text):
        if ids.are_distinct(labels):
            return ids.from_labels(labels)
    return ids.from_labels(named[0]) if named else range(len(rows))
