"""The multi-fragment decoding loop in TensorFlow, for a batch of instances of any sizes.

It serves a GPU and the exported model, for points in a plane. state.py takes the same steps on the
host. Shapes: N cities of B instances, side by side; M of them are open ends; K edges.
Numbers of cities are int64, for the reason in indices.py.
"""

from typing import Any, NamedTuple

import tensorflow as tf

from pointer_tsp.methods.multifragment.memory import Memory, Sources, StepInput
from pointer_tsp.methods.multifragment.network import MultiFragment, take_step
from pointer_tsp.methods.multifragment.observation import Observation
from pointer_tsp.methods.multifragment.settings import StepRule
from pointer_tsp.problem.partial_tour import NONE
from pointer_tsp.problems.points.constants import CURVES, GRID, SPREAD
from pointer_tsp.problems.points.graph import observe
from pointer_tsp.problems.points.indices import argsort, places_in, row_count, row_numbers
from pointer_tsp.problems.points.stakes import FARTHEST, OUTSIDE_FIRST

MOST_CITIES = 2**26  # in a batch, so that a float64 holds a pair of their numbers exactly
OPEN_INTERVAL = (1e-20, 1 - 1e-7)  # for Gumbel noise, which is infinite at 0 and at 1


class OpenEnds(NamedTuple):
    """What is left of the unfinished instances, numbered along the first curve."""

    cities: tf.Tensor  # (M,) which of the N each is
    points: tf.Tensor  # (M, 3) float64: on the grid, and a scale
    mates: tf.Tensor  # (M,)
    curves: tf.Tensor  # (CURVES, M)
    owners: tf.Tensor  # (M,) the instance of each, ascending

    def observe(self) -> Observation:
        return observe(self.points, self.mates, self.curves, self.owners)


class Remembered(NamedTuple):
    """The last step's memory, and a key for each of its rows that no step changes."""

    memory: Memory
    node_keys: tf.Tensor
    edge_keys: tf.Tensor


class Progress(NamedTuple):
    """All that passes from one step to the next."""

    ends: OpenEnds
    remembered: Remembered


def progress_specs(widths: tuple[int, int]) -> Progress:
    """Its tensors' shapes and types, for a network whose memory has these `widths`."""
    numbers = tf.TensorSpec([None], tf.int64)
    keys = tf.TensorSpec([None], tf.float64)
    points = tf.TensorSpec([None, 3], tf.float64)
    curves = tf.TensorSpec([CURVES, None], tf.int64)
    memory = Memory(*(tf.TensorSpec([None, width]) for width in widths))
    return Progress(
        OpenEnds(numbers, points, numbers, curves, numbers), Remembered(memory, keys, keys)
    )


def first_progress(ends: OpenEnds, widths: tuple[int, int]) -> Progress:
    """With a memory of one row, whose key nothing has."""
    keys = tf.constant([NONE], tf.float64)
    memory = Memory(*(tf.zeros([1, width]) for width in widths))
    return Progress(ends, Remembered(memory, keys, keys))


