"""Reading a square table of distances, with or without names along its top and its side."""

from collections.abc import Iterator, Sequence
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from pointer_tsp.formats import checks
from pointer_tsp.formats.costs import from_costs
from pointer_tsp.problem.distances import Metric
from pointer_tsp.problem.instance import MAX_MATRIX_CITIES, Instance, Table
from pointer_tsp.problem.read_report import ReadReport, Skipped
from pointer_tsp.solver.reading import ids, numerals
from pointer_tsp.solver.reading.columns import are_numbers, find_column, heading_of, ignored_columns
from pointer_tsp.solver.reading.constraint_headings import Heading
from pointer_tsp.solver.reading.constraint_roles import constraint_roles
from pointer_tsp.solver.reading.headings import names_a_total, names_coordinates
from pointer_tsp.solver.reading.ids import loosely
from pointer_tsp.solver.reading.numerals import is_number
from pointer_tsp.solver.reading.options import ReadOptions
from pointer_tsp.solver.reading.sheet import HEAD_ROWS, Header, Sheet, cell_at, column, trimmed
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.messages import listed, quoted


class Layout(NamedTuple):
    """Where the distances lie in a sheet."""

    header: Header  # its cells stand above their columns
    columns: Sequence[int]  # of each row's city
    names: Sequence[str] = ()
    others: Sequence[int] = ()  # the columns that are no city's, and do not hold the names
    named_both_ways: bool = False  # by words. Numbers may agree by chance
    clash: bool = False  # whether a name beside a row stands above another row's column
    corner: str = ""  # the cell above the names, which may say what the costs are


def find_square(sheet: Sheet) -> tuple[Sheet, Layout | None]:
    """The layout of a square of cells. A row that begins like a comment may complete it."""
    width = max(len(row.cells) for row in sheet.head)
    if not width / 2 - HEAD_ROWS <= sheet.line_count <= width + HEAD_ROWS:
        return sheet, None
    if min(width, sheet.line_count) > MAX_MATRIX_CITIES + HEAD_ROWS:
        checks.check_size(min(width, sheet.line_count), matrix=True)
    layout = _by_names(sheet) or _by_shape(sheet)
    whole = layout and not layout.others and (layout.named_both_ways or not layout.names)
    if not whole and (other := sheet.with_hashes()):
        completed = _by_names(other) or _by_shape(other)
        if completed and is_evident(other, completed):
            return other, completed
    return sheet, layout


def is_evident(sheet: Sheet, layout: Layout) -> bool:
    """Whether the square can only be a matrix, and not a few cities with a few columns."""
    rows = zip(layout.columns, sheet.head[layout.header.start :], strict=False)
    diagonal = [cell_at(row.cells, k) for k, row in rows]
    empty = not any(digit in cell for cell in diagonal for digit in "123456789")
    size = len(layout.columns)
    constant = len(set(diagonal)) == 1
    return layout.named_both_ways or (size > 2 and empty) or (size > 3 and constant)


def refuse_near_miss(sheet: Sheet) -> None:
    """Say what is wrong with a sheet that is nearly a matrix."""
    for header, side in _sides(sheet):
        above = set(map(loosely, header.cells))
        for number, cells in sheet.rows(header.start):
            name = cell_at(cells, side)
            if name and not is_number(name) and loosely(name) not in above:
                raise InputError(
                    f"this looks like a matrix, but no column is headed {quoted(name)}, "
                    f"the name in row {number}"
                )
    body = sheet.head[sheet.first_data :]
    skip = bool(body) and len(body[0].cells) == 1  # the number of cities
    size = len(body[skip].cells) if len(body) > skip else 0
    if 3 < size <= MAX_MATRIX_CITIES:
        rows = enumerate(islice(sheet.rows(sheet.first_data + skip), size + 1))
        numbers, widths, diagonal = zip(
            *((n, len(c), c[k : k + 1]) for k, (n, c) in rows), strict=True
        )
        if widths[:-1] == (size,) * size and widths[-1] != size and len(set(diagonal[1:-1])) == 1:
            raise InputError(
                f"rows {numbers[0]} to {numbers[-2]} are a matrix of {size} cities, but other rows "
                f"follow from row {numbers[-1]}. Delete them to solve the matrix alone"
            )


