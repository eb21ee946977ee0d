"""Cutting an area from finished routes. What is left of those routes is an instance of its own."""

from typing import NamedTuple

import numpy as np

from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.partial_tour import NONE
from pointer_tsp.problems.cvrp.problem import DEMAND, DEPOT
from pointer_tsp.problems.cvrp.routes import following
from pointer_tsp.support.kernels import kernel

UNTIE = 0.5  # the chance that the area's routes also lose their edges to the depot


class Area(NamedTuple):
    """Its rows are the depot, and the one or two open ends of each fragment."""

    points: Floats  # a fragment's whole load is the demand of its first row
    edges: Ints  # one for each fragment, to fix: between its two rows, or a loop if it is tied
    tour: Ints  # how they were joined before the cut, padded
    cities: Ints  # the customer that each row is
    inner: Ints  # each row's neighbour inside its fragment, or NONE for a free customer


def cut_area(points: Floats, links: Ints, size: int, rng: np.random.Generator) -> Area:
    """Free so many customers, round a random one."""
    offsets = points[1:, :2] - points[rng.integers(1, len(points)), :2]
    size = min(max(size, 1), len(offsets))
    freed = 1 + np.argpartition(np.einsum("ij,ij->i", offsets, offsets), size - 1)[:size]
    demands = np.ascontiguousarray(points[:, DEMAND])
    cities, inner, loads, edges, tour = _cut(links, demands, freed, rng.random() < UNTIE)
    return Area(np.column_stack([points[cities, :2], loads]), edges, tour, cities, inner)


@kernel
def _cut(
    links: Ints, demands: Floats, freed: Ints, untie: bool
) -> tuple[Ints, Ints, Floats, Ints, Ints]:
    size = len(links)
    is_free = np.zeros(size, np.bool_)
    for city in freed:
        is_free[city] = True
    seen = np.zeros(size, np.bool_)
    route = np.empty(size, np.int64)
    cities = np.zeros(size, np.int64)
    inner = np.full(size, NONE)
    loads = np.zeros(size)
    loads[DEPOT] = demands[DEPOT]
    edges = np.empty((size, 2), np.int64)
    tour = np.zeros(2 * size, np.int64)
    rows = step = 1
    edge_count = 0

    for city in freed:
        if seen[city]:
            continue
        length = _route_of(links, city, route)
        first = 0
        while first < length:  # the fragment from route[first] to route[last]
            last = first
            load = demands[route[first]]
            while last + 1 < length and not (is_free[route[last]] or is_free[route[last + 1]]):
                last += 1
                load += demands[route[last]]
            stays_tied = not (untie or is_free[route[first]])
            loads[rows] = load
            row = rows
            if stays_tied and first == 0:
                cities[row] = route[last]
                inner[row] = route[last - 1] if last else DEPOT
            elif stays_tied and last == length - 1:
                cities[row] = route[first]
                inner[row] = route[first + 1] if first < last else DEPOT
            else:
                cities[row] = route[first]
                if first < last:
                    inner[row] = route[first + 1]
                    rows += 1
                    cities[rows] = route[last]
                    inner[rows] = route[last - 1]
            if inner[row] != NONE:
                edges[edge_count, 0], edges[edge_count, 1] = row, rows
                edge_count += 1
            rows += 1
            for visited in range(row, rows):
                tour[step] = visited
                step += 1
            first = last + 1
        step += 1
        for place in range(length):
            seen[route[place]] = True
    return cities[:rows], inner[:rows], loads[:rows], edges[:edge_count], tour[: 2 * rows]


@kernel
def _route_of(links: Ints, member: int, route: Ints) -> int:
    """Fill `route` with the customers of the route that has this `member`, and count them."""
    before, city = links[member, 0], member
    while following(links, before, city) != DEPOT:
        before, city = city, following(links, before, city)
    before = DEPOT
    length = 0
    while city != DEPOT:
        route[length] = city
        length += 1
        before, city = city, following(links, before, city)
    return length
