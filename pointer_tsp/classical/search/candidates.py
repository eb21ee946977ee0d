"""Choosing the few edges at each node that local search may add to a tour."""

import numpy as np

from pointer_tsp.classical.circuit import Circuit
from pointer_tsp.classical.search.graph import NO_CITY, Graph
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.distances import Metric
from pointer_tsp.support.kernels import inner_loop

QUADRANTS = 4
NEAREST = 5


@inner_loop
def _choose(
    rank: Floats, plane: Floats, fixed: Ints, barred: np.ndarray, near: Ints, lowest: Floats
) -> None:
    """Fill each row of `near` with the best node in each quadrant, and then the best overall."""
    n, last = len(rank), near.shape[1] - 1
    for a in range(n):
        for offset in range(1, n):  # starting from a, so that ties do not all favour one node
            b = a + offset if a + offset < n else a + offset - n
            if barred[b] or b == fixed[a, 0] or b == fixed[a, 1]:
                continue
            value = rank[a, b]
            if len(plane):
                slot = 2 * (plane[b, 0] > plane[a, 0]) + (plane[b, 1] > plane[a, 1])
                if value < lowest[a, slot]:
                    near[a, slot], lowest[a, slot] = b, value
            if value < lowest[a, last]:
                slot = last
                while slot > QUADRANTS and value < lowest[a, slot - 1]:
                    near[a, slot], lowest[a, slot] = near[a, slot - 1], lowest[a, slot - 1]
                    slot -= 1
                near[a, slot], lowest[a, slot] = b, value


def choose(rank: Floats, plane: Floats | None, fixed: Ints, barred: np.ndarray, count: int) -> Ints:
    """Each node's `count` others of lowest rank, and its lowest in each quadrant of the plane.

    The quadrants link clusters, whose nodes have all their nearest others at home.
    """
    near = np.full((len(rank), QUADRANTS + count), NO_CITY)
    barred = barred | (fixed != NO_CITY).all(axis=1)
    plane = np.empty((0, 2)) if plane is None else np.ascontiguousarray(plane)
    _choose(rank, plane, fixed, barred, near, np.full(near.shape, np.inf))
    return near


def graph_of(matrix: Floats, fixed: Ints, near: Ints) -> Graph:
    """The graph with these candidates, which may come in any order and more than once."""
    near = np.sort(near, axis=1)
    near[np.diff(near, axis=1, prepend=NO_CITY) == 0] = NO_CITY
    near_cost = np.where(near == NO_CITY, np.inf, np.take_along_axis(matrix, near, axis=1))
    width = max(1, (near != NO_CITY).sum(axis=1).max())
    by_cost = np.argsort(near_cost, axis=1)[:, :width]
    near, near_cost = (np.take_along_axis(table, by_cost, axis=1) for table in (near, near_cost))
    return Graph(int(Metric.MATRIX), matrix, fixed, near, near_cost)


def nearest_graph(circuit: Circuit, nodes: Ints, matrix: Floats, fixed: Ints) -> Graph:
    """The graph of some nodes, numbered as in their `matrix`, with the nearest as candidates.

    The node that ends an open path is nearest to all, and as a candidate would scatter the kicks.
    """
    plane = None if circuit.plane is None else circuit.plane[nodes]
    count = NEAREST + (QUADRANTS if plane is None else 0)
    return graph_of(matrix, fixed, choose(matrix, plane, fixed, circuit.are_free(nodes), count))
