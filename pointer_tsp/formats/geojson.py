"""A tour of places as GeoJSON (RFC 7946): one line, then a point for each city in order."""

import json
import math
from itertools import pairwise
from typing import Any

import numpy as np

from pointer_tsp.formats.json_result import as_dict
from pointer_tsp.problem.solution import Solution

Position = list[float]  # [longitude, latitude]


def format_geojson(solution: Solution) -> str:
    assert solution.instance.places is not None
    latitudes, longitudes = solution.instance.places[solution.order].T
    longitudes = np.where(np.abs(longitudes) > 180, (longitudes + 180) % 360 - 180, longitudes)
    positions = np.column_stack([longitudes, latitudes]).tolist()
    returns = solution.closed or len(positions) == 1  # a line needs two positions
    parts = cut_at_antimeridian(positions + positions[:1] if returns else positions)
    summary = {key: value for key, value in as_dict(solution).items() if key != "tour"}
    if len(parts) == 1:
        features = [_feature("LineString", parts[0], summary)]
    else:
        features = [_feature("MultiLineString", parts, summary)]
    for stop, (city, position) in enumerate(zip(solution.tour, positions, strict=True), start=1):
        features.append(_feature("Point", position, {"id": city, "stop": stop}))
    return (
        json.dumps({"type": "FeatureCollection", "features": features}, ensure_ascii=False) + "\n"
    )


def cut_at_antimeridian(positions: list[Position]) -> list[list[Position]]:
    """Split a line where it crosses 180°, or a map would draw that leg around the whole world."""
    parts = [[positions[0]]]
    for (lon1, lat1), (lon2, lat2) in pairwise(positions):
        if abs(lon2 - lon1) > 180:
            edge = math.copysign(180.0, lon1)
            span = lon2 + 2 * edge - lon1
            latitude = lat1 + (lat2 - lat1) * ((edge - lon1) / span if span else 0.0)
            parts[-1].append([edge, latitude])
            parts.append([[-edge, latitude]])
        parts[-1].append([lon2, lat2])
    return parts


def _feature(kind: str, coordinates: object, properties: dict[str, Any]) -> dict[str, Any]:
    geometry = {"type": kind, "coordinates": coordinates}
    return {"type": "Feature", "geometry": geometry, "properties": properties}
