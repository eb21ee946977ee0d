"""What the multi-fragment network sees: a sparse graph of the open ends, made afresh at each step.

Each end is joined to its nearest other ends, to the nearest in each quadrant around it, which links
clusters, and to the next end along a space-filling curve, which keeps the graph connected. It is
never joined to its mate. Neighbours are sought in a window along each of a few shifted curves, so
the cost is linear in the ends; two close points are close on at least one curve (Chan 2002).

Lengths are in units of the local spacing, so that scale and density need no learning. The bare
numbers in a feature's formula clip it, and bring its usual values near the range -1 to 1.

A change here must be made in numba_graph.py too, which is what training sees on any engine.
Shapes: M open ends of any number of instances, side by side; E edges; C candidates.
"""

import numpy as np
import tensorflow as tf

from pointer_tsp.layers import take
from pointer_tsp.methods.multifragment.observation import Edge, Node, Observation
from pointer_tsp.problem.partial_tour import NONE
from pointer_tsp.problems.points.constants import (
    CURVES,
    GRID,
    LEAST_LENGTH,
    NEARER,
    NEAREST,
    POINTERS,
    QUADRANTS,
    WINDOW,
)
from pointer_tsp.problems.points.indices import places_in, row_count, row_numbers

FAR = 1e30  # the distance to a neighbour that is missing
STEPS = np.array([step * side for step in range(1, WINDOW + 1) for side in (1, -1)], np.int64)


def observe(
    points: tf.Tensor, mates: tf.Tensor, curves: tf.Tensor, owners: tf.Tensor
) -> Observation:
    """The graph of `points` (M, 3), which are float64 and numbered along the first curve.

    Their third column is a scale, which is 1 in a plane. globe.py explains it.
    `curves` (CURVES, M) lists them along each curve, and `owners` (M,) says whose each is.
    These and `mates` are int64, for the reason in indices.py. The `Observation` has int32.
    """
    pointers = _pointers(points, mates, curves, owners)
    ends = _undirected(pointers)
    own = row_numbers(mates)
    found = pointers != NONE
    pointers = tf.where(found, pointers, own[:, None])

    def offset(a: tf.Tensor, b: tf.Tensor) -> tf.Tensor:
        start, end = tf.gather(points, a), tf.gather(points, b)
        return (end[..., :2] - start[..., :2]) * (start[..., 2:] * end[..., 2:])

    def distance(a: tf.Tensor, b: tf.Tensor) -> tf.Tensor:
        return tf.norm(offset(a, b), axis=-1)

    def number(x: tf.Tensor) -> tf.Tensor:
        return tf.cast(x, tf.float64)

    def instance_sum(x: tf.Tensor) -> tf.Tensor:
        return tf.gather(tf.math.unsorted_segment_sum(x, owners, owners[-1] + 1), owners)

    lengths = distance(own[:, None], pointers)
    near = pointers[:, :NEAREST]
    present = found[:, :NEAREST]
    radii = lengths[:, :NEAREST]
    count = tf.reduce_sum(number(present), 1)

    # An end's `crowding` is its mean distance to its nearest ends. That could be 0 where cities
    # repeat, so it is at least half the way to the nearest other place, which a quadrant has.
    # Its `spacing` is the mean crowding of it and those ends. `unit` is the instance's spacing.
    apart = tf.reduce_min(tf.where(found, lengths, FAR)[:, NEAREST:-1], 1)
    crowding = tf.maximum(tf.reduce_sum(radii, 1) / count, tf.where(apart < FAR, apart / 2, 1))
    around = tf.reduce_sum(tf.gather(crowding, near) * number(present), 1)
    spacing = (crowding + around) / (1 + count)
    # Where there are too few ends, the farthest stands in for the missing ones.
    radii = tf.where(present, radii, tf.reduce_max(radii, 1, keepdims=True))
    size = instance_sum(tf.ones_like(spacing))
    unit = tf.exp(instance_sum(tf.math.log(spacing)) / size)

    free = mates == own
    span = distance(own, mates)
    far = tf.math.log1p(span / spacing)
    nearest = 2 * tf.minimum(radii[:, :3] / spacing[:, None], 4) - 1.6
    to_mate = offset(own, mates) * (far / tf.maximum(span, 1))[:, None]
    nodes = {
        Node.is_fragment_end: 1 - 2 * number(free),
        Node.nearest: nearest[:, 0],
        Node.second_nearest: nearest[:, 1],
        Node.third_nearest: nearest[:, 2],
        Node.mate_distance: far,
        Node.mate_x: to_mate[:, 0],
        Node.mate_y: to_mate[:, 1],
        Node.ends_left: 16 / (size + 8),
        Node.crowding: 3 * tf.maximum(tf.math.log(crowding / spacing), -2),
        Node.spacing: 2 * tf.clip_by_value(tf.math.log(spacing / unit), -2, 2),
    }

    # Half of what an end must expect to pay for its edge: an edge is cheap if it costs less.
    potential = (radii[:, 1] + tf.where(free, radii[:, 2], radii[:, 0])) / 4
    length = distance(ends[:, 0], ends[:, 1])
    spacings = tf.gather(spacing, ends)
    scale = tf.reduce_mean(spacings, 1)
    their_radii = tf.gather(radii, ends)  # (E, 2, NEAREST)
    ranks = tf.reduce_sum(number(their_radii < NEARER * length[:, None, None]), 2)
    third = tf.gather(near, ends)
    other = ends[:, ::-1, None]
    usable = tf.gather(present, ends) & (third != other)
    detour = tf.reduce_min(tf.where(usable, their_radii + distance(third, other), FAR), [1, 2])
    reduced = length - tf.reduce_sum(tf.gather(potential, ends), 1)
    edges = {
        Edge.length: 2 * tf.minimum(length / scale, 5) - 2.4,
        Edge.log_length: tf.minimum(tf.math.log(length / scale + LEAST_LENGTH), 6),
        Edge.reduced_length: 2 * tf.minimum(reduced / scale, 4) - 0.5,
        Edge.global_length: 1.5 * tf.minimum(length / tf.gather(unit, ends[:, 0]), 6) - 2,
        Edge.low_rank: (tf.reduce_min(ranks, 1) - 2) / 2,
        Edge.high_rank: (tf.reduce_max(ranks, 1) - 3) / 2,
        Edge.detour: 3 * tf.minimum((detour - length) / scale, 1.5) - 1,
        Edge.spacing_contrast: 2 * abs(spacings[:, 0] - spacings[:, 1]) / scale,
        Edge.is_nearest: number(tf.reduce_min(ranks, 1) == 0),
    }
    offsets = offset(ends[:, 0], ends[:, 1])
    features = (
        tf.stack([nodes[name] for name in Node], 1),
        tf.stack([edges[name] for name in Edge], 1),
        2 * offsets / (length + scale)[:, None],
    )
    _, instances = tf.unique(owners)  # finished instances leave no gaps
    positions = tf.cast(points[:, :2] / GRID, tf.float32)
    node_columns, edge_columns, directions = (tf.cast(x, tf.float32) for x in features)
    ends = tf.cast(ends, tf.int32)
    mates = tf.cast(mates, tf.int32)
    return Observation(ends, mates, node_columns, edge_columns, directions, instances, positions)