def read_matrix(sheet: Sheet, layout: Layout, options: ReadOptions) -> Instance:
    header = layout.header
    order = layout.columns
    size = len(layout.columns)
    options.allow("a matrix", "matrix", has_columns=True)
    if layout.clash:
        raise InputError("the names above the matrix are not those beside it")
    checks.check_size(size, matrix=True)
    head = [row.cells for row in sheet.head[header.start :]][:size]
    others = [heading_of(header.cells, k) for k in layout.others]
    beside = []
    numbers = []
    sample = [cells[k] for cells in head for k in order if k < len(cells)]
    notation = numerals.notation_of(sample, sheet.separator)
    skipped: list[Skipped] = []
    rows = sheet.body(header._replace(cells=()), skipped)

    width = max(len(header.cells), max(order) + 1)
    is_plain = notation.mark == "." and not others and sheet.line_count == header.start + size
    matrix = sheet.last_numbers(size, order, width) if is_plain else None
    if matrix is not None:
        unwritten = np.isnan(matrix)
        next(rows)  # which accounts for the rows above it
        rows = iter(())
    else:
        # A cell stays NaN if its row ends before it, since that may be a file that was cut off.
        matrix = np.full((size, size), np.nan)
        unwritten = np.ones((size, size), bool)
    pick = itemgetter(*order, 0)  # with one more, as it gives no tuple for a single position
    for k, (number, cells) in enumerate(islice(rows, size)):
        if (found := len(trimmed(cells))) > width:
            raise InputError(f"row {number} has {found - min(order)} distances for {size} cities")
        texts = pick(cells + ("nan",) * (width - len(cells)))[:-1]
        beside.append([cell_at(cells, position) for position in layout.others])
        numbers.append(number)
        matrix[k] = numerals.parse_distances(texts, notation)
        unwritten[k] = np.isnan(matrix[k]) | ("" in texts and np.array([not t for t in texts]))
    for number, cells in rows:
        reason = "a row of totals" if any(map(names_a_total, cells)) else "a note below the table"
        skipped.append(sheet.skip(number, cells, reason))

    def locate(row: int, position: int) -> str:
        number, cells = next(sheet.rows(header.start + row))
        cell = cell_at(cells, order[position])
        found = quoted(cell) if cell else "that the row has ended"
        return f"row {number}, column {order[position] + 1}: found {found}"

    notes: tuple[str, ...] = ()
    below = np.tri(size, k=-1, dtype=bool)
    for half in (below, below.T):
        if size > 1 and unwritten[half].all() and not notes:
            matrix[half] = matrix.T[half]
            notes = ("One triangle of the matrix is empty, so it mirrors the other.",)
    gaps = [skip.row for skip in skipped if skip.row > sheet.head[header.start].number]
    if gaps and not (notes or layout.names) and (unwritten & ~np.eye(size, dtype=bool)).any():
        raise InputError(f"row {gaps[0]} is empty, and may be a city's: fill it, or delete it")
    roles = _roles_beside(others, beside, layout, options)
    used = {role: others[position] for role, position in roles.items()}
    ignored = [heading for heading in others if heading not in used.values()]
    report = ReadReport("table", "matrix", used, ignored, sorted(skipped), header.row, notes=notes)
    names = ids.from_labels(layout.names) if layout.names else range(size)
    table = Table(others, beside, numbers, roles) if others else None
    raw = Instance(Metric.MATRIX, matrix, names, table=table, account=report)
    raw = raw.reporting(cost_label=layout.corner)
    return notation.given_to(from_costs(raw, options.zeros, locate))


def _roles_beside(
    others: list[str], rows: list[list[str]], layout: Layout, options: ReadOptions
) -> dict[str, int]:
    """Those of the columns that are no stop's. One of numbers may be a stop's without a row."""
    width = max(len(layout.header.cells), max(layout.columns) + 1)
    header = [*layout.header.cells, *[""] * width][:width]
    places = {position: k for k, position in enumerate(layout.others)}
    ignored = ignored_columns(header, width, options)
    chosen = {find_column(name, header, width) for name in options.chosen.values()}
    if stops := sorted((ignored | chosen) - places.keys()):
        name = quoted(heading_of(header, stops[0]))
        raise InputError(f"{name} is part of the matrix, so --columns and --ignore cannot name it")
    rowless = [
        others[k]
        for position, k in places.items()
        if position not in ignored | chosen and are_numbers(column(rows, k))
        if not (names_a_total(others[k]) or Heading(others[k]).speaks_of_a_constraint)
    ]
    if rowless:
        raise InputError(
            f"the matrix has a column of numbers, but no row, for {listed(rowless)}: "
            "add the row, or give --ignore"
        )
    roles = constraint_roles(header, {p: column(rows, k) for p, k in places.items()}, options)
    return {role: places[position] for role, position in roles.items()}


