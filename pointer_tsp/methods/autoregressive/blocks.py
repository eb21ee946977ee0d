"""Keeping a step cheap on thousands of cities: far blocks of them count as one weighted point.

Cities are grouped once into blocks of neighbours. At each step the nearest blocks that still have
an unvisited city are seen city by city, which always includes the NEAR nearest cities. Up to
NEAR * BLOCK slots, that is everything, and nothing here is used. Shapes: R states, N slots.
"""

from typing import NamedTuple

import tensorflow as tf

from pointer_tsp.layers import take
from pointer_tsp.methods.autoregressive.features import FAR, Observation, number
from pointer_tsp.methods.autoregressive.interface import Problems

BLOCK = 32
NEAR = 16
EXACT_SLOTS = BLOCK * NEAR


class Blocks(NamedTuple):
    """Each is (B, blocks, BLOCK), or with R rows once there is one for each state."""

    slots: tf.Tensor
    xs: tf.Tensor
    ys: tf.Tensor


def blocks_of(problems: Problems) -> Blocks:
    """Cut the square into strips, and snake up and down them. Padding comes last."""
    xs, ys = problems.points[..., 0], problems.points[..., 1]
    strip = tf.floor(xs * tf.sqrt(number(problems.sizes) / BLOCK)[:, None])
    along = 2 * strip + tf.where(strip % 2 == 0, ys, 1 - ys)
    slots = tf.argsort(tf.where(problems.between_ends(), along, FAR), stable=True)
    slots = tf.pad(slots, [[0, 0], [0, -tf.shape(slots)[1] % BLOCK]])  # slot 0 is never unvisited
    slots = tf.reshape(slots, [tf.shape(slots)[0], -1, BLOCK])
    return Blocks(slots, take(xs, slots), take(ys, slots))


def coarsen(observation: Observation, blocks: Blocks) -> Observation:
    """The current city, the destination, the cities of near blocks, then all blocks' centres."""
    end_x, end_y = take(observation.xs, observation.ends), take(observation.ys, observation.ends)
    unvisited = take(observation.unvisited, blocks.slots)
    squares = tf.square(blocks.xs - end_x[:, :1, None]) + tf.square(blocks.ys - end_y[:, :1, None])
    closeness = -tf.reduce_min(tf.where(unvisited, squares, FAR), -1)
    near = tf.math.top_k(closeness, NEAR).indices

    counts = tf.reduce_sum(number(unvisited), -1)
    centre_x, centre_y = (
        tf.reduce_sum(tf.where(unvisited, z, 0.0), -1) / tf.maximum(counts, 1.0)
        for z in (blocks.xs, blocks.ys)
    )
    far = tf.reduce_all(tf.range(tf.shape(counts)[1]) != near[..., None], 1)

    def cities(x: tf.Tensor) -> tf.Tensor:
        return tf.reshape(take(x, near), [-1, EXACT_SLOTS])

    return Observation(
        slots=tf.concat(
            [observation.ends, cities(blocks.slots), tf.zeros_like(counts, tf.int32)], 1
        ),
        xs=tf.concat([end_x, cities(blocks.xs), centre_x], 1),
        ys=tf.concat([end_y, cities(blocks.ys), centre_y], 1),
        ends=tf.zeros_like(observation.ends) + tf.range(2),
        unvisited=tf.pad(cities(unvisited), [[0, 0], [2, tf.shape(counts)[1]]]),
        crowds=tf.pad(counts * number(far), [[0, 0], [2 + EXACT_SLOTS, 0]]),
    )
