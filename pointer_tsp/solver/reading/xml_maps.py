"""The maps in XML: GPX, the format of GPS devices, and KML, that of Google Earth and My Maps."""

import re
from xml.etree.ElementTree import Element, ParseError, fromstring

from pointer_tsp.solver.reading.map_points import ROUTE, MapPoints
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.messages import quoted

START = re.compile(r"\s*<(\?xml|!--|!DOCTYPE|(\w+:)?(gpx|kml|html)\b)", re.I)
_POINTS = {"wpt": "a waypoint", "rtept": "a point of a route", "trkpt": "a point of a track"}
_SHAPES = ("LineString", "LinearRing", "Polygon", "Track", "Model")


def parse_xml(content: bytes | str) -> Element:
    """Its tags lose their namespaces, whatever the version. Nothing outside the text is read."""
    try:
        root = fromstring(content.lstrip())
    except (ParseError, ValueError, LookupError) as error:
        raise InputError(f"this is not valid XML: {error}; see --encoding") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def read_map(content: bytes | str) -> MapPoints:
    root = parse_xml(content)
    if root.tag not in ("gpx", "kml"):
        raise InputError(f"found XML with the root {quoted(root.tag)}; wanted GPX or KML")
    return (_read_gpx if root.tag == "gpx" else _read_kml)(root)


def _read_gpx(root: Element) -> MapPoints:
    """The waypoints; where there are none, the points of the routes, or else of the tracks."""
    points = [element for element in root.iter() if element.tag in _POINTS]
    tags = {point.tag for point in points}
    used = next((tag for tag in _POINTS if tag in tags), None)
    features = MapPoints("GPX")
    seen = set()
    for number, point in enumerate(points, start=1):
        east = point.get("lon", "")
        north = point.get("lat", "")
        properties = _texts_in(point)
        stop = (east, north, properties.get("name"))
        if point.tag != "wpt" and stop in seen:
            features.skip(number, ROUTE, properties)
        elif point.tag != used:
            features.skip(number, _POINTS[point.tag], properties)
        else:
            features.add(number, east, north, properties)
            seen.add(stop)
    return features


def _read_kml(root: Element) -> MapPoints:
    features = MapPoints("KML")
    for number, placemark in enumerate(root.iter("Placemark"), start=1):
        properties = _properties(placemark)
        points = list(placemark.iter("Point"))
        shape = next((part.tag for part in placemark.iter() if part.tag in _SHAPES), None)
        if shape:
            features.skip(number, f"a {shape}", properties)
        elif not points:
            label = quoted(properties.get("name", ""))
            raise InputError(f"feature {number} ({label}) has no coordinates")
        for point in points:
            text = point.findtext("coordinates", "").strip()
            parts = [part.strip() for part in text.split(",")]
            if len(parts) not in (2, 3) or any(len(part.split()) > 1 for part in parts):
                raise InputError(
                    f"feature {number}: found {quoted(text)}; wanted longitude,latitude"
                )
            height = {"altitude": parts[2]} if parts[2:] and parts[2].strip("0.") else {}
            features.add(number, parts[0], parts[1], properties | height)
    if not features.points and root.find(".//NetworkLink") is not None:
        raise InputError("this KML only links to a map elsewhere: export the map's own data")
    return features


def _properties(placemark: Element) -> dict[str, str]:
    own = _texts_in(placemark)
    properties = {key: own[key] for key in own if key in ("name", "address", "description")}
    for data in placemark.iterfind("ExtendedData//*[@name]"):
        value = data.findtext("value") or data.text or ""
        properties.setdefault(data.attrib["name"], value.strip())
    return properties


def _texts_in(element: Element) -> dict[str, str]:
    """The text of each child that has some, by its tag."""
    texts = [(child.tag, (child.text or "").strip()) for child in element]
    return {tag: text for tag, text in texts if text}
