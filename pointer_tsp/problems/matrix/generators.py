"""Random asymmetric instances. Each generator maps (rng, n) to an (n, n) float64 matrix of costs.

Row i, column j is the cost from i to j, and is that of the shortest way.
"""

import numpy as np

from pointer_tsp.problem.arrays import Floats
from pointer_tsp.problem.base import TEST_SEED, Distribution
from pointer_tsp.problems.points.generators import clustered, stretched, uniform


def matnet(rng: np.random.Generator, size: int) -> Floats:
    """Independent costs, closed under shortest paths, as in MatNet (Kwon et al. 2021)."""
    from scipy.sparse.csgraph import floyd_warshall  # slow to import, and every command gets here

    return floyd_warshall(rng.integers(1, 10**6, (size, size)) / 1e6)


def roads(rng: np.random.Generator, size: int) -> Floats:
    """Driving times between crossings of a town with slow, fast, closed and one-way streets."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra
    from scipy.spatial import Delaunay

    town = (uniform, uniform, clustered, stretched)[rng.integers(4)]
    crossings = town(rng, int(size * rng.uniform(1.2, 3)) + 4)
    starts, others = Delaunay(crossings).vertex_neighbor_vertices
    first = np.repeat(np.arange(len(crossings)), np.diff(starts))
    a, b = first[first < others], others[first < others]
    lengths = np.hypot(*(crossings[a] - crossings[b]).T)
    usual = np.bincount(np.r_[a, b], np.r_[lengths, lengths]) / np.maximum(np.diff(starts), 1)

    # The longer streets of the triangulation are closed. A closed way is only slow, as if by a
    # detour, so that every crossing can be reached.
    closed = lengths > rng.uniform(0.8, 1.4) * (usual[a] + usual[b]) / 2
    one_way = rng.random(len(a)) < rng.uniform(0, 0.5)
    barred = closed | (one_way & (rng.integers(2, size=len(a)) == [[0], [1]]))
    times = lengths * rng.lognormal(0, rng.uniform(0.1, 0.4), len(a))
    times = times * rng.lognormal(0, rng.uniform(0, 0.08), (2, len(a)))
    times *= np.where(barred, rng.uniform(2.5, 5), 1)
    streets = csr_array((times.ravel(), (np.r_[a, b], np.r_[b, a])), shape=(len(crossings),) * 2)
    return np.ascontiguousarray(dijkstra(streets, indices=np.arange(size))[:, :size])


def matrices(rng: np.random.Generator, size: int) -> Floats:
    """One of the two kinds, roads more often. A tenth of those are the same in both directions."""
    if rng.random() < 0.25:
        return matnet(rng, size)
    times = roads(rng, size)
    return (times + times.T) / 2 if rng.random() < 0.1 else times


def standard_matrices(make: Distribution, count: int, size: int) -> Floats:
    """Test instances. Never train or tune on them."""
    rng = np.random.default_rng(TEST_SEED)
    return np.stack([make(rng, size) for _ in range(count)])


MATRICES: dict[str, Distribution] = {make.__name__: make for make in (matnet, roads, matrices)}
