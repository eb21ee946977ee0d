"""What the network sees of fragments with time windows. The features are named in __init__.py.

The numbers in their formulas bring each to about the range of -2 to 2. Stored weights depend on
them.
"""

from typing import NamedTuple

import numpy as np

from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.windows import TOLERANCE
from pointer_tsp.problems.windows import Edge, Node
from pointer_tsp.problems.windows.candidates import MOST_CANDIDATES, Candidates, candidates
from pointer_tsp.problems.windows.mask import slack_of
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

SCALINGS = 6  # of the edges' weights, towards each node's degree
NODE_FEATURES = len(Node)
EDGE_FEATURES = len(Edge)


class _Ways(NamedTuple):
    """What `slack_of` says of each end's fragment, if the vehicle enters it there. All are (M,)."""

    slacks: Floats
    before: Floats  # how many other fragments must come before it
    after: Floats
    better: Ints  # this end or its mate, whichever has more slack


class _Neighbours(NamedTuple):
    """The lengths of each node's candidate edges. One that is missing is infinite."""

    shortest: Floats  # (M, 3), ascending
    before: Floats  # (M,) the shortest by which the vehicle may arrive
    after: Floats  # (M,) the shortest by which it may leave
    degrees: Floats  # (M,) how many there are


class _Scales(NamedTuple):
    """What lengths and times are measured against."""

    unit: float  # the nodes' usual spacing
    dawn: float  # when the vehicle leaves the depot
    day: float  # from then until it must be back
    pace: float  # the time that the day has for each missing leg
    fragments: int


def observe(table: Floats, mate: Ints, distances: Floats) -> tuple[Ints, Floats, Floats, Floats]:
    """The arrays of an `Observation`, but for its mates. It may rule ways out in the `table`."""
    nearest = np.argsort(distances, axis=1)  # NumPy sorts several times as fast as Numba
    return _observe(table, mate, distances, nearest)


@kernel
def _observe(
    table: Floats, mate: Ints, distances: Floats, nearest: Ints
) -> tuple[Ints, Floats, Floats, Floats]:
    ways = _ways(table, mate, distances)
    offered = candidates(table, mate, distances, nearest)
    ends = offered.ends
    lengths = np.empty(len(ends))
    for edge in range(len(ends)):
        lengths[edge] = distances[ends[edge, 0], ends[edge, 1]]
    neighbours = _neighbours(offered, lengths, len(mate))
    scales = _scales(table, mate, distances, ways, neighbours)
    odds = _log_odds(ends, lengths / scales.unit, mate)

    nodes = np.zeros((len(mate), NODE_FEATURES), np.float32)
    edges = np.zeros((len(ends), EDGE_FEATURES), np.float32)
    directions = np.zeros((len(ends), 2), np.float32)
    _describe_nodes(nodes, table, mate, distances, ways, neighbours, scales)
    _describe_lengths(edges, directions, table, distances, offered, neighbours, odds, scales.unit)
    _describe_times(edges, table, mate, distances, offered, ways, scales)
    return ends, nodes, edges, directions


@kernel
def _ways(table: Floats, mate: Ints, distances: Floats) -> _Ways:
    """A way that other fragments have come to rule out is also marked so in the `table`."""
    size = len(mate)
    slacks = np.empty(size)
    before = np.empty(size)
    after = np.empty(size)
    workspace = new_workspace()
    for end in range(size):
        slacks[end], before[end], after[end] = slack_of(
            table, mate, distances, timing_at(table, end), end, mate[end], -NEVER / 2, workspace
        )
    better = np.empty(size, np.int64)
    for end in range(size):
        better[end] = end if slacks[end] >= slacks[mate[end]] else mate[end]
        if slacks[end] < -TOLERANCE <= slacks[mate[end]]:
            store(table, end, (0.0, 0.0, 0.0), False)
    return _Ways(slacks, before, after, better)


@kernel
def _neighbours(offered: Candidates, lengths: Floats, size: int) -> _Neighbours:
    shortest = np.full((size, 3), np.inf)
    before = np.full(size, np.inf)
    after = np.full(size, np.inf)
    degrees = np.zeros(size)
    for edge in range(len(lengths)):
        a = offered.ends[edge, 0]
        b = offered.ends[edge, 1]
        length = lengths[edge]
        after[a] = min(after[a], length)
        before[b] = min(before[b], length)
        if offered.slacks_backwards[edge] >= -TOLERANCE:
            after[b] = min(after[b], length)
            before[a] = min(before[a], length)
        for node in (a, b):
            degrees[node] += 1
            waiting = length
            for place in range(3):
                if waiting < shortest[node, place]:
                    waiting, shortest[node, place] = shortest[node, place], waiting
    return _Neighbours(shortest, before, after, degrees)


