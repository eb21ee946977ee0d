"""A plane for the methods that need one. Lengths are never measured in it."""

import numpy as np

from pointer_tsp.problem.arrays import Floats
from pointer_tsp.problem.distances import Metric
from pointer_tsp.problem.instance import Instance
from pointer_tsp.problem.tours import normalised


def plane_of(instance: Instance) -> Floats | None:
    """Points whose distances resemble the instance's, or None for a matrix.

    Points in space keep three columns, turned so that the first two show most of their spread.
    """
    if instance.metric == Metric.MATRIX:
        return None
    if instance.places is not None:
        return _azimuthal(instance.places)
    if instance.data.shape[1] == 2:
        return instance.data
    centred = normalised(instance.data)
    centred -= centred.mean(axis=0)
    return centred @ np.linalg.eigh(centred.T @ centred).eigenvectors[:, ::-1]


def _azimuthal(places: Floats) -> Floats:
    """A map that keeps distance and bearing from the places' centre; it tears only opposite it."""
    latitude, longitude = np.radians(places.T)
    radius = np.cos(latitude)
    unit = np.stack([radius * np.cos(longitude), radius * np.sin(longitude), np.sin(latitude)])
    axes, _ = np.linalg.qr(unit.mean(axis=1, keepdims=True), mode="complete")
    up, east, north = axes.T @ unit
    up = up if up.sum() >= 0 else -up
    arc = np.arctan2(np.hypot(east, north), up)
    bearing = np.arctan2(north, east)
    return np.column_stack([arc * np.cos(bearing), arc * np.sin(bearing)])