def start(points: tf.Tensor, mates: tf.Tensor, owners: tf.Tensor) -> OpenEnds:
    """Sort the cities along the curves, once. `mates` (N,) is as in a `PartialTour`."""
    cells = tf.cast(points[:, :2], tf.int64)
    curves = []
    for curve in range(CURVES):
        spread = cells + curve * (GRID // CURVES)
        for bits, mask in SPREAD:
            spread = (spread | spread * 2**bits) & mask
        order = argsort(2 * spread[:, 1] + spread[:, 0])
        curves.append(tf.gather(order, argsort(tf.gather(owners, order))))
    return _still_open(OpenEnds(row_numbers(mates), points, mates, tf.stack(curves), owners))


def step(
    network: MultiFragment, progress: Progress, rule: StepRule, seed: tf.Tensor
) -> tuple[Progress, tf.Tensor]:
    """Fix the surest edges of each instance. Returns what is left, and the edges (K, 2)."""
    ends, last = progress
    # Score the candidate edges, with the memory of the last step.
    graph = ends.observe()
    candidates = tf.cast(graph.ends, tf.int64)
    node_keys = tf.cast(ends.cities, tf.float64)
    pairs = tf.gather(node_keys, candidates)
    edge_keys = tf.reduce_min(pairs, 1) * MOST_CITIES + tf.reduce_max(pairs, 1)
    sources = Sources(_places(node_keys, last.node_keys), _places(edge_keys, last.edge_keys))
    logits, memory = take_step(network, StepInput(graph, last.memory, sources))
    logits = tf.debugging.check_numerics(tf.ensure_shape(logits, [None]), "the network's output")
    logits = _weighed(logits, ends, candidates, rule.caution)
    uniform = tf.random.stateless_uniform(tf.shape(logits), seed, *OPEN_INTERVAL)
    priorities = logits - rule.temperature * tf.math.log(-tf.math.log(uniform))

    # Rank the edges within each instance, and try those that the rule asks for.
    owners = tf.gather(ends.owners, candidates[:, 0])
    ranking = argsort(-priorities)
    ranking = tf.gather(ranking, argsort(tf.gather(owners, ranking)))
    first_of_instance = tf.searchsorted(owners, owners, out_type=tf.int64)
    ranks = row_numbers(owners) - first_of_instance
    left = tf.gather(_fragments(ends) - 1, candidates[:, 0])
    quota = tf.maximum(tf.cast(rule.share * left + 0.5, tf.int64), 1)
    wanted = (ranks < quota) | (tf.gather(logits, ranking) > rule.certain)
    mates, fixed = _fix(ends.mates, tf.gather(candidates, tf.boolean_mask(ranking, wanted)))
    remembered = Remembered(memory, node_keys, edge_keys)
    progress = Progress(_still_open(ends._replace(mates=mates)), remembered)
    return progress, tf.gather(ends.cities, fixed)


def _weighed(logits: tf.Tensor, ends: OpenEnds, candidates: tf.Tensor, caution: Any) -> tf.Tensor:
    """As `weighed` in choosing.py, which explains it."""
    log_stakes = _log_stakes(ends, candidates)
    owners = tf.gather(ends.owners, candidates[:, 0])

    def instance_sum(x: tf.Tensor) -> tf.Tensor:
        return tf.gather(tf.math.unsorted_segment_sum(x, owners, ends.owners[-1] + 1), owners)

    likely = tf.cast(logits > 0, tf.float64)
    usual = instance_sum(likely * log_stakes) / tf.maximum(instance_sum(likely), 1)
    weights = tf.exp(caution * (log_stakes - usual))
    inverse_odds = tf.exp(-tf.cast(tf.maximum(logits, 0), tf.float64))  # 1 for an unlikely edge
    return logits + tf.cast(tf.math.log(inverse_odds + (1 - inverse_odds) / weights), tf.float32)


def _log_stakes(ends: OpenEnds, candidates: tf.Tensor) -> tf.Tensor:
    """The logarithm of what stakes.py gives."""

    def instance_mean(x: tf.Tensor) -> tf.Tensor:
        means = tf.math.unsorted_segment_mean(x, ends.owners, ends.owners[-1] + 1)
        return tf.gather(means, ends.owners)

    places = ends.points[:, :2]
    radii = tf.norm(places - instance_mean(places), axis=1)
    outwards = tf.minimum(radii / (1 + instance_mean(radii)), FARTHEST)
    first, second = (tf.gather(ends.points, candidates[:, side]) for side in (0, 1))
    lengths = tf.norm(first[:, :2] - second[:, :2], axis=1) * first[:, 2] * second[:, 2]
    both_outwards = tf.reduce_sum(tf.gather(outwards, candidates), 1)
    return tf.math.log1p(lengths) - OUTSIDE_FIRST * both_outwards


def _places(keys: tf.Tensor, old_keys: tf.Tensor) -> tf.Tensor:
    """Where each key is among the old ones, or NONE."""
    order = argsort(old_keys)
    ranks = tf.searchsorted(tf.gather(old_keys, order), keys, out_type=tf.int64)
    places = tf.gather(order, tf.minimum(ranks, row_count(order) - 1))
    return tf.where(tf.gather(old_keys, places) == keys, places, NONE)


def _fix(mates: tf.Tensor, edges: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """`PartialTour.fix`, in rounds: an edge's turn has come when none before it touches its
    two fragments, so all such edges can be added at once."""

    def add(mates: tf.Tensor, waiting: tf.Tensor, added: tf.Tensor) -> tuple[tf.Tensor, ...]:
        pairs = tf.gather(edges, waiting)
        far = tf.gather(mates, pairs)
        fragments = tf.minimum(pairs, far)
        turns = tf.cast(tf.stack([waiting, waiting], 1), tf.float64)  # see indices.py
        firsts = tf.math.unsorted_segment_min(turns, fragments, tf.size(mates))
        now = tf.reduce_all(tf.gather(firsts, fragments) == turns, 1)
        pairs = tf.boolean_mask(pairs, now)
        far = tf.boolean_mask(far, now)
        mates = tf.tensor_scatter_nd_update(mates, pairs[..., None], NONE * tf.ones_like(pairs))
        mates = tf.tensor_scatter_nd_update(mates, far[..., None], far[:, ::-1])
        far = tf.gather(mates, tf.gather(edges, waiting))
        legal = tf.reduce_all(far != NONE, 1) & (far[:, 0] != tf.gather(edges[:, 1], waiting))
        return mates, tf.boolean_mask(waiting, legal & ~now), tf.concat([added, pairs], 0)

    mates, _, added = tf.while_loop(
        lambda _, waiting, __: tf.size(waiting) > 0,
        add,
        (mates, row_numbers(edges), edges[:0]),
        tuple(map(tf.TensorShape, ([None], [None], [None, 2]))),
    )
    return mates, added


def _fragments(ends: OpenEnds) -> tf.Tensor:
    """(M,) float64: how many fragments and free cities the instance of each end has."""
    counted = tf.cast(ends.mates >= row_numbers(ends.mates), tf.float64)
    totals = tf.math.unsorted_segment_sum(counted, ends.owners, tf.reduce_max(ends.owners) + 1)
    return tf.gather(totals, ends.owners)


def _still_open(ends: OpenEnds) -> OpenEnds:
    """Without inner cities and finished instances, and renumbered along the first curve."""
    stays = (ends.mates != NONE) & (_fragments(ends) > 1)
    curves = tf.boolean_mask(ends.curves, tf.gather(stays, ends.curves))
    curves = tf.reshape(curves, [CURVES, tf.size(curves) // CURVES])
    numbers = places_in(curves[0], row_count(stays))
    cities, points, mates, owners = (
        tf.gather(x, curves[0]) for x in (ends.cities, ends.points, ends.mates, ends.owners)
    )
    return OpenEnds(cities, points, tf.gather(numbers, mates), tf.gather(numbers, curves), owners)


def rollout(
    network: MultiFragment,
    progress: Progress,
    rule: StepRule,
    seed: Any = 0,
    steps: Any = None,
) -> tuple[Progress, tf.Tensor]:
    """Take so many steps; by default, until only each tour's closing edge is missing.

    Returns what is left, and the edges (K, 2) that were fixed.
    """

    def body(done: tf.Tensor, progress: Progress, edges: tf.Tensor) -> tuple[Any, ...]:
        progress, fixed = step(network, progress, rule, tf.stack([seed, done]))
        return done + 1, progress, tf.concat([edges, fixed], 0)

    specs = progress_specs(network.settings.memory_widths)
    shapes = tf.nest.map_structure(lambda spec: spec.shape, specs)
    _, progress, edges = tf.while_loop(
        lambda _, progress, __: tf.size(progress.ends.cities) > 0,
        body,
        (0, progress, tf.zeros([0, 2], tf.int64)),
        (tf.TensorShape([]), shapes, tf.TensorShape([None, 2])),
        maximum_iterations=steps,
    )
    return progress, edges


def greedy_tours(
    network: MultiFragment, points: tf.Tensor, rule: StepRule, careful_below: int
) -> tf.Tensor:
    """From `points` (B, n, 2) in any unit to tours (B, n), as `PartialTour.tour` spells them."""
    count = tf.shape(points)[0]
    size = tf.shape(points)[1]
    exact = tf.cast(tf.debugging.check_numerics(points, "points"), tf.float64)
    exact -= tf.reduce_min(exact, 1, keepdims=True)
    grid = tf.round(tf.math.divide_no_nan(exact, tf.reduce_max(exact, [1, 2], True)) * GRID)
    grid = tf.pad(tf.reshape(grid, [-1, 2]), [[0, 0], [0, 1]], constant_values=1)
    cities = tf.range(count * size)
    owners = cities // size
    care = tf.nn.relu(tf.math.log(careful_below / tf.cast(size, tf.float32)))
    rule = rule._replace(certain=rule.certain + care)  # as in `StepRule.for_size`

    # As in repeats.py, the first city of each place stands for all that are there.
    rows = tf.concat([tf.reshape(exact, [-1, 2]), tf.cast(owners[:, None], tf.float64)], 1)
    _, places = tf.raw_ops.UniqueV2(x=rows, axis=[0])
    firsts = tf.gather(tf.math.unsorted_segment_min(cities, places, count * size), places)
    mates = tf.where(firsts == cities, cities, NONE)
    ends = start(grid, tf.cast(mates, tf.int64), tf.cast(owners, tf.int64))
    _, edges = rollout(network, first_progress(ends, network.settings.memory_widths), rule)
    # This walk runs once, and goes city by city, so a GPU would not help. The tours are int32.
    turns = _turns(tf.cast(edges, tf.int32), firsts == cities, count, size)
    return tf.argsort(tf.reshape(tf.gather(turns, firsts), [count, size]), stable=True)


def _turns(edges: tf.Tensor, visited: tf.Tensor, count: tf.Tensor, size: tf.Tensor) -> tf.Tensor:
    """(N,): when its tour reaches each city. `edges` make one path of each instance's `visited`."""
    # A city's next is the sum of its two neighbours less the one before. The two ends of an
    # instance's path are joined first: each lacks the other, whose number their sum gives.
    cities = tf.range(count * size)
    sums = tf.math.unsorted_segment_sum(edges[:, ::-1], edges, count * size)
    lowest = tf.math.unsorted_segment_min(edges[:, ::-1], edges, count * size)
    degrees = tf.math.unsorted_segment_sum(tf.ones_like(edges), edges, count * size)
    is_end = visited & (degrees < 2)
    lacking = tf.reshape(tf.where(is_end, cities, 0), [count, size])
    other_end = tf.reshape(tf.reduce_sum(lacking, 1, keepdims=True) - lacking, [-1])
    sums = tf.where(degrees == 0, 2 * cities, sums + tf.where(is_end, other_end, 0))
    lowest = tf.where(degrees == 0, cities, tf.where(is_end, tf.minimum(lowest, other_end), lowest))
    first = tf.range(count) * size

    def walk_on(pair: tuple[tf.Tensor, tf.Tensor], _: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        before, city = pair
        return city, tf.gather(sums, city) - before

    reached, _ = tf.scan(walk_on, tf.range(size), (tf.gather(sums - lowest, first), first))
    # Where places repeat, the walk goes round more than once.
    steps = tf.broadcast_to(tf.range(size)[:, None], [size, count])
    return tf.math.unsorted_segment_min(steps, reached, count * size)
