"""A population of tours, from its random beginnings until crossover gains no more."""

import math
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from pointer_tsp.classical.links import walk
from pointer_tsp.classical.search.ab_cycles import ABCycles
from pointer_tsp.classical.search.crossover import Tours, breed, replace_parents
from pointer_tsp.classical.search.first_tours import first_tour
from pointer_tsp.classical.search.graph import NO_CITY, Graph, is_directed, length_of
from pointer_tsp.classical.search.offspring import Child
from pointer_tsp.classical.search.seeding import MIN_SEEDED, Guide, Seeding
from pointer_tsp.problem.arrays import Ints
from pointer_tsp.support.deadline import Deadline, WorkLimit
from pointer_tsp.support.threads import thread_map

PATIENCE = 4  # generations
STALL = 0.1  # of the tours; a generation in which no more improve is stale
LITTER = 30  # a parent takes the best one in so many children, unless time is short
SPREADING = 5  # last generations, in which the best edges are only to reach all tours
FEWEST, LARGEST = 4, 600  # tours
MAX_NODES_IN_ALL = 1e7  # of all tours; each takes 24 bytes
NODES_PER_THREAD = 5_000  # in all tours; with fewer, handing out a generation costs too much
FIRST_SHARE = 0.5  # of the time, at most, for the first tours
DIRECTED_COST = 2.5  # a directed graph's first tours are poor, and evolve for longer
GENERATIONS = 24  # that must fit in the time after the first tours, at the cost of the first one
# seconds; see `seconds_per_tour`
PER_NODE = 5.5e-6
PER_PAIR = 9e-10

