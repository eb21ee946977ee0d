"""A child in the making: tour A with some edges swapped, and its subtours joined again.

The work is in proportion to the change and to the smaller subtours, and not to the tour.
"""

from typing import NamedTuple

import numpy as np

from pointer_tsp.classical.search.graph import NO_CITY, Graph, cost, is_fixed
from pointer_tsp.problem.arrays import Ints
from pointer_tsp.support.kernels import inner_loop

REACH = 300  # of a long segment, only so many nodes at each end are tried for a join
CHANGED, CUTS, STAMP = range(3)  # the places in `counts`


class Child(NamedTuple):
    links: Ints  # (n, 2)
    order: Ints  # A's nodes in turn
    place: Ints  # node -> its position in `order`
    changed: Ints  # the nodes whose links may differ from A's
    is_changed: Ints
    cuts: Ints  # the last position of each segment of A that is still whole
    subtour: Ints  # segment -> a segment that stands for its subtour
    sizes: Ints  # of the subtour that a segment stands for
    inside: Ints  # node -> the latest stamp, if it is in the subtour that is being joined
    counts: Ints

    @classmethod
    def room(cls, n: int) -> "Child":
        rows = [np.zeros(n + 1, np.int32) for _ in range(8)]
        return cls._make([np.zeros((n, 2), np.int32), *rows, np.zeros(3, np.int64)])


@inner_loop
def begin_from(child: Child, a: Ints) -> None:
    previous, node = a[0, 0], np.int32(0)
    for position in range(len(a)):
        child.order[position] = node
        child.place[node] = position
        child.links[position, 0], child.links[position, 1] = a[position, 0], a[position, 1]
        previous, node = node, np.int32(a[node, 0] ^ a[node, 1] ^ previous)


@inner_loop
def go_back(child: Child, a: Ints) -> None:
    for k in range(child.counts[CHANGED]):
        node = child.changed[k]
        child.links[node, 0], child.links[node, 1] = a[node, 0], a[node, 1]
        child.is_changed[node] = 0
    child.counts[CHANGED] = child.counts[CUTS] = 0


@inner_loop
def _relink(child: Child, node: int, old: int, new: int) -> None:
    child.links[node, int(child.links[node, 0] != old)] = new
    if not child.is_changed[node]:
        child.is_changed[node] = 1
        child.changed[child.counts[CHANGED]] = node
        child.counts[CHANGED] += 1


@inner_loop
def swap_edges(graph: Graph, child: Child, cycle: Ints) -> float:
    """Take an AB-cycle's B edges in place of its A edges. Returns the gain."""
    gain = 0.0
    last = len(child.links) - 1
    for k in range(0, len(cycle), 2):
        before, a, b, after = cycle[k - 1], cycle[k], cycle[k + 1], cycle[k + 2 - len(cycle)]
        _relink(child, a, b, before)
        _relink(child, b, a, after)
        gain += cost(graph, a, b) - cost(graph, b, after)
        low, high = min(child.place[a], child.place[b]), max(child.place[a], child.place[b])
        if high - low < last:  # a segment ends at the last position in any case
            child.cuts[child.counts[CUTS]] = low
            child.counts[CUTS] += 1
    return gain


@inner_loop
def _subtour_of(child: Child, node: int) -> int:
    segment = 0
    high = child.counts[CUTS]
    while segment < high:
        middle = (segment + high) >> 1
        if child.cuts[middle] < child.place[node]:
            segment = middle + 1
        else:
            high = middle
    while child.subtour[segment] != segment:
        child.subtour[segment] = child.subtour[child.subtour[segment]]
        segment = child.subtour[segment]
    return segment


@inner_loop
def _find_subtours(child: Child) -> int:
    cuts = child.cuts
    count = child.counts[CUTS]
    for gap in (57, 10, 1):  # Shell's sort, which compiles at once
        for k in range(gap, count):
            while k >= gap and cuts[k - gap] > cuts[k]:
                cuts[k - gap], cuts[k] = cuts[k], cuts[k - gap]
                k -= gap
    cuts[count], cuts[-1] = len(child.links) - 1, -1
    for segment in range(count + 1):
        child.subtour[segment], child.sizes[segment] = segment, cuts[segment] - cuts[segment - 1]
    subtours = count + 1
    for segment in range(count + 1):
        for position in (cuts[segment - 1] + 1, np.int64(cuts[segment])):
            node = child.order[position]
            for side in range(2):
                other = child.links[node, side]
                if not cuts[segment - 1] < child.place[other] <= cuts[segment] and other < node:
                    subtours -= _unite(child, _subtour_of(child, node), _subtour_of(child, other))
    return subtours


@inner_loop
def _unite(child: Child, one: int, other: int) -> bool:
    if one != other:
        child.subtour[one] = other
        child.sizes[other] += child.sizes[one]
    return one != other


@inner_loop
def join_subtours(graph: Graph, child: Child) -> float:
    """Join the smallest subtour to another by the cheapest 2-opt move, until one is left.

    Returns the gain, which is minus infinity if a subtour has no candidate edge that leaves it.
    """
    total = 0.0
    cuts = child.cuts
    links = child.links
    inside = child.inside
    for _ in range(_find_subtours(child) - 1):
        smallest = -1
        for segment in range(child.counts[CUTS] + 1):
            root = child.subtour[segment]
            while child.subtour[root] != root:
                root = child.subtour[root]
            child.subtour[segment] = root
            if smallest < 0 or child.sizes[root] < child.sizes[smallest]:
                smallest = root
        stamp = child.counts[STAMP] = child.counts[STAMP] + 1
        for segment in range(child.counts[CUTS] + 1):
            if child.subtour[segment] == smallest:
                for position in range(cuts[segment - 1] + 1, cuts[segment] + 1):
                    inside[child.order[position]] = stamp

        best, move = -np.inf, (np.int32(0), np.int32(0), np.int32(0), np.int32(0))
        for segment in range(child.counts[CUTS] + 1):
            if child.subtour[segment] != smallest:
                continue
            position = cuts[segment - 1] + 0
            last = cuts[segment]
            while position < last:
                position += 1
                if position == cuts[segment - 1] + 1 + REACH:
                    position = max(position, last + 1 - REACH)
                a = child.order[position]
                for k in range(graph.near.shape[1]):
                    c = np.int32(graph.near[a, k])
                    if c == NO_CITY:
                        break
                    if inside[c] == stamp:
                        continue
                    for b in (links[a, 0], links[a, 1]):
                        if is_fixed(graph, a, b):
                            continue
                        credit = cost(graph, a, b) - graph.near_cost[a, k]
                        for d in (links[c, 0], links[c, 1]):
                            gain = credit + cost(graph, c, d) - cost(graph, b, d)
                            if gain > best and not is_fixed(graph, c, d):
                                best, move = gain, (a, b, c, d)
        if best == -np.inf:
            return best
        a, b, c, d = move
        _relink(child, a, b, c)
        _relink(child, b, a, d)
        _relink(child, c, d, a)
        _relink(child, d, c, b)
        _unite(child, smallest, _subtour_of(child, c))
        total += best
    return total
