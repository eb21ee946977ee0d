"""The input table in visiting order, with the distance of each leg and a running total."""

import csv
import io
from collections.abc import Sequence

import numpy as np

from pointer_tsp.formats.numerals import is_number
from pointer_tsp.formats.table import column
from pointer_tsp.problem.distances import Metric
from pointer_tsp.problem.instance import Instance, Table
from pointer_tsp.problem.solution import Solution

ID_HEADING = "tour_id"
_DISTANCE_HEADINGS = ("distance_to_next", "running_distance")
_STROKE_HEADINGS = ("reversed", "pen_up_to_next", "running_pen_up")
_FORMULA_STARTS = ("=", "+", "-", "@")


def format_itinerary(solution: Solution, separator: str) -> str:
    instance = solution.instance
    table = instance.table or _coordinate_table(instance)
    needs_ids = id_heading(instance) == ID_HEADING
    # A table that was itself written here holds the columns of its earlier tour.
    stale = {ID_HEADING, *(name + unit for name in _DISTANCE_HEADINGS for unit in ("", "_km"))}
    stale |= set(_STROKE_HEADINGS if instance.strokes else ())
    kept = [k for k, name in enumerate(table.header) if name not in stale]
    legs = np.zeros(instance.size)  # nothing follows the last city of an open path
    legs[: instance.size - (not solution.closed)] = instance.legs(solution.order, solution.closed)

    rows = [table.rows[row] for row in solution.rows.tolist()]
    unit = f"_{instance.unit}" if instance.unit else ""
    columns = [[ID_HEADING, *map(str, solution.tour)]] if needs_ids else []
    columns += [[table.header[k], *column(rows, k)] for k in kept]
    headings: Sequence[str] = _DISTANCE_HEADINGS
    if solution.reversed:
        direction, *headings = _STROKE_HEADINGS
        columns.append([direction, *(str(turned).lower() for turned in solution.reversed)])
        legs = legs[1::2]
    for heading, values in zip(headings, (legs, legs.cumsum()), strict=True):
        columns.append([heading + unit, *(f"{value:.15g}" for value in values.tolist())])

    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator="\n")
    writer.writerows(zip(*(map(as_text, cells) for cells in columns), strict=True))
    return text.getvalue()


def id_heading(instance: Instance) -> str:
    """The heading of the output's column of ids: the input's own, if one holds just the ids."""
    if instance.table:
        ids = list(map(str, instance.ids))
        for position, heading in enumerate(instance.table.header):
            if heading and column(instance.table.rows, position) == ids:
                return heading
    return ID_HEADING


def as_text(cell: str) -> str:
    """Put an apostrophe before a cell that a spreadsheet would run as a formula."""
    return f"'{cell}" if cell.startswith(_FORMULA_STARTS) and not is_number(cell) else cell


def _coordinate_table(instance: Instance) -> Table:
    if instance.metric == Metric.MATRIX and instance.places is None:
        return Table((), [()] * instance.size)
    header: Sequence[str] = ("x", "y", "z")[: instance.data.shape[1]]
    points = instance.data
    if instance.places is not None:
        header, points = ("latitude", "longitude"), instance.places
    return Table(header, [tuple(map(repr, point)) for point in points.tolist()])
