"""The two constructions that papers on neural solvers compare with, for points in the plane."""

import numpy as np

from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.support.kernels import kernel


@kernel(inline="always")
def _leg(points: Floats, a: int, b: int) -> float:
    return np.sqrt((points[a, 0] - points[b, 0]) ** 2 + (points[a, 1] - points[b, 1]) ** 2)


@kernel
def nearest_neighbour(points: Floats) -> Ints:
    """From city 0, always go to the nearest unvisited city."""
    tour = np.arange(len(points))
    for k in range(1, len(points)):
        best = k
        for other in range(k + 1, len(points)):
            if _leg(points, tour[k - 1], tour[other]) < _leg(points, tour[k - 1], tour[best]):
                best = other
        tour[k], tour[best] = tour[best], tour[k]
    return tour


@kernel
def farthest_insertion(points: Floats) -> Ints:
    """From an end of the longest edge, put the city farthest from the tour where it adds least."""
    n = len(points)
    city = 0
    longest = 0.0
    for a in range(n):
        for b in range(a):
            if _leg(points, a, b) > longest:
                city = b
                longest = _leg(points, a, b)
    tour = np.full(n, city)
    to_tour = np.full(n, np.inf)
    for size in range(1, n):
        added = city
        to_tour[added] = -1.0
        for other in range(n):
            to_tour[other] = min(to_tour[other], _leg(points, added, other))
            if to_tour[other] > to_tour[city]:
                city = other
        best = 0
        least = np.inf
        for k in range(size):
            a, b = tour[k], tour[(k + 1) % size]
            extra = _leg(points, a, city) + _leg(points, city, b) - _leg(points, a, b)
            if extra < least:
                best = k
                least = extra
        for k in range(size, best + 1, -1):
            tour[k] = tour[k - 1]
        tour[best + 1] = city
    return tour
