"""Finding the sets of nodes that a fractional tour enters and leaves less than once."""

from collections.abc import Iterator

import numpy as np

from pointer_tsp.classical.links import components
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.support.deadline import Deadline

SMALL = 1e-6
VIOLATED = 2 - 1e-3  # a tour crosses every cut at least twice


def _light_cuts(weights: Floats, deadline: Deadline) -> Iterator[np.ndarray]:
    """The violated ones among the cuts that Stoer and Wagner's minimum cut algorithm meets."""
    group = np.arange(len(weights))
    for left in range(len(weights), 1, -1):
        deadline.check()
        pull = np.where(group == np.arange(len(group)), 0.0, -np.inf)
        previous = last = 0
        for _ in range(left):
            previous = last
            last = int(np.argmax(pull))
            crossing = pull[last]
            pull[last] = -np.inf
            pull += weights[last]
        if crossing < VIOLATED:
            yield group == last
        weights[previous] += weights[last]
        weights[:, previous] += weights[:, last]
        group[group == last] = previous


def subtours(size: int, edges: Ints, values: Floats, deadline: Deadline) -> list[np.ndarray]:
    """Masks of nodes whose subtour constraint `values` breaks; none only if it breaks none."""
    part = components(size, edges[values > SMALL])
    if part.max() > 0:
        return [part == label for label in range(part.max() + 1)]
    path = components(size, edges[values > 1 - SMALL])  # no violated cut needs to cross these
    weights = np.zeros((path.max() + 1,) * 2)
    np.add.at(weights, tuple(path[edges.T]), values)
    return [inside[path] for inside in _light_cuts(weights + weights.T, deadline)]
