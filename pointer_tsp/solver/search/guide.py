"""The network as the search's guide: from a circuit's nodes to what the network sees, and back."""

from typing import Protocol

import numpy as np

from pointer_tsp.classical.circuit import Circuit
from pointer_tsp.classical.search.seeding import MIN_SEEDED, Guide
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.tours import turned

# More noise on the logits gives first tours that differ more, but are longer. These suit the
# shipped networks, and were chosen on generated instances.
PLANE_NOISE = 0.5
MATRIX_NOISE = 0.8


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

    def seconds(nodes: int) -> float:
        nodes_per_city = 2 if circuit.directed else 1
        return network.seconds_to_score(nodes // nodes_per_city)

    if circuit.plane is None:
        return Guide(in_matrix, seconds, MATRIX_NOISE)
    return Guide(in_plane, seconds, PLANE_NOISE)
