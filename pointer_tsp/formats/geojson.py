"""GeoJSON (RFC 7946): reading its points, and writing a tour as a line and its stops."""

import json
import math
from itertools import pairwise
from typing import Any

import numpy as np

from pointer_tsp.formats import wkt
from pointer_tsp.formats.json_result import as_dict
from pointer_tsp.formats.map_points import ROUTE, MapPoints
from pointer_tsp.formats.source import as_cell
from pointer_tsp.problem.solution import Solution
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.messages import quoted

Position = list[float]  # [longitude, latitude]
_SHAPES = ("LineString", "MultiLineString", "Polygon", "MultiPolygon")
TYPES = ("FeatureCollection", "Feature", "GeometryCollection", "Point", "MultiPoint", *_SHAPES)


def read_features(document: dict[str, Any], kind: str) -> MapPoints:
    """Files from before the RFC can name another reference system."""
    features = MapPoints("GeoJSON")
    match document.get("crs") if kind == "auto" else None:
        case None:
            pass
        case {"properties": {"name": system} | {"code": system}} | system:
            features.kind = wkt.kind_in(as_cell(system))
    members = document.get("features") if document["type"] == "FeatureCollection" else [document]
    if not isinstance(members, list):
        raise InputError("the FeatureCollection has no list of features")
    for number, member in enumerate(members, start=1):
        if not isinstance(member, dict):
            raise InputError(f"feature {number}: found {quoted(as_cell(member))}; wanted an object")
        own = member.get("properties")
        own = own if isinstance(own, dict) else {}
        own = {"id": member["id"]} | own if "id" in member else own
        properties = {as_cell(key): as_cell(value).strip() for key, value in own.items()}
        _add_geometry(features, number, member.get("geometry", member), properties)
    return features


def _add_geometry(features: MapPoints, number: int, shape: Any, properties: dict[str, str]) -> None:
    waiting = [shape]
    while waiting:
        match shape := waiting.pop():
            case {"type": "Point", "coordinates": [east, north, *height]}:
                altitude = {"altitude": as_cell(height[0])} if height and height[0] else {}
                features.add(number, as_cell(east), as_cell(north), properties | altitude)
            case {"type": "MultiPoint", "coordinates": [_, *_] as points}:
                waiting += ({"type": "Point", "coordinates": point} for point in points[::-1])
            case {"type": "GeometryCollection", "geometries": [_, *_] as parts}:
                waiting += parts[::-1]
            case {"type": kind} if kind in _SHAPES:
                ours = "format_version" in properties
                features.skip(number, ROUTE if ours else f"a {kind}", properties)
            case _:
                label = f" ({quoted(properties['name'])})" if "name" in properties else ""
                found = "no geometry" if shape is None else quoted(as_cell(shape))
                raise InputError(f"feature {number}{label}: found {found}; wanted a point")


def positions_of(solution: Solution) -> list[Position]:
    """The cities in visiting order, with longitudes from -180 to 180."""
    assert solution.instance.places is not None
    latitudes, longitudes = solution.instance.places[solution.order].T
    longitudes = np.where(np.abs(longitudes) > 180, (longitudes + 180) % 360 - 180, longitudes)
    return np.column_stack([longitudes, latitudes]).tolist()


def format_geojson(solution: Solution) -> str:
    """A line for each vehicle, and then its stops."""
    summary = {k: v for k, v in as_dict(solution).items() if k not in ("tour", "input", "routes")}
    instance, features = solution.instance, []
    has_names = instance.account and "name" in instance.account.columns
    for number, part in enumerate(solution.parts, start=1):
        positions = positions_of(part)
        vehicle = {"vehicle": number} if instance.requirements else {}
        returns = solution.closed or len(positions) == 1  # a line needs two positions
        lines = cut_at_antimeridian(positions + positions[:returns])
        shape = ("LineString", lines[0]) if len(lines) == 1 else ("MultiLineString", lines)
        features.append(_feature(shape[0], shape[1], summary | vehicle | {"length": part.length}))
        for k, row in enumerate(part.order.tolist()):
            own = {"id": instance.ids[row]}
            own |= {"name": instance.aliases[0][row]} if has_names else {}
            times = {name: cells[k] for name, cells in part.schedule.items()}
            features.append(
                _feature("Point", positions[k], own | {"stop": k + 1} | vehicle | times)
            )
    collection = {"type": "FeatureCollection", "features": features}
    return json.dumps(collection, ensure_ascii=False) + "\n"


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
