"""The points in GeoJSON (RFC 7946)."""

from typing import Any

from pointer_tsp.solver.reading import wkt
from pointer_tsp.solver.reading.map_points import ROUTE, MapPoints
from pointer_tsp.solver.reading.sheet import as_cell
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.messages import quoted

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


def properties_of_points(features: list[Any]) -> list[dict[str, str]]:
    document = {"type": "FeatureCollection", "features": features}
    return [properties for *_, properties in read_features(document, "points").points]


def _add_geometry(features: MapPoints, number: int, shape: Any, properties: dict[str, str]) -> None:
    waiting = [shape]
    while waiting:
        shape = waiting.pop()
        match shape:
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
