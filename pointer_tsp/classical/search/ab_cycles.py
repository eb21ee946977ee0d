"""What two tours differ in, as cycles whose edges come from tour A and tour B in turn.

Swapping an AB-cycle's A edges for its B edges leaves every node with two neighbours. Fixed edges
are in both tours, so no cycle has one. A tour here is its `links` (n, 2), each node's neighbours.
"""

from typing import NamedTuple

import numpy as np

from pointer_tsp.classical.search.graph import NO_CITY
from pointer_tsp.classical.search.kicks import random_below
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.support.kernels import inner_loop


class ABCycles(NamedTuple):
    nodes: Ints  # cycle after cycle, each beginning with an A edge
    starts: Ints  # where each begins in `nodes`, and then where the last ends
    unused: Ints  # (2, n, 2): for A and for B, each node's edges that no cycle has yet
    path: Ints  # the walk that is not yet a cycle. It leaves its even places by A edges
    seen: Ints  # (2, n): at which even and at which odd place the path has a node, or -1
    scores: Floats  # for crossover to rate each cycle

    @classmethod
    def room(cls, n: int) -> "ABCycles":
        shapes = 2 * n, n + 1, (2, n, 2), 2 * n + 1, (2, n)
        return cls._make([*(np.full(shape, -1, np.int32) for shape in shapes), np.zeros(n + 1)])


@inner_loop
def find_cycles(cycles: ABCycles, a: Ints, b: Ints, state: Ints) -> int:
    """Divide the edges that only one tour has into cycles, at random. Returns how many."""
    nodes, starts, unused, path, seen, _ = cycles
    for node in range(len(a)):
        a0, a1, b0, b1 = a[node, 0], a[node, 1], b[node, 0], b[node, 1]
        unused[0, node, 0] = NO_CITY if (a0 == b0) | (a0 == b1) else a0
        unused[0, node, 1] = NO_CITY if (a1 == b0) | (a1 == b1) else a1
        unused[1, node, 0] = NO_CITY if (b0 == a0) | (b0 == a1) else b0
        unused[1, node, 1] = NO_CITY if (b1 == a0) | (b1 == a1) else b1
    count = starts[0] = 0
    for first in range(len(a)):
        path[0] = first
        seen[0, first] = 0
        end = 0
        while end > 0 or max(unused[0, first, 0], unused[0, first, 1]) != NO_CITY:
            tour = end & 1
            node = path[end]
            side = int(unused[tour, node, 0] == NO_CITY)
            if side == 0 and unused[tour, node, 1] != NO_CITY:
                side = random_below(state, 2)
            other = unused[tour, node, side]
            unused[tour, node, side] = NO_CITY
            unused[tour, other, int(unused[tour, other, 0] != node)] = NO_CITY
            end += 1
            path[end] = other
            begin = seen[end & 1, other]
            if begin < 0:
                seen[end & 1, other] = end
                continue
            for k in range(end - begin):
                nodes[starts[count] + k] = path[begin + (begin & 1) + k]
            for place in range(begin + 1, end):
                seen[place & 1, path[place]] = -1
            starts[count + 1] = starts[count] + end - begin
            count = count + 1
            end = begin
        seen[0, first] = -1
    return count
