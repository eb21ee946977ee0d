"""The critic of actor-critic training: it predicts how long the actor's tour will be."""

import numpy as np
import tensorflow as tf

from pointer_tsp.layers import MASKED, AttentionBlock, FeedForward, Linear, Role
from pointer_tsp.methods.autoregressive.interface import Problems
from pointer_tsp.methods.autoregressive.slots import DESTINATION

NEIGHBOURS = 6
WIDTH = 32


class Critic(tf.Module):
    """Each city adds its share of the length, judged from its neighbours and by attention."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.embed = FeedForward(rng, NEIGHBOURS + 3, WIDTH, WIDTH)
        self.blocks = [AttentionBlock(rng, WIDTH, locality) for locality in (1.0, 0.3)]
        self.share = Linear(rng, WIDTH, 1, gain=0.1, bias=True, role=Role.PROJECTION)

    def __call__(self, problems: Problems) -> tf.Tensor:
        """(B,) lengths of closed tours."""
        points = problems.points[:, DESTINATION:]
        present = tf.sequence_mask(problems.sizes - 1, tf.shape(points)[1], tf.float32)
        count = tf.reduce_sum(present, 1, keepdims=True)
        spacing = tf.math.rsqrt(count)[..., None]  # about that of `count` cities in a unit square
        distances = tf.norm(points[:, :, None] - points[:, None], axis=-1) / spacing
        others = tf.pad(
            distances + 99 * (1 - present)[:, None],
            [[0, 0], [0, 0], [0, NEIGHBOURS]],
            constant_values=99.0,
        )
        nearest = tf.minimum(-tf.math.top_k(-others, NEIGHBOURS + 1).values[..., 1:], 4.0)
        offsets = 3 * (points - tf.reduce_sum(points * (present / count)[..., None], 1, True))
        x = self.embed(
            tf.concat([nearest - 1, offsets, tf.norm(offsets, axis=-1, keepdims=True)], -1)
        )
        for block in self.blocks:
            x = block(x, distances / 2, MASKED * (1 - present)[:, None])
        return tf.reduce_sum((1 + 0.3 * self.share(x)[..., 0]) * present * spacing[..., 0], 1)
