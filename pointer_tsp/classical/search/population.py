"""A population of tours, from its random beginnings until crossover gains no more."""

import itertools
import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from pointer_tsp.classical.links import walk
from pointer_tsp.classical.search.ab_cycles import ABCycles
from pointer_tsp.classical.search.crossover import Tours, breed, replace_parents
from pointer_tsp.classical.search.cycle import new_cycle
from pointer_tsp.classical.search.graph import NO_CITY, Graph, cost
from pointer_tsp.classical.search.kicks import random_below
from pointer_tsp.classical.search.lin_kernighan import descend, new_queue
from pointer_tsp.classical.search.local_search import MAX_JOURNALS
from pointer_tsp.classical.search.offspring import Child
from pointer_tsp.problem.arrays import Ints
from pointer_tsp.problem.distances import distances
from pointer_tsp.support.deadline import Deadline
from pointer_tsp.support.kernels import inner_loop
from pointer_tsp.support.threads import thread_map

PATIENCE = 4  # generations
STALL = 0.1  # of the tours; a generation in which no more improve is stale
FEWEST = 6  # tours
GENERATIONS = 0.04  # that a population usually needs, for each node
# seconds; see `seconds_per_tour`
FIRST_TOUR = 6e-6
PER_NODE = 2.2e-9
SKIP = 6  # a first tour passes over one in so many of the nearest nodes
NODES_PER_THREAD = 5_000  # in all tours; with fewer, handing out a generation costs too much
DEPTH = 4  # of the first tours' Lin-Kernighan chains


@inner_loop
def _random_nearest_neighbour(
    graph: Graph, order: Ints, left: Ints, place: Ints, state: Ints
) -> None:
    """A nearest-neighbour tour with random slips. `left` and `place` begin as 0 to n - 1."""
    n = len(order)
    fixed = graph.fixed
    node = random_below(state, n)
    for _ in range(n):  # not from inside a chain of fixed edges
        if fixed[node, 1] != NO_CITY:
            node = (node + 1) % n
    for step in range(n):
        order[step] = node
        last = left[n - 1 - step]
        left[place[node]] = last
        place[last] = place[node]
        place[node] = NO_CITY
        best = NO_CITY
        for other in fixed[node]:
            if other != NO_CITY and place[other] != NO_CITY:
                best = other
        if best == NO_CITY:
            for other in graph.near[node]:
                if other != NO_CITY and place[other] != NO_CITY and fixed[other, 1] == NO_CITY:
                    best = other
                    if random_below(state, SKIP):
                        break
        if best == NO_CITY:
            least = np.inf
            for other in left[: n - 1 - step]:
                length = cost(graph, node, other)
                if length < least and fixed[other, 1] == NO_CITY:
                    best, least = other, length
        node = best


def first_tour(graph: Graph, seed: int, clock: Deadline | None = None) -> Ints:
    """A random tour that Lin-Kernighan cannot shorten, unless the `clock` runs out first."""
    order, left, place = (np.arange(len(graph.fixed)) for _ in range(3))
    _random_nearest_neighbour(graph, order, left, place, np.array([seed]))
    cycle = new_cycle(order)
    queue = new_queue(len(order))
    queue = queue._replace(chain=queue.chain[:DEPTH])
    queue.stack[:] = order
    queue.waiting[:] = True
    queue.size[0] = len(order)
    for _ in range(MAX_JOURNALS):
        cycle.entries[0] = 0
        if not descend(graph, cycle, queue) or (clock and clock.passed):
            break
    return order


