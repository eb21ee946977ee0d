"""What each of a model's choices would cost: labels for the states that the model itself reaches.

The regret of going to a city is the length of the best path that goes there next, less the length
of the best path of all. Along a tour, the regrets of the choices made add up to its excess over
the optimum. Both paths come from local search, warm-started from the step before, so regrets are
estimates.
"""

import numpy as np

from pointer_tsp.classical.labels import CANDIDATES
from pointer_tsp.classical.search.cycle import Cycle, beside, exchange, new_cycle
from pointer_tsp.classical.search.graph import NO_CITY, Graph, insert_sorted, planar_graph
from pointer_tsp.classical.search.kicks import kick_near
from pointer_tsp.classical.search.lin_kernighan import DontLookQueue, new_queue, settle, wake
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.support.kernels import inner_loop, kernel


@inner_loop
def _copy(source: Cycle, target: Cycle) -> None:
    for i in range(len(source.order)):
        target.order[i] = source.order[i]
        target.place[i] = source.place[i]


@inner_loop
def _onward(graph: Graph, cycle: Cycle, here: int) -> int:
    """The direction in which the path leaves `here`, away from the city before it."""
    return -1 if beside(cycle, here, 1) == graph.fixed[here, 0] else 1


@inner_loop
def _retire(graph: Graph, city: int, visited: np.ndarray) -> None:
    """Give a visited city's place among each city's candidates to the nearest one not yet there."""
    n, width = graph.near.shape
    for a in range(n):
        slot = 0
        while slot < width and graph.near[a, slot] != city:
            slot += 1
        if slot == width or visited[a]:
            continue
        pick = NO_CITY
        length = np.inf
        for b in range(n):
            if graph.data[a, b] < length and b != a and not visited[b]:
                known = False
                for k in range(width):
                    known = known or graph.near[a, k] == b
                if not known:
                    pick = b
                    length = graph.data[a, b]
        near = graph.near[a]
        costs = graph.near_cost[a]
        for k in range(slot, width - 1):
            near[k] = near[k + 1]
            costs[k] = costs[k + 1]
        insert_sorted(near, costs, width - 1, pick, length)


@kernel
def _force(
    graph: Graph, cycle: Cycle, queue: DontLookQueue, here: int, city: int, kicks: int
) -> float:
    """Make the path go from `here` to `city`, repair the rest, and return the added length."""
    step = _onward(graph, cycle, here)
    planned = beside(cycle, here, step)
    after = beside(cycle, city, step)
    length = graph.data
    added = (
        length[here, city] + length[planned, after] - length[here, planned] - length[city, after]
    )
    exchange(cycle, here, planned, city, after)
    graph.fixed[here, 1] = city
    graph.fixed[city, 0] = here
    touched = np.array([city, after, planned])
    for end in touched:
        wake(queue, end)
    added -= settle(graph, cycle, queue)
    added -= kick_near(graph, cycle, queue, touched, kicks, city)
    graph.fixed[here, 1] = NO_CITY
    graph.fixed[city, 0] = NO_CITY
    return added


@kernel
def regrets_along(
    points: Floats, best: Ints, walked: Ints, options: Ints, kicks: int
) -> tuple[Ints, Floats]:
    """Follow the path `walked`, and price the `options` (steps, k) that it had at each step.

    `best` is a near-optimal path between the same two ends. Options may be NO_CITY. Returns the
    planned next city of each step, and each option's regret against it (infinity for NO_CITY).
    """
    n = len(points)
    graph = planar_graph(points, CANDIDATES)
    queue = new_queue(n)
    plan = new_cycle(best.copy())
    trial = new_cycle(best.copy())
    following = new_cycle(best.copy())
    graph.fixed[walked[0], 0] = walked[-1]
    graph.fixed[walked[-1], 1] = walked[0]
    visited = np.zeros(n, np.bool_)
    planned = np.empty(n - 2, np.int64)
    regrets = np.full(options.shape, np.inf)
    for t in range(n - 2):
        here = walked[t]
        chosen = walked[t + 1]
        visited[here] = True
        _retire(graph, here, visited)
        planned[t] = beside(plan, here, _onward(graph, plan, here))
        if chosen != planned[t]:  # the later steps build on this path, so it gets more care
            _copy(plan, following)
            chosen_regret = _force(graph, following, queue, here, chosen, 3 * kicks + 2)
        for k, city in enumerate(options[t]):
            if city == planned[t]:
                regrets[t, k] = 0.0
            elif city == chosen:
                regrets[t, k] = chosen_regret
            elif city != NO_CITY:
                _copy(plan, trial)
                regrets[t, k] = _force(graph, trial, queue, here, city, kicks)
        if chosen != planned[t]:
            _copy(following, plan)
        graph.fixed[here, 1] = chosen
        graph.fixed[chosen, 0] = here
    return planned, regrets
