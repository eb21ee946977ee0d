"""What the network sees of fragments with time windows. The features are named in __init__.py."""

from typing import NamedTuple

import numpy as np

from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.windows import TOLERANCE
from pointer_tsp.problems.windows import Edge, Node
from pointer_tsp.problems.windows.mask import join_slack, slack_of
from pointer_tsp.problems.windows.rivals import new_workspace
from pointer_tsp.problems.windows.table import (
    CLOSES,
    IS_DEPOT,
    LASTS,
    NEVER,
    OPENS,
    joined,
    store,
    timing_at,
)
from pointer_tsp.support.kernels import inner_loop, kernel

CANDIDATES = 6  # the nearest that the mask allows, for each end
EACH_WAY = 2  # among which so many may come before it, and so many after, if there are such
MOST_CANDIDATES = CANDIDATES + 2 * EACH_WAY
SCALINGS = 6  # of the edges' weights, towards each node's degree
NODE_FEATURES, EDGE_FEATURES = len(Node), len(Edge)


class _Scene(NamedTuple):
    table: Floats
    mate: Ints
    distances: Floats
    own: Floats  # see `_own_slacks`
    near: Floats  # (M, 3): the lengths of each node's shortest edges
    unit: float
    pace: float
    fragments: int


@kernel(inline="always")
def _squashed(x: float) -> float:
    """Like x near 0, and like a logarithm of at most 5 far from it."""
    return min(np.log(np.float32(1 + abs(x))), 5.0) * (1.0 if x >= 0 else -1.0)


@kernel
def _own_slacks(table: Floats, mate: Ints, distances: Floats) -> Floats:
    """(M, 3): `slack_of` each way. One that other fragments have come to rule out is marked so."""
    own = np.zeros((len(mate), 3))
    workspace = new_workspace()
    for end in range(len(mate)):
        own[end, 0], own[end, 1], own[end, 2] = slack_of(
            table, mate, distances, timing_at(table, end), end, mate[end], -NEVER / 2, workspace
        )
    for end in range(len(mate)):
        if own[end, 0] < -TOLERANCE <= own[mate[end], 0]:
            store(table, end, (0.0, 0.0, 0.0), False)
    return own


@kernel
def _candidates(
    table: Floats, mate: Ints, distances: Floats, nearest: Ints
) -> tuple[Ints, Floats, Ints]:
    """Each edge's nodes; its slack both ways, and its unordered; and each node's rank of each."""
    size = len(mate)
    known = np.full((size, size, 2), np.nan)  # the slack of each join, and how many it orders
    ranks = np.full((size, size), MOST_CANDIDATES, np.int64)
    workspace = new_workspace()
    for a in range(size):
        found, before, after = 0, 0, 0
        before += EACH_WAY * (table[a, OPENS] == NEVER)
        after += EACH_WAY * (table[mate[a], OPENS] == NEVER)
        for b in nearest[a]:
            if found >= CANDIDATES and min(before, after) >= EACH_WAY:
                break
            if b in (a, mate[a]):
                continue
            for source, target in ((a, b), (b, a)):
                if np.isnan(known[source, target, 0]):
                    slack, x, y = join_slack(
                        table, mate, distances, source, target, -TOLERANCE, workspace
                    )
                    known[source, target, 0], known[source, target, 1] = slack, x + y
            follows, precedes = known[a, b, 0] >= -TOLERANCE, known[b, a, 0] >= -TOLERANCE
            wanted = (follows and after < EACH_WAY) or (precedes and before < EACH_WAY)
            if wanted or ((follows or precedes) and found < CANDIDATES):
                ranks[a, b], found = found, found + 1
                before, after = before + precedes, after + follows
        if not found:  # the tour will be late, but must be finished
            slacks = np.full(size, -np.inf)
            for b in range(size):
                if b not in (a, mate[a]):
                    known[a, b, 0] = join_slack(table, mate, distances, a, b, -np.inf, workspace)[0]
                    known[b, a, 0] = join_slack(table, mate, distances, b, a, -np.inf, workspace)[0]
                    slacks[b] = max(known[a, b, 0], known[b, a, 0]) - 0.3 * distances[a, b]
            ranks[a, np.argmax(slacks)] = 0 if slacks.max() > -np.inf else MOST_CANDIDATES
    ends, count = np.empty((size * MOST_CANDIDATES, 2), np.int32), 0
    slacks_of_edges = np.empty((len(ends), 3))
    for a in range(size):
        for b in range(a):
            if min(ranks[a, b], ranks[b, a]) < MOST_CANDIDATES:
                first, second = (a, b) if known[a, b, 0] >= known[b, a, 0] else (b, a)
                ends[count, 0], ends[count, 1] = first, second
                slacks_of_edges[count, 0] = known[first, second, 0]
                slacks_of_edges[count, 1] = known[second, first, 0]
                slacks_of_edges[count, 2] = known[first, second, 1]
                count += 1
    return ends[:count].copy(), slacks_of_edges[:count], ranks


