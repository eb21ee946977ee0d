"""A partial tour in the plane, and the areas that reconstruction cuts from a tour."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from pointer_tsp.methods.multifragment.fragment_state import Areas, FragmentState, area_size
from pointer_tsp.methods.multifragment.observation import Observation
from pointer_tsp.methods.multifragment.repeats import Places
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.partial_tour import PartialTour, cut
from pointer_tsp.problem.tours import edge_lengths, normalised, turned
from pointer_tsp.problems.points.constants import GRID
from pointer_tsp.problems.points.labeller import complete
from pointer_tsp.problems.points.mistakes import mistake_weights
from pointer_tsp.problems.points.numba_graph import along_curves, observe, on_grid, still_open
from pointer_tsp.problems.points.problem import POINTS
from pointer_tsp.problems.points.stakes import stakes_of

SCATTERED = 0.25  # the chance that an area is several patches, at the ends of long edges
STRETCH = 500  # consecutive edges of the tour, among which the long ones are drawn
MOST_LONG_EDGES = 4


class PointsState(FragmentState):
    """The default model's `State`. Subclass it for other features or candidate edges.

    It keeps its open ends in order along each curve. Points may be as globe.py gives them.
    """

    problem = POINTS
    training_shares = (0.25, 0.6)  # in a short run, it pays to see more instances
    label_uses = 6  # turned at random, an instance looks new each time

    def __init__(self, points: Floats, partial: PartialTour) -> None:
        self.on_globe = points.shape[1] == 3
        self.scales = points[:, 2].copy() if self.on_globe else np.ones(len(points))
        points = on_grid(points)
        self.curves = along_curves(points)
        super().__init__(points, partial)

    @classmethod
    def places(cls, points: Floats, fixed_edges: Ints) -> Places:
        return Places(points, fixed_edges)

    def observe(self) -> Observation:
        arrays = observe(self.points, self.scales, self.partial.mate, self.curves)
        return Observation.of(*arrays, positions=self.points[self.ends] / GRID)

    def stakes(self, graph: Observation) -> Floats:
        return stakes_of(self.points, self.scales, self.ends, graph.ends)

    def best_completion(self, label: Ints) -> Ints:
        return complete(self.points, self.partial.mate, label)

    def mistake_weights(self, label: Ints, edges: Ints) -> Floats:
        return mistake_weights(self.points, self.partial.mate, label, edges)

    def _open_ends(self) -> Ints:
        self.curves = still_open(self.curves, self.partial.mate)
        return self.curves[0]

    @classmethod
    def areas(cls, points: Floats) -> Areas:
        return PointsAreas(points, cls)

    @classmethod
    def training_states(
        cls, points: Floats, tour: Ints, rng: np.random.Generator
    ) -> list[tuple[Self, Ints]]:
        """The instance from its beginning, and perhaps an area of it. Each is turned at random."""
        size = len(points)
        states = [(cls.of(turned(points, rng)), tour)]
        if cities := area_size(size, rng):
            squares = np.square(points[tour] - points[rng.integers(size)]).sum(axis=1)
            inside = np.argsort(squares)[:cities]
            ends, partial = cut(tour, np.union1d(inside, (inside - 1) % size))
            states.append((cls(turned(points[ends], rng), partial), np.arange(len(ends))))
        return states

    @staticmethod
    def packed(instances: Sequence[Floats]) -> dict[str, np.ndarray]:
        return {"points": np.concatenate(instances).astype(np.int32)}


class PointsAreas(Areas):
    def __init__(self, points: Floats, state_class: type[PointsState]) -> None:
        self.points = points
        self.state_class = state_class
        self.tree = KDTree(normalised(points[:, :2]))

    def pick(self, cycle: Ints, size: int, rng: np.random.Generator) -> Ints:
        """The cities round a random one; or round both ends of a few edges, most likely long."""
        tree = self.tree
        centres = tree.data[rng.integers(tree.n, size=1)]
        if rng.random() < SCATTERED:
            first = rng.integers(tree.n)
            positions = np.arange(first, first + min(tree.n, STRETCH) + 1) % tree.n
            stretch = tree.data[cycle[positions]]
            squares = np.square(np.diff(stretch, axis=0)).sum(axis=1)
            # This draws the edges in turn, each with a chance in proportion to its square.
            drawn = np.argsort(-squares / rng.exponential(size=len(squares)))
            picks = drawn[: rng.integers(1, MOST_LONG_EDGES + 1)]
            centres = np.concatenate([stretch[picks], stretch[picks + 1]])
        per_centre = min(tree.n, max(2, size // len(centres)))
        _, cities = tree.query(centres, per_centre)
        return cities.ravel()

    def state(
        self, ends: Ints, partial: PartialTour, rng: np.random.Generator
    ) -> tuple[FragmentState, Ints]:
        seen = np.hstack([turned(self.tree.data[ends], rng), self.points[ends, 2:]])
        return self.state_class(seen, partial), ends

    def lengths(self, first: Ints, second: Ints) -> Floats:
        return edge_lengths(self.points, first, second)
