"""Whether a tour in time may still follow, once two fragments are joined.

The mask asks three things: that the join is in time, that each other fragment can still come before
or after the new one, and that the new one fits in together with its closest rivals (rivals.py).
Each step first narrows the windows that these tests use (narrowing.py).

Every tour in time passes all three. They are not sufficient, so a tour can still end late.
"""

import numpy as np

from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.partial_tour import NONE
from pointer_tsp.problem.windows import TOLERANCE
from pointer_tsp.problems.windows.rivals import (
    Workspace,
    fits_with_rivals,
    forget_rivals,
    new_workspace,
    note_rival,
)
from pointer_tsp.problems.windows.table import (
    CLOSES,
    IS_DEPOT,
    LASTS,
    NEVER,
    OPENS,
    Timing,
    joined,
    store,
)
from pointer_tsp.support.kernels import inner_loop, kernel

# The slack of a fragment that fits with each rival but not with all: late, by an unknown amount.
JUST_LATE = -2 * TOLERANCE


@inner_loop
def slack_of(
    table: Floats,
    mate: Ints,
    distances: Floats,
    timing: Timing,
    head: int,
    tail: int,
    floor: float,
    workspace: Workspace,
) -> tuple[float, int, int]:
    """Of a fragment from `head` to `tail`: the least time to spare against any other, and how many
    of those must come before it, and after. It gives up once the slack is below the `floor`.
    """
    opens, closes, lasts = timing
    is_depot = table[head, IS_DEPOT] + table[tail, IS_DEPOT] > 0
    depot = NONE  # an end of the depot's fragment, if that is another one
    slack = NEVER
    before = after = 0
    alone = True
    forget_rivals(workspace.rivals)
    for end in range(len(mate)):
        other = mate[end]
        if other < end or end == head or end == tail or other == head or other == tail:  # noqa: SIM109
            continue
        # The time to spare if the other comes sooner, or later, or both, as round the depot.
        sooner = later = both = -NEVER
        for side in range(1 if other == end else 2):
            enter, leave = (other, end) if side else (end, other)
            ahead = closes - table[enter, OPENS] - table[enter, LASTS] - distances[head, leave]
            behind = table[enter, CLOSES] - opens - lasts - distances[tail, enter]
            sooner = max(sooner, ahead)
            later = max(later, behind)
            both = max(both, min(ahead, behind))
        spare = both if is_depot or table[end, IS_DEPOT] else max(sooner, later)
        if table[end, IS_DEPOT]:
            depot = end
        else:
            note_rival(workspace.rivals, end, spare)
        slack = min(slack, spare)
        before += later < 0
        after += sooner < 0
        alone = False
        if slack < floor:
            break
    if alone:
        return closes - opens - distances[tail, head], 0, 0
    if slack < -TOLERANCE:
        return slack, before, after
    fits = fits_with_rivals(table, mate, distances, timing, head, tail, depot, workspace)
    return slack if fits else JUST_LATE, before, after


@inner_loop
def join_slack(
    table: Floats, mate: Ints, distances: Floats, a: int, b: int, floor: float, workspace: Workspace
) -> tuple[float, int, int]:
    """`slack_of` the fragment that driving from the end `a` to the end `b` makes."""
    timing, spare = joined(table, mate[a], b, distances[a, b])
    if spare < max(floor, -NEVER / 2):
        return spare, 0, 0
    slack, before, after = slack_of(
        table, mate, distances, timing, mate[a], mate[b], floor, workspace
    )
    return min(spare, slack), before, after


@kernel
def join_in_turn(table: Floats, mate: Ints, distances: Floats, edges: Ints) -> np.ndarray:
    """Join the ends of each edge that the mask allows, and of the first in any case. Says which.

    The `table` and the `mate`s change in place.
    """
    added = np.zeros(len(edges), np.bool_)
    first = True
    workspace = new_workspace()
    for k in range(len(edges)):
        a, b = edges[k, 0], edges[k, 1]
        far_a, far_b = mate[a], mate[b]
        if NONE in (far_a, far_b) or b in (a, far_a):
            continue
        floor = -np.inf if first else -TOLERANCE
        forwards = join_slack(table, mate, distances, a, b, floor, workspace)[0]
        backwards = join_slack(table, mate, distances, b, a, floor, workspace)[0]
        if max(forwards, backwards) < floor:
            continue
        enough = min(-TOLERANCE, max(forwards, backwards))
        one_way = joined(table, far_a, b, distances[a, b])[0]
        other_way = joined(table, far_b, a, distances[a, b])[0]
        store(table, far_a, one_way, forwards >= enough)
        store(table, far_b, other_way, backwards >= enough)
        holds_depot = max(table[a, IS_DEPOT], table[b, IS_DEPOT])
        table[far_a, IS_DEPOT] = table[far_b, IS_DEPOT] = holds_depot
        mate[a] = mate[b] = NONE
        mate[far_a] = far_b
        mate[far_b] = far_a
        added[k] = True
        first = False
    return added
