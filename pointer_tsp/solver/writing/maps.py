"""A solution for map programs: GeoJSON (RFC 7946) and GPX."""

import json
import math
from itertools import pairwise
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from pointer_tsp.solver.result import Solution, Trip
from pointer_tsp.solver.writing.json_result import as_dict
from pointer_tsp.support.messages import printable

Position = list[float]  # [longitude, latitude]
_GPX_NAMESPACE = "http://www.topografix.com/GPX/1/1"


def format_gpx(solution: Solution) -> str:
    """A waypoint for each city in visiting order, and a route for each vehicle."""
    root = Element("gpx", version="1.1", creator="pointer-tsp", xmlns=_GPX_NAMESPACE)
    ways = [list(zip(trip.tour, positions_of(trip), strict=True)) for trip in solution.trips]
    groups = [(root, "wpt", list({stop[0]: stop for way in ways for stop in way}.values()))]
    for trip, way in zip(solution.trips, ways, strict=True):
        name = solution.instance.name or "tour"
        route = Element("rte")
        SubElement(route, "name").text = printable(
            f"{name}, {trip.name}" if solution.names_vehicles else name
        )
        groups.append((route, "rtept", way + way[:1] if trip.closed else way))
    for parent, tag, points in groups:
        for city, (longitude, latitude) in points:
            longitude = -180.0 if longitude == 180 else longitude  # GPX stops short of +180
            point = SubElement(parent, tag, lat=f"{latitude:.9f}", lon=f"{longitude:.9f}")
            SubElement(point, "name").text = printable(city)
    root.extend(route for route, _, _ in groups[1:])
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'


def positions_of(trip: Trip) -> list[Position]:
    """The cities in visiting order, with longitudes from -180 to 180."""
    assert trip.instance.places is not None
    latitudes, longitudes = trip.instance.places[trip.order].T
    longitudes = np.where(np.abs(longitudes) > 180, (longitudes + 180) % 360 - 180, longitudes)
    return np.column_stack([longitudes, latitudes]).tolist()


def format_geojson(solution: Solution) -> str:
    """A line for each vehicle, and then its stops."""
    summary = {k: v for k, v in as_dict(solution).items() if k not in ("tour", "input", "routes")}
    instance = solution.instance
    features = []
    has_names = instance.account and "name" in instance.account.columns
    for trip in solution.trips:
        positions = positions_of(trip)
        vehicle = {"vehicle": trip.vehicle} if solution.task.is_plan else {}
        returns = trip.closed or len(positions) == 1  # a line needs two positions
        lines = cut_at_antimeridian(positions + positions[:returns])
        shape = ("LineString", lines[0]) if len(lines) == 1 else ("MultiLineString", lines)
        own_line = {"length": trip.length, "closed": bool(trip.closed)}
        features.append(_feature(shape[0], shape[1], summary | vehicle | own_line))
        for k, row in enumerate(trip.order.tolist()):
            own = {"id": instance.ids[row]}
            own |= {"name": instance.aliases[0][row]} if has_names else {}
            times = {name: cells[k] for name, cells in trip.timetable.items()}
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
