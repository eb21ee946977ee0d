"""Reading a table with one city, or one pen stroke, in each row."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from pointer_tsp.formats import checks
from pointer_tsp.problem.arrays import Floats
from pointer_tsp.problem.distances import Metric
from pointer_tsp.problem.instance import Instance, Table
from pointer_tsp.problem.read_report import ReadReport, Skipped
from pointer_tsp.solver.reading import columns, headings, ids, numerals, wkt
from pointer_tsp.solver.reading.columns import Columns, Roles, heading_of, ignored_columns
from pointer_tsp.solver.reading.constraint_roles import constraint_roles, refuse_unread_pairs
from pointer_tsp.solver.reading.headings import GLOBE, STROKE, XYZ
from pointer_tsp.solver.reading.options import ReadOptions
from pointer_tsp.solver.reading.sheet import SPACE, Cells, Header, Sheet, cell_at, column, trimmed
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.messages import listed, quoted

Rows = list[tuple[int, Cells]]  # each with its number
_REGION_DEGREES = 5
_LONG_NAMES = {"lat": "latitude", "lon": "longitude"}


def read_table(sheet: Sheet, options: ReadOptions) -> Instance:
    header = sheet.header(options.placing)
    layout = columns.choose(header.cells, sheet.sample(header), options)
    skipped: list[Skipped] = []
    warnings: list[str] = []
    rows = _cities(sheet, header, layout.roles, skipped, warnings)
    cells = [row[1] for row in rows]
    if "geometry" in layout.roles:
        texts = [column(cells, layout.roles["geometry"])]
        points, kind = wkt.read_points(texts[0], options.kind)
        notation = numerals.Notation("," if sheet.separator == ";" else ".")
    else:
        texts = _texts(cells, layout.roles)
        kind = "latlon" if "lat" in layout.roles else "strokes" if len(texts) == 4 else "points"
        notation = numerals.notation_of(list(chain(*texts)), sheet.separator, kind == "latlon")
        sides = ("NS", "EW") if kind == "latlon" else ("",) * 4
        points = np.column_stack(list(map(numerals.parse, texts, [notation] * 4, sides)))
    if _is_total(rows[-1], [text[-1] for text in texts], points, warnings):
        skipped.append(sheet.skip(*rows.pop(), "a row of totals"))
        points = points[:-1]
    report = ReadReport("table", kind, {}, (), sorted(skipped), header.row, None, tuple(warnings))
    instance = from_rows(header.cells, rows, points, layout, report, options)
    needs_evidence = options.kind == "auto" and not (options.metric or options.matrix)
    if "x" in layout.roles and needs_evidence and not notation.unit:
        _refuse_degrees(heading_of(header.cells, layout.roles["x"]), texts, points)
    return notation.given_to(instance)


def from_rows(
    header: Sequence[str],
    rows: Rows,
    points: Floats,
    layout: Columns,
    report: ReadReport,
    options: ReadOptions,
) -> Instance:
    """Check the points, and give every other column its role. The `report` lacks only those."""
    cells = [row[1] for row in rows]
    strokes = report.kind == "strokes"
    checks.check_size(len(cells) * (1 + strokes))
    width = max(len(header), *map(len, cells))
    roles = {k: _LONG_NAMES.get(role, role) for role, k in layout.roles.items()}
    names = header or [roles.get(k, f"column {k + 1}") for k in range(width)]
    names = [*names, *[""] * width][:width]
    positions = [layout.roles[role] for role in _in_order(layout.roles)]

    def locate(row: int, axis: int) -> str:
        position = positions[min(axis, len(positions) - 1)]
        cell = cell_at(cells[row], position)
        found = quoted(cell) if cell else "nothing"
        where = f"row {rows[row][0]}, column {quoted(names[position])}"
        if report.format != "table":
            name = dict(zip(names, cells[row], strict=True)).get("name")
            where = f"feature {rows[row][0]}" + (f" ({quoted(name)})" if name else "")
        return f"{where}: found {found}"

    metric = Metric.GREAT_CIRCLE if report.kind == "latlon" else Metric.EUCLIDEAN
    numbers = [row[0] for row in rows]
    checks.check_points(points, metric, locate, numbers, "geometry" in layout.roles)
    taken = [*layout.roles.values(), *(layout.labels if "id" in options.chosen else ())]
    free = {k: _lazy_column(cells, k) for k in range(width) if k not in taken}
    constraints = constraint_roles(names, free, options)
    if strokes and constraints:
        raise InputError(
            f"pen strokes cannot keep to {listed([names[k] for k in constraints.values()])}: "
            "give --ignore or --noconstraints"
        )
    spoken_for = {*constraints.values(), *ignored_columns(names, width, options)}
    labelling = [k for k in layout.labels if k not in spoken_for]
    others = [k for k in layout.other_text if k not in spoken_for]
    labels = ids.identify(lambda k: column(cells, k), len(cells), labelling, others)
    used = layout.roles | labels.columns | constraints
    unused = [k for k in range(width) if k not in used.values()]
    report = replace(
        report,
        columns={role: heading_of(header, k) for role, k in used.items()},
        ignored=[heading_of(header, k) for k in unused if header[k:] or any(column(cells, k))],
    )
    instance = Instance(
        metric,
        points.reshape(-1, 2) if strokes else points,
        labels.ids,
        fixed_edges=tuple((k, k + 1) for k in range(0, 2 * len(cells), 2)) if strokes else (),
        table=Table(names, cells, numbers, constraints),
        account=report,
        aliases=labels.aliases,
        strokes=strokes,
    )
    if options.constraints and "after" not in constraints:
        refuse_unread_pairs(instance, [k for k in unused if k not in spoken_for])
    return instance


def _lazy_column(rows: list[Cells], position: int) -> Iterator[str]:
    return (cells[position] for cells in rows if position < len(cells))


def _in_order(roles: Roles) -> list[str]:
    return [role for role in (*XYZ, *GLOBE, *STROKE, "geometry") if role in roles]


def _texts(cells: list[Cells], roles: Roles) -> list[list[str]]:
    """The text of each coordinate."""
    texts = {role: column(cells, position) for role, position in roles.items()}
    for role, position in roles.items():
        if len(sharing := [other for other in roles if roles[other] == position]) > 1:
            pairs = map(numerals.TWO_NUMBERS.fullmatch, texts[role])
            texts[role] = [pair[1 + sharing.index(role)] if pair else "" for pair in pairs]
    return [texts[role] for role in _in_order(roles)]


def _refuse_degrees(heading: str, texts: list[list[str]], points: Floats) -> None:
    """A plane needs evidence too, where the numbers are just like degrees."""
    if headings.names_a_plane(heading) or not numerals.could_be_degrees(points):
        return
    # Many drawings have two decimals, so those count only for several stops in one region.
    in_one_region = len(points) > 3 and np.ptp(points[:, :2], axis=0).max() <= _REGION_DEGREES
    coarse = points[:, :2].round(1 if in_one_region else 2)
    fine = np.abs(points[:, :2] - coarse).max(axis=1) > 1e-5
    if fine.mean() > 0.5 or all(re.search(r"[.,]\d{3,}$", cell) for cell in texts[0]):
        raise InputError(
            f"the coordinates look like degrees, but no heading says so: {numerals.EITHER_KIND}"
        )


def _cities(
    sheet: Sheet, header: Header, roles: Roles, skipped: list[Skipped], warnings: list[str]
) -> Rows:
    """The rows below the header. One that fits the table is a city, whatever it begins with."""
    top = max(0, header.start - 1) if header.cells else header.start
    width = max(len(row.cells) for row in sheet.head[top:])

    def fits(cells: Cells) -> bool:
        holds = wkt.is_geometry if "geometry" in roles else numerals.is_number
        comment = sheet.separator == SPACE and cells[0] == "#"
        aligned = len(trimmed(cells)) <= width and not comment
        return aligned and all(holds(text[0]) for text in _texts([cells], roles))

    above = [row for row in sheet.head if row.number < (header.row or 0) and fits(row.cells)]
    if len(above) > 1 or any(re.search(r"\d[.,]\d", _texts([c], roles)[0][0]) for _, c in above):
        raise InputError(
            f"rows {listed([row.number for row in above], str)} look like cities, but stand above "
            f"the header in row {header.row}: put the header first, or begin them with '# '"
        )
    rows = [(number, trimmed(cells)) for number, cells in sheet.body(header, skipped, fits)]
    if rescued := [cells[0] for _, cells in rows if cells[0].startswith("# ")]:
        warnings.append(
            f"{listed(rescued)} begins like a comment, but its row fits the table, so it is a "
            "city; delete the row to leave it out"
        )
    check_widths(rows, header.cells, list(roles.values()), sheet.separator)
    return rows


def check_widths(rows: Rows, header: Cells, used: list[int], separator: str) -> None:
    """Refuse a row whose cells may have slipped sideways, since its coordinates would be wrong."""
    width = len(header) or max(len(rows[0][1]), max(used) + 1)
    # Between spaces, a heading of two words shifts those after it.
    shifted = separator == SPACE and all(len(cells) != width for _, cells in rows)
    for number, cells in rows:
        if header:
            slipped = len(cells) > width or (shifted and min(used) > 0)
        elif separator == SPACE:
            slipped = width != len(cells) > max(used)
        else:  # some rows may end with a remark
            slipped = len(cells) > width and numerals.is_number(cells[-1])
        if slipped:
            raise InputError(
                f"row {number} has {len(cells)} cells, but the {'header' if header else 'first'} "
                f"row has {width}: put quotes around a cell that holds {separator!r}"
            )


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
    if total and not blank.any():
        warnings.append(f"row {number}, {quoted(label)}, holds sums, so it is a row of totals")
    return total
