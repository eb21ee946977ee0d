"""Reference tours for sets of planar instances: the labels that the network learns from."""

from collections.abc import Callable, Sequence

import numpy as np

from pointer_tsp.classical.search.graph import planar_graph
from pointer_tsp.classical.search.kicks import improve
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.tours import from_city_zero
from pointer_tsp.support.deadline import Deadline
from pointer_tsp.support.kernels import kernel
from pointer_tsp.support.threads import thread_map, usable_cores

LABEL_VERSION = 1  # part of every cache key: raise it when a change here gives other tours
CANDIDATES = 7
MAX_MATRIX_SIZE = 2000


@kernel
def _best_of_restarts(points: Floats, restarts: int, kicks: int) -> Ints:
    n = len(points)
    graph = planar_graph(points, CANDIDATES)
    best, shortest, state = np.arange(n), np.inf, 1
    for restart in range(restarts):
        order = np.arange(n)
        for i in range(1, n):  # a shuffle that shares no random state with other threads
            state = state * 48271 % 2147483647
            j = state % (i + 1)
            order[i], order[j] = order[j], order[i]
        improve(graph, order, kicks, restart)
        length = 0.0
        for position in range(n):
            length += graph.data[order[position - 1], order[position]]
        if length < shortest:
            best, shortest = order, length
    return best


def label(points: Floats, effort: int = 1) -> Ints:
    """A near-optimal tour from city 0, always the same for the same points and effort."""
    n, points = len(points), np.ascontiguousarray(points, dtype=np.float64)
    if n <= 3:
        return np.arange(n)
    if n > MAX_MATRIX_SIZE:
        from pointer_tsp.classical.construction.constructions import greedy_edge_tour
        from pointer_tsp.classical.search.polish import polish_points

        return from_city_zero(polish_points(points, greedy_edge_tour(points), kicks=effort * n))
    # Restarts find a small instance's optimum soonest; a large one gains more from one long run.
    if n <= 128:
        restarts, kicks = (2 if n <= 32 else 3) * effort, n // 3
    else:
        restarts, kicks = min(effort, 2), effort * n
    return from_city_zero(_best_of_restarts(points, restarts, kicks))


def label_all(
    instances: Sequence[Floats] | Floats,
    labeller: Callable[[Floats], Ints] = label,
    advanced: Callable[[int], object] = lambda _: None,
) -> list[Ints]:
    """One tour for each instance, made on all cores."""
    workers, stop = usable_cores(), Deadline()
    stride = max(1, min(32, len(instances) // (4 * workers)))

    def some(first: int) -> list[Ints]:
        tours = []
        for points in instances[first : first + stride]:
            stop.check()
            tours.append(labeller(points))
            advanced(1)
        return tours

    parts = thread_map(workers, some, range(0, len(instances), stride), on_error=stop.cancel)
    return [tour for part in parts for tour in part]
