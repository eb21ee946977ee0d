"""Writing a solution in the format that a file's extension names."""

import os
from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path

from pointer_tsp.formats.geojson import format_geojson
from pointer_tsp.formats.gpx import format_gpx
from pointer_tsp.formats.itinerary import format_itinerary
from pointer_tsp.formats.json_result import format_json
from pointer_tsp.formats.source import about
from pointer_tsp.formats.tsplib import format_tour
from pointer_tsp.problem.instance import Instance
from pointer_tsp.problem.solution import Solution
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.files import atomic_write

_FORMATS: dict[str, Callable[[Solution], str]] = {
    ".tour": format_tour,
    ".csv": partial(format_itinerary, separator=","),
    ".tsv": partial(format_itinerary, separator="\t"),
    ".json": format_json,
    ".geojson": format_geojson,
    ".gpx": format_gpx,
}


def check_output(path: Path | str, instance: Instance, inputs: Sequence[Path]) -> None:
    """Refuse, before the search begins, what `write_solution` could not or must not write."""
    _check_format(Path(path), instance)
    check_writable(path, inputs)


def write_solution(path: Path | str, solution: Solution) -> None:
    path = Path(path)
    _check_format(path, solution.instance)
    content = _FORMATS[path.suffix.lower()](solution).encode()
    with atomic_write(path) as file:
        file.write(content)


def check_writable(path: Path | str, inputs: Sequence[Path]) -> None:
    """Refuse a folder, a place that cannot be written to, and any of the `inputs` by any name."""
    with about(path):
        target = Path(os.path.realpath(path))
        if target.is_symlink():
            raise InputError("this link leads back to itself")
        if target.exists():
            if not target.is_file():
                raise InputError(f"this is {'a folder' if target.is_dir() else 'not a plain file'}")
            if any(Path(source).exists() and target.samefile(source) for source in inputs):
                raise InputError("this is an input, and an output never replaces one")
            if not os.access(target, os.W_OK):
                raise InputError("the file is read-only")
        folder = next(parent for parent in target.parents if parent.exists())
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder")
        if not os.access(folder, os.W_OK | os.X_OK):
            raise InputError(f"cannot write in {folder}")


def check_extension(path: Path, known: Collection[str]) -> None:
    if path.suffix.lower() not in known:
        raise InputError(f"{path}: the extension sets the format; use one of {', '.join(known)}")


def _check_format(path: Path, instance: Instance) -> None:
    check_extension(path, _FORMATS)
    if path.suffix.lower() == ".tour" and instance.strokes:
        raise InputError(f"{path}: a .tour file cannot hold the strokes' directions; use .csv")
    if path.suffix.lower() in (".geojson", ".gpx") and instance.places is None:
        raise InputError(
            f"{path}: a map needs latitudes and longitudes; "
            "if the coordinates are such, give --input_kind latlon"
        )
