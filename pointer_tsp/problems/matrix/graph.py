"""What the matrix network sees: a sparse graph made from costs alone. It needs no TensorFlow.

A city is a fragment from the start, with one end for arriving and one for leaving. Fragment f is
the nodes 2f and 2f + 1, and every edge leads from a leaving end to an arriving one. What any tour
must pay at an end says nothing of which edge is best, so most features are of the reduced cost:
what is left without a price for each end. Shapes: F fragments.

The bare numbers in a feature's formula clip it, and bring its usual values near the range -1 to 1.
"""

import math

import numpy as np

from pointer_tsp.classical.search.graph import insert_sorted
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.partial_tour import NONE
from pointer_tsp.problems.matrix import Edge, MatrixObservation, Node
from pointer_tsp.support.kernels import inner_loop

# Stored weights depend on these.
CHEAPEST = 5  # partners of an end that are chosen by reduced cost
DIRECTIONS = 4  # and further ones that lie in different directions
ROUNDS = 4  # of raising prices
LEAST_SPREAD = 0.05  # of the mean spread, so that an end whose edges all tie has a spacing
TIE = 1e-6  # costs that differ by less than this share of the spacing have the same rank

inner = inner_loop(error_model="numpy")


def observe_costs(costs: Floats) -> MatrixObservation:
    """`costs` (F, F) is from each fragment's last city to each one's first, its own included."""
    count = len(costs)
    reduced = costs.copy()
    np.fill_diagonal(reduced, np.inf)
    _reduce(reduced, np.empty((4, count)))
    pointers = np.full((2 * count, CHEAPEST), NONE)
    values = np.full((2 * count, CHEAPEST), np.inf)
    joined = np.zeros((2, count, count), np.bool_)
    _point(costs.T.copy(), reduced.T.copy(), 0, pointers, values, joined[0], np.empty(count))
    _point(costs, reduced, 1, pointers, values, joined[1], np.empty(count))
    fragment_pairs = np.argwhere(joined[1] | joined[0].T)
    ends = (2 * fragment_pairs + [1, 0]).astype(np.int32, order="C")

    # An end's spread is how much more its other partners cost than its cheapest. The mean of that
    # over the end and its partners is the spacing: the local unit of cost.
    values = np.maximum.accumulate(np.where(pointers == NONE, -np.inf, values), axis=1)
    spread = values[:, 2:].mean(axis=1) - values[:, 0]
    unit = spread.mean() or np.ptp(costs) or 1.0
    spread += LEAST_SPREAD * unit
    partners = np.where(pointers == NONE, pointers[:, :1], pointers) * 2
    partners += 1 - np.arange(2 * count)[:, None] % 2  # an arriving end's partners are leaving ends
    spacing = (spread + spread[partners].sum(axis=1)) / (1 + CHEAPEST)
    span = np.maximum(costs.diagonal(), 0).repeat(2)
    nodes = np.ones((2 * count, len(Node)), np.float32)
    nodes[::2, Node.is_leaving] = -1
    nodes[:, Node.has_span] = np.where(span > 0, 1, -1)
    cheapest = values[:, :3] / spacing[:, None]
    nodes[:, Node.cheapest : Node.third_cheapest + 1] = 2 * np.clip(cheapest, -4, 4)
    nodes[:, Node.span] = np.minimum(np.log1p(span / spacing), 6)
    nodes[:, Node.fragments_left] = 16 / (count + 8)
    nodes[:, Node.spread] = 2 * np.maximum(np.log(spread / spacing), -2)
    nodes[:, Node.spacing] = 2 * np.clip(np.log(spacing / unit), -2, 2)

    edges = np.empty((len(ends), len(Edge)), np.float32)
    directions = np.ones((len(ends), 2), np.float32)
    _describe_edges(costs, reduced, ends, pointers, values, spacing, unit, edges, directions)
    mates = np.arange(2 * count, dtype=np.int32) ^ 1
    return MatrixObservation.of(
        ends, mates, nodes, edges, directions, positions=np.zeros((2 * count, 2))
    )


