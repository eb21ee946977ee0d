"""Reconstruction: cut the edges in an area, let the network join the ends again, keep what gains.

Every new edge is the network's choice. No classical move takes part. Keeping only gains stalls
within a second, so the areas are cut from a copy of each tour, its walker, which also takes parts
that are a little longer. The tour itself takes only those parts of its walker that are shorter.
"""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from scipy.spatial import KDTree

from pointer_tsp.methods.multifragment import StepRule
from pointer_tsp.methods.multifragment.backend import Backend
from pointer_tsp.methods.multifragment.features.matrix.state import area_state
from pointer_tsp.methods.multifragment.search.merging import BestTour
from pointer_tsp.methods.multifragment.state import FragmentState
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.partial_tour import cut
from pointer_tsp.problem.tours import as_nodes, is_matrix, normalised, turned
from pointer_tsp.support.deadline import Deadline, OutOfTime, WorkLimit
from pointer_tsp.support.threads import thread_map

AREA = (20, 120)  # the fewest and the most cities in an area
SHARE = 0.4  # of an area's missing edges, that a step fixes
TEMPERATURE = 0.2  # on average
SLACK = 0.3  # edges by which a part may lengthen a walker, on average
SECONDS_PER_END = 1e-4  # of one core, about
SCATTERED = 0.25  # the chance that an area is several patches, at the ends of long edges


class Reconstruction:
    """Shortens `tours` in place, each of its own `points` (n, 2) or costs (n, n)."""

    def __init__(
        self, backend: Backend, points: Floats, tours: Sequence[BestTour], rng: np.random.Generator
    ) -> None:
        self.backend, self.points, self.tours, self.rng = backend, points, tours, rng
        self.walkers, self.rounds = [tour.copy() for tour in tours], [0] * len(tours)
        self.trees = [] if is_matrix(points) else [KDTree(cities) for cities in normalised(points)]

    def run(self, deadline: Deadline, pause: Deadline) -> None:
        """Work until the deadline; or until the `pause`, and finish what is begun.

        That is on all cores. Under a limit on work it is on one, so that it can be repeated.
        """
        stop = Deadline(whole=deadline.clock)
        workers = 1 if isinstance(deadline, WorkLimit) else self.backend.workers

        def work(rng: np.random.Generator) -> None:
            with suppress(OutOfTime):
                while not (stop.passed or pause.passed):
                    pause.spend(SECONDS_PER_END * (1 + self.round(rng, stop)))

        thread_map(workers, work, self.rng.spawn(workers), on_error=stop.cancel)
        for best, walker in zip(self.tours, self.walkers, strict=True):
            best.merge(best.order, walker.order)

    def round(self, rng: np.random.Generator, deadline: Deadline) -> int:
        """Rebuild one batch of areas, and count their ends. Other threads may change the tours."""
        cities, jobs = self.points[..., 0].size, []
        for _ in range(1 + min(self.backend.batch_cities, 4 * cities) // AREA[1]):
            owner = int(rng.integers(len(self.tours)))
            tour, size = self.walkers[owner], round(np.exp(rng.uniform(*np.log(AREA))))
            if self.trees:
                inside = _area(self.trees[owner], tour.order, size, rng)
            else:
                inside = _matrix_area(self.points[owner], size, rng)
            order, positions = tour.edges_at(inside)
            if len(positions) <= (1 if self.trees else 2):
                continue
            ends, partial = cut(order, positions)
            if self.trees:
                state = FragmentState(turned(self.trees[owner].data[ends], rng), partial)
            else:
                state, ends = area_state(self.points[owner], ends, rng.random() < 0.5)
            jobs.append((owner, ends, state))
        if jobs:
            rule = StepRule.of(SHARE, TEMPERATURE * rng.random() * 2)
            self.backend.complete(
                [state for *_, state in jobs], rule, rng, deadline, lambda _: None
            )
        for owner, ends, state in jobs:
            best, walker = self.tours[owner], self.walkers[owner]
            walker.merge(ends, ends[state.partial.tour()], SLACK * rng.exponential())
            self.rounds[owner] += 1
            if self.rounds[owner] % (1 + len(best.order) // 25) == 0:
                best.merge(best.order, walker.order)
        return sum(len(ends) for _, ends, _ in jobs)


def _matrix_area(costs: Floats, size: int, rng: np.random.Generator) -> Ints:
    """Both nodes of the cities that are nearest to a random one, there and back."""
    centre = rng.integers(len(costs))
    return as_nodes(np.argsort(costs[centre] + costs[:, centre])[: min(size, len(costs) - 1)])


def _area(tree: KDTree, order: Ints, size: int, rng: np.random.Generator) -> Ints:
    """The cities round a random one; or round both ends of a few edges, most likely long ones."""
    centres = tree.data[rng.integers(tree.n, size=1)]
    if rng.random() < SCATTERED:
        first = rng.integers(tree.n)
        some = tree.data[order[np.arange(first, first + min(tree.n, 500) + 1) % tree.n]]
        squares = np.square(np.diff(some, axis=0)).sum(axis=1)
        picks = np.argsort(-squares / rng.exponential(size=len(squares)))[: rng.integers(1, 5)]
        centres = np.concatenate([some[picks], some[picks + 1]])
    return tree.query(centres, min(tree.n, max(2, size // len(centres))))[1].ravel()
