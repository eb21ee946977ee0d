"""Every way to measure the distance between two cities, as one compiled function."""

import math
from enum import IntEnum

import numpy as np

from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.support.kernels import kernel

EARTH_RADIUS_KM = 6371.0088  # the mean radius
TSPLIB_RADIUS_KM = 6378.388  # the radius that TSPLIB's GEO and GEOM are defined with
TSPLIB_RADIUS_M = 6378388.0


class Metric(IntEnum):
    """How to read an instance's `data`."""

    MATRIX = 0  # data[i, j] is the distance from i to j
    EUCLIDEAN = 1  # data[i] is (x, y) or (x, y, z)
    GREAT_CIRCLE = 2  # data[i] is (latitude, longitude) in degrees; distances are kilometres
    # TSPLIB's metrics, under its names. All give whole numbers.
    EUC_2D = 3
    CEIL_2D = 4
    ATT = 5
    GEO = 6  # data[i] is (latitude, longitude), each written as degrees.minutes
    GEOM = 7  # as GREAT_CIRCLE, in metres
    EUC_3D = 8
    MAN_2D = 9
    MAN_3D = 10
    MAX_2D = 11
    MAX_3D = 12
    # Not rounded, in two dimensions or three.
    MANHATTAN = 13  # the sum of the distances along the axes
    CHEBYSHEV = 14  # the largest of them


ON_GLOBE = (Metric.GREAT_CIRCLE, Metric.GEO, Metric.GEOM)


@kernel
def geo_radians(degrees_minutes: float) -> float:
    """Convert TSPLIB's DDD.MM to radians, with the short pi that its optima were found with."""
    degrees = math.trunc(degrees_minutes)
    return 3.141592 * (degrees + 5.0 * (degrees_minutes - degrees) / 3.0) / 180.0


@kernel
def _on_globe(metric: int, x1: float, y1: float, x2: float, y2: float) -> float:
    if metric == Metric.GREAT_CIRCLE.value:
        lat1, lat2 = math.radians(x1), math.radians(x2)
        haversine = (
            math.sin((lat2 - lat1) / 2) ** 2
            + math.cos(lat1) * math.cos(lat2) * math.sin(math.radians(y2 - y1) / 2) ** 2
        )
        return 2 * EARTH_RADIUS_KM * math.asin(math.sqrt(min(1.0, haversine)))
    if metric == Metric.GEO.value:
        lat1, lat2 = geo_radians(x1), geo_radians(x2)
        q1 = math.cos(geo_radians(y1) - geo_radians(y2))
        cosine = 0.5 * ((1 + q1) * math.cos(lat1 - lat2) - (1 - q1) * math.cos(lat1 + lat2))
        return np.floor(TSPLIB_RADIUS_KM * math.acos(max(-1.0, min(1.0, cosine))) + 1.0)
    lat1, lat2 = math.radians(x1), math.radians(x2)
    apart = math.radians(y2 - y1)
    east = math.cos(lat2) * math.sin(apart)
    north = math.cos(lat1) * math.sin(lat2) - math.sin(lat1) * math.cos(lat2) * math.cos(apart)
    up = math.sin(lat1) * math.sin(lat2) + math.cos(lat1) * math.cos(lat2) * math.cos(apart)
    return np.floor(TSPLIB_RADIUS_M * math.atan2(math.sqrt(east * east + north * north), up) + 1.0)


@kernel
def _along_axes(metric: int, dx: float, dy: float, dz: float) -> float:
    if metric == Metric.MANHATTAN.value:
        return dx + dy + dz
    if metric == Metric.CHEBYSHEV.value:
        return max(dx, dy, dz)
    if metric == Metric.MAN_2D.value or metric == Metric.MAN_3D.value:
        return np.floor(dx + dy + dz + 0.5)
    return np.floor(max(dx, dy, dz) + 0.5)


@kernel
def _between(metric: int, x1: float, y1: float, x2: float, y2: float, dz: float) -> float:
    squared = (x1 - x2) ** 2 + (y1 - y2) ** 2 + dz**2
    if metric == Metric.EUCLIDEAN.value:
        if squared < 1e-280:  # the squares have lost their digits
            return math.hypot(math.hypot(x1 - x2, y1 - y2), dz)
        return math.sqrt(squared)
    if metric == Metric.EUC_2D.value or metric == Metric.EUC_3D.value:
        return np.floor(math.sqrt(squared) + 0.5)
    if metric == Metric.CEIL_2D.value:
        return np.ceil(math.sqrt(squared))
    if metric == Metric.ATT.value:
        return np.ceil(math.sqrt(squared / 10.0))
    if metric >= Metric.MAN_2D.value:
        return _along_axes(metric, abs(x1 - x2), abs(y1 - y2), abs(dz))
    return _on_globe(metric, x1, y1, x2, y2)


@kernel(inline="always")
def distance(metric: int, data: Floats, i: int, j: int) -> float:
    """The distance from city i to city j. Pass `metric` as a plain int."""
    if metric == Metric.MATRIX.value:
        return data[i, j]
    dz = data[i, 2] - data[j, 2] if data.shape[1] == 3 else 0.0
    return _between(metric, data[i, 0], data[i, 1], data[j, 0], data[j, 1], dz)


@kernel
def distances(metric: int, data: Floats, origins: Ints, targets: Ints) -> Floats:
    """The distance from each origin to the target beside it; zero from a city to itself."""
    result = np.zeros(len(origins))
    for k in range(len(origins)):
        if origins[k] != targets[k]:
            result[k] = distance(metric, data, origins[k], targets[k])
    return result
