"""A child in the making: tour A with some edges swapped, and its subtours joined again.

The work is in proportion to the change and to the smaller subtours, and not to the tour.
"""

from typing import NamedTuple

import numpy as np

from pointer_tsp.classical.search.graph import NO_CITY, Graph, cost, is_fixed
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.support.kernels import inner_loop

REACH = 400  # of a long segment, only so many nodes at each end are tried for a join
CHANGED, CUTS, STAMP = range(3)  # the places in `counts`


class Child(NamedTuple):
    links: Ints  # (n, 2)
    legs: Floats  # (n, 2): the cost of each link, or minus infinity if it is fixed
    parent_links: Ints
    parent_legs: Floats
    order: Ints  # the parent's nodes in turn
    place: Ints  # node -> its position in `order`
    new_order: Ints  # room for the child's
    changed: Ints  # the nodes whose links may differ from the parent's
    is_changed: Ints
    cuts: Ints  # the last position of each segment of the parent that is still whole
    subtour: Ints  # segment -> a segment that stands for its subtour
    sizes: Ints  # of the subtour that a segment stands for
    inside: Ints  # node -> the latest stamp, if it is in the subtour that is being joined
    counts: Ints

    @classmethod
    def room(cls, n: int) -> "Child":
        pairs = [np.full((n, 2), NO_CITY, kind) for kind in (np.int32, np.float64) * 2]
        rows = [np.zeros(n + 1, np.int32) for _ in range(9)]
        return cls._make([*pairs, *rows, np.zeros(3, np.int64)])


@inner_loop
def _leg(graph: Graph, a: int, b: int) -> float:
    leg = cost(graph, a, b)
    return -np.inf if is_fixed(graph, a, b) else leg


@inner_loop
def _line_up(child: Child) -> None:
    links = child.links
    previous = links[0, 0]
    node = np.int32(0)
    for position in range(len(links)):
        child.order[position] = node
        child.place[np.uint32(node)] = position
        following = links[np.uint32(node), 0] ^ links[np.uint32(node), 1] ^ previous
        previous = node
        node = np.int32(following)


@inner_loop
def begin_from(graph: Graph, child: Child, a: Ints) -> None:
    """Make `a` the parent. Only the links in which it differs from the last one are measured."""
    for node in range(len(a)):
        for side in range(2):
            other = a[node, side]
            if other != child.links[node, side]:
                leg = _leg(graph, node, other)
                child.links[node, side] = other
                child.legs[node, side] = leg
                child.parent_links[node, side] = other
                child.parent_legs[node, side] = leg
    _line_up(child)


@inner_loop
def _copy_changes(child: Child, links: Ints, legs: Floats, to_links: Ints, to_legs: Floats) -> None:
    for k in range(child.counts[CHANGED]):
        node = child.changed[k]
        for side in range(2):
            to_links[node, side] = links[node, side]
            to_legs[node, side] = legs[node, side]
        child.is_changed[node] = 0
    child.counts[CHANGED] = child.counts[CUTS] = 0


@inner_loop
def go_back(child: Child) -> None:
    _copy_changes(child, child.parent_links, child.parent_legs, child.links, child.legs)


@inner_loop
def grow_up(child: Child) -> None:
    """The child becomes the parent of the next ones."""
    links = child.links
    order = child.order
    place = child.place
    new = child.new_order
    n = len(links)
    count = 0
    previous = links[0, 0] + 0
    node = 0
    while count < n:
        new[count] = node
        count += 1
        if not child.is_changed[node]:  # copying a segment is faster than following its links
            step = 1 if (place[node] - place[previous]) % n == 1 else -1
            position = place[node] + step
            while count < n and 0 <= position < n and not child.is_changed[np.uint32(node)]:
                previous = node
                node = order[np.uint32(position)]
                new[np.uint32(count)] = node
                count += 1
                position += step
        previous, node = node, links[node, 0] ^ links[node, 1] ^ previous
    for position in range(n):
        order[position] = new[position]
        place[np.uint32(new[position])] = position
    _copy_changes(child, child.links, child.legs, child.parent_links, child.parent_legs)