@kernel
def _scales(
    table: Floats, mate: Ints, distances: Floats, ways: _Ways, neighbours: _Neighbours
) -> _Scales:
    shortest = neighbours.shortest
    fragments = 0
    spacings = busy = dawn = dusk = 0.0
    for node in range(len(mate)):
        spacing = shortest[node, 1] if shortest[node, 1] < np.inf else shortest[node, 0]
        spacings += spacing if spacing < np.inf else distances[node].max()
        way = ways.better[node]
        if mate[node] >= node:
            fragments += 1
            busy += table[way, LASTS]
        if table[node, IS_DEPOT]:
            dawn = table[way, OPENS]
            dusk = table[way, CLOSES]
    unit = max(spacings / len(mate), 1e-12)
    day = max(dusk - dawn, unit)
    return _Scales(unit, dawn, day, max(day - busy, unit) / fragments, fragments)


@kernel
def _log_odds(ends: Ints, lengths: Floats, mate: Ints) -> Floats:
    """Weights that fall with length, scaled until each node has about the edges that it needs."""
    weights = np.exp(-2 * np.minimum(lengths, 10.0))
    for _ in range(SCALINGS):
        sums = np.zeros(len(mate))
        for edge in range(len(ends)):
            for node in (ends[edge, 0], ends[edge, 1]):
                needed = 2 if mate[node] == node else 1
                sums[node] += weights[edge] / (1 + weights[edge]) / needed
        for edge in range(len(ends)):
            excess = sums[ends[edge, 0]] * sums[ends[edge, 1]]
            weights[edge] /= np.sqrt(excess * np.sqrt(excess))
    return np.log(weights)


@kernel(inline="always")
def _squashed(x: float) -> float:
    """Like x near 0, and like a logarithm of at most 5 far from it."""
    return min(np.log(np.float32(1 + abs(x))), 5.0) * (1.0 if x >= 0 else -1.0)


@inner_loop
def _describe_nodes(
    nodes: Floats, table: Floats, mate: Ints, distances: Floats,
    ways: _Ways, neighbours: _Neighbours, scales: _Scales,
) -> None:  # fmt: skip
    unit, dawn, day, pace, fragments = scales
    for node in range(len(mate)):
        row = nodes[node]
        other = mate[node]
        row[Node.is_fragment_end.value] = 1 if other != node else -1
        row[Node.is_depot.value] = 2 * table[node, IS_DEPOT]
        row[Node.can_enter.value] = 1 if table[node, OPENS] < NEVER else -1
        row[Node.can_leave.value] = 1 if table[other, OPENS] < NEVER else -1
        row[Node.lean.value] = _squashed((ways.slacks[node] - ways.slacks[other]) / unit) / 3
        row[Node.ends_left.value] = 16 / (len(mate) + 8)

        for place in range(3):
            row[Node.nearest.value + place] = min(neighbours.shortest[node, place] / unit, 4.0) - 1
        row[Node.nearest_before.value] = min(neighbours.before[node] / unit, 4.0) - 1
        row[Node.nearest_after.value] = min(neighbours.after[node] / unit, 4.0) - 1
        row[Node.degree.value] = neighbours.degrees[node] / 3 - 2
        row[Node.mate_distance.value] = _squashed(distances[node, other] / unit)
        for axis in range(2):
            apart = (table[other, axis] - table[node, axis]) / (distances[node, other] + unit)
            row[Node.mate_x.value + axis] = 2 * apart

        way = ways.better[node]
        opens, closes, lasts = timing_at(table, way)
        if not table[node, IS_DEPOT]:
            row[Node.earliest.value] = 3 * min(max((opens + lasts - dawn) / day, 0.0), 1.0) - 1.5
            row[Node.latest.value] = 3 * min(max((closes - dawn) / day, 0.0), 1.0) - 1.5
        row[Node.width.value] = _squashed((closes - opens) / unit) / 2 - 1
        row[Node.duration.value] = _squashed(lasts / unit) - 0.5
        row[Node.slack.value] = _squashed(ways.slacks[way] / unit) - 2
        row[Node.must_precede.value] = 4 * ways.before[way] / fragments - 1
        row[Node.must_follow.value] = 4 * ways.after[way] / fragments - 1
        unordered = fragments - 1 - ways.before[way] - ways.after[way]
        row[Node.unordered.value] = _squashed(unordered) - 2
        row[Node.pace.value] = _squashed(pace / unit) - 1.5


