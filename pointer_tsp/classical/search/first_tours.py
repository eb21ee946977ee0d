"""The tours that a population begins with: random ones, which Lin-Kernighan then shortens."""

import numpy as np

from pointer_tsp.classical.search.cycle import new_cycle
from pointer_tsp.classical.search.graph import NO_CITY, Graph, cost
from pointer_tsp.classical.search.kicks import random_below
from pointer_tsp.classical.search.lin_kernighan import descend, new_queue
from pointer_tsp.classical.search.local_search import MAX_JOURNALS
from pointer_tsp.problem.arrays import Ints
from pointer_tsp.support.deadline import Deadline
from pointer_tsp.support.kernels import inner_loop

SKIP = 6  # a tour passes over one in so many of the nearest nodes
DEPTH = 4  # of the Lin-Kernighan chains


@inner_loop
def _random_nearest_neighbour(
    graph: Graph, links: Ints, order: Ints, left: Ints, place: Ints, state: Ints
) -> None:
    """A nearest-neighbour tour with random slips, which has all the `links`.

    `left` lists the nodes that lack a link, and `place` says where, or is NO_CITY.
    """
    count = len(left)
    previous = NO_CITY
    node = left[random_below(state, count)] if count else 0
    for step in range(len(order)):
        order[step] = node
        if place[node] != NO_CITY:
            count -= 1
            left[place[node]] = left[count]
            place[left[count]] = place[node]
            place[node] = NO_CITY
        best = links[node, int(links[node, 0] == previous)]
        if best == NO_CITY:
            for other in graph.near[node]:
                if other != NO_CITY and place[other] != NO_CITY:
                    best = other
                    if random_below(state, SKIP):
                        break
        if best == NO_CITY:
            least = np.inf
            for other in left[:count]:
                length = cost(graph, node, other)
                if length < least:
                    best = other
                    least = length
        previous = node
        node = best


def first_tour(
    graph: Graph, seed: int, clock: Deadline | None = None, links: Ints | None = None
) -> Ints:
    """Join the open ends of `links`, or of the fixed edges, at random, and descend from those ends.

    Only the fixed edges are sure to stay. The descent is cut short if the `clock` runs out.
    """
    links = graph.fixed if links is None else links
    ends = np.flatnonzero(links[:, 1] == NO_CITY)
    order = np.empty(len(links), np.int64)
    place = np.full(len(links), NO_CITY)
    place[ends] = np.arange(len(ends))
    _random_nearest_neighbour(graph, links, order, ends, place, np.array([seed]))
    cycle = new_cycle(order)
    queue = new_queue(len(order))
    queue = queue._replace(chain=queue.chain[:DEPTH])
    ends = order[links[order, 1] == NO_CITY]
    queue.stack[: len(ends)] = ends
    queue.waiting[ends] = True
    queue.size[0] = len(ends)
    for _ in range(MAX_JOURNALS):
        cycle.entries[0] = 0
        if not descend(graph, cycle, queue) or (clock and clock.passed):
            break
    return order