class Population:
    """The result does not depend on the `workers`."""

    def __init__(self, graph: Graph, orders: Sequence[Ints], workers: int = 1) -> None:
        count = len(orders)
        n = len(graph.fixed)
        self.graph = graph
        self.workers = _useful(workers, count, n)
        shares = np.arange(count + 2) / count
        self.tours = Tours(
            np.empty((count, n, 2), np.int32),
            np.empty(count),
            np.empty((n, 2 * count), np.int32),
            -shares * np.log(shares, where=shares > 0, out=np.zeros(count + 2)),
            np.empty((count, n, 3), np.int32),
            np.zeros(count, np.int64),
            np.zeros(count),
        )
        self._rooms = [(ABCycles.room(n), Child.room(n)) for _ in range(self.workers)]
        self._stale = 0
        self._put(np.arange(count), np.array(orders))

    def _put(self, rows: Ints, orders: Ints) -> None:
        tours = self.tours
        following = np.roll(orders, -1, 1)
        tours.links[rows[:, None], orders, 0] = following
        tours.links[rows[:, None], following, 1] = orders
        tours.by_node[:] = tours.links.swapaxes(0, 1).reshape(tours.by_node.shape)
        legs = distances(self.graph.metric, self.graph.data, orders.ravel(), following.ravel())
        tours.lengths[rows] = legs.reshape(orders.shape).sum(axis=1)

    def admit(self, orders: Sequence[Ints]) -> None:
        """In place of the longest tours. If there are too many, the last."""
        orders = orders[-len(self.tours.lengths) // 2 :]
        self._put(np.argsort(-self.tours.lengths, kind="stable")[: len(orders)], np.array(orders))

    def shortest(self, count: int) -> list[Ints]:
        rows = np.argsort(self.tours.lengths, kind="stable")[:count]
        return [walk(self.tours.links[row].astype(np.int64), 0) for row in rows]

    def evolve(
        self, patience: int, rng: np.random.Generator, deadline: Deadline, most: int = 10**9
    ) -> bool:
        """For at `most` so many generations, or until in `patience` of them hardly a tour improves.

        Returns whether there is reason and time to go on.
        """
        count, n = self.tours.links.shape[:2]
        with ThreadPoolExecutor(self.workers) as pool:  # its threads start only if they are needed
            for _ in range(most):
                if self._stale >= patience or deadline.passed:
                    self._stale = 0
                    return False
                ring = rng.permutation(count)
                partners = ring[np.arange(-1, count - 1)]
                pairs = np.column_stack([ring, partners, rng.integers(2**62, size=count)])
                jobs = [
                    (self.graph, self.tours, pairs[k :: self.workers].copy(), *room)
                    for k, room in enumerate(self._rooms)
                ]
                others = [pool.submit(breed, *job) for job in jobs[1:]]
                children = breed(*jobs[0]) + sum(other.result() for other in others)
                self._stale = 0 if replace_parents(self.tours) > STALL * count else self._stale + 1
                deadline.spend(5e-5 + 3e-8 * count * n + children * min(1e-6 + 4e-9 * n, 1e-5))
        return True


def seconds_per_tour(nodes: int) -> float:
    """About what one core takes for each tour of a population, from first to last."""
    return nodes * (FIRST_TOUR + PER_NODE * nodes)


def nodes_affordable(seconds_per_node: float) -> float:
    """The size at which a tour takes so long for each of its nodes."""
    return (seconds_per_node - FIRST_TOUR) / PER_NODE


def _useful(workers: int, tours: int, nodes: int) -> int:
    return max(1, min(workers, tours * nodes // NODES_PER_THREAD))


def evolved(
    graph: Graph,
    size: int,
    known: Sequence[Ints],
    rng: np.random.Generator,
    deadline: Deadline,
    workers: int = 1,
) -> Ints:
    """The best tour of a new population of `size`, which is no longer than the last `known` one.

    Those join at the end. From the start, they would soon take the population over.
    """
    nodes = len(graph.fixed)
    clock = deadline.clock
    seeds = rng.integers(2**62, size=size).tolist()
    made = thread_map(
        _useful(workers, size, nodes),
        lambda seed: None if known and clock.passed else first_tour(graph, seed, clock),
        seeds,
    )
    deadline.spend(size * nodes * FIRST_TOUR)
    if len(orders := [order for order in made if order is not None]) < size:
        return known[-1]
    population = Population(graph, orders, workers)
    alone = deadline.part(0.95 * deadline.left)
    # One that is cut off halfway is of no use, so a population that falls behind is thinned.
    step = max(10, nodes // 200)
    for done in itertools.count(step, step):
        left = alone.left
        if not population.evolve(PATIENCE, rng, alone, step):
            break
        if left < math.inf:
            needed = (left - alone.left) / step * 0.8 * (GENERATIONS * nodes - done)
            if needed > alone.left and size > FEWEST:
                size = max(FEWEST, int(size * alone.left / needed))
                population = Population(graph, population.shortest(size), workers)
    if known:
        population.admit(known)
        population.evolve(2 * PATIENCE, rng, deadline)
    return population.shortest(1)[0]
