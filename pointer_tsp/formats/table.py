"""Reading a table with one city, or one pen stroke, in each row."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pointer_tsp.formats import checks, columns, headings, ids, numerals, wkt
from pointer_tsp.formats.columns import GEOMETRY, Columns, heading_of
from pointer_tsp.formats.sheet import SPACE, Cells, Sheet, trimmed
from pointer_tsp.formats.source import listed, quoted
from pointer_tsp.problem.arrays import Floats
from pointer_tsp.problem.distances import Metric
from pointer_tsp.problem.instance import Instance, Table
from pointer_tsp.problem.read_report import ReadReport, Skipped
from pointer_tsp.support.errors import InputError

_LONG_NAMES = {"lat": "latitude", "lon": "longitude"}


class Header(NamedTuple):
    cells: Cells  # none if the table has no header
    row: int | None
    start: int  # the position among the sheet's plain rows of the first one below it


def read_table(sheet: Sheet, name: str, chosen: dict[str, str], kind: str) -> Instance:
    header, header_row, start = find_header(sheet, chosen)
    sample = [row.cells for row in sheet.head[start:] if row.cells != header]
    checks.check_size(len(sample))
    layout = columns.choose(header, sample, chosen, kind)
    skipped: list[Skipped] = []
    warnings = _above_header(sheet, header_row, layout)
    rows = _cities(sheet, Header(header, header_row, start), layout, skipped, warnings)
    _check_widths(rows, header, layout, sheet.separator)

    cells = [row[1] for row in rows]
    width = max(len(header), *map(len, cells))
    names = [*(header or _default_header(layout, width)), *[""] * width][:width]
    texts = [column(cells, position) for position in layout.coordinates]
    if layout.roles == GEOMETRY:
        points, on_globe = _geometry(texts[0], kind, warnings)
    else:
        points, on_globe = _points(texts, layout.on_globe, sheet.separator), layout.on_globe
    if _is_total(rows[-1], [text[-1] for text in texts], points, warnings):
        skipped.append(sheet.skip(*rows[-1], "a row of totals"))
        cells, points = cells[:-1], points[:-1]
    strokes = layout.roles == headings.STROKE
    checks.check_size(len(cells) * (1 + strokes))

    def locate(row: int, axis: int) -> str:
        axis = min(axis, len(texts) - 1)
        found = quoted(texts[axis][row]) if texts[axis][row] else "nothing"
        heading = quoted(names[layout.coordinates[axis]])
        return f"row {rows[row][0]}, column {heading}: found {found}"

    if layout.roles == GEOMETRY and np.isnan(points).any():
        wanted = "POINT (x y)" if points.shape[1] == 2 else "POINT Z (x y z)"
        raise InputError(
            f"{locate(int(np.isnan(points).any(axis=1).argmax()), 0)}; wanted {wanted}"
        )

    metric = Metric.GREAT_CIRCLE if on_globe else Metric.EUCLIDEAN
    checks.check_points(points, metric, locate)
    labels = ids.identify(lambda k: column(cells, k), len(cells), layout.labels, layout.other_text)
    used = dict(zip(layout.roles, layout.coordinates, strict=True))
    if layout.guessed:
        warnings.insert(0, _guess(header, used))
    used |= labels.columns
    unused = (k for k in range(width) if k not in used.values())
    account = ReadReport(
        "table",
        "strokes" if strokes else "latlon" if on_globe else "points",
        {role: heading_of(header, k) for role, k in used.items()},
        [heading_of(header, k) for k in unused if (header and names[k]) or any(column(cells, k))],
        skipped=sorted(skipped),
        header_row=header_row,
        warnings=tuple(warnings),
    )
    return Instance(
        metric,
        points.reshape(-1, 2) if strokes else points,
        labels.ids,
        name,
        fixed_edges=tuple((k, k + 1) for k in range(0, 2 * len(cells), 2)) if strokes else (),
        table=Table(names, cells),
        account=account,
        aliases=labels.aliases,
        strokes=strokes,
    )


def column(rows: Sequence[Sequence[str]], position: int) -> list[str]:
    return [cells[position] if position < len(cells) else "" for cells in rows]


def find_header(sheet: Sheet, chosen: dict[str, str]) -> Header:
    """The row that names the columns, or else the row of words just above the numbers."""
    head, start = [row.cells for row in sheet.head], sheet.first_data
    wordy = [k for k, cells in enumerate(head) if not any(map(numerals.is_number, cells))]
    named = [
        k
        for k, cells in enumerate(head)
        if k <= start or k in wordy
        if headings.names_coordinates(cells, chosen) or headings.named_ends(cells)
    ]
    borne_out = [k for k in named if headings.heads(head[k], head[k + 1 : k + 4])]
    # A title, too, may speak of x and y, and may hold numbers.
    found = [k for k in named if k < start][-1:] or [k for k in named if k in wordy] or borne_out
    if found and (found[0] >= start - 1 or found[0] in borne_out or len(head[start - 1]) == 1):
        return Header(head[found[0]], sheet.head[found[0]].number, found[0] + 1)
    if start == len(head):
        raise InputError(
            "found no cities: no row holds numbers. Wanted coordinates or distances; "
            "addresses need a latitude and a longitude first"
        )
    above, width = head[start - 1] if start else (), len(head[start])
    if len(above) == width if sheet.separator == SPACE or width == 1 else len(above) > 1:
        return Header(above, sheet.head[start - 1].number, start)
    return Header((), None, start)


def _fits(cells: Cells, layout: Columns) -> bool:
    """Whether a row has coordinates where the table has them."""
    holds = wkt.is_geometry if layout.roles == GEOMETRY else numerals.is_number
    return all(k < len(cells) and holds(cells[k]) for k in layout.coordinates)


def _above_header(sheet: Sheet, header_row: int | None, layout: Columns) -> list[str]:
    """One row above the header may be a title with numbers. Several are cities, out of place."""
    above = [row for row in sheet.head if row.number < (header_row or 0)]
    fitting = [number for number, cells in above if _fits(cells, layout)]
    if len(fitting) > 1:
        raise InputError(
            f"rows {listed(fitting, str)} look like cities, but stand above the header in row "
            f"{header_row}: put the header first, or begin them with '# '"
        )
    return [
        f"row {number} was skipped as a title, since it stands above the header; "
        "if it is a city, move it below"
        for number in fitting
    ]


def _cities(
    sheet: Sheet, header: Header, layout: Columns, skipped: list[Skipped], warnings: list[str]
) -> list[tuple[int, Cells]]:
    """The rows below the header. One that fits the table is a city, whatever it begins with."""
    width = max(len(row.cells) for row in sheet.head[max(0, header.start - bool(header.cells)) :])
    rescued = []

    def fits(cells: Cells) -> bool:
        aligned = len(cells) <= width and not (sheet.separator == SPACE and cells[0] == "#")
        if aligned and _fits(cells, layout):
            rescued.append(cells[0])
            return True
        return False

    rows = []
    for number, cells in sheet.body(header.row, header.start, skipped, fits):
        if (cells := trimmed(cells)) == header.cells:
            skipped.append(sheet.skip(number, cells, "the header again"))
        else:
            rows.append((number, cells))
    if rescued:
        warnings.append(
            f"{listed(rescued)} begins like a comment, but its row fits the table, so it is a "
            "city; delete the row to leave it out"
        )
    return rows


def _check_widths(
    rows: list[tuple[int, Cells]], header: Cells, layout: Columns, separator: str
) -> None:
    """Refuse a row whose cells may have slipped sideways, since its coordinates would be wrong."""
    needed = max(layout.coordinates) + 1
    width = len(header) or max(len(rows[0][1]), needed)
    # Between spaces, a heading of two words shifts those after it.
    shifted = separator == SPACE and all(len(cells) != width for _, cells in rows)
    for number, cells in rows:
        if len(cells) == width:
            continue
        if header:
            slipped = len(cells) > width or (shifted and min(layout.coordinates) > 0)
        elif separator == SPACE:
            slipped = len(cells) >= needed
        else:  # some rows may end with a remark
            slipped = len(cells) > width and numerals.is_number(cells[-1])
        if slipped:
            raise InputError(
                f"row {number} has {len(cells)} cells, but the {'header' if header else 'first'} "
                f"row has {width}: put quotes around a cell that holds {separator!r}"
            )


def _default_header(layout: Columns, width: int) -> list[str]:
    names = dict(zip(layout.coordinates, layout.roles, strict=True))
    roles = (names.get(position, f"column {position + 1}") for position in range(width))
    return [_LONG_NAMES.get(role, role) for role in roles]


def _guess(header: Cells, used: dict[str, int]) -> str:
    names = listed([heading_of(header, k) for k in used.values()])
    flag = ",".join(f"{role}={k + 1}" for role, k in used.items())
    return (
        f"no heading names the coordinates, so {names} were guessed to be "
        f"{listed(list(used), str)}; confirm that with --columns {flag}, or choose others"
    )


def _points(texts: list[list[str]], on_globe: bool, separator: str) -> Floats:
    cells = [cell for text in texts for cell in text]
    mark = numerals.decimal_mark(cells, separator, degrees=on_globe)
    hemispheres = ("NS", "EW") if on_globe else ("",) * len(texts)
    return np.column_stack([numerals.parse(t, mark, hemispheres[k]) for k, t in enumerate(texts)])


def _geometry(cells: list[str], kind: str, warnings: list[str]) -> tuple[Floats, bool]:
    """The points of a column of WKT, and whether they are places on the globe."""
    points, systems = wkt.parse_points(cells)
    if len(systems) > 1:
        raise InputError(
            f"the points are in different systems: SRID {listed(sorted(systems), str)}"
        )
    on_globe = kind == "latlon" or (kind == "auto" and systems == {wkt.DEGREES})
    if kind == "auto" and not systems:
        on_globe = not (np.abs(points[:, :2]) > (180, 90)).any()
        warnings.append(
            "the WKT points name no reference system, and were guessed to be "
            + (
                "longitudes and latitudes"
                if on_globe
                else "in a plane, as some are beyond the globe"
            )
            + "; choose with --input_kind latlon or --input_kind points"
        )
    kept = [1, 0] if on_globe else [0, 1] if np.isnan(points[:, 2]).all() else [0, 1, 2]
    return np.ascontiguousarray(points[:, kept]), on_globe


def _is_total(
    row: tuple[int, Cells], texts: list[str], points: Floats, warnings: list[str]
) -> bool:
    """Whether the last row is called a total, and has the sum or nothing for each coordinate."""
    number, cells = row
    if len(points) < 3 or not (label := next(filter(headings.names_a_total, cells), "")):
        return False
    with np.errstate(all="ignore"):
        sums = np.isclose(points[:-1].sum(axis=0), points[-1], rtol=1e-3)
    blank = np.array([not text or text == label for text in texts])
    beside_a_city = (points[:-1] == points[-1]).all(axis=1).any()
    total = bool((sums | blank).all()) and not beside_a_city
    if not blank.any():
        reading = "skipped: its coordinates are the sums of those above" if total else "kept"
        warnings.append(
            f"row {number}, {quoted(label)}, may be a city or a row of totals, and was {reading}"
        )
    return total
