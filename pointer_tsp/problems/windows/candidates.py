"""The edges that a step offers with time windows: the nearest that the mask allows."""

from typing import NamedTuple

import numpy as np

from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.windows import TOLERANCE
from pointer_tsp.problems.windows.mask import join_slack
from pointer_tsp.problems.windows.rivals import Workspace, new_workspace
from pointer_tsp.problems.windows.table import NEVER, OPENS
from pointer_tsp.support.kernels import inner_loop, kernel

CANDIDATES = 6  # the nearest that the mask allows, for each end
EACH_WAY = 2  # among which so many may come before it, and so many after, if there are such
MOST_CANDIDATES = CANDIDATES + 2 * EACH_WAY  # also the rank of an end that is no candidate
DISTANCE_WEIGHT = 0.3  # against lateness, for an end whose joins are all late


class Candidates(NamedTuple):
    ends: Ints  # (E, 2), in the direction that has more slack
    slacks: Floats  # (E,)
    slacks_backwards: Floats  # (E,)
    ordered: Floats  # (E,) how many other fragments must come before or after the joined one
    ranks: Ints  # (M, M) each end's rank among the candidates of the row's end


class _Joins(NamedTuple):
    """What the mask says of driving from the row's end to the column's."""

    slacks: Floats  # NaN until it is asked
    ordered: Floats


@kernel
def candidates(table: Floats, mate: Ints, distances: Floats, nearest: Ints) -> Candidates:
    """`nearest` (M, M) lists all ends by their distance from the row's end."""
    size = len(mate)
    joins = _Joins(np.full((size, size), np.nan), np.full((size, size), np.nan))
    ranks = np.full((size, size), MOST_CANDIDATES, np.int64)
    workspace = new_workspace()
    for a in range(size):
        if not _rank_nearest(table, mate, distances, a, nearest[a], joins, ranks, workspace):
            _rank_least_late(table, mate, distances, a, joins, ranks, workspace)
    return _edges_of(ranks, joins)


@inner_loop
def _rank_nearest(
    table: Floats, mate: Ints, distances: Floats, a: int, nearest: Ints,
    joins: _Joins, ranks: Ints, workspace: Workspace,
) -> int:  # fmt: skip
    """Fill a's row of `ranks`, and count its candidates."""
    found = 0
    # A way that is ruled out needs no candidates.
    before = EACH_WAY if table[a, OPENS] == NEVER else 0
    after = EACH_WAY if table[mate[a], OPENS] == NEVER else 0
    for b in nearest:
        if found >= CANDIDATES and min(before, after) >= EACH_WAY:
            break
        if b in (a, mate[a]):
            continue
        for source, target in ((a, b), (b, a)):
            if np.isnan(joins.slacks[source, target]):
                slack, earlier, later = join_slack(
                    table, mate, distances, source, target, -TOLERANCE, workspace
                )
                joins.slacks[source, target] = slack
                joins.ordered[source, target] = earlier + later
        follows = joins.slacks[a, b] >= -TOLERANCE
        precedes = joins.slacks[b, a] >= -TOLERANCE
        wanted = (follows and after < EACH_WAY) or (precedes and before < EACH_WAY)
        if wanted or ((follows or precedes) and found < CANDIDATES):
            ranks[a, b] = found
            found += 1
            before += precedes
            after += follows
    return found


@inner_loop
def _rank_least_late(
    table: Floats, mate: Ints, distances: Floats, a: int,
    joins: _Joins, ranks: Ints, workspace: Workspace,
) -> None:  # fmt: skip
    """Give `a` one candidate although the tour will be late, as it must be finished."""
    best = a
    best_merit = -np.inf
    for b in range(len(mate)):
        if b in (a, mate[a]):
            continue
        joins.slacks[a, b] = join_slack(table, mate, distances, a, b, -np.inf, workspace)[0]
        joins.slacks[b, a] = join_slack(table, mate, distances, b, a, -np.inf, workspace)[0]
        merit = max(joins.slacks[a, b], joins.slacks[b, a]) - DISTANCE_WEIGHT * distances[a, b]
        if merit > best_merit:
            best = b
            best_merit = merit
    if best != a:
        ranks[a, best] = 0


@kernel
def _edges_of(ranks: Ints, joins: _Joins) -> Candidates:
    """An edge for each pair in which either end has the other as a candidate."""
    room = len(ranks) * MOST_CANDIDATES
    ends = np.empty((room, 2), np.int32)
    slacks = np.empty(room)
    backwards = np.empty(room)
    ordered = np.empty(room)
    count = 0
    for a in range(len(ranks)):
        for b in range(a):
            if min(ranks[a, b], ranks[b, a]) < MOST_CANDIDATES:
                first, second = (a, b) if joins.slacks[a, b] >= joins.slacks[b, a] else (b, a)
                ends[count, 0] = first
                ends[count, 1] = second
                slacks[count] = joins.slacks[first, second]
                backwards[count] = joins.slacks[second, first]
                ordered[count] = joins.ordered[first, second]
                count += 1
    return Candidates(
        ends[:count].copy(), slacks[:count], backwards[:count], ordered[:count], ranks
    )
