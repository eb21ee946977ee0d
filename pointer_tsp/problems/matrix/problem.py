"""Costs that may differ by direction: (n, n), where row i and column j is from i to j."""

import numpy as np

from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.base import Problem, View
from pointer_tsp.problem.tours import from_city_zero
from pointer_tsp.problems.matrix.generators import MATRICES, roads, standard_matrices
from pointer_tsp.support.errors import InputError

VIEW_NOISE = 0.02  # the share by which a view's costs are wrong, as a standard deviation


class Matrix(Problem):
    name = "matrix"
    plural = "matrices"
    row = "n"
    arrays = ("cost_matrix",)
    distributions = MATRICES
    visits_each_once = True
    directed = True
    most_cities = 5_000
    cost_name = "length"
    violation = ""
    labeller = "problems.matrix.labeller:LABELLER"
    test_file = "test.matrices.npy"
    test_count = 128
    test_size = 100

    def width(self, size: int) -> int:
        return size

    def lengths(self, points: Floats, tours: Ints) -> Floats:
        legs = tours.astype(np.int64) * tours.shape[-1] + np.roll(tours, -1, -1)
        costs = np.take_along_axis(points.reshape(*points.shape[:-2], -1), legs, -1)
        return costs.sum(axis=-1, dtype=np.float64)

    def positions(self, points: Floats) -> Floats:
        """Their distances are as near to the costs as a plane allows (classical scaling)."""
        squares = np.square((points + points.T).astype(np.float64))
        squares -= squares.mean(axis=0)
        values, vectors = np.linalg.eigh(squares.mean(axis=1, keepdims=True) - squares)
        return vectors[:, -2:] * np.sqrt(np.abs(values[-2:]))

    def view(self, points: Floats, number: int, count: int) -> View:
        """Odd views travel backwards. All but the first two see slightly wrong costs."""
        if number > 1:
            rng = np.random.default_rng(number)
            points = points * rng.lognormal(0, VIEW_NOISE, points.shape[1:])
        if number % 2 == 0:
            return View(points)
        last = points.shape[1] - 1
        return View(
            points.swapaxes(1, 2)[:, ::-1, ::-1],
            lambda orders: from_city_zero(last - orders[..., ::-1]),
        )

    def test_set(self) -> Floats:
        return standard_matrices(roads, self.test_count, self.test_size)

    def check(self, points: Floats, rows: Ints) -> None:
        cities = np.arange(points.shape[1])
        points[:, cities, cities] = 0  # no tour uses the diagonal
        usable = (points >= 0) & np.isfinite(points)
        if not usable.all():
            row, a, b = np.argwhere(~usable)[0]
            raise InputError(
                f"row {rows[row]}, from city {a} to {b} (from 0): found {points[row, a, b]}; "
                "wanted a finite cost of 0 or more"
            )


MATRIX = Matrix()
