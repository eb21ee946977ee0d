"""What every instance must satisfy, whichever format it came in."""

from collections.abc import Callable

import numpy as np

from pointer_tsp.problem.arrays import Floats
from pointer_tsp.problem.distances import Metric
from pointer_tsp.problem.instance import MAX_CITIES, MAX_MATRIX_CITIES
from pointer_tsp.support.errors import InputError

MAX_COORDINATE = np.float64(1e150)  # beyond this, a squared distance overflows
MAX_DISTANCE = 1e15  # beyond this, float64 cannot add whole numbers exactly
WANTED_DISTANCE = f"wanted a distance from 0 to {MAX_DISTANCE:g}, or inf where there is no road"

# Says where an entry (row, column) of an array stands in the user's input, and what is there.
Locate = Callable[[int, int], str]


def check_size(size: int, matrix: bool = False) -> None:
    limit = MAX_MATRIX_CITIES if matrix else MAX_CITIES
    if size < 1:
        raise InputError("there are no cities")
    if size > limit:
        kind = "in a matrix" if matrix else "with coordinates"
        raise InputError(f"found {size:,} cities; the limit is {limit:,} {kind}")


def check_points(points: Floats, metric: Metric, locate: Locate) -> None:
    if metric == Metric.GREAT_CIRCLE:
        valid = (points >= (-90, -180)) & (points <= (90, 360))
        wanted: tuple[str, ...] = ("a latitude from -90 to 90", "a longitude from -180 to 360")
    else:
        limit = MAX_COORDINATE if metric == Metric.EUCLIDEAN else MAX_DISTANCE
        valid = np.abs(points) <= limit
        wanted = (f"a finite number, of size up to {limit:g}",) * points.shape[1]
    if not valid.all():
        row, column = divmod(int(valid.argmin()), points.shape[1])
        raise InputError(f"{locate(row, column)}; wanted {wanted[column]}")


def clean_matrix(matrix: Floats, locate: Locate) -> None:
    """Zero the diagonal, where files put anything from 0 to infinity, and check the rest."""
    np.fill_diagonal(matrix, 0)
    valid = are_distances(matrix)
    if not valid.all():
        row, column = divmod(int(valid.argmin()), len(matrix))
        raise InputError(f"{locate(row, column)}; {WANTED_DISTANCE}")


def are_distances(values: Floats) -> np.ndarray:
    return (values >= 0) & ((values <= MAX_DISTANCE) | (values == np.inf))


def mirror_zeros(matrix: Floats) -> tuple[str, ...]:
    """Complete a matrix in which zeros fill the triangle that was left out, and say so."""
    if len(matrix) < 3 or (matrix[0, 1:].any() and matrix[1:, 0].any()):
        return ()
    below = np.tri(len(matrix), k=-1, dtype=bool)
    for half in (below, below.T):
        if not matrix[half].any() and np.count_nonzero(matrix) > half.sum() / 2:
            matrix[half] = matrix.T[half]
            return ("One triangle of the matrix holds only zeros, so it mirrors the other.",)
    return ()


def missing_roads_note(matrix: Floats) -> tuple[str, ...]:
    count, size = int(np.isinf(matrix).sum()), len(matrix)
    if not count:
        return ()
    return (f"There is no road for {count:,} of the {size * (size - 1):,} possible legs.",)
