"""Reconstruction on a matrix, where each area begins with a few edges that the tour lacks.

Points look new to the network when the plane is turned. A matrix has only two views, so the network
tends to rebuild an area as it was. Here it must first take some of its own second choices, and
then make the best of them.
"""

from collections.abc import Sequence

import numpy as np

from pointer_tsp.methods.multifragment.fragment_state import FragmentState
from pointer_tsp.methods.multifragment.search.tour_reconstruction import TourReconstruction

EDGES_FOR_A_NEW_ONE = 25  # of those that an area misses
TEMPERATURE = 0.7  # of drawing the new edges
CERTAIN = 3.0  # the logit above which an edge is fixed along with them


class MatrixReconstruction(TourReconstruction):
    area = (20, 90)
    slack = 0.3

    def begin(self, states: Sequence[FragmentState], rng: np.random.Generator) -> None:
        for state, (graph, logits) in zip(states, self.backend.score(states), strict=True):
            leaving, arriving = graph.ends.T  # an area's ends are numbered along the tour
            new = np.flatnonzero(arriving != (leaving + 1) % len(state.ends))
            priorities = np.minimum(logits[new], 0) + TEMPERATURE * rng.gumbel(size=len(new))
            count = max(1, round(state.edges_left / EDGES_FOR_A_NEW_ONE))
            drawn = new[np.argsort(-priorities)[:count]]
            certain = np.argsort(-logits)[: np.count_nonzero(logits > CERTAIN)]
            state.fix(state.ends[graph.ends[np.concatenate([drawn, certain])]])
