"""Joining two fragments in constant time, and whether a tour in time may still follow.

A fragment can be driven either way, until its windows rule one way out. So each open end has a row
in a table: its place, the timing of its fragment if that is entered there, and whether the fragment
holds the depot. A way that is ruled out opens after everything and closes before.

The mask asks that the join is in time, and that each other fragment can still come before or after.
That is necessary and not sufficient, so a tour can end late.
"""

import numpy as np

from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.partial_tour import NONE
from pointer_tsp.problem.windows import TOLERANCE
from pointer_tsp.support.kernels import inner_loop, kernel

OPENS, CLOSES, LASTS, IS_DEPOT = range(2, 6)  # the columns after x and y
NEVER = 1e15

Timing = tuple[float, float, float]


@kernel(inline="always")
def joined(table: Floats, first: int, second: int, leg: float) -> tuple[Timing, float]:
    """Of the fragments entered at these ends, in turn; and the time to spare at the join."""
    opens, closes, lasts = table[first, OPENS], table[first, CLOSES], table[first, LASTS]
    spare = table[second, CLOSES] - (opens + lasts + leg)
    reach = lasts + leg + min(spare, 0.0)  # a late vehicle goes on as if it were in time
    if table[first, IS_DEPOT]:
        leaves = max(opens + reach, table[second, OPENS]) + table[second, LASTS]
        return (leaves, closes, 0.0), spare
    closes = min(closes, table[second, CLOSES] - reach)
    if table[second, IS_DEPOT]:
        return (table[second, OPENS], closes, 0.0), spare
    return (max(opens, table[second, OPENS] - reach), closes, reach + table[second, LASTS]), spare


@inner_loop
def slack_of(
    table: Floats,
    mate: Ints,
    distances: Floats,
    timing: Timing,
    head: int,
    tail: int,
    floor: float,
) -> tuple[float, int, int]:
    """Of a fragment from `head` to `tail`: the least time to spare against any other, and how many
    of those must come before it, and after. It gives up once the slack is below the `floor`.
    """
    opens, closes, lasts = timing
    is_depot = table[head, IS_DEPOT] + table[tail, IS_DEPOT] > 0
    slack, before, after, alone = NEVER, 0, 0, True
    for end in range(len(mate)):
        other = mate[end]
        if other < end or end == head or end == tail or other == head or other == tail:  # noqa: SIM109
            continue
        sooner = later = both = -NEVER
        for side in range(1 + (other != end)):
            enter, leave = (other, end) if side else (end, other)
            ahead = closes - table[enter, OPENS] - table[enter, LASTS] - distances[head, leave]
            behind = table[enter, CLOSES] - opens - lasts - distances[tail, enter]
            sooner, later, both = (
                max(sooner, ahead),
                max(later, behind),
                max(both, min(ahead, behind)),
            )
        slack = min(slack, both if is_depot or table[end, IS_DEPOT] else max(sooner, later))
        before, after, alone = before + (later < 0), after + (sooner < 0), False
        if slack < floor:
            break
    return closes - opens - distances[tail, head] if alone else slack, before, after


@inner_loop
def join_slack(
    table: Floats, mate: Ints, distances: Floats, a: int, b: int, floor: float
) -> tuple[float, int, int]:
    """`slack_of` the fragment that driving from the end `a` to the end `b` makes."""
    timing, spare = joined(table, mate[a], b, distances[a, b])
    if spare < max(floor, -NEVER / 2):
        return spare, 0, 0
    slack, before, after = slack_of(table, mate, distances, timing, mate[a], mate[b], floor)
    return min(spare, slack), before, after


@inner_loop
def store(table: Floats, end: int, timing: Timing, possible: bool) -> None:
    opens, closes, lasts = timing if possible else (NEVER, -NEVER, 0.0)
    table[end, OPENS], table[end, CLOSES], table[end, LASTS] = opens, closes, lasts


@kernel
def join_in_turn(table: Floats, mate: Ints, distances: Floats, edges: Ints) -> np.ndarray:
    """Join the ends of each edge that the mask allows, and of the first in any case. Says which.

    The `table` and the `mate`s change in place.
    """
    added, first = np.zeros(len(edges), np.bool_), True
    for k in range(len(edges)):
        a, b = edges[k, 0], edges[k, 1]
        far_a, far_b = mate[a], mate[b]
        if NONE in (far_a, far_b) or b in (a, far_a):
            continue
        floor = -np.inf if first else -TOLERANCE
        forwards = join_slack(table, mate, distances, a, b, floor)[0]
        backwards = join_slack(table, mate, distances, b, a, floor)[0]
        if max(forwards, backwards) < floor:
            continue
        enough = min(-TOLERANCE, max(forwards, backwards))
        one_way = joined(table, far_a, b, distances[a, b])[0]
        other_way = joined(table, far_b, a, distances[a, b])[0]
        store(table, far_a, one_way, forwards >= enough)
        store(table, far_b, other_way, backwards >= enough)
        table[far_a, IS_DEPOT] = table[far_b, IS_DEPOT] = max(
            table[a, IS_DEPOT], table[b, IS_DEPOT]
        )
        mate[a] = mate[b] = NONE
        mate[far_a], mate[far_b] = far_b, far_a
        added[k], first = True, False
    return added
