"""Reconstruction: cut the edges in an area, let the network join the ends again, keep what gains.

Every new edge is the network's choice. No classical move takes part.
"""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from scipy.spatial import KDTree

from pointer_tsp.decoding.fragments.backend import Backend
from pointer_tsp.decoding.fragments.merging import BestTour
from pointer_tsp.decoding.fragments.state import FragmentState
from pointer_tsp.models.multifragment import StepRule
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.partial_tour import cut
from pointer_tsp.problem.tours import normalised, turned
from pointer_tsp.support.deadline import Deadline, OutOfTime
from pointer_tsp.support.threads import thread_map

AREA = (20, 100)  # the fewest and the most cities in an area
SHARE = 0.3
TEMPERATURE = 0.5
SCATTERED = 0.25  # the chance that an area is several patches, at the ends of long edges


class Reconstruction:
    """Shortens `tours` in place, each of its own `points` (n, 2)."""

    def __init__(
        self,
        backend: Backend,
        points: Sequence[Floats] | Floats,
        tours: Sequence[BestTour],
        rng: np.random.Generator,
    ) -> None:
        self.backend, self.tours, self.rng = backend, tours, rng
        self.trees = [KDTree(normalised(cities)) for cities in points]

    def run(self, deadline: Deadline, pause: Deadline | None = None) -> None:
        """Work on all cores until the deadline; or until the `pause`, and finish what is begun."""
        stop, workers = Deadline(whole=deadline), self.backend.workers

        def work(rng: np.random.Generator) -> None:
            with suppress(OutOfTime):
                while not (stop.passed or (pause and pause.passed)):
                    self.round(rng, stop)

        thread_map(workers, work, self.rng.spawn(workers), on_error=stop.cancel)

    def round(self, rng: np.random.Generator, deadline: Deadline) -> None:
        """Rebuild one batch of areas. Other threads may change the tours meanwhile."""
        cities = sum(tree.n for tree in self.trees)
        jobs = []
        for _ in range(1 + min(self.backend.batch_cities, 4 * cities) // AREA[1]):
            owner = rng.integers(len(self.tours))
            tour, tree = self.tours[owner], self.trees[owner]
            order, positions = tour.edges_at(_area(tree, tour.order, rng))
            if len(positions) > 1:
                ends, partial = cut(order, positions)
                jobs.append((tour, ends, FragmentState(turned(tree.data[ends], rng), partial)))
        if jobs:
            rule = StepRule.of(SHARE, TEMPERATURE * rng.random() * 2)
            self.backend.complete(
                [state for *_, state in jobs], rule, rng, deadline, lambda _: None
            )
        for tour, ends, state in jobs:
            tour.merge(ends, ends[state.partial.tour()])


def _area(tree: KDTree, order: Ints, rng: np.random.Generator) -> Ints:
    """The cities round a random one; or round both ends of a few edges, most likely long ones."""
    size = round(np.exp(rng.uniform(*np.log(AREA))))
    centres = tree.data[rng.integers(tree.n, size=1)]
    if rng.random() < SCATTERED:
        first = rng.integers(tree.n)
        some = tree.data[order[np.arange(first, first + min(tree.n, 500) + 1) % tree.n]]
        squares = np.square(np.diff(some, axis=0)).sum(axis=1)
        picks = np.argsort(-squares / rng.exponential(size=len(squares)))[: rng.integers(1, 5)]
        centres = np.concatenate([some[picks], some[picks + 1]])
    return tree.query(centres, min(tree.n, max(2, size // len(centres))))[1].ravel()
