"""Cities in a plane: (n, 2)."""

import numpy as np

from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.base import Problem, View
from pointer_tsp.problem.generators import GENERATORS, standard_test_set
from pointer_tsp.problem.tours import tour_lengths


class Points(Problem):
    name = plural = "points"
    row = "2"
    arrays = ("locs",)
    distributions = GENERATORS
    views = "rotations and reflections"
    test_file = "test.data.npy"
    test_summary = "10,000 instances of 20 cities"

    def width(self, size: int) -> int:
        return 2

    def lengths(self, points: Floats, tours: Ints) -> Floats:
        return tour_lengths(points, tours)

    def positions(self, points: Floats) -> Floats:
        return points

    def view(self, points: Floats, number: int, count: int) -> View:
        """Each has an angle of its own, and odd ones are mirrored."""
        angle = 2 * np.pi * number / count
        cos, sin = np.cos(angle), np.sin(angle)
        return View(points @ [[cos, sin], [-sin, cos]] * [(-1.0) ** number, 1.0])

    def test_set(self) -> Floats:
        return standard_test_set(10_000, 20)


PROBLEM = Points()
