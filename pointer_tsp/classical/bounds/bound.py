"""The Held-Karp lower bound: the search for the penalties that make the minimum 1-tree longest.

Penalties climb on a short list of edges. Only a 1-tree of the complete graph counts as a bound,
and its edges then join the list.
"""

import time
from contextlib import suppress

import numpy as np

from pointer_tsp.classical.bounds.one_tree import OneTree, minimum_one_tree
from pointer_tsp.classical.bounds.sparse_tree import SparseTrees
from pointer_tsp.classical.circuit import Circuit
from pointer_tsp.classical.construction.constructions import nearest_edges, spread
from pointer_tsp.classical.incumbent import Incumbent
from pointer_tsp.classical.links import edges_of
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.support.deadline import Deadline, OutOfTime

NEIGHBOURS = 6
SECONDS_PER_PAIR = 4e-9  # about, in a 1-tree of the complete graph
STEPS_PER_ROUND = 200
MAX_ROUNDS = 40
CONVERGED = 1e-3  # a round that closes less than this share of the gap to the tour has stalled
FINE_STRIDE = 1e-4  # with a longer stride, a round can fail although there is far to climb
STALLS = 2


def seconds_needed(size: int) -> float:
    """Roughly the least time in which a bound is worth having."""
    return 4 * SECONDS_PER_PAIR * size**2 / 2


class _Ascent:
    """The volume algorithm (Barahona and Anbil, 2000): climb along an average of subgradients.

    Averaging cancels the noise within a cluster, and leaves the pull on the cluster as a whole.
    """

    def __init__(self, size: int) -> None:
        self.penalties: Floats = np.zeros(size)
        self._direction: Floats | None = None
        self.stride = 0.1  # as a share of the step that would reach the tour's length
        self._memory = 0.9  # the weight of the past in the average; it grows with each round

    def climb(self, trees: SparseTrees, incumbent: Incumbent, deadline: Deadline) -> None:
        best, excess = trees.evaluate(self.penalties)
        direction = excess if self._direction is None else self._direction
        failures = 0
        for _ in range(STEPS_PER_ROUND):
            norm = np.square(direction).sum()
            if deadline.passed or norm == 0 or best >= incumbent.length:
                break
            trial = self.penalties + self.stride * (incumbent.length - best) / norm * direction
            value, excess = trees.evaluate(trial)
            if value > best:
                self.penalties = trial
                best = value
                failures = 0
                if (excess * direction).sum() >= 0:
                    self.stride = min(2.0, self.stride * 1.1)
            elif (failures := failures + 1) % 20 == 0:
                self.stride *= 0.9
            direction = self._memory * direction + (1 - self._memory) * excess
        self._direction = direction
        self._memory = min(0.998, 1 - (1 - self._memory) * 0.3)


def _short_edges(circuit: Circuit, deadline: Deadline) -> Ints:
    if circuit.plane is not None:
        return nearest_edges(spread(circuit.plane), NEIGHBOURS, deadline)
    nodes = np.arange(circuit.size)
    count = min(NEIGHBOURS + 2, circuit.size)
    nearest = [
        np.argpartition(circuit.block(nodes[rows], nodes), count - 1)[:, :count].ravel()
        for rows in deadline.slices(circuit.size, circuit.size)
    ]
    return np.column_stack([nodes.repeat(count), np.concatenate(nearest)])


def held_karp(incumbent: Incumbent, deadline: Deadline) -> OneTree | None:
    """Raise the incumbent's bound. Returns the best 1-tree, or None if time allowed none."""
    circuit = incumbent.circuit
    best = None
    ascent = _Ascent(circuit.size)
    stalls = 0
    with suppress(OutOfTime):
        began = time.monotonic()
        best = tree = minimum_one_tree(circuit, ascent.penalties, deadline)
        incumbent.raise_bound(tree.bound)
        climbing = deadline.part(deadline.left - 1.5 * (time.monotonic() - began))
        at_last = np.column_stack(
            [np.arange(circuit.size), np.full(circuit.size, circuit.size - 1)]
        )
        edges = np.vstack([_short_edges(circuit, deadline), edges_of(incumbent.tour), at_last])
        for _ in range(MAX_ROUNDS):
            if incumbent.proven or climbing.passed or stalls == STALLS:
                break
            trees = SparseTrees(circuit, np.vstack([edges, tree.edges]))
            ascent.climb(trees, incumbent, climbing)
            previous = tree.bound
            edges = trees.edges
            tree = minimum_one_tree(circuit, ascent.penalties, deadline)
            incumbent.raise_bound(tree.bound)
            best = tree if tree.bound > best.bound else best
            stalled = abs(tree.bound - previous) < CONVERGED * (incumbent.length - previous)
            stalls = stalls + 1 if stalled and ascent.stride < FINE_STRIDE else 0
    return best
