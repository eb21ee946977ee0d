"""Reading what the user brings: an instance in any format, a tour, the name of a city."""

import os
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pointer_tsp.formats import array, checks, ids, matrix, npy, table, tsplib
from pointer_tsp.formats.columns import names_coordinates, parse_flag
from pointer_tsp.formats.sheet import HEAD_ROWS, Sheet
from pointer_tsp.formats.source import (
    STANDARD_INPUT,
    about,
    decode,
    open_binary,
    quoted,
    start_and_size,
)
from pointer_tsp.formats.tour_file import parse_tour
from pointer_tsp.formats.tsplib_syntax import is_tsplib
from pointer_tsp.problem.arrays import Ints
from pointer_tsp.problem.instance import MAX_CITIES, Instance
from pointer_tsp.support.errors import InputError

KINDS = ("auto", "points", "latlon", "matrix")
_MAX_NAMES_TO_SUGGEST = 10_000


def read_instance(source: Any, *, columns: str | None = None, kind: str = "auto") -> Instance:
    """Read a file, standard input ("-") or an array. A file's content tells its format."""
    if kind not in KINDS:
        raise InputError(f"--input_kind: found {quoted(kind)}; wanted one of {', '.join(KINDS)}")
    chosen = parse_flag(columns)
    if chosen and kind == "matrix":
        raise InputError("--columns does not apply to --input_kind matrix")
    if not isinstance(source, str | os.PathLike):
        _refuse_columns(chosen, "an array")
        return array.from_array(source, kind)
    path = Path(source)
    piped = str(path) == STANDARD_INPUT
    with about("standard input" if piped else path):
        return _from_file(path, "" if piped else _name_of(path), chosen, kind)


def read_tour(path: Path | str, instance: Instance) -> Ints:
    """The row numbers of the cities that a tour file lists; it must list each once."""
    with about(path), open_binary(Path(path)) as file:
        return parse_tour(decode(file.read()), instance)


def find_city(instance: Instance, name: str | int, flag: str) -> int:
    """The row number of the city with this id or name; `flag` is what asked for it."""
    labels = [str(id_) for id_ in instance.ids]
    if str(name) in labels:
        return labels.index(str(name))
    wanted = ids.loosely(name)
    matches = [row for row, label in enumerate(labels) if ids.loosely(label) == wanted]
    if len(matches) == 1:
        return matches[0]
    named = isinstance(instance.ids[0], str)
    similar = get_close_matches(str(name), labels[:_MAX_NAMES_TO_SUGGEST], n=1) if named else []
    hint = f"ids run from {quoted(labels[0])} to {quoted(labels[-1])}"
    hint = f"did you mean {quoted(similar[0])}?" if similar else hint
    raise InputError(f"--{flag.lstrip('-')}: there is no city {quoted(name)}; {hint}")


def _name_of(path: Path) -> str:
    """The file's name, in which bytes that are not UTF-8 must not spoil an output."""
    return path.stem.encode(errors="replace").decode()


def _from_file(path: Path, name: str, chosen: dict[str, str], kind: str) -> Instance:
    with open_binary(path) as file:
        start, size = start_and_size(file)
        npy.refuse_pickle(path, start)
        if start.startswith(npy.NPY_MAGIC) or path.suffix.lower() == ".npy":
            _refuse_columns(chosen, "an array")
            values = npy.read_npy(file, size, path, lambda shape: array.metric_for(shape, kind))
            return array.from_array(values, kind, name)
        if start.startswith(npy.NPZ_MAGIC):
            raise InputError(
                "this is an archive: save a workbook as CSV, or evaluate a .npz with --test_data"
            )
        text = decode(file.read())
    if is_tsplib(text):
        _refuse_columns(chosen, "a TSPLIB file")
        if kind != "auto":
            raise InputError("--input_kind does not apply to a TSPLIB file, which names its metric")
        return tsplib.read_tsplib(text, name)
    return _from_sheet(Sheet(text), name, chosen, kind)


def _from_sheet(sheet: Sheet, name: str, chosen: dict[str, str], kind: str) -> Instance:
    if sheet.line_count > MAX_CITIES + HEAD_ROWS:  # too many even if some are titles
        checks.check_size(sheet.line_count)
    checks.check_size(len(sheet.head))
    if kind == "matrix":
        layout = matrix.find_layout(sheet)
        if not layout:
            width = max(len(row.cells) for row in sheet.head)
            raise InputError(
                f"found {sheet.line_count} rows of up to {width} cells; wanted a square matrix"
            )
        return matrix.read_matrix(sheet, layout, name)
    if kind == "auto" and not chosen and (layout := matrix.find_layout(sheet)):
        headed = names_coordinates(layout.top, chosen) and set(layout.top) != set(layout.side)
        if not headed and matrix.is_evident(sheet, layout):
            return matrix.read_matrix(sheet, layout, name)
    return table.read_table(sheet, name, chosen, kind)


def _refuse_columns(chosen: dict[str, str], what: str) -> None:
    if chosen:
        raise InputError(f"--columns applies to tables, not to {what}")
