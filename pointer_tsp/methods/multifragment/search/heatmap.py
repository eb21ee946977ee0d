"""The probability of each edge, as a search that follows the network wants it.

The first step scores only each city's near neighbours, and the few long edges of a good tour are
often not among them. They become candidates later, once the cities between have dropped out. So
an edge gets its probability from the first step that offers it, and the mean over a few views.
"""

import numpy as np
from scipy.sparse import csr_array

from pointer_tsp.methods.multifragment.backend import Backend, greedy_steps
from pointer_tsp.methods.multifragment.settings import CAREFUL_BELOW, FAST_SHARE, StepRule
from pointer_tsp.methods.multifragment.state import State
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.support.threads import thread_map

VIEWS = (0, 2, 4)  # even views keep the cities' numbers
VIEW_COUNT = 24  # so that in a plane these three are 30 degrees apart


def heatmap(
    backend: Backend, state_class: type[State], points: Floats, fixed_edges: Ints, caution: float
) -> csr_array:
    """(n, n), with 1 for a fixed edge. For a matrix, row i and column j is from i to j."""
    problem = state_class.problem
    size = len(points)
    rule = StepRule.of(FAST_SHARE, caution).for_size(size, CAREFUL_BELOW)

    def from_view(view: int) -> tuple[Ints, Floats]:
        """The edges that this view offers, each as the key i * size + j, and their probability."""
        state = state_class.of(problem.view(points[None], view, VIEW_COUNT).points[0], fixed_edges)
        steps = list(greedy_steps(backend, state, rule))
        closing = state.between_cities(state.closing_edges())
        edges = np.concatenate([fixed_edges, *(step.candidates for step in steps), closing])
        certain = np.ones(len(fixed_edges))
        forced = np.full(len(closing), 0.0 if steps else 1.0)
        probabilities = np.concatenate([certain, *(x.probabilities for x in steps), forced])
        edges = edges if problem.directed else np.sort(edges)
        keys, firsts = np.unique(edges @ [size, 1], return_index=True)
        return keys, probabilities[firsts]

    found = thread_map(backend.workers, from_view, VIEWS)
    keys, probabilities = map(np.concatenate, zip(*found, strict=True))
    keys, places, counts = np.unique(keys, return_inverse=True, return_counts=True)
    means = np.bincount(places, probabilities) / counts
    heat = csr_array((means, np.divmod(keys, size)), (size, size))
    return heat if problem.directed else heat + heat.T
