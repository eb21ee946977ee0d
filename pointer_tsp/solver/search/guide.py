"""The network as the search's guide: from a circuit's nodes to what the network sees, and back."""

from typing import Protocol

import numpy as np

from pointer_tsp.classical.circuit import Circuit
from pointer_tsp.classical.search.seeding import MIN_SEEDED, Guide
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.tours import turned


class EdgeScorer(Protocol):
    def seconds_to_score(self, size: int) -> float:
        """A cheap estimate of one call of `first_logits`, on one core."""

    def first_logits(self, points: Floats, fixed_edges: Ints) -> tuple[Ints, Floats]:
        """Edges (E, 2) from city to city, and the log-odds that each is in the shortest tour."""


def can_seed(circuit: Circuit) -> bool:
    """On a symmetric matrix the network's first tours are no better than the search's own."""
    return circuit.size >= MIN_SEEDED and (circuit.plane is not None or circuit.directed)


def guide_for(circuit: Circuit, network: EdgeScorer) -> Guide:
    """The network never sees the joint of an open path, and so scores a round trip."""

    def in_plane(nodes: Ints, fixed: Ints, rng: np.random.Generator) -> tuple[Ints, Floats]:
        assert circuit.plane is not None
        real = ~circuit.are_free(nodes)
        places = np.flatnonzero(real)
        numbers = np.cumsum(real) - 1
        points = turned(circuit.plane[nodes[real]], rng)  # each population gets another opinion
        edges, logits = network.first_logits(points, numbers[fixed[real[fixed].all(axis=1)]])
        return places[edges], logits

    def in_matrix(nodes: Ints, fixed: Ints, rng: np.random.Generator) -> tuple[Ints, Floats]:
        """A matrix is searched whole. Its few fixed edges are left to the search."""
        edges, logits = network.first_logits(circuit.data, fixed[:0])
        return np.argsort(nodes)[2 * edges + np.array([1, 0])], logits

    logits = in_matrix if circuit.plane is None else in_plane
    nodes_per_city = 2 if circuit.directed else 1
    return Guide(logits, lambda nodes: network.seconds_to_score(nodes // nodes_per_city))
