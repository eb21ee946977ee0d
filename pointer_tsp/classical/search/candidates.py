"""Choosing the few edges at each node that local search may add to a tour."""

import numpy as np
from scipy.spatial import Delaunay

from pointer_tsp.classical.circuit import Circuit
from pointer_tsp.classical.construction.constructions import nearest_edges, spread
from pointer_tsp.classical.links import distinct
from pointer_tsp.classical.search.graph import NO_CITY, Graph, insert_sorted
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.distances import ON_GLOBE, Metric
from pointer_tsp.support.deadline import Deadline
from pointer_tsp.support.kernels import inner_loop

QUADRANTS = 4
NEAREST = 5
DIRECTIONS = 5
FEW = 50  # nodes, which can afford more candidates
MAX_SPARSE = 12  # candidates of a node, in a graph without a matrix
MAX_PLANAR_MATRIX = 400  # nodes; with more, a plane's costs are sooner measured than looked up
MAX_MATRIX = 2_500  # nodes, where a triangulation fits less well


def wants_matrix(circuit: Circuit, nodes: int, joint: bool = False) -> bool:
    """Whether so many of its nodes are better searched with a matrix than as a `sparse_graph`.

    Only with a matrix can a region that has the `joint` of an open path move the path's ends.
    """
    if circuit.plane is None:
        return True
    flat = circuit.metric not in ON_GLOBE and circuit.plane.shape[1] == 2
    return nodes <= (MAX_PLANAR_MATRIX if flat and not joint else MAX_MATRIX)


@inner_loop
def _choose(
    rank: Floats,
    plane: Floats,
    fixed: Ints,
    barred: np.ndarray,
    rows: Ints,
    near: Ints,
    lowest: Floats,
) -> None:
    """Fill these `rows` of `near` with the best node in each quadrant, then the best overall."""
    n = len(rank)
    last = near.shape[1] - 1
    for a in rows:
        for offset in range(1, n):  # starting from a, so that ties do not all favour one node
            b = a + offset if a + offset < n else a + offset - n
            if barred[b] or b == fixed[a, 0] or b == fixed[a, 1]:
                continue
            value = rank[a, b]
            if len(plane):
                slot = 2 * (plane[b, 0] > plane[a, 0]) + (plane[b, 1] > plane[a, 1])
                if value < lowest[a, slot]:
                    near[a, slot] = b
                    lowest[a, slot] = value
            if value < lowest[a, last]:
                by_rank = near[a, QUADRANTS:]
                insert_sorted(by_rank, lowest[a, QUADRANTS:], last - QUADRANTS, b, value)


def choose(
    rank: Floats,
    plane: Floats | None,
    fixed: Ints,
    barred: np.ndarray,
    count: int,
    deadline: Deadline,
) -> Ints:
    """Each node's `count` others of lowest rank, and its lowest in each quadrant of the plane.

    The quadrants link clusters, whose nodes have all their nearest others at home.
    """
    near = np.full((len(rank), QUADRANTS + count), NO_CITY)
    barred = barred | (fixed != NO_CITY).all(axis=1)
    plane = np.empty((0, 2)) if plane is None else np.ascontiguousarray(plane)
    nodes = np.arange(len(rank))
    lowest = np.full(near.shape, np.inf)
    for rows in deadline.slices(len(rank), len(rank)):
        _choose(rank, plane, fixed, barred, nodes[rows], near, lowest)
    return near


@inner_loop
def _surrounding(
    matrix: Floats, fixed: Ints, barred: np.ndarray, rows: Ints, near: Ints, left: Floats
) -> None:
    """Fill these `rows` of `near` with the nearest nodes that no earlier one leads to sooner."""
    n = len(matrix)
    for a in rows:
        for b in range(n):
            left[b] = np.inf if barred[b] or not matrix[a, b] > 0 else matrix[a, b]
        for b in fixed[a]:
            left[a if b == NO_CITY else b] = np.inf
        for slot in range(near.shape[1]):
            pick = NO_CITY
            least = np.inf
            for b in range(n):
                if left[b] < least:
                    pick = b
                    least = left[b]
            if pick == NO_CITY:
                break
            near[a, slot] = pick
            left[pick] = np.inf
            if fixed[pick, 0] != NO_CITY and matrix[a, fixed[pick, 0]] == np.inf:
                pick = fixed[pick, 0]  # a directed city is left by its other node
            for b in range(n):
                left[b] = np.inf if matrix[pick, b] < left[b] else left[b]


