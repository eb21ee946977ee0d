"""Edge assembly crossover (Nagata and Kobayashi, 2013): one generation of a population.

A child is parent A with the edges of one AB-cycle taken from parent B. The best are those that gain
the most for the least loss of variety, which is the entropy of all tours' edges. The paper lets one
child replace A, and so needs generations in proportion to the nodes. Here A takes the changes of a
fixed share of the children, one after another, and some tens of generations serve for any size.
"""

from typing import NamedTuple

import numpy as np

from pointer_tsp.classical.search.ab_cycles import ABCycles, find_cycles
from pointer_tsp.classical.search.graph import Graph
from pointer_tsp.classical.search.offspring import (
    CHANGED,
    Child,
    begin_from,
    gain_of,
    go_back,
    grow_up,
    join_subtours,
    swap_edges,
)
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.support.kernels import inner_loop

ROUNDING = 1e-13  # a gain below this share of the tour is no gain
NO_LOSS = 1e-7  # of entropy; a child that adds variety counts as losing this much
HOPELESS = 0.2  # mean edges; joining its subtours hardly ever saves a cycle that loses more


class Tours(NamedTuple):
    links: Ints  # (P, n, 2): the lower neighbour first, so that like tours have like arrays
    lengths: Floats  # (P,)
    by_node: Ints  # (n, 2P): the same links, laid out for counting the tours that have an edge
    entropy: Floats  # (P + 2,): what an edge in so many tours adds to it
    heirs: Ints  # (P, n, 2): the links that are to replace each tour's
    gains: Floats  # (P,): how much shorter they are; 0 where there is no heir


@inner_loop
def _entropy_lost(tours: Tours, child: Child) -> float:
    lost = 0.0
    a = child.parent_links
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
def _try_cycle(
    graph: Graph, tours: Tours, pair: Ints, cycles: ABCycles, number: int, child: Child
) -> tuple[float, float]:
    """Make the child of this cycle. Returns its gain and the entropy lost; 0 for a useless one."""
    cycle = cycles.nodes[cycles.starts[number] : cycles.starts[number + 1]]
    length = tours.lengths[pair[0]] - tours.gains[pair[0]]
    least = ROUNDING * abs(length)
    gain = gain_of(graph, child, cycle)
    if gain <= -HOPELESS * abs(length) / len(child.links):
        return 0.0, NO_LOSS
    swap_edges(graph, child, cycle)
    gain += join_subtours(graph, child, gain)
    copies_b = abs(length - gain - tours.lengths[pair[1]]) <= least
    if gain <= least or copies_b:
        return 0.0, NO_LOSS
    return gain, max(_entropy_lost(tours, child), NO_LOSS)


@inner_loop
def breed(
    graph: Graph, tours: Tours, pairs: Ints, offspring: float, cycles: ABCycles, child: Child
) -> int:
    """Make A's heir for each row (A, B, seed) of `pairs`. Returns how many children were tried.

    A takes the best one in every `offspring` children, and any child that costs no variety. No
    tour changes, so threads can share out the pairs without changing the result.
    """
    tried = 0
    scores = cycles.scores
    for pair in pairs:
        first = pair[0]
        count = find_cycles(cycles, tours.links[first], tours.links[pair[1]], pair[2:])
        if not count:
            continue
        tried += count
        begin_from(graph, child, tours.links[first])
        for number in range(count):
            gain, lost = _try_cycle(graph, tours, pair, cycles, number, child)
            scores[number] = gain / lost
            go_back(child)
        wanted = count / offspring
        while wanted > 0:
            best = 0
            for number in range(count):
                if scores[number] > scores[best]:
                    best = number
            hoped = scores[best]
            scores[best] = 0.0
            if not hoped > 0:
                break
            gain, lost = _try_cycle(graph, tours, pair, cycles, best, child)
            if gain / lost > hoped / 2:  # or the changes taken before it have spoilt it
                tours.gains[first] += gain
                wanted -= lost > NO_LOSS
                grow_up(child)
            else:
                go_back(child)
        for node in range(len(child.links) if tours.gains[first] else 0):
            one, other = child.links[node, 0], child.links[node, 1]
            tours.heirs[first, node, 0] = min(one, other)
            tours.heirs[first, node, 1] = max(one, other)
    return tried


@inner_loop
def replace_parents(tours: Tours) -> int:
    """Let each heir take its parent's place. Returns how many did."""
    replaced = 0
    for tour in range(len(tours.links)):
        if not tours.gains[tour]:
            continue
        links = tours.links[tour]
        heir = tours.heirs[tour]
        for node in range(len(links)):
            if (links[node, 0] != heir[node, 0]) | (links[node, 1] != heir[node, 1]):
                for side in range(2):
                    links[node, side] = tours.by_node[node, 2 * tour + side] = heir[node, side]
        replaced += 1
        tours.lengths[tour] -= tours.gains[tour]
        tours.gains[tour] = 0
    return replaced
