"""Reading what the user brings: an instance in any format, a tour, the name of a city."""

import os
import zipfile
import zlib
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import IO, Any

from pointer_tsp.formats import array, ids, npy, tsplib, wkt
from pointer_tsp.formats.columns import parse_flag
from pointer_tsp.formats.foreign import refuse_foreign
from pointer_tsp.formats.gpx import read_gpx
from pointer_tsp.formats.json_input import is_json, read_json
from pointer_tsp.formats.kml import read_kml
from pointer_tsp.formats.map_points import from_map_points
from pointer_tsp.formats.oversize import refuse_oversize
from pointer_tsp.formats.sheet import Sheet
from pointer_tsp.formats.source import (
    STANDARD_INPUT,
    about,
    check_bytes,
    decode,
    listed,
    open_binary,
    quoted,
    start_and_size,
)
from pointer_tsp.formats.tabular import read_sheet
from pointer_tsp.formats.tour_file import parse_tour
from pointer_tsp.formats.tsplib_syntax import is_tsplib
from pointer_tsp.formats.workbook import read_workbook
from pointer_tsp.formats.xml_input import is_xml, parse_xml
from pointer_tsp.problem.arrays import Ints
from pointer_tsp.problem.distances import Metric
from pointer_tsp.problem.instance import Instance
from pointer_tsp.support.errors import InputError

KINDS = ("auto", "points", "latlon", "matrix", "pairs", "strokes")
METRICS = ("euclidean", "manhattan", "chebyshev")
_MAX_NAMES_TO_SUGGEST = 10_000
_START_BYTES = 4096  # enough to tell a format


def read_instance(
    source: Any,
    *,
    columns: str | None = None,
    kind: str = "auto",
    cost: str = "",
    metric: str = "",
    sheet: str = "",
) -> Instance:
    """Read a file, standard input ("-") or an array. A file's content tells its format.

    The result's `account` says how it was read. An option that does not apply to it is refused.
    """
    for flag, value, known in (("input_kind", kind, KINDS), ("metric", metric, ("", *METRICS))):
        if value not in known:
            wanted = ", ".join(filter(None, known))
            raise InputError(f"--{flag}: found {quoted(value)}; wanted one of {wanted}")
    chosen = parse_flag(columns)
    if chosen and kind == "matrix":
        raise InputError("--columns does not apply to --input_kind matrix")
    if not isinstance(source, str | os.PathLike):
        _refuse_columns(chosen, "an array")
        return _with_options(array.from_array(source, kind), cost, metric, sheet)
    path = Path(source)
    piped = str(path) == STANDARD_INPUT
    with about("standard input" if piped else path), open_binary(path) as file:
        name = "" if piped else _name_of(path)
        instance = _from_file(file, path, name, chosen, kind, cost, sheet)
        return _with_options(instance, cost, metric, sheet)


def read_tour(path: Path | str, instance: Instance) -> Ints:
    """The row numbers of the cities that a tour file lists; it must list each once."""
    if instance.strokes:
        raise InputError("--tour does not apply to pen strokes, as a list lacks their directions")
    with about(path), open_binary(Path(path)) as file:
        check_bytes(start_and_size(file)[1])
        return parse_tour(decode(file.read()), instance)


def find_city(instance: Instance, name: str | int, flag: str) -> int:
    """The row number of the city with this id, or else this name; `flag` is what asked for it."""
    flag = f"--{flag.lstrip('-')}"
    labels = [str(id_) for id_ in instance.ids]
    for spelling in (str, ids.loosely):
        for column in (labels, *instance.aliases):
            wanted = spelling(name)
            matches = [row for row, label in enumerate(column) if spelling(label) == wanted]
            if len(matches) == 1:
                return matches[0]
            if matches:
                which = listed([labels[row] for row in matches])
                raise InputError(f"{flag}: several cities are {quoted(name)}; choose among {which}")
    columns = (labels, *instance.aliases) if isinstance(instance.ids[0], str) else instance.aliases
    names = [label for column in columns for label in column[:_MAX_NAMES_TO_SUGGEST]]
    hint = f"ids run from {quoted(labels[0])} to {quoted(labels[-1])}"
    if similar := get_close_matches(str(name), names, n=1):
        hint = f"did you mean {quoted(similar[0])}?"
    raise InputError(f"{flag}: there is no city {quoted(name)}; {hint}")