@kernel
def _log_odds(ends: Ints, lengths: Floats, mate: Ints) -> Floats:
    """Weights that fall with length, scaled until each node has about the edges that it needs."""
    weights = np.exp(-2 * np.minimum(lengths, 10.0))
    for _ in range(SCALINGS):
        sums = np.zeros(len(mate))
        for k in range(len(ends)):
            for node in (ends[k, 0], ends[k, 1]):
                sums[node] += weights[k] / (1 + weights[k]) / (1 + (mate[node] == node))
        for k in range(len(ends)):
            excess = sums[ends[k, 0]] * sums[ends[k, 1]]
            weights[k] /= np.sqrt(excess * np.sqrt(excess))
    return np.log(weights)


def observe(table: Floats, mate: Ints, distances: Floats) -> tuple[Ints, Floats, Floats, Floats]:
    """The arrays of an `Observation`, but for its mates. It may rule ways out in the `table`."""
    nearest = np.argsort(distances, axis=1)  # NumPy sorts several times as fast as Numba
    return _observe(table, mate, distances, nearest)


@kernel
def _observe(
    table: Floats, mate: Ints, distances: Floats, nearest: Ints
) -> tuple[Ints, Floats, Floats, Floats]:
    size = len(mate)
    own = _own_slacks(table, mate, distances)
    ends, slacks, ranks = _candidates(table, mate, distances, nearest)
    near, beside, degree = np.full((size, 3), np.inf), np.full((size, 2), np.inf), np.zeros(size)
    lengths = np.empty(len(ends))
    for k in range(len(ends)):
        lengths[k] = distances[ends[k, 0], ends[k, 1]]
        for side in range(2):
            node, length = ends[k, side], lengths[k]
            degree[node] += 1
            beside[node, 1 - side] = min(beside[node, 1 - side], length)
            if slacks[k, 1] >= -TOLERANCE:
                beside[node, side] = min(beside[node, side], length)
            for place in range(3):
                length, near[node, place] = (
                    max(length, near[node, place]),
                    min(length, near[node, place]),
                )
    unit, fragments, busy, dawn, dusk = 0.0, 0, 0.0, 0.0, 0.0
    better = np.where(own[:, 0] >= own[mate, 0], np.arange(size), mate)  # the end to enter at
    for node in range(size):
        unit += min(
            near[node, 1] if near[node, 1] < np.inf else near[node, 0], distances[node].max()
        )
        if mate[node] >= node:
            fragments, busy = fragments + 1, busy + table[better[node], LASTS]
        if table[node, IS_DEPOT]:
            dawn, dusk = table[better[node], OPENS], table[better[node], CLOSES]
    unit = max(unit / size, 1e-12)
    day = max(dusk - dawn, unit)
    pace = max(day - busy, unit) / fragments

    nodes = np.zeros((size, NODE_FEATURES), np.float32)
    edges = np.zeros((len(ends), EDGE_FEATURES), np.float32)
    directions = np.zeros((len(ends), 2), np.float32)
    scene = _Scene(table, mate, distances, own, near, unit, pace, fragments)
    _describe_nodes(nodes, scene, better, beside, degree, dawn, day)
    _describe_edges(
        edges, directions, scene, ends, slacks, ranks, _log_odds(ends, lengths / unit, mate)
    )
    return ends, nodes, edges, directions


