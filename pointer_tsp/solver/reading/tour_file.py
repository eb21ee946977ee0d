"""Reading a tour: TSPLIB's format, every format that is written here, or a plain list of ids."""

import re
import unicodedata
from collections.abc import Container, Iterator
from pathlib import Path
from typing import Any

from pointer_tsp.formats import tsplib
from pointer_tsp.formats.tour_labels import matched_tour
from pointer_tsp.formats.tsplib_syntax import is_tsplib
from pointer_tsp.problem.arrays import Ints
from pointer_tsp.problem.instance import Instance
from pointer_tsp.solver.reading import our_outputs, xml_maps
from pointer_tsp.solver.reading.geojson import properties_of_points
from pointer_tsp.solver.reading.json_input import parse_json
from pointer_tsp.solver.reading.our_outputs import FORMAT_VERSION, ID_HEADING, as_text, id_heading
from pointer_tsp.solver.reading.sheet import HEAD_ROWS, Cells, column, joined
from pointer_tsp.solver.reading.side_files import SideFile, read_side_file, tables_in
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.messages import about, printable

_ALWAYS_UTF8 = (".tour", ".sol", ".json", ".geojson", ".gpx")


def read_tour(path: Path | str, instance: Instance) -> Ints:
    """The row numbers of the cities that a tour file lists; it must list each once."""
    with about(path):
        return parse_tour(open_tour(path, instance), instance)


def open_tour(path: Path | str, instance: Instance) -> SideFile:
    """A table has the encoding of the instance's own."""
    own = Path(path).suffix.lower() not in _ALWAYS_UTF8
    return read_side_file(path, instance.dialect.encoding if own else "")


def parse_tour(file: SideFile, instance: Instance, meaning: str = "") -> Ints:
    """`meaning` is that of `--tour_labels`."""
    size = instance.size
    rows = rows_by_label(instance)
    text = file.text
    if file.sheets:
        text = "\n".join(joined(row.cells, "\t") for row in next(iter(file.sheets.values())))
    if xml_maps.START.match(text):
        readings = [[point[-1].get("name", "") for point in xml_maps.read_map(text).points]]
    elif is_tsplib(text):
        readings = [tsplib.tour_labels(text, size)]
        if our_outputs.counts_from_one(instance):
            rows = {str(row + 1): row for row in range(size)}
    elif re.fullmatch(r"\s*[\[(][-+.e\d\s,]*[\])]\s*", text):  # as Python or NumPy prints it
        readings = [re.findall(r"[-+.e\d]+", text)]
    elif re.match(r'\s*(\{|\[\s*[\d"-])', text):
        readings = [_json_labels(text)]
    else:
        readings = list(_text_readings(text, id_heading(instance)))
    readings = [[plain_label(label, rows) for label in labels] for labels in readings]
    return matched_tour(readings, rows, size, meaning)


def rows_by_label(instance: Instance) -> dict[str, int]:
    """Each id as it is, and as a map or a spreadsheet must have it."""
    rows = {_composed(str(id_)): row for row, id_ in enumerate(instance.ids)}
    in_maps = {printable(label).strip(): row for label, row in rows.items()}
    return in_maps | {as_text(label): row for label, row in rows.items()} | rows


def plain_label(label: str, known: Container[str]) -> str:
    """Without the ".0" that pandas gives a whole number, unless an id has that."""
    label = _composed(label)
    return label if label in known else label.removesuffix(".0")


def _composed(label: str) -> str:
    """One spelling for each accent, whichever system saved the file."""
    return unicodedata.normalize("NFC", label).replace("\r", "\n")


def parse_result(text: str) -> Any:
    """JSON, unless a later version of this program wrote it."""
    document = parse_json(text)
    match document:
        case {"format_version": int(version)} if version > FORMAT_VERSION:
            raise InputError(f"found format_version {version}; wanted up to {FORMAT_VERSION}")
    return document


def _json_labels(text: str) -> list[str]:
    match parse_result(text):
        case {"tour": list(labels)} | list(labels):
            return [str(label) for label in labels]
        case {"features": list(features)}:
            return [point.get("id", "") for point in properties_of_points(features)]
    raise InputError("found no tour: wanted a list of ids, alone or under the key 'tour'")


def _text_readings(text: str, own_heading: str) -> Iterator[list[str]]:
    """Every list that the text may mean: the column of ids; or lines, cells or any column."""
    tables = [[row.cells for row in rows] for rows in tables_in(text)]
    for heading in (ID_HEADING, as_text(own_heading)):
        if headed := [labels for rows in tables for labels in _under(heading, rows)]:
            yield from headed
            return
    lines = [line for line in map(str.strip, text.split("\n")) if line and line[:2] != "# "]
    yield lines
    yield [label.strip() for line in lines for label in re.split(r"->|→", line)]
    for rows in tables:
        rows = [cells for cells in rows if cells[0] != "#" and cells[0][:2] != "# "]
        returns = rows[:1] == rows[-1:]  # if not, the first row may be a header or a count
        for body in (rows,) if returns else (rows, rows[1:]):
            yield [cell for cells in body for cell in cells if cell]
            if len(set(map(len, body))) == 1:
                yield from (column(body, k) for k in range(min(HEAD_ROWS, len(body[0]))))


def _under(heading: str, rows: list[Cells]) -> Iterator[list[str]]:
    """The cells below a heading, if the table has it."""
    for position, cells in enumerate(rows[:HEAD_ROWS]):
        headings = [cell.casefold() for cell in cells]
        if heading.casefold() in headings:
            yield column(rows[position + 1 :], headings.index(heading.casefold()))
            return
