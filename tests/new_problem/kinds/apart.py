"""A toy problem: rows are x, y and a mark, and no two marked cities may be neighbours."""

import numpy as np

from pointer_tsp.problem.base import Problem
from pointer_tsp.problem.tours import in_order, tour_lengths


def marked(rng, size):
    return np.column_stack([rng.random((size, 2)), rng.permutation(size) < size // 2])


class Apart(Problem):
    name, plural, row, violation = "apart", "marked points", "3", "crowded"
    arrays = ("locs", "marks")
    distributions = {"marked": marked}  # noqa: RUF012
    test_file, test_summary = "test.apart.npz", "a few"

    def width(self, size):
        return 3

    def lengths(self, points, tours):
        return tour_lengths(points[..., :2], tours)

    def feasible(self, points, tours):
        marks = in_order(points, tours)[..., 2]
        return ~(marks * np.roll(marks, 1, -1)).any(-1)

    def positions(self, points):
        return points[:, :2]

    def split(self, points):
        return {"locs": points[..., :2], "marks": points[..., 2:]}

    def test_set(self):
        return np.stack([marked(np.random.default_rng(k), 7) for k in range(4)])


PROBLEM = Apart()
