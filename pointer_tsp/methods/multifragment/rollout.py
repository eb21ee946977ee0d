"""The multi-fragment decoding loop in TensorFlow, for a batch of instances of any sizes.

It serves a GPU and the exported model, for points in a plane. state.py takes the same steps on the
host. Shapes: N cities of B instances, side by side; M of them are open ends; K edges.
"""

from typing import Any, NamedTuple

import tensorflow as tf

from pointer_tsp.methods.multifragment.features.points import CURVES, GRID, SPREAD
from pointer_tsp.methods.multifragment.features.points.graph import observe
from pointer_tsp.methods.multifragment.network import MultiFragment
from pointer_tsp.methods.multifragment.observation import Observation
from pointer_tsp.methods.multifragment.settings import CAREFUL_BELOW, StepRule
from pointer_tsp.problem.partial_tour import NONE


class OpenEnds(NamedTuple):
    """What is left of the unfinished instances, numbered along the first curve."""

    cities: tf.Tensor  # (M,) which of the N each is
    points: tf.Tensor  # (M, 2) float64, on the grid
    mates: tf.Tensor  # (M,)
    curves: tf.Tensor  # (CURVES, M)
    owners: tf.Tensor  # (M,) the instance of each, ascending

    def observe(self) -> Observation:
        return observe(self.points, self.mates, self.curves, self.owners)


OPEN_ENDS_SHAPES = OpenEnds(
    *map(tf.TensorShape, ([None], [None, 2], [None], [CURVES, None], [None]))
)


