"""The step-wise pointer network: at each step it encodes afresh what is left, and points.

To try another network, subclass it.
"""

import numpy as np
import tensorflow as tf

from pointer_tsp.layers import MASKED, AttentionBlock, FeedForward, Linear, Role, normalise, weight
from pointer_tsp.methods.autoregressive import StepwiseConfig, features
from pointer_tsp.methods.autoregressive.blocks import EXACT_SLOTS, Blocks, blocks_of, coarsen
from pointer_tsp.methods.autoregressive.interface import Choices, Network, Problems, State
from pointer_tsp.methods.autoregressive.slots import FIRST_CITY
from pointer_tsp.methods.networks import in_mode

Encoding = tuple[tf.Tensor, Blocks]


class Stepwise(Network):
    def __init__(
        self, config: StepwiseConfig, rng: np.random.Generator, unit_cities: int | None = None
    ) -> None:
        width = config.hidden_dim
        self.window = config.window
        self.unit_cities = unit_cities
        self.embed = FeedForward(rng, features.TOKEN_FEATURES, width, width)
        self.surround = FeedForward(
            rng, features.SECTORS * features.SECTOR_FEATURES, width, width, gain=0.5
        )
        self.roles = weight(rng, (FIRST_CITY + self.window, width), 0.2, Role.EMBEDDING)
        # Layers take turns to look near and to look wide, at least to begin with.
        self.blocks = [
            AttentionBlock(rng, width, locality=0.1 if layer % 2 else 1.0)
            for layer in range(config.num_layers)
        ]
        self.point = Linear(rng, width, 1, gain=0.3, role=Role.PROJECTION)

    def encode(self, problems: Problems) -> Encoding:
        return problems.points, blocks_of(problems)

    def step(self, encoding: Encoding, state: State, training: bool = False) -> Choices:
        cities, log_probs = in_mode(training, self.choose, self.observe(encoding, state))
        return by_problem(cities, log_probs, state)

    def choose(self, observation: features.Observation) -> tuple[tf.Tensor, tf.Tensor]:
        """For each row, the cities in its window and their log-probabilities."""
        seen = features.get_features(observation, self.window, self.unit_cities)
        x = self.embed(seen.tokens) + self.surround(seen.surroundings)[:, None] + self.roles
        mask = tf.where(seen.present, 0.0, MASKED)[:, None] - 3 * tf.eye(self.roles.shape[0])
        for block in self.blocks:
            x = block(x, seen.distances, mask)
        logits = tf.where(seen.present, 3 * self.point(normalise(x))[..., 0], MASKED)
        return seen.cities[:, FIRST_CITY:], tf.nn.log_softmax(logits[:, FIRST_CITY:])

    def get_features(self, encoding: Encoding, state: State) -> features.Features:
        """What the network sees of each state."""
        return features.get_features(self.observe(encoding, state), self.window, self.unit_cities)

    def observe(self, encoding: Encoding, state: State) -> features.Observation:
        """Give each state a row of its own."""
        points, blocks = encoding
        shape = tf.shape(state.unvisited)
        missing = tf.maximum(0, self.window + features.HALO - shape[2])

        def rows(x: tf.Tensor) -> tf.Tensor:
            x = tf.reshape(tf.broadcast_to(x, shape), [-1, shape[2]])
            return tf.pad(x, [[0, 0], [0, missing]])

        xs, ys = rows(points[:, None, :, 0]), rows(points[:, None, :, 1])
        ends = tf.reshape(tf.stack([state.current, state.destination], -1), [-1, 2])
        slots = rows(tf.range(shape[2]))
        unvisited = rows(state.unvisited)
        observation = features.Observation(slots, xs, ys, ends, unvisited, tf.zeros_like(xs))

        def coarse() -> features.Observation:
            return coarsen(observation, Blocks(*(tf.repeat(x, shape[1], 0) for x in blocks)))

        if points.shape[1] is None:
            return tf.cond(shape[2] > EXACT_SLOTS, coarse, lambda: observation)
        return coarse() if points.shape[1] > EXACT_SLOTS else observation


def by_problem(cities: tf.Tensor, log_probs: tf.Tensor, state: State) -> Choices:
    """From a row for each state back to (B, S, W)."""
    shape = tf.concat([tf.shape(state.current), [cities.shape[1]]], 0)
    return Choices(tf.reshape(cities, shape), tf.reshape(log_probs, shape), state.memory)
