"""Sets of instances of any kind of problem, with or without reference tours."""

import logging
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np

from pointer_tsp.formats import npy, pointer_text
from pointer_tsp.formats.checks import MAX_COORDINATE
from pointer_tsp.formats.source import decode, open_binary, start_and_size
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.base import Problem
from pointer_tsp.problem.groups import (
    Group,
    Row,
    as_rows,
    by_size,
    in_row_order,
    sizes_in_row_order,
    tours_in_row_order,
)
from pointer_tsp.problem.registry import PROBLEMS
from pointer_tsp.problems import MATRIX, POINTS
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.files import atomic_write
from pointer_tsp.support.messages import about, quoted

FORMAT_VERSION = 1
MIN_MATRIX = 4  # cities; three columns are more likely to be points in space
# Arrays that make a set another problem, as rl4co, POMO and their followers name them.
CONSTRAINTS = re.compile(
    r"demand|capacit|window|(^|_)tw|service|^durations?$|deadline|due|depot|prize|penalt|vehicle"
    r"|agent|pickup|deliver|haul|limit|max_length|preced|open_route|draft",
    re.IGNORECASE,
)

log = logging.getLogger(__name__)


def read_set(path: Path | str) -> list[Group]:
    """Read a .npy, .npz or Pointer Networks text file: one group for each size, smallest first."""
    path = Path(path)
    with about(path), open_binary(path) as file:
        start, _ = start_and_size(file)
        npy.refuse_pickle(path, start)
        if start.startswith(npy.NPZ_MAGIC):
            groups = _from_archive(file, path)
        elif start.startswith(npy.NPY_MAGIC) or path.suffix.lower() == ".npy":
            groups = [Group.of(*_unnamed(npy.read_npy(file, path)))]
        elif rows := [Row(*row) for row in pointer_text.parse(decode(file.read())[0])]:
            groups = by_size(POINTS, rows)
        else:
            raise InputError("the file holds no instances")
        for group in groups:
            _check_group(group)
    return groups


def check_set_output(path: Path | str, problem: Problem, labelled: bool, mixed: bool) -> None:
    """Refuse an extension whose format cannot hold tours, or mixed sizes, as the set needs."""
    suits = {
        ".npy": problem in (POINTS, MATRIX) and not (labelled or mixed),
        ".npz": labelled or not mixed or not problem.visits_each_once,
        ".txt": problem is POINTS,
    }
    allowed = [suffix for suffix in suits if suits[suffix]]
    if Path(path).suffix.lower() not in allowed:
        kind = f"{problem.plural} of {'mixed sizes' if mixed else 'one size'}"
        kind += " with tours" if labelled else " without tours"
        if not allowed:
            raise InputError(f"{path}: no format holds a set of {kind}; see --labels")
        raise InputError(f"{path}: a set of {kind} is written as {' or '.join(allowed)}")


def write_set(path: Path | str, groups: Sequence[Group]) -> None:
    """Write the instances in the order of their `rows`, in the format that the extension names."""
    path = Path(path)
    problem = groups[0].problem
    labels = [group.tours.astype(np.int32) for group in groups if group.tours is not None]
    labelled = len(labels) == len(groups)
    mixed = len({group.size for group in groups}) > 1
    check_set_output(path, problem, labelled, mixed)
    with atomic_write(path) as file:
        if path.suffix.lower() == ".txt":
            file.writelines(pointer_text.format_line(*row).encode() for row in as_rows(groups))
            return
        points = in_row_order(groups, [group.points for group in groups], 0)
        if path.suffix.lower() == ".npy":
            np.save(file, points)
            return
        arrays: dict[str, Any] = dict(problem.split(points))
        if mixed and problem in (POINTS, MATRIX):
            arrays = {"x": points}
        if mixed and problem.visits_each_once:  # these tours also tell the sizes
            arrays["y"] = in_row_order(groups, labels) + 1
        elif labelled:
            arrays["tours"] = tours_in_row_order(groups, labels)
        if mixed and not problem.visits_each_once:
            arrays["sizes"] = sizes_in_row_order(groups)
        np.savez(file, **arrays, format_version=FORMAT_VERSION)