def start(points: tf.Tensor, mates: tf.Tensor, owners: tf.Tensor) -> OpenEnds:
    """Sort the cities along the curves, once. `mates` (N,) is as in a `PartialTour`."""
    cells, curves = tf.cast(points, tf.int64), []
    for curve in range(CURVES):
        spread = cells + curve * (GRID // CURVES)
        for bits, mask in SPREAD:
            spread = (spread | spread * 2**bits) & mask
        order = tf.argsort(tf.cast(2 * spread[:, 1] + spread[:, 0], tf.float64), stable=True)
        curves.append(tf.gather(order, tf.argsort(tf.gather(owners, order), stable=True)))
    return _still_open(OpenEnds(tf.range(tf.size(mates)), points, mates, tf.stack(curves), owners))


def step(
    network: MultiFragment, ends: OpenEnds, rule: StepRule, seed: tf.Tensor
) -> tuple[OpenEnds, tf.Tensor]:
    """Fix the surest edges of each instance. Returns what is left, and the edges (K, 2)."""
    graph = ends.observe()
    logits = tf.debugging.check_numerics(network(graph), "the network's output")
    uniform = tf.random.stateless_uniform(tf.shape(logits), seed, 1e-20, 1 - 1e-7)
    priorities = logits - rule.temperature * tf.math.log(-tf.math.log(uniform))

    owners, ranking = tf.gather(ends.owners, graph.ends[:, 0]), tf.argsort(-priorities, stable=True)
    ranking = tf.gather(ranking, tf.argsort(tf.gather(owners, ranking), stable=True))
    ranks = tf.range(tf.size(owners)) - tf.searchsorted(owners, owners)  # within an instance
    left = tf.cast(tf.gather(_fragments(ends) - 1, graph.ends[:, 0]), tf.float64)
    quota = tf.maximum(1, tf.cast(rule.share * left + 0.5, tf.int32))
    wanted = (ranks < quota) | (tf.gather(logits, ranking) > rule.certain)
    mates, fixed = _fix(ends.mates, tf.gather(graph.ends, tf.boolean_mask(ranking, wanted)))
    return _still_open(ends._replace(mates=mates)), tf.gather(ends.cities, fixed)


def _fix(mates: tf.Tensor, edges: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """`PartialTour.fix`, in rounds: an edge's turn has come when none before it touches its
    two fragments, so all such edges can be added at once."""

    def add(mates: tf.Tensor, waiting: tf.Tensor, added: tf.Tensor) -> tuple[tf.Tensor, ...]:
        pairs = tf.gather(edges, waiting)
        far = tf.gather(mates, pairs)
        fragments, turns = tf.minimum(pairs, far), tf.stack([waiting, waiting], 1)
        firsts = tf.math.unsorted_segment_min(turns, fragments, tf.size(mates))
        now = tf.reduce_all(tf.gather(firsts, fragments) == turns, 1)
        pairs, far = tf.boolean_mask(pairs, now), tf.boolean_mask(far, now)
        mates = tf.tensor_scatter_nd_update(mates, pairs[..., None], tf.fill(tf.shape(pairs), NONE))
        mates = tf.tensor_scatter_nd_update(mates, far[..., None], far[:, ::-1])
        far = tf.gather(mates, tf.gather(edges, waiting))
        legal = tf.reduce_all(far != NONE, 1) & (far[:, 0] != tf.gather(edges[:, 1], waiting))
        return mates, tf.boolean_mask(waiting, legal & ~now), tf.concat([added, pairs], 0)

    mates, _, added = tf.while_loop(
        lambda _, waiting, __: tf.size(waiting) > 0,
        add,
        (mates, tf.range(tf.shape(edges)[0]), edges[:0]),
        tuple(map(tf.TensorShape, ([None], [None], [None, 2]))),
    )
    return mates, added


def _fragments(ends: OpenEnds) -> tf.Tensor:
    """(M,): how many fragments and free cities the instance of each end has."""
    counted = tf.cast(ends.mates >= tf.range(tf.size(ends.mates)), tf.int32)
    totals = tf.math.unsorted_segment_sum(counted, ends.owners, tf.reduce_max(ends.owners) + 1)
    return tf.gather(totals, ends.owners)


def _still_open(ends: OpenEnds) -> OpenEnds:
    """Without inner cities and finished instances, and renumbered along the first curve."""
    stays = (ends.mates != NONE) & (_fragments(ends) > 1)
    curves = tf.boolean_mask(ends.curves, tf.gather(stays, ends.curves))
    curves = tf.reshape(curves, [CURVES, tf.size(curves) // CURVES])
    numbers = tf.scatter_nd(curves[0, :, None], tf.range(tf.shape(curves)[1]), tf.shape(stays))
    cities, points, mates, owners = (
        tf.gather(x, curves[0]) for x in (ends.cities, ends.points, ends.mates, ends.owners)
    )
    return OpenEnds(cities, points, tf.gather(numbers, mates), tf.gather(numbers, curves), owners)


def rollout(
    network: MultiFragment,
    ends: OpenEnds,
    rule: StepRule,
    seed: Any = 0,
    steps: Any = None,
) -> tf.Tensor:
    """The edges (K, 2) that so many steps fix; by default, all but each tour's closing edge."""

    def body(done: tf.Tensor, ends: OpenEnds, edges: tf.Tensor) -> tuple[Any, ...]:
        ends, fixed = step(network, ends, rule, tf.stack([seed, done]))
        return done + 1, ends, tf.concat([edges, fixed], 0)

    return tf.while_loop(
        lambda _, ends, __: tf.size(ends.cities) > 0,
        body,
        (0, ends, tf.zeros([0, 2], tf.int32)),
        (tf.TensorShape([]), OPEN_ENDS_SHAPES, tf.TensorShape([None, 2])),
        maximum_iterations=steps,
    )[2]


def greedy_tours(network: MultiFragment, points: tf.Tensor, rule: StepRule) -> tf.Tensor:
    """From `points` (B, n, 2) in any unit to tours (B, n), as `PartialTour.tour` spells them."""
    count, size = tf.shape(points)[0], tf.shape(points)[1]
    exact = tf.cast(tf.debugging.check_numerics(points, "points"), tf.float64)
    exact -= tf.reduce_min(exact, 1, keepdims=True)
    grid = tf.round(tf.math.divide_no_nan(exact, tf.reduce_max(exact, [1, 2], True)) * GRID)
    cities = tf.range(count * size)
    care = tf.nn.relu(tf.math.log(CAREFUL_BELOW / tf.cast(size, tf.float32)))
    rule = rule._replace(certain=rule.certain + care)  # as in `StepRule.for_size`
    edges = rollout(network, start(tf.reshape(grid, [-1, 2]), cities, cities // size), rule)

    # A city's next is the sum of its two neighbours less the one before. The two ends of an
    # instance's path are joined first: each lacks the other, whose number their sum gives.
    sums = tf.math.unsorted_segment_sum(edges[:, ::-1], edges, count * size)
    lowest = tf.math.unsorted_segment_min(edges[:, ::-1], edges, count * size)
    degrees = tf.math.unsorted_segment_sum(tf.ones_like(edges), edges, count * size)
    lacking = tf.reshape(tf.where(degrees < 2, cities, 0), [count, size])
    other_end = tf.reshape(tf.reduce_sum(lacking, 1, keepdims=True) - lacking, [-1])
    sums += tf.where(degrees < 2, other_end, 0)
    lowest = tf.where(degrees < 2, tf.minimum(lowest, other_end), lowest)
    first = tf.range(count) * size
    _, tours = tf.scan(
        lambda pair, _: (pair[1], tf.gather(sums, pair[1]) - pair[0]),
        tf.range(size),
        (tf.gather(lowest, first), first),
    )
    return tf.transpose(tours[::-1] % size)