@inner
def _reduce(reduced: Floats, least: Floats) -> None:
    """Again and again, take off each row and column half the mean of its two least entries.

    `least` (4, F) is room for the least and second least of each row, and then of each column.
    """
    count = len(reduced)
    for _ in range(ROUNDS):
        least[:] = np.inf
        for f in range(count):
            first = second = np.inf
            for g in range(count):
                value = reduced[f, g]
                second = min(second, max(first, value))
                first = min(first, value)
                least[3, g] = min(least[3, g], max(least[2, g], value))
                least[2, g] = min(least[2, g], value)
            least[0, f] = first
            least[1, f] = second
        for f in range(count):
            for side in (0, 2):
                least[side, f] = (least[side, f] + least[side + (count > 2), f]) / 4
        for f in range(count):
            for g in range(count):
                reduced[f, g] -= least[0, f] + least[2, g]


@inner
def _point(
    costs: Floats,
    reduced: Floats,
    leaving: int,
    pointers: Ints,
    values: Floats,
    joined: np.ndarray,
    left: Floats,
) -> None:
    """Choose the partners of all ends of one kind. For arriving ends the tables are transposed."""
    count = len(costs)
    for f in range(count):
        found = pointers[2 * f + leaving]
        least = values[2 * f + leaving]
        for step in range(1, count):  # starting from f, so that ties do not all favour one
            g = f + step - count * (f + step >= count)
            if reduced[f, g] < least[-1]:
                insert_sorted(found, least, CHEAPEST - 1, g, reduced[f, g])
        for slot in range(min(CHEAPEST, count - 1)):
            joined[f, found[slot]] = True
        # Then the nearest that no earlier one of these leads to sooner, which links clusters.
        for g in range(count):
            left[g] = costs[f, g] if g != f and costs[f, g] != 0 else np.inf
        for _ in range(DIRECTIONS):
            pick = NONE
            nearest = np.inf
            for g in range(count):
                if left[g] < nearest:
                    pick = g
                    nearest = left[g]
            if pick == NONE:
                break
            joined[f, pick] = True
            left[pick] = np.inf
            for g in range(count):
                left[g] = np.inf if costs[pick, g] < left[g] else left[g]


@inner
def _squashed(x: float) -> float:
    return math.copysign(min(math.log1p(2 * abs(x)), 4.0), x)


@inner
def _describe_edges(
    costs: Floats,
    reduced: Floats,
    ends: Ints,
    pointers: Ints,
    values: Floats,
    spacing: Floats,
    unit: float,
    edges: Floats,
    directions: Floats,
) -> None:
    for e in range(len(ends)):
        a, b = np.int64(ends[e, 0]), np.int64(ends[e, 1])
        f, g = a // 2, b // 2
        scale = (spacing[a] + spacing[b]) / 2
        extra = reduced[f, g]
        rank_a = 0
        rank_b = 0
        detour = loop = np.inf  # the cheapest way through a third fragment, there and back
        for slot in range(CHEAPEST):
            rank_a += values[a, slot] < extra - TIE * scale
            rank_b += values[b, slot] < extra - TIE * scale
            for h in (pointers[a, slot], pointers[b, slot]):
                if h != NONE:
                    detour = min(detour, reduced[f, h] + reduced[h, g])
            for h in (pointers[a - 1, slot], pointers[b + 1, slot]):
                if h != NONE:
                    loop = min(loop, reduced[g, h] + reduced[h, f])
        edges[e, Edge.reduced_cost.value] = 2 * max(-3.0, min(extra / scale, 4.0)) - 1
        edges[e, Edge.global_reduced_cost.value] = 1.5 * max(-3.0, min(extra / unit, 6.0)) - 1
        edges[e, Edge.plain_cost.value] = _squashed(costs[f, g] / scale) - 1.5
        edges[e, Edge.leaving_rank.value] = (rank_a - 2.5) / 2
        edges[e, Edge.arriving_rank.value] = (rank_b - 2.5) / 2
        edges[e, Edge.way_back.value] = 1.5 * _squashed(reduced[g, f] / scale) - 1.5
        edges[e, Edge.detour.value] = 1.5 * _squashed((detour - extra) / scale) - 1
        edges[e, Edge.loop.value] = 1.5 * _squashed(loop / scale) - 1.5
        edges[e, Edge.asymmetry.value] = 2 * _squashed(2 * (reduced[g, f] - extra) / scale)
        directions[e, 1] = _squashed((costs[g, f] - costs[f, g]) / scale) / 2
