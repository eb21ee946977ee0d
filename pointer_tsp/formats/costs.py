"""The costs of roads: what their zeros and missing entries mean."""

import numpy as np

from pointer_tsp.formats.checks import Locate, clean_matrix
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.instance import Instance
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.messages import listed

_ZEROS_TRIED = 2_000
_MARK = 10  # times the largest cost: a diagonal so high is no similarity
_ROUNDING = 0.2  # of a usual cost: so much may the costs of two stops at one place differ


def from_costs(raw: Instance, zeros: str, locate: Locate) -> Instance:
    """Check an instance's matrix, and settle its zeros in place."""
    matrix = raw.data
    size = raw.size
    notes = []
    if raw.report.format != "TSPLIB" and _are_similarities(matrix):
        raise InputError(
            "the diagonal is each row's largest entry, so these look like similarities, and the "
            "least alike would be put side by side: give distances, with 0 on the diagonal"
        )
    clean_matrix(matrix, locate)
    below = np.tri(size, k=-1, dtype=bool)
    for half in (below, below.T) if size > 2 and zeros != "cost" else ():
        if not matrix[half].any() and np.count_nonzero(matrix) > half.sum() / 2:
            matrix[half] = matrix.T[half]
            notes.append("One triangle of the matrix holds only zeros, so it mirrors the other.")
    free = (matrix == 0) & (below | below.T)
    if zeros == "no_road":
        matrix[free] = np.inf
    elif not zeros and len(rows := _false_zeros(matrix, free)):
        raise InputError(
            f"legs from {listed([raw.ids[row] for row in rows])} cost 0, yet go somewhere else: "
            "give --zeros no_road, or --zeros cost if they are free"
        )
    if count := int(np.isinf(matrix).sum()):
        notes.append(f"There is no road for {count:,} of the {size * (size - 1):,} possible legs.")
    return raw.reporting(notes=(*raw.report.notes, *notes))


def _are_similarities(matrix: Floats) -> bool:
    """A diagonal may also hold a mark for "never", which is all nines or far above the rest."""
    own = matrix.diagonal()
    if len(own) < 3 or not (np.isfinite(own) & (own > 0)).all() or (matrix > own[:, None]).any():
        return False
    lower = np.abs(matrix[matrix < own[:, None]])
    if not len(lower) or (own == 1).all():
        return bool(len(lower))
    all_nines = set(f"{own[0]:.0f}") == {"9"} and own[0] > 9 and (own == own[0]).all()
    return not all_nines and own.min() < _MARK * lower.max()


def _false_zeros(matrix: Floats, free: np.ndarray) -> Ints:
    """The rows with a zero that would be a short cut to a third stop, as none at one place is."""
    legs = np.flatnonzero(free)
    rows = []
    for a, b in zip(*np.divmod(legs[:: 1 + len(legs) // _ZEROS_TRIED], len(matrix)), strict=True):
        direct = np.r_[matrix[a], matrix[:, b]]
        through = np.r_[matrix[b], matrix[:, a]]
        roads = direct[np.isfinite(direct) & (direct > 0)]
        if len(roads) and (direct > through + _ROUNDING * np.median(roads)).any():
            rows.append(a)
    return np.unique(rows)