@inner_loop
def _describe_nodes(
    nodes: Floats,
    scene: _Scene,
    better: Ints,
    beside: Floats,
    degree: Floats,
    dawn: float,
    day: float,
) -> None:
    table, mate, distances, own, near, unit, pace, fragments = scene
    size = len(mate)
    for node in range(size):
        row, way, other = nodes[node], better[node], mate[node]
        opens, closes, lasts = table[way, OPENS], table[way, CLOSES], table[way, LASTS]
        row[Node.is_fragment_end.value] = 1 if other != node else -1
        row[Node.is_depot.value] = 2 * table[node, IS_DEPOT]
        row[Node.can_enter.value] = 1 if table[node, OPENS] < NEVER else -1
        row[Node.can_leave.value] = 1 if table[other, OPENS] < NEVER else -1
        row[Node.lean.value] = _squashed((own[node, 0] - own[other, 0]) / unit) / 3
        for place in range(3):
            row[Node.nearest.value + place] = min(near[node, place] / unit, 4.0) - 1
        row[Node.nearest_before.value] = min(beside[node, 0] / unit, 4.0) - 1
        row[Node.nearest_after.value] = min(beside[node, 1] / unit, 4.0) - 1
        row[Node.degree.value] = degree[node] / 3 - 2
        row[Node.mate_distance.value] = _squashed(distances[node, other] / unit)
        row[Node.ends_left.value] = 16 / (size + 8)
        if not table[node, IS_DEPOT]:
            row[Node.earliest.value] = 3 * min(max((opens + lasts - dawn) / day, 0.0), 1.0) - 1.5
            row[Node.latest.value] = 3 * min(max((closes - dawn) / day, 0.0), 1.0) - 1.5
        row[Node.width.value] = _squashed((closes - opens) / unit) / 2 - 1
        row[Node.duration.value] = _squashed(lasts / unit) - 0.5
        row[Node.slack.value] = _squashed(own[way, 0] / unit) - 2
        row[Node.must_precede.value] = 4 * own[way, 1] / fragments - 1
        row[Node.must_follow.value] = 4 * own[way, 2] / fragments - 1
        row[Node.unordered.value] = _squashed(fragments - 1 - own[way, 1] - own[way, 2]) - 2
        row[Node.pace.value] = _squashed(pace / unit) - 1.5
        for axis in range(2):
            apart = (table[other, axis] - table[node, axis]) / (distances[node, other] + unit)
            row[Node.mate_x.value + axis] = 2 * apart


@inner_loop
def _describe_edges(
    edges: Floats,
    directions: Floats,
    scene: _Scene,
    ends: Ints,
    slacks: Floats,
    ranks: Ints,
    odds: Floats,
) -> None:
    table, mate, distances, own, near, unit, pace, fragments = scene
    size = len(mate)
    for k in range(len(ends)):
        row, a, b = edges[k], ends[k, 0], ends[k, 1]
        length = distances[a, b]
        (opens, closes, _), _ = joined(table, mate[a], b, length)
        reversible, detour = slacks[k, 1] >= -TOLERANCE, 3 * unit
        for third in range(size):
            if max(ranks[a, third], ranks[b, third]) < MOST_CANDIDATES:
                detour = min(detour, distances[a, third] + distances[b, third] - length)
        row[Edge.length.value] = min(length / unit, 5.0) - 1.3
        row[Edge.log_length.value] = np.log(length / unit + 0.05)
        for side in range(2):
            node, other = ends[k, side], ends[k, 1 - side]
            way = b if side else mate[a]
            row[Edge.first_regret.value + side] = (
                1.5 * min((length - near[node, 0]) / unit, 3.0) - 1
            )
            row[Edge.first_rank.value + side] = ranks[node, other] / 3 - 1.3
            lost = slacks[k, 2] - own[way, 1] - own[way, 2]
            row[Edge.first_loses.value + side] = _squashed(lost) - 0.7
        row[Edge.detour.value] = 1.3 * detour / unit - 1.3
        row[Edge.log_odds.value] = min(max(odds[k], -8.0), 4.0) / 2 + 1
        row[Edge.slack.value] = _squashed(slacks[k, 0] / unit) - 2
        row[Edge.slack_backwards.value] = _squashed(slacks[k, 1] / unit) - 2 if reversible else -2
        row[Edge.can_reverse.value] = 1 if reversible else -1
        row[Edge.is_late.value] = 2 * (slacks[k, 0] < -TOLERANCE)
        row[Edge.width.value] = _squashed((closes - opens) / unit) / 2 - 1
        reach = table[mate[a], LASTS] + length
        opens_later = _squashed((table[b, OPENS] - table[mate[a], OPENS] - reach) / pace)
        closes_later = _squashed((table[b, CLOSES] - table[mate[a], CLOSES] - reach) / pace)
        wait = table[b, OPENS] - table[mate[a], CLOSES] - reach
        if not (table[a, IS_DEPOT] or table[b, IS_DEPOT]):
            row[Edge.wait.value] = _squashed(max(wait, 0.0) / unit)
        row[Edge.opens_later.value], row[Edge.closes_later.value] = (
            opens_later / 2,
            closes_later / 2,
        )
        row[Edge.unordered.value] = _squashed(fragments - 2 - slacks[k, 2]) - 2
        usual = min(near[a, 2], 4 * unit) + min(near[b, 2], 4 * unit) + 0.1 * unit
        row[Edge.local_length.value] = 1.5 * min(2 * length / usual, 3.0) - 1.6
        for axis in range(2):
            directions[k, axis] = 1.5 * (table[b, axis] - table[a, axis]) / (length + 0.5 * unit)
