"""A partial tour in the plane, and the areas that reconstruction cuts from a tour."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from pointer_tsp.methods.multifragment.cpu.observe import observe
from pointer_tsp.methods.multifragment.features.points import CURVES, GRID, SPREAD
from pointer_tsp.methods.multifragment.observation import Observation
from pointer_tsp.methods.multifragment.state import Areas, FragmentState, area_size
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.kinds import POINTS
from pointer_tsp.problem.partial_tour import NONE, PartialTour, cut
from pointer_tsp.problem.tours import normalised, turned

SCATTERED = 0.25  # the chance that an area is several patches, at the ends of long edges


class PointsState(FragmentState):
    """It keeps its open ends in order along each curve."""

    problem = POINTS
    training_shares = (0.25, 0.6)  # labels are cheap here, so it pays to see more instances

    def __init__(self, points: Floats, partial: PartialTour) -> None:
        points = np.round(normalised(points) * GRID)
        cells = points.astype(np.int64) + np.arange(CURVES)[:, None, None] * (GRID // CURVES)
        for bits, mask in SPREAD:
            cells = (cells | cells << bits) & mask
        self._curves = np.argsort(2 * cells[..., 1] + cells[..., 0], kind="stable")
        super().__init__(points, partial)

    def observe(self) -> Observation:
        numbers = np.empty(len(self.points), np.int64)  # of the open ends, as nodes
        numbers[self.ends] = np.arange(len(self.ends))
        mates = numbers[self.partial.mate[self.ends]]
        return observe(self.points[self.ends], mates, numbers[self._curves])

    def _open_ends(self) -> Ints:
        self._curves = self._curves[self.partial.mate[self._curves] != NONE].reshape(CURVES, -1)
        return self._curves[0]

    @classmethod
    def areas(cls, points: Floats) -> Areas:
        return PointsAreas(points)

    @classmethod
    def lessons(
        cls, points: Floats, tour: Ints, rng: np.random.Generator
    ) -> list[tuple[Self, Ints]]:
        """The instance from its beginning, and perhaps an area of it. Each is turned at random."""
        size = len(points)
        lessons = [(cls.of(turned(points, rng)), tour)]
        if cities := area_size(size, rng):
            squares = np.square(points[tour] - points[rng.integers(size)]).sum(axis=1)
            inside = np.argsort(squares)[:cities]
            ends, partial = cut(tour, np.union1d(inside, (inside - 1) % size))
            lessons.append((cls(turned(points[ends], rng), partial), np.arange(len(ends))))
        return lessons

    @staticmethod
    def packed(instances: Sequence[Floats]) -> dict[str, np.ndarray]:
        return {"points": np.concatenate(instances).astype(np.int32)}


class PointsAreas(Areas):
    def __init__(self, points: Floats) -> None:
        self.points, self.tree = points, KDTree(normalised(points))

    def pick(self, cycle: Ints, size: int, rng: np.random.Generator) -> Ints:
        """The cities round a random one; or round both ends of a few edges, most likely long."""
        tree = self.tree
        centres = tree.data[rng.integers(tree.n, size=1)]
        if rng.random() < SCATTERED:
            first = rng.integers(tree.n)
            some = tree.data[cycle[np.arange(first, first + min(tree.n, 500) + 1) % tree.n]]
            squares = np.square(np.diff(some, axis=0)).sum(axis=1)
            picks = np.argsort(-squares / rng.exponential(size=len(squares)))[: rng.integers(1, 5)]
            centres = np.concatenate([some[picks], some[picks + 1]])
        return tree.query(centres, min(tree.n, max(2, size // len(centres))))[1].ravel()

    def state(
        self, ends: Ints, partial: PartialTour, rng: np.random.Generator
    ) -> tuple[FragmentState, Ints]:
        return PointsState(turned(self.tree.data[ends], rng), partial), ends

    def lengths(self, first: Ints, second: Ints) -> Floats:
        return np.hypot(*(self.points[first] - self.points[second]).T)


STATE = PointsState
