"""An instance given as an array, in Python or in a .npy file."""

from typing import Any

import numpy as np

from pointer_tsp.formats import checks
from pointer_tsp.problem.distances import Metric
from pointer_tsp.problem.instance import Instance
from pointer_tsp.problem.read_report import ReadReport
from pointer_tsp.support.errors import InputError

_WANTED = "wanted points (n, 2) or a matrix (n, n)"


def metric_for(shape: tuple[int, ...], kind: str) -> Metric:
    """What an array of this shape holds. Refuses a wrong shape or size before any data is read."""
    if kind in ("pairs", "strokes"):
        raise InputError(f"--input_kind {kind} applies to tables, not to an array")
    if len(shape) == 3 and shape[0] > 1 and shape[2] == 2:
        raise InputError(f"found shape {shape}; {_WANTED}. Evaluate a set with --test_data")
    if shape and not shape[0]:
        checks.check_size(0)
    if len(shape) == 2 or (len(shape) == 3 and shape[0] == 1):
        rows, columns = shape[-2:]
        if (columns == 2 and kind != "matrix") or (columns == 3 and kind == "points"):
            checks.check_size(rows)
            return Metric.GREAT_CIRCLE if kind == "latlon" else Metric.EUCLIDEAN
        if rows == columns and kind in ("auto", "matrix"):
            checks.check_size(rows, matrix=True)
            return Metric.MATRIX
    wanted = {"auto": _WANTED, "matrix": "wanted (n, n)"}.get(kind, "wanted (n, 2)")
    if kind == "auto" and shape[1:] == (3,):
        wanted += ". For x, y and z, give --input_kind points"
    raise InputError(f"found shape {shape}; {wanted}")


def from_array(source: Any, kind: str, name: str = "") -> Instance:
    try:
        array = np.asarray(source)
    except (ValueError, TypeError):
        raise InputError(f"the rows differ in length; {_WANTED}") from None
    metric = metric_for(array.shape, kind)
    if array.dtype.kind not in "fiuO":
        found = "text" if array.dtype.kind in "US" else f"an array of {array.dtype}"
        raise InputError(f"found {found}; wanted real numbers")
    try:
        data = np.array(array, dtype=np.float64, order="C").reshape(array.shape[-2:])
    except (ValueError, TypeError, OverflowError) as error:
        raise InputError(f"wanted real numbers: {error}") from None
    if np.ma.is_masked(source):
        data[source.mask.reshape(data.shape)] = np.inf if metric == Metric.MATRIX else np.nan
    if array.dtype.kind == "O" and metric == Metric.MATRIX:
        data[np.equal(array, np.array(None)).reshape(data.shape)] = np.inf

    def locate(row: int, column: int) -> str:
        return f"row {row}, column {column} (from 0): found {data[row, column]}"

    if metric == Metric.MATRIX:
        checks.clean_matrix(data, locate)
        notes = checks.mirror_zeros(data) + checks.missing_roads_note(data)
        account = ReadReport("array", "matrix", notes=notes)
    else:
        checks.check_points(data, metric, locate)
        account = ReadReport("array", "latlon" if kind == "latlon" else "points")
    return Instance(metric, data, range(len(data)), name, account=account)
