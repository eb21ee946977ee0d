"""Freeing the stops in one area of a tour. The rest of it becomes fragments with their timings."""

import numpy as np

from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.windows import TOLERANCE, timings_of
from pointer_tsp.problems.windows.table import (
    CLOSES,
    IS_DEPOT,
    LASTS,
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
    size = int(np.exp(rng.uniform(*np.log(AREA))))
    along = np.exp(rng.uniform(*np.log(ALONG)))
    return _cut(table, distances, order, place, size, along)


@kernel
def _cut(
    table: Floats, distances: Floats, order: Ints, place: int, size: int, along: float
) -> tuple[Floats, Ints, Ints]:
    count = len(order)
    starts = _fragment_starts(distances, order, place, size, along)
    rows = np.empty((count, table.shape[1]))
    mate = np.empty(count, np.int64)
    cities = np.empty(count, np.int64)
    ends = 0
    for k in range(len(starts)):
        first = starts[k]
        last = (starts[k + 1] if k + 1 < len(starts) else starts[0] + count) - 1
        head = ends
        tail = head if first == last else head + 1
        if not _drive(table, distances, order, last, first, rows[tail]):
            store(rows, tail, (0.0, 0.0, 0.0), False)
        _drive(table, distances, order, first, last, rows[head])  # this way stays, even if late
        cities[head] = order[first]
        cities[tail] = order[last]
        mate[head] = tail
        mate[tail] = head
        ends = tail + 1
    return rows[:ends].copy(), mate[:ends].copy(), cities[:ends].copy()


@kernel
def _fragment_starts(distances: Floats, order: Ints, place: int, size: int, along: float) -> Ints:
    """The positions at which the fragments begin, once the stops nearest to `place` are free.

    The depot's fragment comes first, so its position may be below 0, and count from the end.
    """
    count = len(order)
    through_plane = distances[order[place]][order]
    along_tour = along * through_plane.mean() * 2 * np.abs(np.arange(count) - place) / count
    free = np.zeros(count, np.bool_)
    free[np.argsort(through_plane + along_tour)[:size]] = True
    starts = np.array([k for k in range(count) if free[k] or free[k - 1]])
    if starts[0] > 0:
        starts = np.concatenate((starts[-1:] - count, starts[:-1]))
    return starts


@kernel
def _drive(
    table: Floats, distances: Floats, order: Ints, begin: int, end: int, row: Floats
) -> bool:
    """Fill in the `row` of the fragment between these positions. Returns whether it is in time."""
    step = 1 if end >= begin else -1
    pair = np.empty((2, table.shape[1]))  # a table of the fragment so far, and the next stop
    pair[0] = table[order[begin]]
    in_time = True
    for position in range(begin + step, end + step, step):
        pair[1] = table[order[position]]
        timing, spare = joined(pair, 0, 1, distances[order[position - step], order[position]])
        store(pair, 0, timing, True)
        pair[0, IS_DEPOT] = max(pair[0, IS_DEPOT], pair[1, IS_DEPOT])
        in_time = in_time and spare >= -TOLERANCE
    row[:] = pair[0]
    return in_time
