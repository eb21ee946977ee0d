"""GPX, the format of GPS devices: reading its points, and writing a tour as a route."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from pointer_tsp.formats.geojson import positions_of
from pointer_tsp.formats.map_points import ROUTE, MapPoints
from pointer_tsp.formats.source import printable
from pointer_tsp.formats.xml_input import texts_in
from pointer_tsp.problem.solution import Solution

_POINTS = {"wpt": "a waypoint", "rtept": "a point of a route", "trkpt": "a point of a track"}


def read_gpx(root: Element) -> MapPoints:
    """The waypoints; where there are none, the points of the routes, or else of the tracks."""
    points = [element for element in root.iter() if element.tag in _POINTS]
    tags = {point.tag for point in points}
    used = next((tag for tag in _POINTS if tag in tags), None)
    features, seen = MapPoints("GPX"), set()
    for number, point in enumerate(points, start=1):
        east, north, properties = point.get("lon", ""), point.get("lat", ""), texts_in(point)
        stop = (east, north, properties.get("name"))
        if point.tag != "wpt" and stop in seen:
            features.skip(number, ROUTE, properties)
        elif point.tag != used:
            features.skip(number, _POINTS[point.tag], properties)
        else:
            features.add(number, east, north, properties)
            seen.add(stop)
    return features


def format_gpx(solution: Solution) -> str:
    """A waypoint for each city in visiting order, and a route, which returns if the tour does."""
    stops = list(zip(solution.tour, positions_of(solution), strict=True))
    namespace = "http://www.topografix.com/GPX/1/1"
    root = Element("gpx", version="1.1", creator="pointer-tsp", xmlns=namespace)
    route = Element("rte")
    SubElement(route, "name").text = printable(solution.instance.name or "tour")
    for parent, tag, points in (
        (root, "wpt", stops),
        (route, "rtept", stops + stops[:1] if solution.closed else stops),
    ):
        for city, (longitude, latitude) in points:
            longitude = -180.0 if longitude == 180 else longitude  # GPX stops short of +180
            point = SubElement(parent, tag, lat=f"{latitude:.9f}", lon=f"{longitude:.9f}")
            SubElement(point, "name").text = printable(city)
    root.append(route)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'