def as_walk(problem: Problem, size: int, numbers: np.ndarray, row: int) -> Ints:
    """A file's tour, which may skip or repeat cities. City 0 may be missing at its start."""
    numbers = numbers[numbers != -1]
    if not np.isin(numbers, np.arange(size)).all():
        raise InputError(f"tour {row} (from 0) names a city outside 0 to {size - 1}")
    before = np.concatenate([[0], numbers[:-1]])
    moves = numbers[(numbers != 0) | (before != 0)]  # without the waits at city 0
    tour = problem.trimmed(np.concatenate([[0], moves]).astype(np.int64))
    if len(tour) > problem.steps(size):
        raise InputError(f"tour {row} (from 0) has {len(tour)} steps, for {size} cities")
    return problem.padded(size, tour)


def _from_archive(file: IO[bytes], path: Path) -> list[Group]:
    known = {name for problem in PROBLEMS.values() for name in problem.arrays}
    known |= {"tours", "sizes", "x", "y", "format_version"}
    arrays, names = npy.read_npz(file, path, known)
    version = arrays.get("format_version", np.array(FORMAT_VERSION))
    if (version > FORMAT_VERSION).any():
        raise InputError(
            f"found format_version {version.max()}; this release reads up to {FORMAT_VERSION}"
        )
    # The problem that explains the most arrays. Beside costs, points are only for drawing.
    held = [problem for problem in PROBLEMS.values() if arrays.keys() >= set(problem.arrays)]
    problem = max(held, key=lambda one: (len(one.arrays), one is not POINTS), default=None)
    used = {*problem.arrays, "tours"} if problem else {"x", "y"}
    if problem and not problem.visits_each_once:
        used.add("sizes")
    elif problem and problem not in (POINTS, MATRIX) and "y" in arrays:
        used = {*problem.arrays, "y"}
    if not problem and not used <= arrays.keys():
        found = quoted(", ".join(names))
        raise InputError(f"found the arrays {found}; wanted 'locs', 'cost_matrix', or 'x' and 'y'")
    unused = [name for name in names if name not in {*used, "format_version", "locs"}]
    if constraints := list(filter(CONSTRAINTS.search, unused)):
        raise InputError(
            f"it has {', '.join(map(quoted, constraints))}, so it is no plain TSP, and no model "
            "here takes that problem. To evaluate plain tours, save the cities alone"
        )
    if unused:
        log.warning("%s: these arrays are not used: %s", path, ", ".join(map(quoted, unused)))
    if not problem:
        problem, points = _unnamed(arrays["x"])
        return _from_padded(problem, points, _as_labels(arrays["y"], points, "y"))
    try:
        joined = problem.joined([arrays[name] for name in problem.arrays])
    except ValueError:
        raise InputError(f"the shapes of {' and '.join(problem.arrays)} do not agree") from None
    points = _as_points(problem, joined)
    if not problem.visits_each_once:
        return _with_walks(problem, points, arrays)
    if "y" in used:
        return _from_padded(problem, points, _as_labels(arrays["y"], points, "y"))
    tours = _as_labels(arrays["tours"], points, "tours") if "tours" in arrays else None
    if tours is not None and tours.shape[1] > points.shape[1]:
        tours = _without_closing_city(tours)
    return [Group.of(problem, points, tours)]


def _with_walks(problem: Problem, points: Floats, arrays: Mapping[str, np.ndarray]) -> list[Group]:
    """Of a problem whose tours may skip or repeat cities. `sizes` counts each instance's rows."""
    count, most = points.shape[:2]
    sizes = arrays.get("sizes", np.full(count, most))
    if sizes.shape != (count,) or not np.isin(sizes, range(problem.fewest_cities, most + 1)).all():
        raise InputError(f"sizes must be {count} numbers from {problem.fewest_cities} to {most}")
    tours = np.atleast_2d(arrays["tours"]) if "tours" in arrays else None
    if tours is not None and (tours.ndim != 2 or len(tours) != count):
        raise InputError(f"tours: found shape {tours.shape}; wanted ({count}, steps)")
    rows = []
    for row, size in enumerate(sizes.astype(int).tolist()):
        tour = None if tours is None else as_walk(problem, size, tours[row], row)
        rows.append(Row(points[row, :size, : problem.width(size)], tour))
    return by_size(problem, rows)


