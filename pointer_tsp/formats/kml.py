"""The placemarks of a KML file, as Google Earth and Google My Maps save them."""

from xml.etree.ElementTree import Element

from pointer_tsp.formats.map_points import MapPoints
from pointer_tsp.formats.source import quoted
from pointer_tsp.formats.xml_input import texts_in
from pointer_tsp.support.errors import InputError

_TEXTS = ("name", "address", "description")
_SHAPES = ("LineString", "LinearRing", "Polygon", "Track", "Model")


def read_kml(root: Element) -> MapPoints:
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
    own = texts_in(placemark)
    properties = {key: text for key, text in own.items() if key in _TEXTS}
    for data in placemark.iterfind("ExtendedData//*[@name]"):
        value = data.findtext("value") or data.text or ""
        properties.setdefault(data.attrib["name"], value.strip())
    return properties
