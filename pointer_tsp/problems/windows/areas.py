"""Freeing the stops in one area of a tour. The rest of it becomes fragments with their timings."""

import numpy as np

from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.windows import TOLERANCE, timings_of
from pointer_tsp.problems.windows.table import (
    CLOSES,
    IS_DEPOT,
    LASTS,
    NEVER,
    OPENS,
    joined,
    store,
)
from pointer_tsp.support.kernels import kernel

AREA = (10, 45)  # the fewest and the most stops that are freed
ALONG = (0.1, 4.0)  # how much the way along the tour counts, against the way through the plane


def table_of(points: Floats) -> Floats:
    """Of an instance (n, 4) in which each city is free."""
    points = np.asarray(points, np.float64)
    return np.column_stack([points[:, :2], timings_of(points), np.arange(len(points)) == 0])


def backwards(table: Floats) -> Floats:
    """The same free cities with time running backwards, so that each tour is driven in reverse."""
    turned = table.copy()
    turned[:, [OPENS, CLOSES]] = -table[:, [CLOSES, OPENS]] - table[:, [LASTS]]
    return turned


def cut_area(
    table: Floats, distances: Floats, order: Ints, place: int, rng: np.random.Generator
) -> tuple[Floats, Ints, Ints]:
    """Around a `place` in the order: the table of the open ends, their mates, and their cities.

    They are in the order of the tour, from the end at which the vehicle comes home.
    """
    size, along = np.exp(rng.uniform(*np.log([AREA, ALONG]).T))
    return _cut(table, distances, order, place, int(size), along)


@kernel
def _cut(
    table: Floats, distances: Floats, order: Ints, place: int, size: int, along: float
) -> tuple[Floats, Ints, Ints]:
    count, from_centre = len(order), distances[order[place]][order]
    remoteness = (
        from_centre + along * from_centre.mean() * 2 * np.abs(np.arange(count) - place) / count
    )
    free = np.zeros(count, np.bool_)
    free[np.argsort(remoteness)[:size]] = True
    starts = np.array([k for k in range(count) if free[k] or free[k - 1]])
    if starts[0]:  # the fragment that holds the depot goes first
        starts = np.concatenate((starts[-1:] - count, starts[:-1]))
    rows, mate, cities = np.empty((count, 6)), np.empty(count, np.int64), np.empty(count, np.int64)
    node, pair = 0, np.empty((2, 6))
    for k in range(len(starts)):
        first, last = starts[k], (starts[k + 1] if k + 1 < len(starts) else starts[0] + count) - 1
        far = node + (first != last)
        for end, begin, step in ((far, last, -1), (node, first, 1)):
            pair[0], possible = table[order[begin]], True
            for position in range(begin + step, first + last - begin + step, step):
                pair[1] = table[order[position]]
                timing, spare = joined(
                    pair, 0, 1, distances[order[position - step], order[position]]
                )
                store(pair, 0, timing, True)
                pair[0, IS_DEPOT] = max(pair[0, IS_DEPOT], pair[1, IS_DEPOT])
                possible = possible and spare >= -TOLERANCE
            rows[end], cities[end] = pair[0], order[begin]
            if step < 0 and not possible:  # the way that it is driven stays, even if it is late
                store(rows, end, (NEVER, -NEVER, 0.0), False)
        mate[node], mate[far] = far, node
        node = far + 1
    return rows[:node].copy(), mate[:node].copy(), cities[:node].copy()