def _from_padded(problem: Problem, points: Floats, labels: Ints) -> list[Group]:
    """Split zero-padded points by size, which only their zero-padded, 1-based tours can tell."""
    sizes = np.count_nonzero(labels, axis=1)
    last = labels[np.arange(len(labels)), sizes - 1]
    sizes -= (sizes > 1) & (last == labels[:, 0])
    padding = np.arange(points.shape[1]) >= sizes[:, None]
    wrong = (sizes == 0) | (sizes > points.shape[1]) | (points.any(axis=2) & padding).any(axis=1)
    if wrong.any():
        raise InputError(f"row {wrong.argmax()}: y must list each city of x once, counting from 1")
    groups = []
    for size in np.unique(sizes):
        rows = np.flatnonzero(sizes == size)
        some = points[rows, :size, : problem.width(size)]
        groups.append(Group(problem, rows, some, labels[rows, :size] - 1))
    return groups


def _unnamed(array: np.ndarray) -> tuple[Problem, Floats]:
    """Of an array with no name, only its shape can tell the problem."""
    square = MATRIX.fits(array.shape) and array.shape[-1] >= MIN_MATRIX
    problem = MATRIX if square else POINTS
    return problem, _as_points(problem, array)


def _as_points(problem: Problem, array: np.ndarray) -> Floats:
    too_large = problem is MATRIX and array.ndim and array.shape[-1] > MATRIX.most_cities
    if array.ndim not in (2, 3) or not problem.fits(array.shape) or too_large:
        raise InputError(
            f"found shape {array.shape}; wanted (count, n, {problem.row}) or (n, {problem.row}), "
            f"and not empty. Matrices are (count, n, n), of {MIN_MATRIX} to "
            f"{MATRIX.most_cities:,} cities"
        )
    dtype: type[np.floating] = np.float32 if array.dtype == np.float32 else np.float64
    return np.require(array, dtype, ["C", "W", "O"]).reshape(-1, *array.shape[-2:])


def _as_labels(array: np.ndarray, points: Floats, key: str) -> Ints:
    count, size = points.shape[:2]
    labels = np.atleast_2d(array)
    if labels.shape not in ((count, size), (count, size + 1)):
        raise InputError(f"{key}: found shape {array.shape}; wanted {(count, size)}")
    valid = ((labels == np.floor(labels)) & (labels >= 0) & (labels <= size)).all(axis=1)
    if not valid.all():
        raise InputError(f"row {valid.argmin()}: {key} holds a number that is not a city's")
    return labels.astype(np.int64)


def _without_closing_city(tours: Ints) -> Ints:
    closed = tours[:, 0] == tours[:, -1]
    if not closed.all():
        raise InputError(f"row {closed.argmin()}: the tour is longer than the instance")
    return tours[:, :-1]


def _check_group(group: Group) -> None:
    group.problem.check(group.points, group.rows)
    usable = (np.abs(group.points) <= MAX_COORDINATE).all(axis=2)
    if not usable.all():
        row, city = np.argwhere(~usable)[0]
        raise InputError(
            f"row {group.rows[row]}, city {city} (from 0): found "
            f"{group.points[row, city, :4].tolist()}; wanted finite numbers up to "
            f"{MAX_COORDINATE:g}"
        )
    if group.tours is None:
        return
    if not group.problem.visits_each_once:  # then only its constraints say what a tour is
        feasible = group.problem.feasible(group.points, group.tours)
        if not feasible.all():
            row = group.rows[feasible.argmin()]
            raise InputError(f"row {row}: its tour is {group.problem.violation}")
        return
    valid = group.problem.are_tours(group.size, group.tours)
    if not valid.all():
        raise InputError(
            f"row {group.rows[valid.argmin()]}: the tour does not visit every city once "
            "('tours' counts cities from 0, and 'y' from 1)"
        )
