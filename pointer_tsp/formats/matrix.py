"""Reading a square table of distances, with or without names along its top and its side."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from pointer_tsp.formats import checks, ids, numerals
from pointer_tsp.formats.columns import are_numbers, heading_of
from pointer_tsp.formats.headings import names_a_total
from pointer_tsp.formats.sheet import HEAD_ROWS, Cells, Sheet, trimmed
from pointer_tsp.formats.source import listed, quoted
from pointer_tsp.formats.table import column
from pointer_tsp.problem.arrays import Floats
from pointer_tsp.problem.distances import Metric
from pointer_tsp.problem.instance import MAX_MATRIX_CITIES, Instance
from pointer_tsp.problem.read_report import ReadReport, Skipped
from pointer_tsp.support.errors import InputError

_MAX_DOUBTFUL = 3  # a square of this size or less could as well be a few cities


@dataclass(frozen=True)
class Layout:
    """Where the distances lie in a sheet."""

    start: int  # the position of their first row
    left: int  # the position of their first column
    size: int
    top: Sequence[str] = ()  # the names above them
    side: Sequence[str] = ()  # the names beside them
    headings: Sequence[str] = ()  # of all columns from `left`, where some are no city's
    beside: int | None = None  # the position of the column of names, if it is among those

    @property
    def named_both_ways(self) -> bool:
        """Whether the same names, and not just numbers, stand above and beside the distances."""
        agree = bool(self.top) and set(self.top) == set(self.side)
        return agree and not all(map(numerals.is_number, self.top))

    @property
    def columns(self) -> list[int]:
        """The position of the column under each name of `top`."""
        if not self.headings:
            return list(range(self.left, self.left + self.size))
        names = set(self.top)
        return [k for k, heading in enumerate(self.headings, self.left) if heading in names]


def find_layout(sheet: Sheet) -> Layout | None:
    """The layout, if the sheet holds a square of cells."""
    width = max(len(row.cells) for row in sheet.head)
    if not width / 2 - HEAD_ROWS <= sheet.line_count <= width + HEAD_ROWS:
        return None
    if min(width, sheet.line_count) > MAX_MATRIX_CITIES + HEAD_ROWS:
        checks.check_size(min(width, sheet.line_count), matrix=True)
    margin = min(next(k for k, cell in enumerate(row.cells) if cell) for row in sheet.head)
    side: list[str] = []
    last: Cells = ()
    for _, last in sheet.rows():
        side.append(last[margin] if margin < len(last) else "")
    named = _named_both_ways(sheet, margin, side) or _named_loosely(sheet, margin)
    return named or _by_shape(sheet, margin, side, last)


def is_evident(sheet: Sheet, layout: Layout) -> bool:
    """Whether the square can only be a matrix, and not a few cities with a few columns."""
    if layout.named_both_ways:
        return True
    positions = _column_order(layout, strict=False)
    rows = sheet.head[layout.start :]
    diagonal = [column([row.cells], k)[0] for k, row in zip(positions, rows, strict=False)]
    values = numerals.parse([cell.replace(",", ".") for cell in diagonal], ".")
    empty, constant = not values[np.isfinite(values)].any(), len(set(diagonal)) == 1
    if layout.top and set(layout.top) == set(layout.side):  # numbers, which may agree by chance
        return (empty or constant) and len(sheet.head[layout.start - 1].cells) > 1
    return (layout.size > 2 and empty) or (layout.size > 3 and constant)


def refuse_near_miss(sheet: Sheet) -> None:
    """Say what is wrong with a sheet that is nearly a matrix."""
    _refuse_more_rows(sheet)
    for position in _columns_of_names(sheet):
        header = set(map(ids.loosely, sheet.head[sheet.first_data - 1].cells))
        for number, cells in sheet.rows(sheet.first_data):
            if ids.loosely(name := column([cells], position)[0]) not in header:
                raise InputError(
                    f"this looks like a matrix, but no column is headed {quoted(name)}, "
                    f"the name in row {number}"
                )


def _refuse_more_rows(sheet: Sheet) -> None:
    """Say so if the sheet begins with a matrix, but goes on."""
    body = sheet.head[sheet.first_data :]
    body = body[1:] if body and len(body[0].cells) == 1 else body  # the number of cities
    size = len(body[0].cells) if body else 0
    if not _MAX_DOUBTFUL < size <= MAX_MATRIX_CITIES:
        return
    shapes = [
        (number, len(cells), cells[k : k + 1])
        for k, (number, cells) in enumerate(islice(sheet.rows(sheet.head.index(body[0])), size + 1))
    ]
    square = all(width == size for _, width, _ in shapes[:size])
    if len(shapes) <= size or not square or shapes[size][1] == size:
        return
    if len({diagonal for *_, diagonal in shapes[1:size]}) == 1:
        windows = ", which look like time windows; those are not supported" * (shapes[-1][1] == 2)
        raise InputError(
            f"rows {shapes[0][0]} to {shapes[-2][0]} are a matrix of {size} cities, but other rows "
            f"follow from row {shapes[-1][0]}{windows}. Delete them to solve the matrix alone"
        )


def read_matrix(sheet: Sheet, layout: Layout, name: str, guessed: bool = False) -> Instance:
    """`guessed` says that no flag called for a matrix."""
    size, order = layout.size, _column_order(layout)
    checks.check_size(size, matrix=True)
    head = [row.cells for row in sheet.head[layout.start :]][:size]
    ignored = _other_columns(layout, head)
    sample = [cells[k] for cells in head for k in order if k < len(cells)]
    mark = numerals.decimal_mark(sample, sheet.separator)
    header_row = sheet.head[layout.start - 1].number if layout.top else None
    skipped: list[Skipped] = []
    rows = sheet.body(header_row, layout.start, skipped)

    # A cell stays NaN if its row ends before it, since that may be a file that was cut off.
    matrix, unwritten = np.full((size, size), np.nan), np.ones((size, size), bool)
    last, positions = layout.left + (len(layout.headings) or size), np.array(order)
    for k, (number, cells) in enumerate(islice(rows, size)):
        if (found := len(trimmed(cells))) > last:
            raise InputError(f"row {number} has {found - layout.left} distances for {size} cities")
        written, texts = np.full(last, np.nan), cells[layout.left : last]
        written[layout.left : layout.left + len(texts)] = numerals.parse_distances(texts, mark)
        blank = np.isnan(written)
        if "" in texts:
            blank[layout.left : layout.left + len(texts)] |= [not text for text in texts]
        matrix[k], unwritten[k] = written[positions], blank[positions]
    for number, cells in rows:
        reason = "a row of totals" if any(map(names_a_total, cells)) else "a note below the table"
        skipped.append(sheet.skip(number, cells, reason))

    def locate(row: int, position: int) -> str:
        number, cells = next(sheet.rows(layout.start + row))
        cell = column([cells], order[position])[0]
        found = quoted(cell) if cell else "that the row has ended"
        return f"row {number}, column {order[position] + 1}: found {found}"

    notes = _mirror_triangle(matrix, unwritten)
    checks.clean_matrix(matrix, locate)
    if not (notes or layout.top or layout.side) and (unwritten & np.isinf(matrix)).any():
        first = sheet.head[layout.start].number
        if gap := next((skip.row for skip in skipped if skip.row > first and not skip.text), 0):
            raise InputError(f"row {gap} is empty, and may be a city's: fill it, or delete it")
    notes = (notes or checks.mirror_zeros(matrix)) + checks.missing_roads_note(matrix)
    warnings: tuple[str, ...] = ()
    if guessed and size <= _MAX_DOUBTFUL and not layout.named_both_ways:
        warnings = (
            f"the table was guessed to be a matrix of {size} cities, by its diagonal; "
            "choose with --input_kind matrix, or --input_kind points and --columns",
        )
    account = ReadReport(
        "table", "matrix", {}, ignored, sorted(skipped), header_row, warnings=warnings, notes=notes
    )
    labels = layout.side or layout.top
    names = ids.from_labels(labels) if labels else range(size)
    return Instance(Metric.MATRIX, matrix, names, name, account=account)


def _named_both_ways(sheet: Sheet, margin: int, side: list[str]) -> Layout | None:
    """Find a row that repeats the first cells of the rows below it."""
    for position, (_, cells) in enumerate(sheet.head[:-1]):
        if any(len(row.cells) >= len(cells) for row in sheet.head[sheet.first_data : position]):
            continue  # below rows of numbers, this is one of them
        above, names = list(cells[margin:]), side[position + 1 :]
        while names and _is_footer(sheet, margin, position + len(names), above, names[-1]):
            names = names[:-1]
        width = max(len(row.cells) for row in sheet.head[position + 1 :]) - margin
        numbered = all(map(numerals.is_number, names))
        shorter = len(above) == width - 1 or len(above) == width > 2  # or above a bare triangle
        cornerless = above[0] in names and (shorter or not numbered)
        headings = above if cornerless else above[1:]
        known = set(names)
        top = [heading for heading in headings if heading in known]
        others = [heading for heading in headings if heading not in known]
        if not names or sorted(top) != sorted(names) or (others and len(names) < 2):
            continue
        if any(map(numerals.is_number, others)):
            continue
        if numbered and (others if cornerless else not _is_corner(sheet, position, margin, top)):
            continue
        return Layout(position + 1, margin + 1, len(names), top, names, headings if others else ())
    return None


def _columns_of_names(sheet: Sheet) -> list[int]:
    """The columns of text in which most cells are also among the headings."""
    if not 0 < sheet.first_data < len(sheet.head) - 1:
        return []
    header, *body = (row.cells for row in sheet.head[sheet.first_data - 1 :])
    headings = {ids.loosely(cell) for cell in header if cell and not numerals.is_number(cell)}
    texts = [k for k, cell in enumerate(body[0]) if cell and not numerals.is_number(cell)]
    matches = {k: headings.intersection(map(ids.loosely, column(body, k))) for k in texts}
    return [k for k in texts if 2 * len(matches[k]) > len(body)]


def _named_loosely(sheet: Sheet, margin: int) -> Layout | None:
    """The names may stand in any column, and differ from the headings in case and spacing."""
    start = sheet.first_data
    for position in _columns_of_names(sheet):
        names = [column([cells], position)[0] for _, cells in sheet.rows(start)]
        spellings = {ids.loosely(name): name for name in names}
        above = sheet.head[start - 1].cells[margin:]
        headings = [spellings.get(ids.loosely(cell), cell) for cell in above]
        known = set(names)
        top = [heading for heading in headings if heading in known]
        if sorted(top) == sorted(names) and column([headings], position - margin)[0] not in known:
            return Layout(start, margin, len(names), top, names, headings, position)
    return None


def _is_footer(sheet: Sheet, margin: int, position: int, above: list[str], name: str) -> bool:
    """Whether the last row is a note, or the sums of the columns."""
    if not name or numerals.is_number(name) or (name in above and not names_a_total(name)):
        return False
    if position < len(sheet.head):
        cells = sheet.head[position].cells[margin:]
    elif any(map(numerals.is_number, above[1:])):  # not worth another pass through the file
        return False
    else:
        cells = next(sheet.rows(position))[1][margin:]
    if name in above:  # a city called Total is at no distance from itself
        return column([cells], above.index(name))[0].strip("0.,") != ""
    return len(cells) == 1 or names_a_total(name)


def _is_corner(sheet: Sheet, position: int, margin: int, top: Sequence[str]) -> bool:
    """Numbers are labels unless their corner belongs to the diagonal of a symmetric matrix."""
    rows = [row.cells for row in sheet.head[position : position + 2]]
    corner, next_on_diagonal = rows[0][margin], column(rows, margin + 1)[1]
    counts_up = any(list(top) == [str(k + first) for k in range(len(top))] for first in (0, 1))
    return not numerals.is_number(corner) and (corner != next_on_diagonal or counts_up)


def _by_shape(sheet: Sheet, margin: int, side: list[str], last: Cells) -> Layout | None:
    start = sheet.first_data
    body = [row.cells[margin:] for row in sheet.head[start:]]
    if not body:
        return None
    size = len(side) - start
    width = max(len(cells) for cells in (*body, last[margin:]))
    above = sheet.head[start - 1].cells[margin:] if start else ()
    names_beside = not any(map(numerals.is_number, side[start:])) and any(side[start:])
    if width == size + 1:
        top = above[-size:] if len(above) in (size, size + 1) and sheet.separator != " " else ()
        return Layout(start, margin + 1, size, top, side[start:])
    if width == size and not names_beside:
        return Layout(start, margin, size, above if len(above) == size else ())
    if width == size - 1 == len(set(body[0])) and not names_beside and not above:
        return Layout(start + 1, margin, width, body[0])
    return None


def _column_order(layout: Layout, strict: bool = True) -> list[int]:
    """The column of each row's city: the names on top may be in another order than at the side."""
    positions = dict(zip(layout.top, layout.columns, strict=False))
    pairs = zip(layout.top, layout.side, strict=False)
    if all(above == beside or beside not in positions for above, beside in pairs):
        return layout.columns
    if len(positions) == layout.size and set(layout.side) == set(positions):
        return [positions[name] for name in layout.side]
    if strict:
        raise InputError("the names above the matrix are not those beside it")
    return layout.columns


def _other_columns(layout: Layout, rows: list[Cells]) -> list[str]:
    """The headings of the columns that are no city's. One with distances has lost its row."""
    header, cities = [""] * layout.left + list(layout.headings), set(layout.columns)
    others = [k for k in range(layout.left, len(header)) if k not in cities and k != layout.beside]
    rowless = [
        heading_of(header, k)
        for k in others
        if are_numbers([cell for cell in column(rows, k) if cell]) and not names_a_total(header[k])
    ]
    if rowless:
        raise InputError(
            f"the matrix has a column of numbers, but no row, for {listed(rowless)}: "
            "add the row, or delete the column"
        )
    return [heading_of(header, k) for k in others]


def _mirror_triangle(matrix: Floats, unwritten: np.ndarray) -> tuple[str, ...]:
    """Complete a matrix of which only one triangle is given."""
    below = np.tri(len(matrix), k=-1, dtype=bool)
    for half in (below, below.T):
        if len(matrix) > 1 and unwritten[half].all():
            matrix[half] = matrix.T[half]
            return ("One triangle of the matrix is empty, so it mirrors the other.",)
    return ()
