"""Reference tours for sets of planar instances: the labels that the network learns from."""

import numpy as np
from numba import njit

from pointer_tsp.classical.graph import planar_graph
from pointer_tsp.classical.kicks import improve
from pointer_tsp.problem.arrays import Floats, Ints

CANDIDATES = 7


@njit(cache=True, nogil=True)
def best_of_restarts(points: Floats, starts: Ints, kicks: int) -> Ints:
    """Improve each of the tours `starts` in place, and return the shortest."""
    graph = planar_graph(points, CANDIDATES)
    best, shortest = 0, np.inf
    for restart in range(len(starts)):
        order = starts[restart]
        improve(graph, order, kicks, restart)
        length = 0.0
        for position in range(len(order)):
            length += graph.data[order[position - 1], order[position]]
        if length < shortest:
            best, shortest = restart, length
    return starts[best]
