"""The Attention Model of Kool, van Hoof and Welling (2019): encode once, then point step by step.

Two things follow POMO (Kwon et al. 2020) instead: each instance is normalised by itself and not
with its batch, and the first city is given and not chosen.
Shapes: B problems, N slots, S states, H heads.
"""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from pointer_tsp.layers import MASKED, FeedForward, Linear, Role, take
from pointer_tsp.methods.autoregressive import AttentionConfig
from pointer_tsp.methods.autoregressive.interface import Choices, Network, Problems, State
from pointer_tsp.methods.autoregressive.slots import DESTINATION
from pointer_tsp.support.errors import InputError

CLIP = 10.0  # logits are CLIP * tanh(compatibility)


class FixedContext(NamedTuple):
    """What the decoder needs of an instance, projected once."""

    queries: tf.Tensor  # (B, N, width): the context of a state whose current city is this one
    glimpse_keys: tf.Tensor  # (B, H, N, width / H)
    glimpse_values: tf.Tensor
    logit_keys: tf.Tensor  # (B, N, width)


def split_heads(x: tf.Tensor, heads: int) -> tf.Tensor:
    """From (B, T, width) to (B, H, T, width / H)."""
    shape = [tf.shape(x)[0], tf.shape(x)[1], heads, x.shape[-1] // heads]
    return tf.transpose(tf.reshape(x, shape), [0, 2, 1, 3])


def attend(queries: tf.Tensor, keys: tf.Tensor, values: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
    """Multi-head attention, with `queries` (B, T, width) and an additive `mask` (B, T or 1, N)."""
    heads = keys.shape[1]
    depth = keys.shape[3]
    scores = tf.matmul(split_heads(queries * depth**-0.5, heads), keys, transpose_b=True)
    read = tf.transpose(tf.nn.softmax(scores + mask[:, None]) @ values, [0, 2, 1, 3])
    return tf.reshape(read, [tf.shape(read)[0], tf.shape(read)[1], heads * depth])


class InstanceNorm(tf.Module):
    def __init__(self, width: int) -> None:
        self.gain = tf.Variable(tf.ones([width]))
        self.bias = tf.Variable(tf.zeros([width]))

    def __call__(self, x: tf.Tensor, shares: tf.Tensor) -> tf.Tensor:
        """`shares` (B, 1, N) is each slot's weight in a mean over the cities."""
        x -= shares @ x
        return x * (tf.math.rsqrt(shares @ tf.square(x) + 1e-5) * self.gain) + self.bias


class EncoderLayer(tf.Module):
    def __init__(self, rng: np.random.Generator, width: int, heads: int) -> None:
        self.heads = heads
        self.query, self.key, self.value = (Linear(rng, width, width, 0.6) for _ in range(3))
        self.out = Linear(rng, width, width, 0.6)
        self.feed_forward = FeedForward(rng, width, 4 * width, width, gain=0.5)
        self.norms = [InstanceNorm(width), InstanceNorm(width)]

    def __call__(self, x: tf.Tensor, mask: tf.Tensor, shares: tf.Tensor) -> tf.Tensor:
        keys = split_heads(self.key(x), self.heads)
        values = split_heads(self.value(x), self.heads)
        x = self.norms[0](x + self.out(attend(self.query(x), keys, values, mask)), shares)
        return self.norms[1](x + self.feed_forward(x), shares)


class AttentionModel(Network):
    encodes_once = True
    open_paths = False

    def __init__(self, config: AttentionConfig, rng: np.random.Generator) -> None:
        width = config.hidden_dim
        self.heads = config.num_heads
        if width % self.heads:
            raise InputError(f"--hidden_dim={width} is no multiple of --num_heads={self.heads}")
        self.embed = Linear(rng, 2, width, bias=True, role=Role.PROJECTION)
        self.layers = [EncoderLayer(rng, width, self.heads) for _ in range(config.num_layers)]
        self.graph, self.first, self.last = (Linear(rng, width, width, 0.4) for _ in range(3))
        self.key, self.value, self.logit_key = (Linear(rng, width, width, 0.6) for _ in range(3))
        self.out = Linear(rng, width, width, 0.6)

    def encode(self, problems: Problems) -> FixedContext:
        slots = tf.range(tf.shape(problems.points)[1])
        # A tour's first city is in two slots, and counts once.
        cities = tf.cast((slots >= DESTINATION) & (slots < problems.sizes[:, None]), tf.float32)
        mask = MASKED * (1 - cities)[:, None]
        shares = (cities / tf.reduce_sum(cities, 1, keepdims=True))[:, None]
        x = self.embed(3 * (problems.points - 0.5))
        for layer in self.layers:
            x = layer(x, mask, shares)
        return FixedContext(
            self.graph(shares @ x) + self.first(x[:, :1]) + self.last(x),
            split_heads(self.key(x), self.heads),
            split_heads(self.value(x), self.heads),
            self.logit_key(x),
        )

    def step(self, encoding: FixedContext, state: State) -> Choices:
        mask = tf.where(state.unvisited, 0.0, MASKED)
        query = take(encoding.queries, state.current)
        glimpse = self.out(attend(query, encoding.glimpse_keys, encoding.glimpse_values, mask))
        fit = tf.matmul(glimpse, encoding.logit_keys, transpose_b=True) * query.shape[-1] ** -0.5
        logits = CLIP * tf.tanh(fit) + mask
        cities = tf.broadcast_to(tf.range(tf.shape(logits)[2]), tf.shape(logits))
        return Choices(cities, tf.nn.log_softmax(logits), state.memory)
