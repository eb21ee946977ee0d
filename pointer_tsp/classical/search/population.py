"""A population of tours, which evolves until crossover gains no more."""

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from pointer_tsp.classical.links import walk
from pointer_tsp.classical.search.ab_cycles import ABCycles
from pointer_tsp.classical.search.crossover import Tours, breed, replace_parents
from pointer_tsp.classical.search.graph import Graph, length_of
from pointer_tsp.classical.search.offspring import Child
from pointer_tsp.problem.arrays import Ints
from pointer_tsp.support.deadline import Deadline

STALL = 0.1  # of the tours; a generation in which no more improve is stale
OFFSPRING = 30  # a parent takes the best one in so many children, unless time is short
SPREADING = 5  # last generations, in which the best edges are only to reach all tours
NODES_PER_THREAD = 5_000  # in all tours; with fewer, handing out a generation costs too much


class Population:
    """The result does not depend on the `workers`."""

    def __init__(self, graph: Graph, orders: Sequence[Ints], workers: int = 1) -> None:
        count = len(orders)
        n = len(graph.fixed)
        self.graph = graph
        self.workers = useful_threads(workers, count, n)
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
        previous = np.roll(orders, 1, 1)
        tours.links[rows[:, None], orders, 0] = np.minimum(previous, following)
        tours.links[rows[:, None], orders, 1] = np.maximum(previous, following)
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
            breed(self.graph, self.tours, pairs, OFFSPRING / 3, *self._rooms[0])
            self.tours.gains[:] = 0
        return (time.thread_time() - began) / len(ring)

    def evolve(
        self,
        patience: int,
        rng: np.random.Generator,
        deadline: Deadline,
        report: Callable[[Ints], None] | None = None,
    ) -> None:
        """Until the deadline, or until in `patience` generations hardly a tour improves.

        One that is cut off halfway is of no use. So the fewer generations fit in the time that is
        left, the more children a parent takes, which gives up variety for speed. `report`
        gets the best tour of each generation.
        """
        count, n = self.tours.links.shape[:2]
        stale = 0
        offspring = float(OFFSPRING)
        with ThreadPoolExecutor(self.workers) as pool:  # its threads start only if they are needed
            while stale < patience and (left := deadline.left):
                ring = rng.permutation(count)
                partners = ring[np.arange(-1, count - 1)]
                pairs = np.column_stack([ring, partners, rng.integers(2**62, size=count)])
                jobs = [
                    (self.graph, self.tours, pairs[k :: self.workers].copy(), offspring, *room)
                    for k, room in enumerate(self._rooms)
                ]
                others = [pool.submit(breed, *job) for job in jobs[1:]]
                children = breed(*jobs[0]) + sum(other.result() for other in others)
                stale = 0 if replace_parents(self.tours) > STALL * count else stale + 1
                deadline.spend(5e-5 + 1.2e-8 * count * n + children * min(2e-6 + 3e-9 * n, 1.2e-5))
                if report:
                    report(self.shortest(1)[0])
                if left < math.inf:
                    fitting = deadline.left / max(left - deadline.left, 1e-9)
                    offspring = float(min(max(fitting - SPREADING, 1), OFFSPRING))


def useful_threads(workers: int, tours: int, nodes: int) -> int:
    return max(1, min(workers, tours * nodes // NODES_PER_THREAD))