def _sides(sheet: Sheet) -> Iterator[tuple[Header, int]]:
    """Each row and column that have most of their names in common."""
    for start, (number, above) in enumerate(sheet.head[:-1], 1):
        if any(len(row.cells) >= len(above) for row in sheet.head[sheet.first_data : start - 1]):
            continue  # below rows of numbers, this is one of them
        body = [row.cells for row in sheet.head[start:]]
        headings = set(map(loosely, above)) - {""}
        first = next(k for k, cell in enumerate(body[0]) if cell)
        for side in (k for k, cell in enumerate(body[0]) if k == first or not is_number(cell)):
            names = column([cells for cells in body if len(cells) > 1] or body, side)
            if 2 * len(headings.intersection(map(loosely, names))) > len(names):
                yield Header(above, number, start), side


def _by_names(sheet: Sheet) -> Layout | None:
    """The names may stand in any column, in any order, and differ in case and spacing."""
    for header, side in _sides(sheet):
        names = column(sheet.beginnings(header.start, side + 1), side)
        above = header.cells + ("",) * (side + 1 - len(header.cells))
        body = [row.cells for row in sheet.head[header.start :]]
        width = max(map(len, body))
        worded = not (is_number(names[0]) or names_coordinates(above[side + 1 :]))
        if cell_at(above, side) in names and (len(above) < width or worded):
            above = ("", *above)  # it has no corner
        while names and _is_footer(sheet, header.start + len(names) - 1, side, above):
            names.pop()
        numbered = all(map(is_number, names))
        # Without a corner, the first row and column of a symmetric matrix agree too.
        corner = cell_at(above, side)
        next_on_diagonal = column(body, side + 1)[0]
        repeats_itself = corner == next_on_diagonal and not ids.counts_up(names)
        if numbered and (is_number(corner) or repeats_itself):
            continue
        for spelling in (str, loosely):
            waiting: dict[str, list[int]] = {}
            for k, heading in reversed(list(enumerate(above))):
                waiting.setdefault(spelling(heading) if k != side else "", []).append(k)
            found = [(waiting.get(spelling(name)) or [-1]).pop() if name else -1 for name in names]
            margin = 0 if any(above[:side]) else side
            others = sorted(set(range(margin, len(above))) - {side, *found})
            by_chance = len(names) < 2 and (others or header.start > sheet.first_data)
            stray = by_chance or any(is_number(above[k]) for k in others)
            if names and -1 not in found and not stray:
                header = header._replace(cells=above)
                return Layout(header, found, names, others, not numbered, corner=corner)
    return None


def _is_footer(sheet: Sheet, position: int, side: int, above: Sequence[str]) -> bool:
    """Whether a last row is a note, or the sums of the columns."""
    cells = (sheet.head[position] if position < len(sheet.head) else next(sheet.rows(position)))[1]
    name = cell_at(cells, side)
    if name in above[side + 1 :]:  # a city called Total is at no distance from itself
        return names_a_total(name) and bool(cell_at(cells, above.index(name)).strip("0.,"))
    return names_a_total(name) or (sum(map(bool, cells)) == 1 and not is_number(name))


def _by_shape(sheet: Sheet) -> Layout | None:
    start = sheet.first_data
    margin = min(next(k for k, cell in enumerate(row.cells) if cell) for row in sheet.head)
    rows = [(cell_at(cells, margin), len(cells)) for _, cells in sheet.rows(start)]
    side = [name for name, _ in rows]
    width = max((count for _, count in rows), default=0) - margin
    size = len(side)
    names_beside = any(side) and not any(map(is_number, side))
    if width == size - 1 > 0 and len(set(sheet.head[start].cells)) == width and not start:
        start = 1  # numbers stand above the columns
        size = width
    elif not rows or width not in (size, size + 1):
        return None
    if width == size and names_beside:
        return None
    left = margin + width - size
    number, above = sheet.head[start - 1] if start else (None, ())
    fitting = len(above) - margin in (size, width) and (width == size or sheet.separator != " ")
    top = above[-size:] if fitting and start else ()
    names = side if width > size else ()
    clash = any(a != b and b in top for a, b in zip(top, names, strict=False))
    header = Header((), number if top else None, start)
    corner = above[margin] if top and len(above) - margin > size else ""
    return Layout(header, range(left, left + size), names or top, clash=clash, corner=corner)
