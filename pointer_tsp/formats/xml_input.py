"""Parsing the XML of GPX and KML, whatever the version of their namespaces."""

import re
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from pointer_tsp.support.errors import InputError

_START = re.compile(rb"(\xef\xbb\xbf)?\s*<(\?xml|!--|!DOCTYPE|(\w+:)?(gpx|kml|svg|html)\b)", re.I)


def is_xml(start: bytes) -> bool:
    return bool(_START.match(start))


def parse_xml(content: bytes | str) -> Element:
    """The root, with all tags stripped of their namespaces. Nothing outside the text is read."""
    try:
        root = ElementTree.fromstring(content.lstrip())
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"this is not valid XML: {error}") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def texts_in(element: Element) -> dict[str, str]:
    """The text of each child that has some, by its tag."""
    return {child.tag: text for child in element if (text := (child.text or "").strip())}
