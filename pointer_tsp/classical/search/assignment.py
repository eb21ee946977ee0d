"""The assignment relaxation of an asymmetric instance: each city has a successor, in any cycles.

Its dual prices say what it costs to leave and to reach each city in any case. Less those, an edge's
cost says much better whether a good tour has it.
"""

import time

import numpy as np
from scipy.optimize import linear_sum_assignment

from pointer_tsp.classical.search.candidates import priced_graph
from pointer_tsp.classical.search.graph import NO_CITY, Graph
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.support.deadline import Deadline

ROUNDS = 30  # of Bellman and Ford; prices that have not settled by then serve nearly as well
SAMPLED = 4  # one city in so many is taken to time an assignment


def assignment_graph(
    matrix: Floats, fixed: Ints, free: np.ndarray, deadline: Deadline | None = None
) -> tuple[Graph, Floats, Ints]:
    """From a directed circuit's `matrix`: its priced graph, the cities' costs, their successors."""
    costs = matrix[1::2, ::2] + np.diag(np.full(len(matrix) // 2, np.inf))
    for city in np.flatnonzero(fixed[1::2, 1] != NO_CITY):  # a fixed edge leaves it
        only = (fixed[2 * city + 1].sum() - 2 * city) // 2
        costs[city, np.arange(len(costs)) != only] = np.inf
    successors, leaving, arriving = assign(costs)
    prices = np.ravel([arriving, leaving], "F")
    return priced_graph(matrix, fixed, free, prices, deadline or Deadline()), costs, successors


def assign(costs: Floats) -> tuple[Ints, Floats, Floats]:
    """Each city's successor, its price for leaving, and its price for arriving.

    `costs` (n, n) is infinite where there is no edge, as on its diagonal.
    """
    cities, successors = linear_sum_assignment(costs)
    paid = costs[cities, successors]
    extra = costs[:, successors] - paid  # for i to take the successor of j, in j's place
    # The highest and the lowest prices each leave many edges free. Halfway, few are.
    leaving = (_shortest_ways(np.ascontiguousarray(extra.T)) - _shortest_ways(extra)) / 2
    arriving = np.empty(len(costs))
    arriving[successors] = paid - leaving
    return successors, leaving, arriving


def seconds_to_assign(costs: Floats) -> float:
    """About what `assign` takes for finite `costs`, by timing a sample of the cities.

    SciPy's solver cannot be interrupted, and its size does not tell its time: costs that are
    products of a row's and a column's number take forty times as long as random ones.
    """
    sample = costs[::SAMPLED, ::SAMPLED].copy()
    if len(sample) < 50:
        return 0.0
    np.fill_diagonal(sample, np.inf)
    began = time.thread_time()
    linear_sum_assignment(sample)
    return (time.thread_time() - began) * SAMPLED**3


def _shortest_ways(steps: Floats) -> Floats:
    """The least sum of `steps` (from, to), some of which are negative, that ends at each node."""
    sums = np.zeros(len(steps))
    changed = np.arange(len(steps))
    for _ in range(ROUNDS):
        offers = (sums[changed, None] + steps[changed]).min(axis=0)
        changed = np.flatnonzero(offers < sums)
        if not len(changed):
            break
        sums[changed] = offers[changed]
    return sums


def patched_assignment(costs: Floats) -> Ints:
    """The usual classical construction for a matrix (n, n), whose diagonal does not count."""
    costs = costs + np.diag(np.full(len(costs), np.inf))
    return patched(costs, linear_sum_assignment(costs)[1])


def patched(costs: Floats, successors: Ints) -> Ints:
    """One tour of an assignment's cycles: each joins another in the cheapest way (Karp, 1979)."""
    successors = successors.copy()
    cycle = np.full(len(costs), -1)
    for first in range(len(costs)):
        city = first
        while cycle[city] < 0:
            cycle[city] = first
            city = successors[city]
    while (sizes := np.bincount(cycle)).max() < len(costs):
        inside = cycle == np.where(sizes, sizes, len(costs)).argmin()
        mine = np.flatnonzero(inside)
        others = np.flatnonzero(~inside)
        paid = costs[np.arange(len(costs)), successors]
        extra = costs[mine][:, successors[others]] - paid[mine, None] - paid[others]
        extra += costs[:, successors[mine]][others].T
        row, column = divmod(int(extra.argmin()), len(others))
        a, b = mine[row], others[column]
        successors[[a, b]] = successors[[b, a]]
        cycle[mine] = cycle[b]
    tour = np.zeros(len(costs), np.int64)
    for step in range(1, len(costs)):
        tour[step] = successors[tour[step - 1]]
    return tour
