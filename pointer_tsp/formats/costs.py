"""The costs of roads: which to shorten, and what their zeros and missing entries mean."""

from collections.abc import Sequence

import numpy as np

from pointer_tsp.formats.checks import Locate, clean_matrix
from pointer_tsp.formats.headings import named
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.instance import Instance
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.messages import listed, quoted

_ZEROS_TRIED = 2_000
_ROUNDING = 0.2  # of a usual cost: so much may the costs of two stops at one place differ


def choose_cost(costs: Sequence[str], wanted: str, warnings: list[str]) -> str:
    """The cost that `--cost` names, even loosely; without the flag, the only one or the time."""
    if wanted:
        role = next((role for role in ("duration", "distance") if named([wanted], role, False)), "")
        for matches in (
            [cost for cost in costs if cost.casefold() == wanted.casefold()],
            [cost for cost in costs if wanted.casefold() in cost.casefold()],
            [costs[k] for k in named(costs, role)] if role else [],
        ):
            if len(matches) == 1:
                return matches[0]
        raise InputError(f"--cost: no single cost is {quoted(wanted)}; found {listed(costs)}")
    if len(costs) == 1:
        return costs[0]
    if len(times := named(costs, "duration")) != 1:
        raise InputError(f"found the costs {listed(costs)}: choose one with --cost")
    warnings.append(
        f"found the costs {listed(costs)}, and took {quoted(costs[times[0]])}; choose with --cost"
    )
    return costs[times[0]]


def from_costs(raw: Instance, zeros: str, locate: Locate) -> Instance:
    """Check an instance's matrix, and settle its zeros in place."""
    matrix, size, notes = raw.data, raw.size, []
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
        which = f"legs from {listed([raw.ids[row] for row in rows])} cost 0, yet go somewhere else"
        # A program's array has infinity for no road, so there a few zeros are meant.
        if raw.report.format != "array" or free.sum() >= 2 * size:
            raise InputError(f"{which}: give --zeros no_road, or --zeros cost if they are free")
        notes.append(f"Some {which}. If they have no road, give --zeros no_road.")
    if count := int(np.isinf(matrix).sum()):
        notes.append(f"There is no road for {count:,} of the {size * (size - 1):,} possible legs.")
    return raw.reporting(notes=(*raw.report.notes, *notes))


def _false_zeros(matrix: Floats, free: np.ndarray) -> Ints:
    """The rows with a zero that would be a short cut to a third stop, as none at one place is."""
    legs = np.flatnonzero(free)
    rows = []
    for a, b in zip(*np.divmod(legs[:: 1 + len(legs) // _ZEROS_TRIED], len(matrix)), strict=True):
        direct, through = np.r_[matrix[a], matrix[:, b]], np.r_[matrix[b], matrix[:, a]]
        roads = direct[np.isfinite(direct) & (direct > 0)]
        if len(roads) and (direct > through + _ROUNDING * np.median(roads)).any():
            rows.append(a)
    return np.unique(rows)
