import numpy as np
import pytest

from pointer_tsp.classical.labels import label
from pointer_tsp.classical.search.regrets import regrets_along
from tests.support import cities, path_length, shortest_path


def test_regrets_equal_brute_force_along_a_random_walk():
    rng, errors = np.random.default_rng(0), []
    for row in cities(20, 7):
        points = np.vstack([row, row[:1]])  # a closed tour, as a path to a copy of city 0
        best, walked = np.r_[label(row), 7], np.r_[0, rng.permutation(np.arange(1, 7)), 7]
        options = np.stack([walked[1:-1], np.full(6, walked[-2]), np.full(6, -1)], -1)
        _, regrets = regrets_along(points, best, walked, options, 4)

        assert np.isinf(regrets[:, 2]).all()
        excess = path_length(points, walked) - path_length(points, best)
        assert regrets[:, 0].sum() == pytest.approx(excess)
        for t in range(6):
            here, left = walked[t], set(walked[t + 1 : -1])
            for city, regret in zip(options[t, :2], regrets[t], strict=False):
                forced = path_length(points, [here, city])
                forced += shortest_path(points, city, left - {city}, 7)
                errors.append(regret - (forced - shortest_path(points, here, left, 7)))
    assert np.mean(np.abs(errors) < 1e-9) > 0.98  # they are estimates, from local search
