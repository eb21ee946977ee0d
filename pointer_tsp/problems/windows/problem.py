"""Cities in a plane, each with a time window: (n, 4), as x, y, opening and closing time.

City 0 is the depot, which is left when it opens. Time is distance, and waiting is free.
"""

import numpy as np

from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.base import TEST_SEED, Problem
from pointer_tsp.problem.tours import from_city_zero, in_order, tour_lengths
from pointer_tsp.problems.windows.generators import GENERATORS, medium
from pointer_tsp.support.errors import InputError

ROUNDING = 2e-9  # of time; a little more than the searches allow themselves
NEVER = 1e30  # when a window closes that does not


class Windows(Problem):
    name = "windows"
    plural = "points with time windows"
    columns = ("x", "y", "opens", "closes")
    arrays = ("locs", "time_windows")
    distributions = GENERATORS
    visits_each_once = True
    directed = True
    most_cities = 1_000
    cost_name = "length"
    violation = "late"
    labeller = "problems.windows.labeller:LABELLER"

    def lengths(self, points: Floats, tours: Ints) -> Floats:
        return tour_lengths(points[..., :2], tours)

    def feasible(self, points: Floats, tours: Ints) -> np.ndarray:
        along = in_order(points, from_city_zero(tours)).astype(np.float64)
        along = np.concatenate([along, along[..., :1, :]], axis=-2)
        legs = np.linalg.norm(np.diff(along[..., :2], axis=-2), axis=-1)
        driven = np.concatenate([np.zeros_like(legs[..., :1]), legs.cumsum(axis=-1)], axis=-1)
        starts = driven + np.maximum.accumulate(along[..., 2] - driven, axis=-1)
        return np.asarray((starts <= along[..., 3] + ROUNDING).all(axis=-1))

    def test_set(self) -> Floats:
        rng = np.random.default_rng(TEST_SEED)
        return np.stack([medium(rng, self.test_size) for _ in range(self.test_count)])

    def check(self, points: Floats, rows: Ints) -> None:
        points[..., 3] = np.minimum(points[..., 3], NEVER)
        if (wrong := points[..., 2] > points[..., 3]).any():
            row, city = np.argwhere(wrong)[0]
            raise InputError(f"row {rows[row]}, city {city} (from 0): it closes before it opens")


WINDOWS = Windows()
