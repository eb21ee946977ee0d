"""The graph and its features, as features/points/graph.py defines them."""

import math

import numpy as np

from pointer_tsp.methods.multifragment.features.points import (
    CURVES,
    NEAREST,
    POINTERS,
    QUADRANTS,
    WINDOW,
)
from pointer_tsp.methods.multifragment.observation import Edge, Node, Observation
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.partial_tour import NONE
from pointer_tsp.support.kernels import inner_loop

inner = inner_loop(error_model="numpy")


def observe(points: Floats, mates: Ints, curves: Ints) -> Observation:
    """Of M open ends, numbered along the first curve. `curves` (CURVES, M) lists them on each."""
    count = len(mates)
    pointers, lengths = np.full((count, POINTERS), NONE), np.full((count, POINTERS), np.inf)
    _point(points, mates, curves, np.empty_like(curves), pointers, lengths)
    ends = np.empty((count * POINTERS, 2), np.int32)
    ends = ends[: _join(pointers, ends)]
    graph = Observation(
        ends,
        mates.astype(np.int32),
        np.empty((count, len(Node)), np.float32),
        np.empty((len(ends), len(Edge)), np.float32),
        np.empty((len(ends), 2), np.float32),
    )
    scales = np.empty((3, count))
    unit = _describe_nodes(points, mates, pointers, lengths, scales, graph.nodes)
    _describe_edges(points, ends, pointers, lengths, scales, unit, graph.edges, graph.directions)
    return graph


@inner
def _point(
    points: Floats, mates: Ints, curves: Ints, places: Ints, pointers: Ints, lengths: Floats
) -> None:
    count = len(mates)
    for curve in range(CURVES):
        for place in range(count):
            places[curve, curves[curve, place]] = place
    for a in range(count):
        x, y, mate, found, squares = points[a, 0], points[a, 1], mates[a], pointers[a], lengths[a]
        for curve in range(1 if count <= WINDOW + 1 else CURVES):
            here = places[curve, a]
            for step in range(2, 2 * min(WINDOW, max(here, count - 1 - here)) + 2):
                place = here - step // 2 if step % 2 else here + step // 2
                if place < 0 or place >= count:
                    continue
                b = curves[curve, place]
                if b == mate:
                    continue
                dx, dy = points[b, 0] - x, points[b, 1] - y
                square = dx * dx + dy * dy
                below = (dy < 0) | ((dy == 0) & (dx < 0))
                second = (dx * dy < 0) | (dx == 0)
                slot = NEAREST + 2 * below + second
                if square < squares[slot] and square > 0:
                    found[slot], squares[slot] = b, square
                if square < squares[NEAREST - 1]:
                    known = False
                    for slot in range(NEAREST):
                        known |= found[slot] == b
                    if not known:
                        slot = NEAREST - 1
                        while slot > 0 and squares[slot - 1] > square:
                            found[slot], squares[slot] = found[slot - 1], squares[slot - 1]
                            slot -= 1
                        found[slot], squares[slot] = b, square
        for slot in range(NEAREST + QUADRANTS):
            squares[slot] = math.sqrt(squares[slot])
        if a + 1 < count and a + 1 != mate:
            found[POINTERS - 1] = a + 1


@inner
def _join(pointers: Ints, ends: Ints) -> int:
    count = 0
    for a in range(len(pointers)):
        for slot in range(POINTERS):
            b = pointers[a, slot]
            known = b == NONE
            for other in range(slot):
                known |= pointers[a, other] == b
            if b < a and not known:
                for other in range(POINTERS):
                    known |= pointers[b, other] == a
            ends[count, 0], ends[count, 1] = a, b
            count += not known
    return count


@inner
def _distance(points: Floats, a: int, b: int) -> float:
    dx, dy = points[b, 0] - points[a, 0], points[b, 1] - points[a, 1]
    return math.sqrt(dx * dx + dy * dy)


