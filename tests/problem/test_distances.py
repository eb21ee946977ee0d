import math

import numpy as np
import pytest

from pointer_tsp.problem.distances import EARTH_RADIUS_KM, Metric
from pointer_tsp.problem.instance import Instance

DEGREE_KM = math.pi * EARTH_RADIUS_KM / 180


def instance_of(metric, data):
    return Instance(metric, np.array(data, dtype=np.float64), range(len(data)))


@pytest.mark.parametrize(
    ("metric", "first", "second", "expected"),
    [
        (Metric.EUCLIDEAN, (5e6, 5e6), (5e6 + 0.3, 5e6 + 0.4), 0.5),
        (Metric.EUC_2D, (0, 0), (2.5, 0), 3),  # rounding to even would give 2
        (Metric.EUC_2D, (0, 0), (2.4, 0), 2),
        (Metric.CEIL_2D, (0, 0), (1, 1), 2),
        (Metric.CEIL_2D, (0, 0), (3, 4), 5),
        (Metric.ATT, (0, 0), (10, 0), 4),  # the root of 10, rounded up
        (Metric.ATT, (0, 0), (30, 10), 10),
        (Metric.GEO, (0, 0), (0, 0.30), 56),  # 30 minutes are 55.66 km
        (Metric.GEO, (0, -0.30), (0, 0.30), 112),
        (Metric.GEOM, (0, 0), (0, 1), 111_324),  # a degree of a circle of 6,378,388 m, plus one
        (Metric.GEOM, (89.5, 10), (89.5, -170), 111_324),
        (Metric.EUCLIDEAN, (1, 1, 1), (3, 4, 7), 7),
        (Metric.EUC_3D, (0, 0, 0), (1, 1, 1), 2),
        (Metric.MANHATTAN, (0, 0), (-1.25, 2.5), 3.75),
        (Metric.MAN_2D, (0, 0), (0.3, -0.3), 1),  # the sum is rounded, not its parts
        (Metric.MAN_3D, (0, 0, 0), (1, -2, 3.4), 6),
        (Metric.CHEBYSHEV, (0, 0, 0), (1, 2, -2.5), 2.5),
        (Metric.MAX_2D, (0, 0), (2.5, -1), 3),
        (Metric.MAX_3D, (0, 0, 0), (1, 2, 4.4), 4),
        (Metric.GREAT_CIRCLE, (0, 179.5), (0, -179.5), DEGREE_KM),
        (Metric.GREAT_CIRCLE, (89, 0), (89, 180), 2 * DEGREE_KM),  # over the pole
        (Metric.GREAT_CIRCLE, (0, 0), (0, 180), 180 * DEGREE_KM),
    ],
)
def test_distance_both_ways(metric, first, second, expected):
    legs = instance_of(metric, [first, second]).legs(np.arange(2))
    assert legs.tolist() == pytest.approx([expected, expected])


def test_a_matrix_is_read_from_row_to_column():
    instance = instance_of(Metric.MATRIX, [[0, 1, 20], [30, 0, 2], [3, 40, 0]])
    assert instance.length(np.array([0, 1, 2])) == 6
    assert instance.length(np.array([2, 1, 0])) == 90
    assert instance.length(np.array([0, 1, 2]), closed=False) == 3


def test_one_city_has_length_zero_although_geo_adds_one():
    assert instance_of(Metric.GEO, [(10, 10)]).length(np.arange(1)) == 0
