"""Edge assembly crossover (Nagata and Kobayashi, 2013): one generation of a population.

A child is parent A with the edges of one AB-cycle taken from parent B. The child that gains the
most for the least loss of variety, which is the entropy of all tours' edges, replaces A.
"""

from typing import NamedTuple

import numpy as np

from pointer_tsp.classical.search.ab_cycles import ABCycles, find_cycles
from pointer_tsp.classical.search.graph import Graph
from pointer_tsp.classical.search.kicks import random_below
from pointer_tsp.classical.search.offspring import (
    CHANGED,
    Child,
    begin_from,
    go_back,
    join_subtours,
    swap_edges,
)
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.support.kernels import inner_loop

CHILDREN = 20  # of one pair
ROUNDING = 1e-13  # a gain below this share of the tour is no gain
NO_LOSS = 1e-7  # of entropy; a child that adds variety counts as losing this much


class Tours(NamedTuple):
    links: Ints  # (P, n, 2)
    lengths: Floats  # (P,)
    by_node: Ints  # (n, 2P): the same links, laid out for counting the tours that have an edge
    entropy: Floats  # (P + 2,): what an edge in so many tours adds to it
    changes: Ints  # (P, n, 3): for each tour's chosen child, nodes with their new links
    change_counts: Ints
    gains: Floats


@inner_loop
def _entropy_lost(tours: Tours, child: Child, a: Ints) -> float:
    lost = 0.0
    for k in range(child.counts[CHANGED]):
        node = child.changed[k]
        for side in range(4):
            mine, theirs, step = (a, child.links, -1) if side < 2 else (child.links, a, 1)
            other = mine[node, side & 1]
            if node < other and other != theirs[node, 0] and other != theirs[node, 1]:
                count = np.int32(0)
                for column in range(tours.by_node.shape[1]):
                    count += tours.by_node[node, column] == other
                lost += tours.entropy[count] - tours.entropy[count + step]
    return lost


@inner_loop
def breed(graph: Graph, tours: Tours, pairs: Ints, cycles: ABCycles, child: Child) -> int:
    """Choose a child for each row (A, B, seed) of `pairs`. Returns how many were tried.

    No tour changes, so threads can share out the pairs without changing the result.
    """
    tried = 0
    for pair in pairs:
        first = pair[0]
        state = pair[2:]
        a = tours.links[pair[0]]
        count = find_cycles(cycles, a, tours.links[pair[1]], state)
        best = 0.0
        tried += min(CHILDREN, count)
        if count:
            begin_from(child, a)
        turns = cycles.path
        least = ROUNDING * abs(tours.lengths[first])
        for k in range(count):
            turns[k] = k
        for k in range(min(CHILDREN, count)):
            pick = k + random_below(state, count - k)
            turns[k], turns[pick] = turns[pick], turns[k]
            start, stop = cycles.starts[turns[k]], cycles.starts[turns[k] + 1]
            gain = swap_edges(graph, child, cycles.nodes[start:stop])
            gain += join_subtours(graph, child)
            copies_b = abs(tours.lengths[first] - gain - tours.lengths[pair[1]]) <= least
            if gain > least and not copies_b:
                score = gain / max(_entropy_lost(tours, child, a), NO_LOSS)
                if score > best:
                    best = score
                    tours.gains[first] = gain
                    tours.change_counts[first] = child.counts[CHANGED]
                    for row in range(child.counts[CHANGED]):
                        node = child.changed[row]
                        change = tours.changes[first, row]
                        change[0] = node
                        change[1], change[2] = child.links[node, 0], child.links[node, 1]
            go_back(child, a)
    return tried


@inner_loop
def replace_parents(tours: Tours) -> int:
    """Let each chosen child take its parent's place. Returns how many did."""
    replaced = 0
    for tour in range(len(tours.links)):
        for change in tours.changes[tour, : tours.change_counts[tour]]:
            for side in range(2):
                tours.links[tour, change[0], side] = change[1 + side]
                tours.by_node[change[0], 2 * tour + side] = change[1 + side]
        replaced += tours.change_counts[tour] > 0
        tours.lengths[tour] -= tours.gains[tour]
        tours.gains[tour] = tours.change_counts[tour] = 0
    return replaced
