"""Minimum 1-trees within a short list of edges: quick, but no bound for the complete graph."""

import numpy as np

from pointer_tsp.classical.circuit import Circuit
from pointer_tsp.classical.links import distinct
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.support.kernels import inner_loop


@inner_loop
def _root(leader: Ints, node: int) -> int:
    while leader[node] != node:
        leader[node] = leader[leader[node]]
        node = leader[node]
    return node


@inner_loop
def _kruskal(edges: Ints, costs: Floats, ranking: Ints, leader: Ints, excess: Floats) -> float:
    """Take the edges in the order of `ranking`, add up their degrees, and return their cost."""
    last = len(leader) - 1
    total = 0.0
    missing = len(leader)
    for edge in ranking:
        a, b = edges[edge, 0], edges[edge, 1]
        if b != last:
            first, second = _root(leader, a), _root(leader, b)
            if first == second:
                continue
            leader[max(first, second)] = min(first, second)
        elif excess[last] == 0:
            continue
        excess[a] += 1
        excess[b] += 1
        total += costs[edge]
        missing -= 1
        if missing == 0:
            break
    return total


class SparseTrees:
    """The edges must include those of a tour."""

    def __init__(self, circuit: Circuit, edges: Ints) -> None:
        edges = distinct(edges)
        costs = circuit.costs(*edges.T)
        self.edges = edges[np.isfinite(costs)]
        self._costs = costs[np.isfinite(costs)]
        self._ends, self._others = self.edges.T.copy()
        self._priority = np.where(circuit.are_fixed(*self.edges.T), -np.inf, self._costs)

    def evaluate(self, penalties: Floats) -> tuple[float, Floats]:
        """The value of the minimum 1-tree, and by how much each node's degree in it exceeds two."""
        ranking = np.argsort(self._priority + penalties[self._ends] + penalties[self._others])
        leader = np.arange(len(penalties))
        excess = np.full(len(penalties), -2.0)
        total = _kruskal(self.edges, self._costs, ranking, leader, excess)
        return total + float((penalties * excess).sum()), excess
