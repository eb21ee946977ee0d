"""The one problem that local search solves: a symmetric cycle in which some edges are fixed.

An open path, a stretch of a longer tour and an asymmetric instance are all cases of it.
"""

from typing import NamedTuple

import numpy as np

from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.distances import Metric, distance
from pointer_tsp.support.kernels import inner_loop, kernel

NO_CITY = -1


class Graph(NamedTuple):
    metric: int
    data: Floats  # float64, as in Instance
    fixed: Ints  # int64 (n, 2): the cities that each must be next to, or NO_CITY
    near: Ints  # int64 (n, k): the only cities that a move may newly join each to; NO_CITY pads
    near_cost: Floats  # float64 (n, k), ascending; infinity pads


def is_directed(graph: Graph) -> bool:
    """Whether each city is two nodes. Those of one kind, for arriving or leaving, cannot meet."""
    return graph.metric == Metric.MATRIX and bool(np.isinf(graph.data[0, 1:]).any())


@inner_loop
def _measure(metric: int, data: Floats, a: int, b: int) -> float:
    """Kept out of `cost`, so that the formulas do not swell a search that only reads a matrix."""
    return distance(metric, data, a, b)


@inner_loop(forceinline=True)
def cost(graph: Graph, a: int, b: int) -> float:
    """The length of an edge. A node past the end of `data` is the free end of an open path."""
    data = graph.data
    i = np.uint64(a)
    j = np.uint64(b)
    if max(a, b) >= len(data):
        return 0.0
    if graph.metric == Metric.MATRIX.value:
        return data[i, j]
    if graph.metric == Metric.EUCLIDEAN.value and data.shape[1] == 2:  # worth a short cut
        return np.sqrt((data[i, 0] - data[j, 0]) ** 2 + (data[i, 1] - data[j, 1]) ** 2)
    return _measure(graph.metric, data, np.int64(a), np.int64(b))


@inner_loop(forceinline=True)
def is_fixed(graph: Graph, a: int, b: int) -> bool:
    return graph.fixed[a, 0] == b or graph.fixed[a, 1] == b


@inner_loop
def length_of(graph: Graph, order: Ints) -> float:
    total = 0.0
    for position in range(len(order)):
        total += cost(graph, order[position - 1], order[position])
    return total


@inner_loop
def insert_sorted(near: Ints, costs: Floats, slot: int, node: int, node_cost: float) -> None:
    """Add a node to a list that ascends by cost, and ends before `slot`. That slot is used up."""
    while slot > 0 and costs[slot - 1] > node_cost:
        near[slot] = near[slot - 1]
        costs[slot] = costs[slot - 1]
        slot -= 1
    near[slot] = node
    costs[slot] = node_cost


@kernel
def planar_graph(points: Floats, width: int) -> Graph:
    """The graph of a small Euclidean instance, with its whole distance matrix.

    A city's candidates are the nearest in each quadrant around it, which link clusters, and then
    its nearest others.
    """
    n = len(points)
    matrix = np.empty((n, n))
    near = np.full((n, width), NO_CITY, np.int64)
    near_cost = np.full((n, width), np.inf)
    rank = np.empty(n)
    for a in range(n):
        closest = np.full(4, NO_CITY)
        for b in range(n):
            dx, dy = points[b, 0] - points[a, 0], points[b, 1] - points[a, 1]
            matrix[a, b] = rank[b] = np.sqrt(dx * dx + dy * dy)
            side = 2 * (dx > 0) + (dy > 0)
            if b != a and (closest[side] == NO_CITY or rank[b] < rank[closest[side]]):
                closest[side] = b
        for b in closest:
            if b != NO_CITY:
                rank[b] = -1.0
        rank[a] = np.inf
        for slot in range(min(width, n - 1)):
            pick = 0
            for b in range(n):
                if rank[b] < rank[pick]:
                    pick = b
            rank[pick] = np.inf
            insert_sorted(near[a], near_cost[a], slot, pick, matrix[a, pick])
    return Graph(Metric.MATRIX.value, matrix, np.full((n, 2), NO_CITY, np.int64), near, near_cost)
