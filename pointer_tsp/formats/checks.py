"""What every instance must satisfy, whichever format it came in."""

from collections.abc import Callable, Sequence

import numpy as np

from pointer_tsp.problem.arrays import Floats
from pointer_tsp.problem.distances import Metric
from pointer_tsp.problem.instance import MAX_CITIES, MAX_MATRIX_CITIES
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.messages import listed

MAX_COORDINATE = np.float64(1e150)  # beyond this, a squared distance overflows
MAX_DISTANCE = 1e15  # beyond this, float64 cannot add whole numbers exactly
NO_ROAD = 2.0**63  # and above: the largest number of its type, which programs use for infinity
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


def check_points(
    points: Floats, metric: Metric, locate: Locate, numbers: Sequence[int] = (), wkt: bool = False
) -> None:
    """`numbers` are those of the rows, so that all at fault can be named."""
    if metric == Metric.GREAT_CIRCLE:
        valid = (points >= (-90, -180)) & (points <= (90, 360))
        wanted: tuple[str, ...] = ("a latitude from -90 to 90", "a longitude from -180 to 360")
    else:
        limit = MAX_COORDINATE if metric == Metric.EUCLIDEAN else MAX_DISTANCE
        valid = np.abs(points) <= limit
        wanted = (f"a finite number, of size up to {limit:g}",) * points.shape[1]
    if not valid.all():
        row, column = divmod(int(valid.argmin()), points.shape[1])
        more = [numbers[k] for k in np.flatnonzero(~valid.all(axis=1))[1:]] if numbers else []
        also = f". Also at fault: {listed(more, str, 20)}" if more else ""
        shape = "POINT with " if wkt else ""
        raise InputError(f"{locate(row, column)}; wanted {shape}{wanted[column]}{also}")


def clean_matrix(matrix: Floats, locate: Locate) -> None:
    """Zero the diagonal, where files put anything from 0 to infinity, and check the rest."""
    np.fill_diagonal(matrix, 0)
    matrix[matrix >= NO_ROAD] = np.inf
    valid = are_distances(matrix)
    if not valid.all():
        row, column = divmod(int(valid.argmin()), len(matrix))
        raise InputError(f"{locate(row, column)}; {WANTED_DISTANCE}")


def are_distances(values: Floats) -> np.ndarray:
    return (values >= 0) & ((values <= MAX_DISTANCE) | (values >= NO_ROAD))
