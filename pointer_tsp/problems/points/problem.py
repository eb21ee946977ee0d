"""Cities in a plane: (n, 2)."""

import numpy as np

from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.base import Problem, View
from pointer_tsp.problem.tours import tour_lengths
from pointer_tsp.problems.points.generators import GENERATORS, standard_test_set


class Points(Problem):
    name = plural = "points"
    columns = ("x", "y")
    arrays = ("locs",)
    distributions = GENERATORS
    visits_each_once = True
    fewest_cities = 1
    cost_name = "length"
    violation = ""
    views = "rotations and reflections"
    labeller = "problems.points.labeller:LABELLER"
    test_file = "test.data.npy"
    test_count = 10_000
    test_size = 20

    def lengths(self, points: Floats, tours: Ints) -> Floats:
        return tour_lengths(points, tours)

    def view(self, points: Floats, number: int, count: int) -> View:
        """Each has an angle of its own, and odd ones are mirrored."""
        angle = 2 * np.pi * number / count
        cos, sin = np.cos(angle), np.sin(angle)
        return View(points @ [[cos, sin], [-sin, cos]] * [(-1.0) ** number, 1.0])

    def test_set(self) -> Floats:
        return standard_test_set(self.test_count, self.test_size)


POINTS = Points()
