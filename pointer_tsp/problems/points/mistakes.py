"""What it would cost to fix an edge that the label lacks: the weights of `--weigh_mistakes`.

An edge's regret is how much longer the best completion becomes if it must contain that edge. We put
the edge into the label and repair the rest by local search, so a regret is an estimate from above.
"""

import numpy as np

from pointer_tsp.classical.search.cycle import Cycle, beside, exchange, new_cycle
from pointer_tsp.classical.search.graph import NO_CITY, Graph, cost, is_fixed
from pointer_tsp.classical.search.kicks import kick_near
from pointer_tsp.classical.search.lin_kernighan import DontLookQueue, new_queue, settle, wake
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problems.points.labeller import graph_of_ends
from pointer_tsp.support.kernels import inner_loop, kernel

KICKS = 2  # for each edge. With 12, regrets are a sixth lower, and take five times as long
NEIGHBOURS = 4  # a regret is measured in the mean distance to so many, from both ends of its edge
# The next three are in that unit.
USUAL_REGRET = 0.14  # of a likely edge that is wrong. It has a weight of about 1
LEAST_REGRET = 0.03  # added to all, as two edges that each cost nothing may not fit together
MOST_REGRET = 1.2  # above it, the search has often just missed the best repair


def mistake_weights(points: Floats, mate: Ints, label: Ints, edges: Ints) -> Floats:
    """For `edges` (k, 2) between open ends that are not neighbours in the `label`."""
    graph, numbers = graph_of_ends(points, mate, label)
    edges = numbers[edges]
    distances = graph.near_cost[edges, :NEIGHBOURS]
    # One step of the grid keeps the unit above 0 among repeated points.
    units = 1 + np.mean(distances, axis=(1, 2), where=np.isfinite(distances))
    relative = np.clip(regrets_of(graph, edges) / units, 0, MOST_REGRET)
    return (LEAST_REGRET + relative) / USUAL_REGRET


@kernel
def regrets_of(graph: Graph, edges: Ints) -> Floats:
    """Against the tour 0, 1, 2 and so on. A node may have one fixed edge, in its first slot."""
    count = len(graph.fixed)
    cycle = new_cycle(np.arange(count))
    queue = new_queue(count)
    regrets = np.full(len(edges), np.inf)
    for edge in range(len(edges)):
        for node in range(count):
            cycle.order[node] = node
            cycle.place[node] = node
        added = _force(graph, cycle, queue, edges[edge, 0], edges[edge, 1])
        # Wrong edges often belong to one other tour, so this one may be the best for several.
        for other in range(len(edges)):
            a, b = edges[other, 0], edges[other, 1]
            if b in (beside(cycle, a, 1), beside(cycle, a, -1)):
                regrets[other] = min(regrets[other], added)
    return regrets


@kernel
def _force(graph: Graph, cycle: Cycle, queue: DontLookQueue, a: int, b: int) -> float:
    """Join `a` to `b`, repair the rest of the tour, and return the added length."""
    cycle.entries[0] = 0
    added = 0.0
    # A 2-opt move cuts the edges on one side of both. On that side, neither may have its mate.
    side = -1 if is_fixed(graph, a, beside(cycle, a, 1)) else 1
    mate = beside(cycle, b, side)
    if is_fixed(graph, b, mate):
        added += _two_opt(graph, cycle, queue, beside(cycle, b, -side), mate, side)
        side = -1 if is_fixed(graph, b, beside(cycle, b, 1)) else 1  # the array may have turned
    added += _two_opt(graph, cycle, queue, a, b, side)
    graph.fixed[a, 1] = b
    graph.fixed[b, 1] = a
    added -= settle(graph, cycle, queue)
    added -= kick_near(graph, cycle, queue, np.array([a, b]), KICKS, a)
    graph.fixed[a, 1] = NO_CITY
    graph.fixed[b, 1] = NO_CITY
    return added


@inner_loop
def _two_opt(graph: Graph, cycle: Cycle, queue: DontLookQueue, a: int, b: int, side: int) -> float:
    """Join `a` to `b`, and their neighbours on this `side`. Returns the added length."""
    after_a = beside(cycle, a, side)
    after_b = beside(cycle, b, side)
    exchange(cycle, a, after_a, b, after_b)
    for node in (a, after_a, b, after_b):
        wake(queue, node)
    removed = cost(graph, a, after_a) + cost(graph, b, after_b)
    return cost(graph, a, b) + cost(graph, after_a, after_b) - removed
