"""Narrowing each fragment's window to the times that the other fragments leave it.

If another fragment cannot come after this one, it comes before. This one then cannot start until
the vehicle could be here from there. The same holds the other way round for its latest start. A
narrower window may put further pairs in order, so the bounds spread along the tour.

A tour is in time with the narrowed windows just when it is in time with the given ones.
"""

import numpy as np

from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.windows import TOLERANCE
from pointer_tsp.problems.windows.table import (
    CLOSES,
    IS_DEPOT,
    LASTS,
    NEVER,
    OPENS,
    Timing,
    store,
    timing_at,
)
from pointer_tsp.support.kernels import inner_loop, kernel

SWEEPS = 4  # at most, through the day forwards and backwards in turn


@kernel
def narrowed(table: Floats, mate: Ints, distances: Floats) -> Floats:
    """A copy of the table with narrower windows, and without the ways that have no time left.

    If that leaves a fragment no way, the tour will be late. The bounds then mean nothing, and the
    copy is unchanged.
    """
    result = table.copy()
    ends = np.argsort(table[:, OPENS] + table[:, CLOSES])
    for sweep in range(SWEEPS):
        changed = False
        for head in ends[:: -1 if sweep % 2 else 1]:
            if result[head, IS_DEPOT] or result[head, OPENS] == NEVER:
                continue
            timing, possible = _time_left_for(result, mate, distances, head)
            if possible and timing == timing_at(result, head):
                continue
            store(result, head, timing, possible)
            changed = True
            if result[head, OPENS] == result[mate[head], OPENS] == NEVER:
                return table.copy()
        if not changed:
            break
    return result


@inner_loop
def _time_left_for(table: Floats, mate: Ints, distances: Floats, head: int) -> tuple[Timing, bool]:
    """The narrowed timing of the fragment entered at `head`, and whether that way is possible."""
    opens, closes, lasts = timing_at(table, head)
    tail = mate[head]
    for end in range(len(mate)):
        other = mate[end]
        if other < end or head in (end, other):
            continue
        earliest = NEVER  # when this fragment can be reached, if that one comes before it
        latest = -NEVER  # when this fragment must start, if that one comes after it
        for enter, leave in ((end, other), (other, end)):
            arrives = table[enter, OPENS] + table[enter, LASTS] + distances[head, leave]
            earliest = min(earliest, arrives)
            latest = max(latest, table[enter, CLOSES] - distances[tail, enter] - lasts)

        # The depot comes both before and after every fragment.
        comes_before = table[end, IS_DEPOT] > 0 or latest < opens - TOLERANCE
        comes_after = table[end, IS_DEPOT] > 0 or earliest > closes + TOLERANCE
        if comes_before and earliest > closes + TOLERANCE:
            return (opens, closes, lasts), False
        if comes_after and latest < opens - TOLERANCE:
            return (opens, closes, lasts), False
        if comes_before:
            opens = max(opens, earliest)
        if comes_after:
            closes = min(closes, latest)
    return (opens, closes, lasts), True