@inner_loop
def _relink(child: Child, node: int, old: int, new: int, leg: float) -> None:
    side = int(child.links[node, 0] != old)
    child.links[node, side] = new
    child.legs[node, side] = leg
    if not child.is_changed[node]:
        child.is_changed[node] = 1
        child.changed[child.counts[CHANGED]] = node
        child.counts[CHANGED] += 1


@inner_loop
def gain_of(graph: Graph, child: Child, cycle: Ints) -> float:
    """Of an AB-cycle's B edges over its A edges; minus infinity if it fits the parent no more."""
    gain = 0.0
    links = child.links
    for k in range(0, len(cycle), 2):
        a = cycle[k]
        b = cycle[k + 1]
        after = cycle[k + 2 - len(cycle)]
        side = int(links[b, 0] != a)
        if links[b, side] != a or links[b, 1 - side] == after:
            return -np.inf
        gain += child.legs[b, side] - cost(graph, b, after)
    return gain


@inner_loop
def swap_edges(graph: Graph, child: Child, cycle: Ints) -> None:
    """Take an AB-cycle's B edges in place of its A edges."""
    last = len(child.links) - 1
    leg = cost(graph, cycle[-1], cycle[0])
    for k in range(0, len(cycle), 2):
        before = cycle[k - 1]
        a = cycle[k]
        b = cycle[k + 1]
        after = cycle[k + 2 - len(cycle)]
        _relink(child, a, b, before, leg)
        leg = cost(graph, b, after)
        _relink(child, b, a, after, leg)
        low, high = min(child.place[a], child.place[b]), max(child.place[a], child.place[b])
        if high - low < last:  # a segment ends at the last position in any case
            child.cuts[child.counts[CUTS]] = low
            child.counts[CUTS] += 1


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
    cuts[count] = len(child.links) - 1
    cuts[-1] = -1
    for segment in range(count + 1):
        child.subtour[segment] = segment
        child.sizes[segment] = cuts[segment] - cuts[segment - 1]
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
def join_subtours(graph: Graph, child: Child, credit: float) -> float:
    """Join the smallest subtour to another by the cheapest 2-opt move, until one is left.

    Returns the gain. That is minus infinity if the joins would cost more than the `credit`, or if
    no candidate edge leaves a subtour.
    """
    total = 0.0
    cuts = child.cuts
    links = child.links
    legs = child.legs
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
                    inside[np.uint32(child.order[np.uint32(position)])] = stamp

        best = -credit - total
        move = (np.int32(0), np.int32(0), np.int32(0), np.int32(0))
        for segment in range(child.counts[CUTS] + 1):
            if child.subtour[segment] != smallest:
                continue
            position = cuts[segment - 1] + 0
            last = cuts[segment]
            while position < last:
                position += 1
                if position == cuts[segment - 1] + 1 + REACH:
                    position = max(position, last + 1 - REACH)
                a = np.uint32(child.order[position])
                longer = max(legs[a, 0], legs[a, 1])
                for k in range(graph.near.shape[1]):
                    c = np.int32(graph.near[a, k])
                    if c == NO_CITY:
                        break
                    if inside[np.uint32(c)] == stamp:
                        continue
                    # A move is met from both of its new edges, so take this one to be the shorter.
                    added = graph.near_cost[a, k]
                    if longer + max(legs[c, 0], legs[c, 1]) - 2 * added <= best:
                        continue
                    for i in range(2):
                        for j in range(2):
                            removed = legs[a, i] + legs[c, j]
                            if removed - 2 * added > best:
                                b, d = links[a, i], links[c, j]
                                gain = removed - added - cost(graph, b, d)
                                if gain > best:
                                    best = gain
                                    move = (np.int32(a), b, c, d)
        a, b, c, d = move  # type: ignore[assignment]
        if a == b:
            return -np.inf
        near = cost(graph, a, c)
        far = cost(graph, b, d)
        _relink(child, a, b, c, near)
        _relink(child, b, a, d, far)
        _relink(child, c, d, a, near)
        _relink(child, d, c, b, far)
        _unite(child, smallest, _subtour_of(child, c))
        total += best
    return total
