"""Files that hold no instance that can be read here, and what to do with each."""

import re

from pointer_tsp.support.errors import InputError

_EXPORT = "export its points as CSV or GeoJSON"
_KNOWN = {
    rb"\xd0\xcf\x11\xe0": "an old or locked Excel workbook: save it as .xlsx, with no password",
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|\x28\xb5\x2f\xfd": "compressed: unpack it first",
    rb"%PDF-|\x89PNG|\xff\xd8\xff|GIF8[79]a": "a picture or a PDF, which has no coordinates",
    rb"\x00\x00\x27\x0a": f"a shapefile: {_EXPORT}",
    rb"SQLite format 3\x00": f"a database or a GeoPackage: {_EXPORT}",
    rb"PAR1\x15": "a Parquet file: save its table as CSV",
    rb"(?:[;%].*\n){0,50}M48 *\r?\n": (
        "an Excellon drill file, which is not supported: list each tool's holes as x,y in a table"
    ),
    rb"(?:.*\n){0,50}%FS[LT][AI]X\d": "a Gerber file, which is not supported",
    rb"(?:.*\n){0,50}(?:N\d+ )?G0?[01] ?[XY]-?[\d.]+ ?[XYZ]-?[\d.]": (
        "G-code, which is not supported: list its strokes as x1,y1,x2,y2 in a table"
    ),
    rb"\s*0\s+SECTION\s+2\s": "a DXF drawing, which is not supported: export its points as CSV",
    rb"(?i)(?:<\?xml.*\s*)?(?:<!DOCTYPE html|<html)": "a web page: download the file itself",
    rb"(?s)\s*(?:<[?!].*)?<svg\b": "an SVG drawing, which is not read: list its points in a table",
    rb"version https://git-lfs": "a pointer of Git LFS: fetch the file itself",
}


def refuse_foreign(start: bytes) -> None:
    """`start` is the beginning of the file."""
    for pattern, what in _KNOWN.items():
        if re.match(pattern, start.removeprefix(b"\xef\xbb\xbf")):
            raise InputError(f"this is {what}")