def _name_of(path: Path) -> str:
    """The file's name, in which bytes that are not UTF-8 must not spoil an output."""
    return path.stem.encode(errors="replace").decode()


def _from_file(
    file: IO[bytes], path: Path, name: str, chosen: dict[str, str], kind: str, cost: str, sheet: str
) -> Instance:
    start, size = start_and_size(file, _START_BYTES)
    npy.refuse_pickle(path, start)
    if start.startswith(npy.NPY_MAGIC) or path.suffix.lower() == ".npy":
        _refuse_columns(chosen, "an array")
        values = npy.read_npy(file, path)
        return array.from_array(values, kind, name)
    check_bytes(size)
    if start.startswith(npy.NPZ_MAGIC):
        if (kml := _kml_in_archive(file)) is None:
            return read_workbook(file, name, chosen, kind, cost, sheet)
        return _from_xml(kml, name, chosen, kind)
    refuse_foreign(start)
    refuse_oversize(file, size, chosen, kind)
    if is_xml(start):
        return _from_xml(file.read(), name, chosen, kind)
    text = decode(file.read())
    if is_json(text):
        return read_json(text, name, chosen, kind, cost)
    if not is_tsplib(text):
        return read_sheet(Sheet(wkt.as_lines(text)), name, chosen, kind, cost)
    _refuse_columns(chosen, "a TSPLIB file")
    if kind != "auto":
        raise InputError("--input_kind does not apply to a TSPLIB file, which names its metric")
    return tsplib.read_tsplib(text, name)


def _kml_in_archive(file: IO[bytes]) -> bytes | None:
    """The content of a KMZ file, or None for a workbook. Any other archive is refused."""
    try:
        with zipfile.ZipFile(file) as archive:
            members = archive.namelist()
            check_bytes(sum(member.file_size for member in archive.infolist()))
            if "xl/workbook.xml" in members:
                return None
            if len(maps := [member for member in members if member.endswith(".kml")]) == 1:
                return archive.read(maps[0])
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
        raise InputError("the workbook or archive is cut off or damaged") from None
    if any(member.endswith(".npy") for member in members):
        raise InputError("this is an archive of arrays: evaluate a .npz with --test_data")
    if any(m in ("content.xml", "xl/workbook.bin") or m.endswith(".iwa") for m in members):
        raise InputError("this kind of workbook is not supported: save it as .xlsx or CSV")
    raise InputError("this is an archive: unpack it first")


def _from_xml(content: bytes, name: str, chosen: dict[str, str], kind: str) -> Instance:
    root = parse_xml(content)
    if root.tag not in ("gpx", "kml"):
        raise InputError(f"found XML with the root {quoted(root.tag)}; wanted GPX or KML")
    return from_map_points((read_gpx if root.tag == "gpx" else read_kml)(root), name, chosen, kind)


def _with_options(instance: Instance, cost: str, metric: str, sheet: str) -> Instance:
    report = instance.account
    assert report
    if sheet and report.sheet is None:
        raise InputError("--sheet applies only to a workbook")
    if cost and "cost" not in report.columns:
        raise InputError("--cost applies only to a table of pairs, or a routing server's reply")
    if not metric:
        return instance
    if instance.metric != Metric.EUCLIDEAN:
        reason = "distances" if instance.metric == Metric.MATRIX else "its own metric"
        if instance.metric == Metric.GREAT_CIRCLE:
            reason = "places on the globe; --input_kind points reads them as a plane"
        raise InputError(
            f"--metric applies to points in a plane or in space, but this has {reason}"
        )
    return replace(instance, metric=Metric[metric.upper()])


def _refuse_columns(chosen: dict[str, str], what: str) -> None:
    if chosen:
        raise InputError(f"--columns applies to tables, not to {what}")
