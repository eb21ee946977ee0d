import numpy as np
import pytest

from pointer_tsp.classical.construction.baselines import farthest_insertion, nearest_neighbour
from tests.support import cities, length


@pytest.mark.parametrize(
    ("method", "mean"), [(nearest_neighbour, 4.50), (farthest_insertion, 3.93)]
)
def test_means_at_20_cities_are_those_of_kool_et_al(method, mean):
    lengths = [length(points, method(points)) for points in cities(2000, 20)]
    assert np.mean(lengths) == pytest.approx(mean, abs=0.03)


@pytest.mark.parametrize("method", [nearest_neighbour, farthest_insertion])
@pytest.mark.parametrize("size", [1, 2, 6])
def test_coinciding_cities(method, size):
    assert sorted(method(np.ones((size, 2)))) == list(range(size))