MAX_GUIDE_SHARE = 0.3  # of a population's time; a guide saves more than that
SEEDED_COST = 0.65  # of the time of a tour that is not
UNSEEDED = 12  # one first tour in so many owes nothing to the guide
TOLERATED = 1.02  # a guide fails if its first tours are so many times as long as the others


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
            np.empty((count, n, 2), np.int32),
            np.zeros(count),
        )
        self._rooms = [(ABCycles.room(n), Child.room(n)) for _ in range(self.workers)]
        self._put(np.arange(count), np.array(orders))

    def _put(self, rows: Ints, orders: Ints) -> None:
        tours = self.tours
        following = np.roll(orders, -1, 1)
        tours.links[rows[:, None], orders, 0] = following
        tours.links[rows[:, None], following, 1] = orders
        tours.by_node[:] = tours.links.swapaxes(0, 1).reshape(tours.by_node.shape)
        tours.lengths[rows] = [length_of(self.graph, order) for order in orders]

    def admit(self, orders: Sequence[Ints]) -> None:
        """In place of the longest tours. If there are too many, the last."""
        orders = orders[-len(self.tours.lengths) // 2 :]
        self._put(np.argsort(-self.tours.lengths, kind="stable")[: len(orders)], np.array(orders))

    def shortest(self, count: int) -> list[Ints]:
        rows = np.argsort(self.tours.lengths, kind="stable")[:count]
        return [walk(self.tours.links[row].astype(np.int64), 0) for row in rows]

    def seconds_to_breed(self) -> float:
        """What one tour takes in a generation. The first try only warms the caches."""
        ring = np.arange(len(self.tours.lengths))
        pairs = np.column_stack([ring, np.roll(ring, 1), ring])
        for _ in range(2):
            began = time.thread_time()
            breed(self.graph, self.tours, pairs, LITTER / 3, *self._rooms[0])
            self.tours.gains[:] = 0
        return (time.thread_time() - began) / len(ring)

    def evolve(self, patience: int, rng: np.random.Generator, deadline: Deadline) -> None:
        """Until the deadline, or until in `patience` generations hardly a tour improves.

        One that is cut off halfway is of no use. So the fewer generations fit in the time that is
        left, the more children a parent takes, which gives up variety for speed.
        """
        count, n = self.tours.links.shape[:2]
        stale, litter = 0, float(LITTER)
        with ThreadPoolExecutor(self.workers) as pool:  # its threads start only if they are needed
            while stale < patience and (left := deadline.left):
                ring = rng.permutation(count)
                partners = ring[np.arange(-1, count - 1)]
                pairs = np.column_stack([ring, partners, rng.integers(2**62, size=count)])
                jobs = [
                    (self.graph, self.tours, pairs[k :: self.workers].copy(), litter, *room)
                    for k, room in enumerate(self._rooms)
                ]
                others = [pool.submit(breed, *job) for job in jobs[1:]]
                children = breed(*jobs[0]) + sum(other.result() for other in others)
                stale = 0 if replace_parents(self.tours) > STALL * count else stale + 1
                deadline.spend(5e-5 + 1.2e-8 * count * n + children * min(2e-6 + 3e-9 * n, 1.2e-5))
                if left < math.inf:
                    fitting = deadline.left / max(left - deadline.left, 1e-9)
                    litter = float(min(max(fitting - SPREADING, 1), LITTER))


def seconds_per_tour(nodes: int) -> float:
    """About what one core takes for each tour of an unseeded population, from first to last."""
    return nodes * (PER_NODE + PER_PAIR * nodes)


def nodes_affordable(seconds_per_node: float) -> float:
    """The size at which a tour takes so long for each of its nodes."""
    return (seconds_per_node - PER_NODE) / PER_PAIR


def _useful(workers: int, tours: int, nodes: int) -> int:
    return max(1, min(workers, tours * nodes // NODES_PER_THREAD))


def _first_tours(
    graph: Graph,
    size: int,
    guide: Guide | None,
    nodes: Ints,
    rng: np.random.Generator,
    deadline: Deadline,
    workers: int,
) -> tuple[Graph, list[Ints]]:
    """Up to `size` tours, as many as their share of the time allows; and the graph to evolve on."""
    slowness = DIRECTED_COST if is_directed(graph) else 1
    each, clock = slowness * seconds_per_tour(len(nodes)), deadline.clock
    seeding = None
    if guide and not guide.failed and np.sum(graph.fixed[:, 1] == NO_CITY) >= MIN_SEEDED:
        needed = guide.seconds(len(nodes))
        if needed < MAX_GUIDE_SHARE * min(deadline.left, size * each):
            seeding, each = Seeding(guide, graph, nodes, rng), SEEDED_COST * each
            deadline.spend(needed)
    if isinstance(deadline, WorkLimit):
        size, share = min(size, max(FEWEST, int(deadline.left / each))), clock
    else:
        share = deadline.part(FIRST_SHARE / slowness * deadline.left)
    seeds, threads = rng.integers(2**62, size=size).tolist(), _useful(workers, size, len(nodes))
    to_evolve = 0.0  # seconds for each tour

    def make(number: int) -> Ints | None:
        if (clock if number < FEWEST else share).passed or clock.left < number * to_evolve:
            return None
        if seeding and number % UNSEEDED:
            return seeding.first_tour(seeds[number], clock)
        return first_tour(graph, seeds[number], clock)

    def made(numbers: range) -> list[Ints]:
        orders = thread_map(threads, make, numbers)
        return [order for order in orders if order is not None]

    orders = made(range(min(FEWEST, size)))
    if guide and seeding and len(orders) == FEWEST:
        plain, *drawn = (length_of(graph, order) for order in orders)
        if min(drawn) > TOLERATED * plain:
            guide.failed, seeding, orders = not guide.seeded, None, orders[:1]
        else:
            guide.seeded += 1
    graph_after = seeding.graph if seeding else graph
    if share is not clock and share.left < size * each and len(orders) == FEWEST:
        to_evolve = GENERATIONS * Population(graph_after, orders).seconds_to_breed() / threads
    orders += made(range(FEWEST, size))
    deadline.spend(FIRST_SHARE / slowness * each * size)
    return graph_after, orders


def evolved(
    graph: Graph,
    size: int,
    known: Sequence[Ints],
    rng: np.random.Generator,
    deadline: Deadline,
    workers: int = 1,
    guide: Guide | None = None,
    nodes: Ints | None = None,
) -> Ints:
    """The best tour of a new population of up to `size`, no longer than the last `known` one.

    Those join at the end. From the start, they would soon take the population over. A `guide`
    seeds it if that pays, and is told which `nodes` of the circuit the graph has, if not all.
    """
    nodes = np.arange(len(graph.fixed)) if nodes is None else nodes
    size = min(size, max(FEWEST, int(MAX_NODES_IN_ALL / len(nodes))))
    candidates, orders = _first_tours(graph, size, guide, nodes, rng, deadline, workers)
    if known and (len(orders) < 2 or deadline.clock.passed):
        return known[-1]
    population = Population(candidates, orders, workers)
    population.evolve(PATIENCE, rng, deadline.part(0.95 * deadline.left))
    if known:
        population.graph = graph
        population.admit(known)
        population.evolve(2 * PATIENCE, rng, deadline)
    return population.shortest(1)[0]