@inner
def _describe_nodes(
    points: Floats, mates: Ints, pointers: Ints, lengths: Floats, scales: Floats, nodes: Floats
) -> float:
    """Also fills `scales` with each end's own spacing, smoothed spacing and potential."""
    count = len(mates)
    for a in range(count):
        total, found, apart = 0.0, 0, np.inf
        for slot in range(NEAREST):
            if pointers[a, slot] != NONE:
                total, found = total + lengths[a, slot], found + 1
            else:
                lengths[a, slot] = lengths[a, slot - 1]
        for slot in range(NEAREST, NEAREST + QUADRANTS):
            apart = min(apart, lengths[a, slot])
        scales[0, a] = max(total / found, apart / 2 if apart < np.inf else 1.0)
    logs = 0.0
    for a in range(count):
        total, found = scales[0, a], 1
        for slot in range(NEAREST):
            if pointers[a, slot] != NONE:
                total, found = total + scales[0, pointers[a, slot]], found + 1
        scales[1, a] = total / found
        logs += math.log(scales[1, a])
    unit = math.exp(logs / count)
    for a in range(count):
        mate, spacing, free = mates[a], scales[1, a], int(mates[a] == a)
        scales[2, a] = (lengths[a, free] + lengths[a, free + 1]) / 4
        span = _distance(points, a, mate)
        far = math.log(1 + span / spacing)
        nodes[a, Node.is_fragment_end.value] = 1 - 2 * free
        for slot in range(3):
            nodes[a, Node.nearest.value + slot] = 2 * min(lengths[a, slot] / spacing, 4.0) - 1.6
        nodes[a, Node.mate_distance.value] = far
        for axis in range(2):
            offset = points[mate, axis] - points[a, axis]
            nodes[a, Node.mate_x.value + axis] = offset * far / max(span, 1.0)
        nodes[a, Node.ends_left.value] = 16 / (count + 8)
        nodes[a, Node.crowding.value] = 3 * max(math.log(scales[0, a] / spacing), -2.0)
        nodes[a, Node.spacing.value] = 2 * max(-2.0, min(math.log(spacing / unit), 2.0))
    return unit


@inner
def _describe_edges(
    points: Floats,
    ends: Ints,
    pointers: Ints,
    lengths: Floats,
    scales: Floats,
    unit: float,
    edges: Floats,
    directions: Floats,
) -> None:
    for e in range(len(ends)):
        a, b = np.int64(ends[e, 0]), np.int64(ends[e, 1])
        length, spacing = _distance(points, a, b), (scales[1, a] + scales[1, b]) / 2
        rank_a = rank_b = 0
        detour = np.inf
        for slot in range(NEAREST):
            rank_a += lengths[a, slot] < 0.999 * length
            rank_b += lengths[b, slot] < 0.999 * length
            c, d = pointers[a, slot], pointers[b, slot]
            if c != NONE and c != b:
                detour = min(detour, lengths[a, slot] + _distance(points, c, b))
            if d != NONE and d != a:
                detour = min(detour, lengths[b, slot] + _distance(points, d, a))
        edges[e, Edge.length.value] = 2 * min(length / spacing, 5.0) - 2.4
        edges[e, Edge.log_length.value] = min(math.log(length / spacing + 0.05), 6.0)
        reduced = length - scales[2, a] - scales[2, b]
        edges[e, Edge.reduced_length.value] = 2 * min(reduced / spacing, 4.0) - 0.5
        edges[e, Edge.global_length.value] = 1.5 * min(length / unit, 6.0) - 2
        edges[e, Edge.low_rank.value] = (min(rank_a, rank_b) - 2) / 2
        edges[e, Edge.high_rank.value] = (max(rank_a, rank_b) - 3) / 2
        edges[e, Edge.detour.value] = 3 * min((detour - length) / spacing, 1.5) - 1
        edges[e, Edge.spacing_contrast.value] = 2 * abs(scales[1, a] - scales[1, b]) / spacing
        edges[e, Edge.is_nearest.value] = min(rank_a, rank_b) == 0
        for axis in range(2):
            directions[e, axis] = 2 * (points[b, axis] - points[a, axis]) / (length + spacing)
