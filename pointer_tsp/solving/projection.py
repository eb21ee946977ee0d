"""A plane for the methods that need one. Lengths are never measured in it."""

import numpy as np

from pointer_tsp.problem.arrays import Floats
from pointer_tsp.problem.distances import Metric
from pointer_tsp.problem.instance import Instance


def plane_of(instance: Instance) -> Floats | None:
    """(n, 2) points whose distances resemble the instance's, or None for a matrix."""
    if instance.places is not None:
        return _azimuthal(instance.places)
    return None if instance.metric == Metric.MATRIX else instance.data


def _azimuthal(places: Floats) -> Floats:
    """A map that keeps distance and bearing from the places' centre; it tears only opposite it."""
    latitude, longitude = np.radians(places.T)
    radius = np.cos(latitude)
    unit = np.stack([radius * np.cos(longitude), radius * np.sin(longitude), np.sin(latitude)])
    axes, _ = np.linalg.qr(unit.mean(axis=1, keepdims=True), mode="complete")
    up, east, north = axes.T @ unit
    up = up if up.sum() >= 0 else -up
    arc, bearing = np.arctan2(np.hypot(east, north), up), np.arctan2(north, east)
    return np.column_stack([arc * np.cos(bearing), arc * np.sin(bearing)])
