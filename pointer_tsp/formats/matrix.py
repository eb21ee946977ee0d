"""Reading a square table of distances, with or without names along its top and its side."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pointer_tsp.formats import checks, ids, numerals
from pointer_tsp.formats.sheet import HEAD_ROWS, Sheet
from pointer_tsp.formats.source import quoted
from pointer_tsp.formats.table import column
from pointer_tsp.problem.arrays import Floats
from pointer_tsp.problem.distances import Metric
from pointer_tsp.problem.instance import MAX_MATRIX_CITIES, Instance
from pointer_tsp.support.errors import InputError


@dataclass(frozen=True)
class Layout:
    """Where the distances lie in a sheet."""

    start: int  # the position of their first row
    left: int  # the position of their first column
    size: int
    top: Sequence[str] = ()  # the names above them
    side: Sequence[str] = ()  # the names beside them


def find_layout(sheet: Sheet) -> Layout | None:
    """The layout, if the sheet holds a square of cells."""
    width = max(len(row.cells) for row in sheet.head)
    if not width / 2 <= sheet.line_count <= width + HEAD_ROWS:
        return None
    if min(width, sheet.line_count) > MAX_MATRIX_CITIES + 1:  # too many even if one holds names
        checks.check_size(min(width, sheet.line_count), matrix=True)
    margin = min(next(k for k, cell in enumerate(row.cells) if cell) for row in sheet.head)
    side = [cells[margin] if margin < len(cells) else "" for _, cells in sheet.rows()]
    return _named_both_ways(sheet, margin, side) or _by_shape(sheet, margin, side)


def is_evident(sheet: Sheet, layout: Layout) -> bool:
    """Whether the square can only be a matrix, and not a few cities with a few columns."""
    if layout.top and set(layout.top) == set(layout.side):
        return True
    rows = sheet.head[layout.start :]
    diagonal = [column([row.cells], layout.left + k)[0] for k, row in enumerate(rows)]
    values = numerals.parse([cell.replace(",", ".") for cell in diagonal], ".")
    empty = not values[np.isfinite(values)].any()
    return (layout.size > 2 and empty) or (layout.size > 3 and len(set(diagonal)) == 1)


def read_matrix(sheet: Sheet, layout: Layout, name: str) -> Instance:
    size, left = layout.size, layout.left
    checks.check_size(size, matrix=True)
    sample = [cell for row in sheet.head[layout.start :] for cell in row.cells[left:]]
    mark = numerals.decimal_mark(sample, sheet.separator)
    order = _column_order(layout)
    matrix = np.full((size, size), np.nan)
    for k, (number, cells) in enumerate(sheet.rows(layout.start)):
        if len(cells) > left + size:
            raise InputError(f"row {number} has {len(cells) - left} distances for {size} cities")
        matrix[k, : max(0, len(cells) - left)] = numerals.parse(cells[left:], mark)
    matrix = np.ascontiguousarray(matrix[:, order])
    _mirror_triangle(matrix)

    def locate(row: int, position: int) -> str:
        number, cells = next(sheet.rows(layout.start + row))
        cell = column([cells], left + order[position])[0]
        found = quoted(cell) if cell else "nothing"
        return f"row {number}, column {left + order[position] + 1}: found {found}"

    checks.clean_matrix(matrix, locate)
    labels = layout.side or layout.top
    return Instance(Metric.MATRIX, matrix, ids.from_labels(labels) if labels else range(size), name)


def _named_both_ways(sheet: Sheet, margin: int, side: list[str]) -> Layout | None:
    """Find a row that repeats the first cells of all the rows below it."""
    for position, (_, cells) in enumerate(sheet.head):
        names = side[position + 1 :]
        corner, top = cells[margin : -len(names) or None], cells[-len(names) :]
        if not names or len(corner) > 1 or sorted(top) != sorted(names):
            continue
        if not all(map(numerals.is_number, names)) or _are_labels(sheet, position, margin, top):
            return Layout(position + 1, margin + 1, len(names), top, names)
    return None


def _are_labels(sheet: Sheet, position: int, margin: int, top: Sequence[str]) -> bool:
    """Numbers are labels unless their corner belongs to the diagonal of a symmetric matrix."""
    rows = [row.cells for row in sheet.head[position : position + 2]]
    if len(rows) < 2 or len(rows[0]) == margin + len(top):
        return True
    corner, next_on_diagonal = rows[0][margin], column(rows, margin + 1)[1]
    counts_up = any(list(top) == [str(k + first) for k in range(len(top))] for first in (0, 1))
    return not numerals.is_number(corner) and (corner != next_on_diagonal or counts_up)


def _by_shape(sheet: Sheet, margin: int, side: list[str]) -> Layout | None:
    start = sheet.first_data
    body = [row.cells[margin:] for row in sheet.head[start:]]
    if not body:
        return None
    size = len(side) - start
    width = max(len(cells) for cells in (*body, next(sheet.rows(len(side) - 1))[1][margin:]))
    above = sheet.head[start - 1].cells[margin:] if start else ()
    names_beside = not any(map(numerals.is_number, side[start:]))
    if width == size + 1:
        top = above[-size:] if len(above) in (size, size + 1) and sheet.separator != " " else ()
        return Layout(start, margin + 1, size, top, side[start:])
    if width == size and not names_beside:
        return Layout(start, margin, size, above if len(above) == size else ())
    if width == size - 1 == len(body[0]) and not names_beside and not above:
        return Layout(start + 1, margin, width, body[0])
    return None


def _column_order(layout: Layout) -> list[int]:
    """The column of each row's city: the names on top may be in another order than at the side."""
    positions = {name: position for position, name in enumerate(layout.top)}
    pairs = zip(layout.top, layout.side, strict=False)
    if all(above == beside or beside not in positions for above, beside in pairs):
        return list(range(layout.size))
    if len(positions) < layout.size or set(layout.side) != set(positions):
        raise InputError("the names above the matrix are not those beside it")
    return [positions[name] for name in layout.side]


def _mirror_triangle(matrix: Floats) -> None:
    """Complete a matrix of which only one triangle is given."""
    below = np.tri(len(matrix), k=-1, dtype=bool)
    for half in (below, below.T):
        if np.isnan(matrix[half]).all():
            matrix[half] = matrix.T[half]
            return
