"""Where each city goes on the page."""

import numpy as np

from pointer_tsp.problem.arrays import Floats
from pointer_tsp.problem.distances import Metric
from pointer_tsp.problem.instance import Instance

_EQUATOR_METRES = 6_378_137  # the radius
_TILED_LATITUDE = 85.05  # where the tiles end
_POLAR_LATITUDE = 60  # places beyond it that surround the pole are drawn as seen from above it


def has_positions(instance: Instance) -> bool:
    drawn_beside = instance.places is not None or instance.display is not None
    return drawn_beside or instance.metric != Metric.MATRIX


def positions(instance: Instance) -> Floats:
    """(n, 2) positions, to be drawn with one scale for both axes. Space is seen from above."""
    if instance.places is not None:
        return _projected(instance.places)
    if instance.metric != Metric.MATRIX:
        return instance.data[:, :2]
    assert instance.display is not None
    return instance.display


def web_mercator(places: Floats) -> Floats:
    """Metres on the map that tiles are cut from. East of the 180th meridian it goes on."""
    west = _western_edge(places[:, 1])
    longitudes = (west + 180) % 360 - 180 + (places[:, 1] % 360 - west) % 360
    latitudes = np.radians(places[:, 0].clip(-_TILED_LATITUDE, _TILED_LATITUDE))
    return _EQUATOR_METRES * np.column_stack(
        [np.radians(longitudes), np.arcsinh(np.tan(latitudes))]
    )


def _western_edge(longitudes: Floats) -> float:
    """From 0 to 360: where the widest gap between the cities ends."""
    ordered = np.sort(longitudes % 360)
    return float(ordered[np.diff(ordered, prepend=ordered[-1] - 360).argmax()])


def _projected(places: Floats) -> Floats:
    """An equirectangular map, true at its middle latitude and cut where there are no cities."""
    latitudes = places[:, 0]
    longitudes = places[:, 1] % 360
    eastings = (longitudes - _western_edge(longitudes)) % 360
    near_pole = latitudes.min() > _POLAR_LATITUDE or latitudes.max() < -_POLAR_LATITUDE
    if near_pole and eastings.max() > 90:
        radii = 90 - np.abs(latitudes)
        angles = np.radians(longitudes)
        down = np.sign(latitudes[0])
        return np.column_stack([radii * np.sin(angles), -down * radii * np.cos(angles)])
    middle = (latitudes.min() + latitudes.max()) / 2
    return np.column_stack([eastings * np.cos(np.radians(middle)), latitudes])
