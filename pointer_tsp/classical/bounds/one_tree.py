"""Minimum 1-trees: a spanning tree of all nodes but the last, and two edges at the last.

Every tour is a 1-tree. A penalty on a node, added to all its edges, changes every tour's length
alike, so for any penalties the minimum 1-tree gives a lower bound (Held and Karp, 1970).
"""

from dataclasses import dataclass

import numpy as np

from pointer_tsp.classical.circuit import Circuit
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.support.deadline import Deadline
from pointer_tsp.support.kernels import inner_loop

ROUNDING = 1e-13  # of the magnitudes in a sum: hundreds of times what float64 can lose in it


@dataclass(frozen=True, eq=False)
class OneTree:
    """A 1-tree that is minimal in the complete graph."""

    penalties: Floats
    edges: Ints  # (n, 2): (node, parent) from the root 0 outwards, then the last node's two
    bound: float  # no tour is shorter, even allowing for rounding


@inner_loop
def _prim_step(
    node: int, costs: Floats, penalties: Floats, fixed: Ints, outside: Ints, keys: Floats, via: Ints
) -> int:
    """Let the nodes outside the tree attach to its newest node, and return the cheapest's slot."""
    cheapest = 0
    lowest = np.inf
    for slot in range(len(costs)):
        other = outside[slot]
        weight = costs[slot] + penalties[node] + penalties[other]
        if other == fixed[node, 0] or other == fixed[node, 1]:
            weight = -np.inf
        if weight < keys[slot]:
            keys[slot] = weight
            via[slot] = node
        if keys[slot] < lowest:
            cheapest = slot
            lowest = keys[slot]
    return cheapest


def minimum_one_tree(circuit: Circuit, penalties: Floats, deadline: Deadline) -> OneTree:
    """Prim's algorithm over every edge, in quadratic time and linear memory."""
    last = circuit.size - 1
    outside = np.arange(1, last)
    keys = np.full(last - 1, np.inf)
    via = np.zeros(last - 1, np.int64)
    edges = np.full((circuit.size, 2), last)
    node = 0
    for step, left in enumerate(range(last - 1, 0, -1)):
        deadline.check()
        costs = circuit.block(np.array([node]), outside[:left])[0]
        slot = _prim_step(node, costs, penalties, circuit.fixed, outside, keys, via)
        node = int(outside[slot])
        edges[step] = node, via[slot]
        outside[slot] = outside[left - 1]
        keys[slot] = keys[left - 1]
        via[slot] = via[left - 1]
    others = np.arange(last)
    lasts = np.full(last, last)
    weights = circuit.costs(lasts, others) + penalties[:last]
    weights[circuit.are_fixed(lasts, others)] = -np.inf
    edges[-2:, 1] = np.argpartition(weights, 1)[:2]
    costs = circuit.costs(*edges.T)
    excess = np.bincount(edges.ravel()) - 2
    rounding = ROUNDING * (np.abs(costs).sum() + circuit.size * np.abs(penalties).max())
    return OneTree(penalties, edges, float(costs.sum() + (penalties * excess).sum() - rounding))


def alpha_values(weights: Floats, tree: OneTree, circuit: Circuit, deadline: Deadline) -> Floats:
    """How much the bound grows if an edge must be in the 1-tree (Helsgaun, 2000).

    `weights` is the matrix with the penalties. An edge takes the place of the heaviest one that is
    not fixed on the tree's path between its ends.
    """
    size = circuit.size
    removable = np.where(circuit.are_fixed(*tree.edges.T), -np.inf, weights[tuple(tree.edges.T)])
    step_of = np.zeros(size, np.int64)  # node -> when it joined the tree
    step_of[tree.edges[:-1, 0]] = np.arange(1, size)
    heaviest = np.full((size, size), -np.inf)
    for step, parent in enumerate(step_of[tree.edges[:-2, 1]], start=1):
        deadline.check()
        row = np.maximum(heaviest[parent, :step], removable[step - 1])
        heaviest[step, :step] = heaviest[:step, step] = row
    heaviest[-1] = heaviest[:, -1] = removable[-2:].max()
    alpha = np.empty((size, size))
    for rows in deadline.slices(size, size):
        alpha[rows] = np.maximum(weights[rows] - heaviest[step_of[rows]][:, step_of], 0.0)
    alpha[tuple(tree.edges.T)] = alpha[tuple(tree.edges.T[::-1])] = 0.0
    return alpha


def penalised(matrix: Floats, penalties: Floats) -> Floats:
    """The matrix with the penalties, all raised alike so that no weight falls below its cost."""
    shifted = penalties - penalties.min()
    return matrix + np.add.outer(shifted, shifted)
