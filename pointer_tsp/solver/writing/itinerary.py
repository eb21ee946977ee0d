"""The input's rows in visiting order, with the times, loads and distances that go beside them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from pointer_tsp.problem.arrays import Floats
from pointer_tsp.problem.distances import Metric
from pointer_tsp.problem.instance import Instance, Table
from pointer_tsp.solver.reading.our_outputs import ID_HEADING, as_text, id_heading
from pointer_tsp.solver.reading.sheet import column, joined
from pointer_tsp.solver.result import Solution, Trip

DISTANCES = re.compile(r"(distance_to_next|running_distance|pen_up_to_next|running_pen_up)(_\w+)?")
# A table that was itself written here holds these columns, which describe its earlier tour.
_OURS = re.compile(f"{ID_HEADING}|via_to_next|{DISTANCES.pattern}")


class Column(NamedTuple):
    """One of the input's columns."""

    heading: str
    cells: Sequence[str]  # in the input's order


class RouteSheet(NamedTuple):
    """Rows of the input in the order in which they are driven, and what goes beside them."""

    title: str
    rows: list[int]
    figures: Mapping[str, Sequence[Any]]  # by their headings


def own_columns(instance: Instance) -> list[Column]:
    """The input's columns, with one more for the ids if none of them holds those."""
    table = instance.table or _coordinate_table(instance)
    columns = []
    if id_heading(instance) == ID_HEADING:
        columns.append(Column(ID_HEADING, list(map(str, instance.ids))))
    for position, heading in enumerate(table.header):
        outdated = _OURS.fullmatch(heading) or (instance.strokes and heading == "reversed")
        if not outdated:
            columns.append(Column(heading, column(table.rows, position)))
    return columns


def sheets_of(solution: Solution) -> list[RouteSheet]:
    """A plan has one for each driver, and one of any skipped stops."""
    if not solution.task.is_plan:
        (trip,) = solution.trips
        return [RouteSheet("route", trip.rows.tolist(), _figures(trip, way_home=False))]
    sheets = []
    for trip in solution.trips:
        rows = trip.rows.tolist()
        if trip.closed:
            rows.append(rows[0])
        figures = {"vehicle": [trip.vehicle] * len(rows), **_figures(trip, way_home=trip.closed)}
        sheets.append(RouteSheet(trip.name, rows, figures))
    if rows := solution.left_out:
        figures = {heading: [""] * len(rows) for heading in sheets[0].figures}
        figures["vehicle"] = ["skipped"] * len(rows)
        sheets.append(RouteSheet("skipped", rows, figures))
    return sheets


def header_of(own: Sequence[Column], sheet: RouteSheet) -> list[str]:
    """Where the input has one of our headings, such as `load`, ours becomes `load_planned`."""
    header = [heading for heading, _ in own]
    taken = {heading.casefold() for heading in header}
    for heading in sheet.figures:
        header.append(f"{heading}_planned" if heading.casefold() in taken else heading)
    return header


def format_table(solution: Solution, separator: str = "") -> bytes:
    """In the dialect of the input, but for a `separator` that is given."""
    dialect = solution.instance.dialect
    separator = separator or dialect.separator or ","
    text = "".join(joined(cells, separator) + dialect.newline for cells in _table_rows(solution))
    return (dialect.bom + text).encode(dialect.encoding)


def _table_rows(solution: Solution) -> Iterator[Sequence[str]]:
    mark = solution.instance.dialect.decimal_mark

    def spelled(cell: str | float) -> str:
        return as_text(cell) if isinstance(cell, str) else f"{cell:.15g}".replace(".", mark)

    own = own_columns(solution.instance)
    sheets = sheets_of(solution)
    yield list(map(as_text, header_of(own, sheets[0])))
    for sheet in sheets:
        columns = [[as_text(cells[row]) for row in sheet.rows] for _, cells in own]
        columns += [list(map(spelled, cells)) for cells in sheet.figures.values()]
        yield from zip(*columns, strict=True)


def _figures(trip: Trip, way_home: bool) -> dict[str, Sequence[Any]]:
    """With `way_home`, they have one more row, for the arrival back at the depot."""
    figures = dict(trip.timetable)
    leg = "distance_to_next"
    total = "running_distance"
    if trip.reversed:
        leg = "pen_up_to_next"
        total = "running_pen_up"
        figures["reversed"] = [str(turned).lower() for turned in trip.reversed]
    if (ways := trip.via) is not None:
        figures["via_to_next"] = [" -> ".join(map(str, way)) for way in ways] + [""] * way_home
    unit = f"_{trip.instance.unit}" if trip.instance.unit else ""
    legs = trip.legs.tolist() + [0.0] * way_home
    figures[leg + unit] = legs
    figures[total + unit] = list(accumulate(legs))
    return figures


def _coordinate_table(instance: Instance) -> Table:
    """For an input that is no table, such as an array."""
    if instance.places is not None:
        return _as_table(("latitude", "longitude"), instance.places)
    if instance.metric != Metric.MATRIX:
        return _as_table(("x", "y", "z")[: instance.data.shape[1]], instance.data)
    if instance.display is not None and instance.report.kind == "stops":  # those of --matrix
        return _as_table(("x", "y"), instance.display)
    return Table((), [()] * instance.size)


def _as_table(header: Sequence[str], points: Floats) -> Table:
    return Table(header, [tuple(map(repr, point)) for point in points.tolist()])
