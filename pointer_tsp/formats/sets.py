"""Sets of instances, as points or as matrices, with or without reference tours."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np

from pointer_tsp.formats import npy, pointer_text
from pointer_tsp.formats.checks import MAX_COORDINATE
from pointer_tsp.formats.source import about, decode, open_binary, quoted, start_and_size
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.instance import MAX_MATRIX_CITIES
from pointer_tsp.problem.tours import are_permutations, is_matrix
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.files import atomic_write

FORMAT_VERSION = 1
MIN_MATRIX = 4  # cities; three columns are more likely to be points in space


@dataclass(frozen=True)
class Group:
    """The instances of a set that have one size."""

    rows: Ints  # (count,) their row numbers in the file, from 0
    points: Floats  # (count, n, 2) or costs (count, n, n), float32 or float64
    tours: Ints | None  # (count, n), cities counted from 0

    def __getitem__(self, part: slice) -> "Group":
        tours = None if self.tours is None else self.tours[part]
        return Group(self.rows[part], self.points[part], tours)


def read_set(path: Path | str) -> list[Group]:
    """Read a .npy, .npz or Pointer Networks text file: one group for each size, smallest first."""
    path = Path(path)
    with about(path), open_binary(path) as file:
        start, size = start_and_size(file)
        npy.refuse_pickle(path, start)
        if start.startswith(npy.NPZ_MAGIC):
            groups = _from_archive(file, path)
        elif start.startswith(npy.NPY_MAGIC) or path.suffix.lower() == ".npy":
            points = _as_points(npy.read_npy(file, size, path, _check_shape))
            groups = [Group(np.arange(len(points)), points, None)]
        else:
            groups = _from_text(decode(file.read()))
        for group in groups:
            _check_group(group)
    return groups


def holds_matrices(path: Path | str) -> bool:
    return is_matrix(read_set(path)[0].points)


def check_set_output(path: Path | str, labelled: bool, mixed: bool, matrices: bool = False) -> None:
    """Refuse an extension whose format cannot hold tours, or mixed sizes, as the set needs."""
    suits = {".npy": not (labelled or mixed), ".npz": labelled or not mixed, ".txt": not matrices}
    allowed = [suffix for suffix in suits if suits[suffix]]
    if Path(path).suffix.lower() not in allowed:
        kind = "mixed sizes" if mixed else "matrices" if matrices else "one size"
        kind += " with tours" if labelled else " without tours"
        raise InputError(f"{path}: a set of {kind} is written as {' or '.join(allowed)}")


def write_set(path: Path | str, groups: Sequence[Group]) -> None:
    """Write the instances in the order of their `rows`, in the format that the extension names."""
    path = Path(path)
    labelled = all(group.tours is not None for group in groups)
    mixed = len({group.points.shape[1] for group in groups}) > 1
    matrices = is_matrix(groups[0].points)
    check_set_output(path, labelled, mixed, matrices)
    points, tours, sizes = _padded(groups)
    with atomic_write(path) as file:
        if path.suffix.lower() == ".npy":
            np.save(file, points)
        elif path.suffix.lower() == ".txt":
            for row, size in enumerate(sizes):
                tour = tours[row, :size] if labelled else None
                file.write(pointer_text.format_line(points[row, :size], tour).encode())
        elif mixed:
            np.savez(file, x=points, y=tours + 1, format_version=FORMAT_VERSION)
        else:
            arrays: dict[str, Any] = {"cost_matrix" if matrices else "locs": points}
            arrays |= {"tours": tours} if labelled else {}
            np.savez(file, **arrays, format_version=FORMAT_VERSION)


def _padded(groups: Sequence[Group]) -> tuple[Floats, Ints, Ints]:
    """All instances in row order: points padded with 0, tours padded with -1, and sizes."""
    rows = np.sort(np.concatenate([group.rows for group in groups]))
    largest = max(group.points.shape[1] for group in groups)
    dtype = np.result_type(*(group.points for group in groups))
    points = np.zeros((len(rows), largest, max(group.points.shape[2] for group in groups)), dtype)
    tours = np.full((len(rows), largest), -1, np.int32)
    sizes = np.zeros(len(rows), np.int64)
    for group in groups:
        positions, size = np.searchsorted(rows, group.rows), group.points.shape[1]
        points[positions, :size, : group.points.shape[2]] = group.points
        sizes[positions] = size
        if group.tours is not None:
            tours[positions, :size] = group.tours
    return points, tours, sizes


def _from_text(text: str) -> list[Group]:
    by_size: dict[int, list[tuple[int, Floats, Ints | None]]] = {}
    for row, (cities, tour) in enumerate(pointer_text.parse(text)):
        by_size.setdefault(len(cities), []).append((row, cities, tour))
    if not by_size:
        raise InputError("the file holds no instances")
    groups = []
    for size in sorted(by_size):
        rows, points, tours = zip(*by_size[size], strict=True)
        labels = None if tours[0] is None else np.stack(tours)
        groups.append(Group(np.array(rows), np.stack(points), labels))
    return groups


def _from_archive(file: IO[bytes], path: Path) -> list[Group]:
    keys = ("locs", "cost_matrix", "tours", "x", "y", "format_version")
    arrays, names = npy.read_npz(file, path, keys)
    version = arrays.get("format_version", np.array(FORMAT_VERSION))
    if (version > FORMAT_VERSION).any():
        raise InputError(
            f"found format_version {version.max()}; this release reads up to {FORMAT_VERSION}"
        )
    if "locs" in arrays or "cost_matrix" in arrays:  # beside costs, points are only for drawing
        points = _as_points(arrays["cost_matrix" if "cost_matrix" in arrays else "locs"])
        tours = _as_labels(arrays["tours"], points, "tours") if "tours" in arrays else None
        if tours is not None and tours.shape[1] > points.shape[1]:
            tours = _without_closing_city(tours)
        return [Group(np.arange(len(points)), points, tours)]
    if "x" in arrays and "y" in arrays:
        points = _as_points(arrays["x"])
        return _from_padded(points, _as_labels(arrays["y"], points, "y"))
    found = quoted(", ".join(names))
    raise InputError(f"found the arrays {found}; wanted 'locs', 'cost_matrix', or 'x' and 'y'")


def _from_padded(points: Floats, labels: Ints) -> list[Group]:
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
        width = size if is_matrix(points) else 2
        groups.append(Group(rows, points[rows, :size, :width], labels[rows, :size] - 1))
    return groups


def _check_shape(shape: npy.Shape) -> None:
    square = len(shape) > 1 and MIN_MATRIX <= shape[-1] == shape[-2] <= MAX_MATRIX_CITIES
    if len(shape) not in (2, 3) or not (shape[-1] == 2 or square) or min(shape) < 1:
        raise InputError(
            f"found shape {shape}; wanted (count, n, 2) or (n, 2), and not empty, or matrices "
            f"(count, n, n) of {MIN_MATRIX} to {MAX_MATRIX_CITIES:,} cities"
        )


def _as_points(array: np.ndarray) -> Floats:
    _check_shape(array.shape)
    dtype: type[np.floating] = np.float32 if array.dtype == np.float32 else np.float64
    return np.require(array, dtype, ["C", "W"]).reshape(-1, *array.shape[-2:])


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
    if is_matrix(group.points):
        cities = np.arange(group.points.shape[1])
        group.points[:, cities, cities] = 0  # no tour uses the diagonal
        if not (sound := (group.points >= 0) & (group.points <= MAX_COORDINATE)).all():
            row, a, b = np.argwhere(~sound)[0]
            raise InputError(
                f"row {group.rows[row]}, from city {a} to {b} (from 0): found "
                f"{group.points[row, a, b]}; wanted a cost from 0 to {MAX_COORDINATE:g}"
            )
    usable = (np.abs(group.points) <= MAX_COORDINATE).all(axis=2)
    if not usable.all():
        row, city = np.argwhere(~usable)[0]
        raise InputError(
            f"row {group.rows[row]}, city {city} (from 0): found "
            f"{group.points[row, city].tolist()}; wanted finite numbers up to {MAX_COORDINATE:g}"
        )
    if group.tours is not None and not (valid := are_permutations(group.tours)).all():
        raise InputError(
            f"row {group.rows[valid.argmin()]}: the tour does not visit every city once "
            "('tours' counts cities from 0, and 'y' from 1)"
        )
