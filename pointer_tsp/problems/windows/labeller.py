"""Labels and baselines for time windows."""

import numpy as np

from pointer_tsp.classical.labeller import Labeller
from pointer_tsp.classical.search.annealing import Stops, annealed
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.windows import (
    TOLERANCE,
    by_middles,
    distances_among,
    lateness,
    timings_of,
)
from pointer_tsp.problems.windows.table import IS_DEPOT, OPENS

ROUNDS_PER_PAIR = 3  # of cities, in one run
ROUNDS_TO_MEND = 25  # for each fragment


def label(points: Floats, effort: int = 1) -> Ints:
    """The best of several runs: until `effort` of them agree on it, and `effort`³ at most.

    Many short runs find the best tour sooner than a long one. It is late if none is in time.
    """
    points = np.asarray(points, np.float64)
    costs = distances_among(points)
    timings = timings_of(points)
    stops = Stops(costs, costs, timings, np.arange(len(points)))
    first = by_middles(timings)
    rounds = 200 + ROUNDS_PER_PAIR * len(points) * min(len(points), 200)
    tours = []
    merits = []
    for seed in range(effort**3):
        tours.append(annealed(stops, first, rounds, seed))
        merits.append(_merit(stops, tours[-1]))
        if np.isclose(merits, min(merits), rtol=1e-9).all(axis=1).sum() == effort:
            break
    return tours[merits.index(min(merits))]


def complete(table: Floats, mate: Ints, ends: Ints) -> Ints:
    """A short cycle of the open `ends`, by annealing from the cycle in which they are given."""
    numbers = np.empty(len(mate), np.int64)
    own = np.arange(len(ends))
    numbers[ends] = own
    rows = table[ends]
    mates = numbers[mate[ends]]
    costs = distances_among(rows)
    stops = Stops(costs, costs, np.ascontiguousarray(rows[:, OPENS:IS_DEPOT]), mates)

    # The given cycle has no direction, so begin with the best way of driving it.
    depots = np.flatnonzero(rows[:, IS_DEPOT])
    others = own[(own <= mates) & (rows[:, IS_DEPOT] == 0)]
    others = others[np.argsort((others - depots[0]) % len(ends))]
    starts = [np.r_[depot, way] for depot in depots for way in (others, mates[others[::-1]])]
    first = min(starts, key=lambda order: _merit(stops, order))
    order = annealed(stops, first, ROUNDS_TO_MEND * len(first), hot=0.7)

    cycle = []
    for entered in order.tolist():
        cycle.append(entered)
        if mates[entered] != entered:
            cycle.append(mates[entered])
    return ends[cycle]


def earliest_closing(points: Floats) -> Ints:
    return np.r_[0, 1 + np.argsort(points[1:, 3], kind="stable")]


def _merit(stops: Stops, order: Ints) -> tuple[float, float]:
    late = max(lateness(stops.times, stops.timings, stops.mate, order), TOLERANCE)
    return late, stops.costs[stops.mate[order], np.roll(order, -1)].sum()


LABELLER = Labeller(
    label,
    {"earliest closing time": earliest_closing, "brief annealing": label},
    method="ruin and recreate under annealing",
)
