"""`--matrix`: the stops come from one input, and the costs of travel between them from another."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from pointer_tsp.formats.source import name_of
from pointer_tsp.problem.distances import Metric, distances
from pointer_tsp.problem.instance import Instance
from pointer_tsp.solver.reading.durations import unit_of_costs
from pointer_tsp.solver.reading.files import read_source, refuse_idle_flags
from pointer_tsp.solver.reading.ids import are_row_numbers, counts_up, loosely
from pointer_tsp.solver.reading.options import ReadOptions
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.messages import about, listed, quoted

_SNAPPING_KM = 0.5  # a server moves a stop to the nearest road
_ELSEWHERE_KM = 50  # but not so far
_MUCH_NEARER = 3  # times


def split_sheet(path: str) -> tuple[str, str]:
    """'day.xlsx#Roads' as the file and its sheet. The sheet is empty where none is named."""
    match = re.fullmatch(r"(.*\.xlsx)#(.+)", path, re.IGNORECASE)
    return (match[1], match[2]) if match else (path, "")


def read_roads(source: Any, stops: Instance, options: ReadOptions) -> Instance:
    """The input of `--matrix`, with the flags that apply to it."""
    source, sheet = split_sheet(source) if isinstance(source, str) else (source, "")
    own = ReadOptions(
        input_kind="matrix",
        matrix=options.matrix,
        cost=options.cost,
        zeros=options.zeros,
        encoding=options.encoding,
        hidden_rows=options.hidden_rows,
        sheet=sheet or (options.sheet if stops.report.sheet is None else ""),
    )
    with about("--matrix"):
        task = read_source(source, own)
        roads = task.instance
        if roads.metric != Metric.MATRIX or roads.fixed_edges:
            raise InputError("wanted the costs between stops: a matrix, pairs or a server's reply")
        if task.is_plan or (roads.table and roads.table.roles):
            raise InputError("it has constraints of its own: put them in the table of stops")
    refuse_idle_flags([stops, roads], options)
    return roads


def with_costs_of(roads: Instance, stops: Instance, name: str) -> Instance:
    """The stops with the roads' costs. Their coordinates then only draw."""
    if stops.metric == Metric.MATRIX or stops.strokes:
        raise InputError("--matrix goes with a list of stops, not with other costs or strokes")
    rows = _rows_by_name(roads, stops)
    how = "by id"
    if rows is None:
        rows = _rows_in_order(roads, stops)
        how = "in order"
        _check_places(stops, roads, rows)
    unit = unit_of_costs(roads)
    cost = roads.report.columns.get("cost")
    what = "Costs" + (f" ({quoted(cost)})" if cost else "") + (f", in {unit}," if unit else "")
    note = f"{what} come from {name_of(name)}, matched {how}."
    if unused := roads.size - len(set(rows)):
        note += f" It has {unused:,} other stop(s), which are left out."

    places = stops.places
    if places is None and roads.places is not None:
        places = roads.places[rows]
    display = stops.data[:, :2] if stops.data.size else None
    if display is None and roads.display is not None:
        display = roads.display[rows]
    in_place = rows == list(range(roads.size))
    joined = replace(
        stops,
        metric=Metric.MATRIX,
        data=roads.data if in_place else roads.data[np.ix_(rows, rows)],
        locations=places,
        display=display if places is None else None,
        stated_unit=roads.stated_unit,
    )
    return joined.reporting(
        kind="stops",
        cost_label=roads.report.cost_label,
        notes=(*stops.report.notes, note, *roads.report.notes),
        warnings=(*stops.report.warnings, *roads.report.warnings),
    )


def _rows_by_name(roads: Instance, stops: Instance) -> list[int] | None:
    """Each stop's row in the matrix, by the first column of names that the matrix has all of."""
    own = [] if are_row_numbers(stops.ids) else [list(map(str, stops.ids))]
    # Two orders at one place have the ids "Mill" and "Mill (2)".
    own += [[re.sub(r" \(\d+\)$", "", name) for name in names] for names in own]
    theirs = [] if are_row_numbers(roads.ids) else [roads.ids]
    for labels in (*theirs, *roads.aliases):
        for spelling in (str, loosely):
            rows = {spelling(label): row for row, label in enumerate(labels)}
            for names in (*own, *stops.aliases) if len(rows) == roads.size else ():
                if all(spelling(name) in rows for name in names):
                    return [rows[spelling(name)] for name in names]
    return None


def _rows_in_order(roads: Instance, stops: Instance) -> list[int]:
    """For a matrix that names no stops, or only numbers its rows."""
    known = set(map(loosely, roads.ids))
    lacking = [id_ for id_ in stops.ids if loosely(id_) not in known]
    # Where some of the stops' ids are among the rows' numbers, those are likely meant as ids.
    by_chance = len(lacking) == stops.size or counts_up(stops.ids)
    if not (are_row_numbers(roads.ids) or (counts_up(roads.ids) and by_chance)):
        if are_row_numbers(stops.ids):
            raise InputError(
                f"--matrix names its stops, such as {quoted(roads.ids[0])}, but these have no "
                "ids: give --columns id=NAME"
            )
        own = set(map(loosely, stops.ids))
        spare = [id_ for id_ in roads.ids if loosely(id_) not in own] or roads.ids
        raise InputError(
            f"--matrix has no row for {listed(lacking)}; it has such names as "
            f"{listed(spare, most=3)}. If another column holds those, give --columns id=NAME"
        )
    if roads.size != stops.size:
        raise InputError(
            f"there are {stops.size:,} stops, but --matrix has {roads.size:,} rows and none of "
            "their names: it needs a row for each stop, in the same order"
        )
    return list(range(stops.size))


def _check_places(stops: Instance, roads: Instance, rows: list[int]) -> None:
    """A server's reply that says where its stops are must be about these, in this order."""
    if stops.places is None or roads.places is None:
        return
    both = np.vstack([stops.places, roads.places[rows]])
    size = stops.size
    theirs = np.arange(size, 2 * size)
    apart = distances(int(Metric.GREAT_CIRCLE), both, np.arange(size), theirs)
    for stop in np.flatnonzero(apart > _SNAPPING_KM).tolist():
        nearest = distances(int(Metric.GREAT_CIRCLE), both, np.full(size, stop), theirs).min()
        if apart[stop] > min(_ELSEWHERE_KM, _MUCH_NEARER * nearest):
            raise InputError(
                f"--matrix has its stop {stop} (from 0) {apart[stop]:,.1f} km from "
                f"{quoted(stops.ids[stop])}: ask the server for these stops, in this order"
            )
