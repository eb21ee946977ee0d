"""A tour from before, as a start: stops that have gone are dropped, and new ones put in."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from pointer_tsp.formats.ids import are_row_numbers
from pointer_tsp.formats.source import as_cell
from pointer_tsp.problem.arrays import Ints
from pointer_tsp.problem.distances import Metric
from pointer_tsp.problem.instance import Instance
from pointer_tsp.problem.solution import Solution
from pointer_tsp.solving.route import Route
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.messages import listed, quoted

MAX_TRIALS = 20_000_000  # new stops times all stops; beyond, each just follows its nearest
_NO_ROAD = 1e18


def repaired(tour: Any, route: Route) -> tuple[Ints, list[str]]:
    """An order of all cities from a list of ids or a `Solution`, and notes on what was mended."""
    instance = route.instance
    if not isinstance(tour, Solution | Iterable) or isinstance(tour, set | dict | bytes):
        raise InputError("tour takes a list of ids, a Solution, or a file's name")
    names = list(
        dict.fromkeys(id_ for part in tour.parts for id_ in part.tour)
        if isinstance(tour, Solution)
        else tour
    )
    names = names[:-1] if len(names) > 1 and as_cell(names[0]) == as_cell(names[-1]) else names
    found = _by_place(tour, instance) if isinstance(tour, Solution) else None
    found = _by_id(names, instance) if found is None else found
    kept = np.array([row for row in found if row is not None], np.int64)
    if not len(kept):
        raise InputError(f"tour: none of its ids is a city's, such as {quoted(instance.ids[0])}")
    notes = []
    if gone := [name for name, row in zip(names, found, strict=True) if row is None]:
        notes.append(f"The given tour has stops that are no longer there: {listed(gone)}.")
    if len(new := np.setdiff1d(np.arange(instance.size), kept)):
        added = listed([instance.ids[row] for row in new])
        notes.append(f"The given tour lacks stops, which were put in: {added}.")
    cheap = len(new) * instance.size <= MAX_TRIALS
    return (_inserted if cheap else _after_nearest)(route, kept, new), notes


def _by_id(names: list[Any], instance: Instance) -> list[int | None]:
    rows = {str(id_): row for row, id_ in enumerate(instance.ids)}
    found = [rows.get(text, rows.get(text.removesuffix(".0"))) for text in map(as_cell, names)]
    seen = set()
    for name, row in zip(names, found, strict=True):
        if row is not None and row in seen:
            raise InputError(f"tour: city {quoted(name)} is visited twice")
        seen.add(row)
    return found


def _by_place(earlier: Solution, instance: Instance) -> list[int | None] | None:
    """Row numbers shift when a row is removed, so cities that have no other ids go by place."""
    before = earlier.instance
    unnamed = (
        not before.requirements and are_row_numbers(before.ids) and are_row_numbers(instance.ids)
    )
    if not unnamed or Metric.MATRIX in (before.metric, instance.metric):
        return None
    rows: dict[tuple[float, ...], list[int]] = {}
    for row in reversed(range(instance.size)):
        rows.setdefault(tuple(instance.data[row].tolist()), []).append(row)
    waiting = (rows.get(tuple(place)) for place in before.data[earlier.order].tolist())
    found = [here.pop() if here else None for here in waiting]
    moved = 2 * found.count(None) > len(found) and before.size == instance.size
    return None if moved else found


def _inserted(route: Route, order: Ints, new: Ints) -> Ints:
    """Each new stop goes where it adds least."""

    def costs(origins: Ints, targets: Ints) -> np.ndarray:
        return np.minimum(route.instance.between(origins, targets), _NO_ROAD)

    for city in new.tolist():
        before, here = np.roll(order, 1), np.full(len(order), city)
        arriving, leaving = costs(before, here), costs(here, order)
        added = arriving + leaving - costs(before, order)  # by standing before each stop
        if not route.closed:
            added = np.append(added, np.inf if order[-1] == route.end else arriving[0])
            added[0] = np.inf if order[0] == route.start else leaving[0]
            added[[0, -1]] = np.where(
                [city == route.start, city == route.end], -np.inf, added[[0, -1]]
            )
        order = np.insert(order, int(added.argmin()), city)
    return order


def _after_nearest(route: Route, order: Ints, new: Ints) -> Ints:
    from scipy.spatial import KDTree

    if route.plane is None:
        nearest = route.instance.data[np.ix_(order, new)].argmin(axis=0)
    else:
        nearest = KDTree(route.plane[order]).query(route.plane[new])[1]
    return np.insert(order, nearest + 1, new)
