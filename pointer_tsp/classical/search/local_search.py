"""Running the compiled local search in slices short enough to keep a deadline."""

import numpy as np

from pointer_tsp.classical.search.cycle import new_cycle
from pointer_tsp.classical.search.graph import Graph
from pointer_tsp.classical.search.kicks import kick_near
from pointer_tsp.classical.search.lin_kernighan import descend, new_queue
from pointer_tsp.problem.arrays import Ints
from pointer_tsp.support.deadline import Deadline

NODES_PER_SLICE = 200
KICKS_PER_SLICE = 40
MAX_JOURNALS = 100  # far more than a descent fills, unless rounding sends it in circles


def local_search(
    graph: Graph, tour: Ints, kicks: int, rng: np.random.Generator, deadline: Deadline
) -> Ints:
    """A tour no longer than `tour`: a full descent and then kicks, or as much as time allows."""
    cycle = new_cycle(tour.astype(np.int64))
    queue = new_queue(len(tour))
    queue.waiting[:] = True  # so that a node whose turn is still to come is not woken twice
    for first in range(0, len(tour), NODES_PER_SLICE):
        nodes = tour[first : first + NODES_PER_SLICE]
        queue.stack[: len(nodes)] = nodes
        queue.size[0] = len(nodes)
        for _ in range(MAX_JOURNALS):
            if queue.size[0] == 0 or deadline.passed:
                break
            cycle.entries[0] = 0
            descend(graph, cycle, queue)
            deadline.spend(3e-6 * len(nodes))
    for done in range(0, kicks, KICKS_PER_SLICE):
        if deadline.passed:
            break
        count = min(KICKS_PER_SLICE, kicks - done)
        seed = int(rng.integers(2**62))
        kick_near(graph, cycle, queue, cycle.order, count, seed)
        deadline.spend(6e-5 * count)
    return cycle.order