@inner_loop
def _describe_lengths(
    edges: Floats, directions: Floats, table: Floats, distances: Floats,
    offered: Candidates, neighbours: _Neighbours, odds: Floats, unit: float,
) -> None:  # fmt: skip
    """The edges' features that come from the plane."""
    ranks = offered.ranks
    shortest = neighbours.shortest
    for edge in range(len(edges)):
        row = edges[edge]
        a = offered.ends[edge, 0]
        b = offered.ends[edge, 1]
        length = distances[a, b]
        row[Edge.length.value] = min(length / unit, 5.0) - 1.3
        row[Edge.log_length.value] = np.log(length / unit + 0.05)
        row[Edge.first_regret.value] = 1.5 * min((length - shortest[a, 0]) / unit, 3.0) - 1
        row[Edge.second_regret.value] = 1.5 * min((length - shortest[b, 0]) / unit, 3.0) - 1
        row[Edge.first_rank.value] = ranks[a, b] / 3 - 1.3
        row[Edge.second_rank.value] = ranks[b, a] / 3 - 1.3
        row[Edge.log_odds.value] = min(max(odds[edge], -8.0), 4.0) / 2 + 1

        detour = 3 * unit
        for third in range(len(ranks)):
            if max(ranks[a, third], ranks[b, third]) < MOST_CANDIDATES:
                detour = min(detour, distances[a, third] + distances[b, third] - length)
        row[Edge.detour.value] = 1.3 * detour / unit - 1.3

        usual = min(shortest[a, 2], 4 * unit) + min(shortest[b, 2], 4 * unit) + 0.1 * unit
        row[Edge.local_length.value] = 1.5 * min(2 * length / usual, 3.0) - 1.6
        for axis in range(2):
            directions[edge, axis] = 1.5 * (table[b, axis] - table[a, axis]) / (length + 0.5 * unit)


@inner_loop
def _describe_times(
    edges: Floats, table: Floats, mate: Ints, distances: Floats,
    offered: Candidates, ways: _Ways, scales: _Scales,
) -> None:  # fmt: skip
    """The edges' features that come from the windows."""
    unit = scales.unit
    for edge in range(len(edges)):
        row = edges[edge]
        a = offered.ends[edge, 0]
        b = offered.ends[edge, 1]
        head = mate[a]  # where the vehicle enters the joined fragment

        backwards = offered.slacks_backwards[edge]
        reversible = backwards >= -TOLERANCE
        row[Edge.slack.value] = _squashed(offered.slacks[edge] / unit) - 2
        row[Edge.slack_backwards.value] = _squashed(backwards / unit) - 2 if reversible else -2
        row[Edge.can_reverse.value] = 1 if reversible else -1
        row[Edge.is_late.value] = 2 if offered.slacks[edge] < -TOLERANCE else 0

        ordered = offered.ordered[edge]
        first_loses = ordered - ways.before[head] - ways.after[head]
        second_loses = ordered - ways.before[b] - ways.after[b]
        row[Edge.first_loses.value] = _squashed(first_loses) - 0.7
        row[Edge.second_loses.value] = _squashed(second_loses) - 0.7
        row[Edge.unordered.value] = _squashed(scales.fragments - 2 - ordered) - 2

        (opens, closes, _), _ = joined(table, head, b, distances[a, b])
        row[Edge.width.value] = _squashed((closes - opens) / unit) / 2 - 1
        reach = table[head, LASTS] + distances[a, b]  # from entering at the head to arriving at b
        opens_later = table[b, OPENS] - table[head, OPENS] - reach
        closes_later = table[b, CLOSES] - table[head, CLOSES] - reach
        row[Edge.opens_later.value] = _squashed(opens_later / scales.pace) / 2
        row[Edge.closes_later.value] = _squashed(closes_later / scales.pace) / 2
        if not (table[a, IS_DEPOT] or table[b, IS_DEPOT]):
            wait = table[b, OPENS] - table[head, CLOSES] - reach
            row[Edge.wait.value] = _squashed(max(wait, 0.0) / unit)
