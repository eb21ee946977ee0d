"""Iterated local search: break the tour a little, repair it, and keep it unless it got longer."""

import numpy as np

from pointer_tsp.classical.search.cycle import Cycle, beside, exchange, new_cycle, undo
from pointer_tsp.classical.search.graph import NO_CITY, Graph, cost, is_fixed
from pointer_tsp.classical.search.lin_kernighan import (
    DontLookQueue,
    descend,
    new_queue,
    settle,
    wake,
)
from pointer_tsp.problem.arrays import Ints
from pointer_tsp.support.kernels import inner_loop, kernel

WALK = 12  # steps of the random walk from one cut of a kick to the next


@inner_loop
def random_below(state: Ints, bound: int) -> int:
    """A number below `bound`, from a generator of our own so that threads share no state."""
    state[0] = state[0] * 6364136223846793005 + 1442695040888963407
    return (((state[0] >> 33) & 0x7FFFFFFF) * bound) >> 31


@inner_loop
def _double_bridge(
    graph: Graph, cycle: Cycle, queue: DontLookQueue, city: int, state: Ints, cuts: Ints
) -> float:
    """Cut four edges near `city` and turn A B C D into A D C B. Returns the (negative) gain."""
    found = 0
    for _ in range(16):
        cut = cycle.place[city]
        if is_fixed(graph, city, beside(cycle, city, 1)):
            cut = cycle.place[beside(cycle, city, -1)]
        usable = not is_fixed(graph, cycle.order[cut], beside(cycle, cycle.order[cut], 1))
        for k in range(found):
            usable = usable and cuts[k] != cut
        if usable:
            for k in range(found):  # keep the cuts in tour order
                if cuts[k] > cut:
                    cuts[k], cut = cut, cuts[k]
            cuts[found] = cut
            found += 1
            if found == 4:
                break
        for _ in range(WALK):
            step = graph.near[city, random_below(state, graph.near.shape[1])]
            city = beside(cycle, city, 1) if step == NO_CITY else step
    if found < 4:
        return 0.0
    order = cycle.order
    a, b, c, d = order[cuts[0]], order[cuts[1]], order[cuts[2]], order[cuts[3]]
    a2, b2 = beside(cycle, a, 1), beside(cycle, b, 1)
    c2, d2 = beside(cycle, c, 1), beside(cycle, d, 1)
    exchange(cycle, a, a2, d, d2)
    exchange(cycle, a, d, c2, c)
    exchange(cycle, d, c, b2, b)
    exchange(cycle, c, b, a2, d2)
    for end in (a, a2, b, b2, c, c2, d, d2):
        wake(queue, end)
    removed = cost(graph, a, a2) + cost(graph, b, b2) + cost(graph, c, c2) + cost(graph, d, d2)
    added = cost(graph, a, c2) + cost(graph, d, b2) + cost(graph, c, a2) + cost(graph, b, d2)
    return removed - added


@kernel
def kick_near(
    graph: Graph, cycle: Cycle, queue: DontLookQueue, cities: Ints, kicks: int, seed: int
) -> float:
    """Kick and repair a locally optimal tour, near any of `cities`. Returns the gain."""
    state = np.full(1, seed, np.int64)
    cuts = np.empty(4, np.int64)
    total = 0.0
    for _ in range(kicks):
        cycle.entries[0] = 0
        city = cities[random_below(state, len(cities))]
        gain = _double_bridge(graph, cycle, queue, city, state, cuts)
        gain += descend(graph, cycle, queue)
        if gain >= 0:
            total += gain
        else:
            undo(cycle, 0)
    return total


@kernel
def kick(graph: Graph, cycle: Cycle, queue: DontLookQueue, kicks: int, seed: int) -> float:
    """Kick and repair a locally optimal tour `kicks` times, anywhere. Returns the gain."""
    return kick_near(graph, cycle, queue, cycle.order, kicks, seed)


@kernel
def improve(graph: Graph, order: Ints, kicks: int, seed: int) -> float:
    """Improve an int64 tour in place, by a full descent and then kicks. Returns the gain."""
    cycle = new_cycle(order)
    queue = new_queue(len(order))
    for city in order:
        wake(queue, city)
    return settle(graph, cycle, queue) + kick(graph, cycle, queue, kicks, seed)