def _pointers(
    points: tf.Tensor, mates: tf.Tensor, curves: tf.Tensor, owners: tf.Tensor
) -> tf.Tensor:
    """(M, POINTERS): each end's neighbours, or NONE. Of two at one distance, the first seen."""
    count = row_count(mates)
    places = [places_in(curves[curve], count) for curve in range(CURVES)]
    seen = []
    usable = []
    for curve, place in enumerate(places):
        there = place[:, None] + STEPS
        others = tf.gather(curves[curve], tf.clip_by_value(there, 0, count - 1))
        new = (there >= 0) & (there < count) & (tf.gather(owners, others) == owners[:, None])
        for earlier in places[:curve]:
            new &= abs(tf.gather(earlier, others) - earlier[:, None]) > WINDOW
        seen.append(others)
        usable.append(new & (others != mates[:, None]))
    others = tf.concat(seen, 1)  # (M, C)
    allowed = tf.concat(usable, 1)
    dx, dy = (tf.gather(points[:, axis], others) - points[:, axis, None] for axis in (0, 1))
    squares = (dx * dx + dy * dy) * tf.gather(points[:, 2], others) ** 2

    def nearest(among: tf.Tensor, many: int) -> tf.Tensor:
        closeness, columns = tf.math.top_k(-tf.where(allowed & among, squares, FAR), many)
        return tf.where(closeness > -FAR, take(others, columns), NONE)

    quadrants = [
        (dx > 0) & (dy >= 0),
        (dx <= 0) & (dy > 0),
        (dx < 0) & (dy <= 0),
        (dx >= 0) & (dy < 0),
    ]
    assert len(quadrants) == QUADRANTS
    following = tf.where(allowed[:, :1], others[:, :1], NONE)
    chosen = [nearest(allowed, NEAREST), *(nearest(quadrant, 1) for quadrant in quadrants)]
    return tf.concat([*chosen, following], 1)


def _undirected(pointers: tf.Tensor) -> tf.Tensor:
    """(E, 2): each pair of which one points at the other, once."""
    own = row_numbers(pointers)[:, None] + tf.zeros_like(pointers)
    earlier = np.tri(POINTERS, k=-1, dtype=bool)
    repeated = tf.reduce_any((pointers[..., None] == pointers[:, None]) & earlier, 2)
    mutual = tf.reduce_any(tf.gather(pointers, tf.maximum(pointers, 0)) == own[..., None], 2)
    kept = (pointers != NONE) & ~repeated & ~(mutual & (pointers < own))
    return tf.boolean_mask(tf.stack([own, pointers], 2), kept)
