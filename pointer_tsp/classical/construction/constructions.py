"""First tours, built without search."""

from functools import reduce

import numpy as np
from scipy.spatial import KDTree

from pointer_tsp.classical.links import distinct, walk
from pointer_tsp.classical.search.graph import NO_CITY
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.tours import normalised
from pointer_tsp.support.deadline import Deadline
from pointer_tsp.support.kernels import inner_loop

CURVE_BITS = 20  # the curve runs through a grid with 2**CURVE_BITS cells on a side


@inner_loop
def _hilbert_keys(points: Floats, keys: Ints) -> None:
    last = (1 << CURVE_BITS) - 1
    for city in range(len(points)):
        x = int(points[city, 0] * last)
        y = int(points[city, 1] * last)
        key = 0
        for bit in range(CURVE_BITS - 1, -1, -1):
            right = (x >> bit) & 1
            up = (y >> bit) & 1
            key = (key << 2) | ((3 * right) ^ up)
            lower = up - 1  # all ones in the two lower quadrants, which are mirrored
            change = (x ^ y ^ -right) & lower
            x, y = x ^ change, y ^ change
        keys[city] = key


def curve_tour(points: Floats) -> Ints:
    """The order along a Hilbert curve: a long tour, for little more than the price of a sort."""
    keys = np.empty(len(points), np.int64)
    _hilbert_keys(np.asfortranarray(normalised(np.asfortranarray(points[:, :2]))), keys)
    return np.argsort(keys)


def nearest_neighbour_tour(matrix: Floats) -> Ints:
    """From city 0, always go to the nearest city not yet visited."""
    tour = np.zeros(len(matrix), np.int64)
    visited = np.zeros(len(matrix))
    for step in range(1, len(matrix)):
        visited[tour[step - 1]] = np.inf
        tour[step] = np.argmin(matrix[tour[step - 1]] + visited)
    return tour


def spread(points: Floats) -> Floats:
    """The points in the unit square, with duplicates, on which a k-d tree is slow, moved apart."""
    return normalised(points) + np.random.default_rng(0).uniform(0, 1e-10, points.shape)


def nearest_edges(points: Floats, count: int, deadline: Deadline) -> Ints:
    """The edges from each point to its `count` nearest, for points that are `spread`."""
    tree = KDTree(points, balanced_tree=False)
    count = min(count + 1, len(points))
    slices = deadline.slices(len(points), 10 * count)
    nearest = np.concatenate([tree.query(points[rows], count)[1] for rows in slices])
    return distinct(np.column_stack([np.arange(len(points)).repeat(count), nearest.ravel()]))


@inner_loop
def _join(edges: Ints, links: Ints, far_end: Ints) -> None:
    """Add, in order, each edge that joins the ends of two different paths."""
    for edge in range(len(edges)):
        a, b = edges[edge, 0], edges[edge, 1]
        if links[a, 1] == NO_CITY and links[b, 1] == NO_CITY and far_end[a] != b:
            links[a, 0 if links[a, 0] == NO_CITY else 1] = b
            links[b, 0 if links[b, 0] == NO_CITY else 1] = a
            first, last = far_end[a], far_end[b]
            far_end[first] = last
            far_end[last] = first


def greedy_edge_tour(
    points: Floats, deadline: Deadline | None = None, fixed: Ints | None = None
) -> Ints:
    """Keep adding the shortest edge that joins two paths, among each path end's nearest ends.

    The `fixed` edges, (count, 2), are added first.
    """
    deadline = deadline or Deadline()
    by_curve = curve_tour(points)  # so that cities near in the plane are near in memory
    points = spread(points[by_curve])
    links = np.full((len(points), 2), NO_CITY)
    far_end = np.arange(len(points))
    if fixed is not None:
        _join(np.argsort(by_curve)[fixed], links, far_end)
    ends = np.flatnonzero(links[:, 1] == NO_CITY)
    while far_end[ends[0]] != ends[-1] or len(ends) > 2:
        edges = ends[nearest_edges(points[ends], 5, deadline)]
        deadline.check()
        lengths = reduce(np.hypot, (points[edges[:, 0]] - points[edges[:, 1]]).T)
        _join(edges[np.argsort(lengths)], links, far_end)
        ends = np.flatnonzero(links[:, 1] == NO_CITY)
    return by_curve[walk(links, ends[0])]