def surrounding(
    matrix: Floats, fixed: Ints, barred: np.ndarray, count: int, deadline: Deadline | None = None
) -> Ints:
    """Each node's nearest others in up to `count` different directions, by costs alone.

    They link clusters and rows, whose nodes have all their nearest others at home.
    """
    near = np.full((len(matrix), count), NO_CITY)
    barred = barred | (fixed != NO_CITY).all(axis=1)
    nodes = np.arange(len(matrix))
    left = np.empty(len(matrix))
    for rows in (deadline or Deadline()).slices(len(matrix), len(matrix)):
        _surrounding(matrix, fixed, barred, nodes[rows], near, left)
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


def nearest_graph(
    circuit: Circuit, nodes: Ints, matrix: Floats, fixed: Ints, deadline: Deadline | None = None
) -> Graph:
    """The graph of some nodes, numbered as in their `matrix`, with the nearest as candidates.

    The node that ends an open path is nearest to all, and as a candidate would scatter the kicks.
    """
    plane = None if circuit.plane is None else circuit.plane[nodes]
    count = NEAREST + (QUADRANTS if plane is None or len(nodes) <= FEW else 0)
    free = circuit.are_free(nodes)
    deadline = deadline or Deadline()
    near = [
        choose(matrix, plane, fixed, free, count, deadline),
        surrounding(matrix, fixed, free, DIRECTIONS, deadline),
    ]
    return graph_of(matrix, fixed, np.hstack(near))


def priced_graph(
    matrix: Floats, fixed: Ints, free: np.ndarray, prices: Floats, deadline: Deadline
) -> Graph:
    """The graph of `matrix`, which becomes each cost less the `prices` of its two nodes.

    That shortens all tours alike, and shows the search which edges are really cheap.
    """
    near = [
        surrounding(matrix, fixed, free, DIRECTIONS, deadline),
        choose(matrix, None, fixed, free, 2, deadline),
    ]
    least = np.inf
    for rows in deadline.slices(len(matrix), len(matrix)):
        matrix[rows] -= prices + prices[rows, None]
        least = min(least, matrix[rows].min())
    matrix -= least  # the search can tell a gain from rounding only if no cost is negative
    near.append(choose(matrix, None, fixed, free, NEAREST + 1, deadline))
    return graph_of(matrix, fixed, np.hstack(near))


def sparse_graph(circuit: Circuit, nodes: Ints, fixed: Ints, deadline: Deadline) -> Graph:
    """The graph of many nodes, with no matrix: the nearest, and those of a Delaunay triangulation.

    The circuit must have a plane. The node that ends an open path must be the last, or have two
    fixed edges.
    """
    assert circuit.plane is not None
    plane = spread(circuit.plane[nodes])
    free = circuit.are_free(nodes)
    among = np.flatnonzero((fixed == NO_CITY).any(axis=1) & ~free)
    corners = Delaunay(plane[among, :2], qhull_options="QJ").simplices
    sides = np.column_stack([corners.ravel(), np.roll(corners, 1, axis=1).ravel()])
    edges = among[distinct(np.vstack([sides, nearest_edges(plane[among], NEAREST - 1, deadline)]))]
    edges = edges[(fixed[edges[:, 0]] != edges[:, 1:]).all(axis=1)]
    first, second = np.vstack([edges, edges[:, ::-1]]).T
    costs = circuit.costs(nodes[first], nodes[second])
    order = np.lexsort([costs, first])
    slots = np.arange(len(order)) - np.searchsorted(first[order], first[order])
    order = order[slots < MAX_SPARSE]
    slots = slots[slots < MAX_SPARSE]
    near, near_cost = (np.full((len(nodes), MAX_SPARSE), x) for x in (NO_CITY, np.inf))
    near[first[order], slots] = second[order]
    near_cost[first[order], slots] = costs[order]
    data = circuit.data[np.minimum(nodes, len(circuit.data) - 1)[: len(nodes) - free[-1]]]
    return Graph(int(circuit.metric), data, fixed, near, near_cost)
