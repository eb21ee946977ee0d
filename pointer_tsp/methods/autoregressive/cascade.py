"""Two step-wise networks as one: a small one for every state, and a wide one for its doubts.

Most steps of a tour are obvious, and nearly all of its excess length comes from the rest. So a
small network takes the obvious steps, which pays for a much wider window at the others.
Shapes: R states, W cities to choose from.
"""

import math

import numpy as np
import tensorflow as tf

from pointer_tsp.layers import MASKED
from pointer_tsp.methods.autoregressive import CascadeConfig, StepwiseConfig, features
from pointer_tsp.methods.autoregressive.interface import Choices, Network, Problems, State
from pointer_tsp.methods.autoregressive.stepwise import Encoding, Stepwise, by_problem

SMALL_WINDOW = 10
SMALL_LAYERS = 3
UNIT_CITIES = 14  # the same for both networks, whatever their windows
GROUPS = 8  # a group, which the wide network gets together, is at most this part of the states


class Cascade(Network):
    def __init__(self, config: CascadeConfig, rng: np.random.Generator) -> None:
        layers = min(config.num_layers, SMALL_LAYERS)
        window = min(config.window, SMALL_WINDOW)
        # The small network. Stored weights have it under this name.
        self.glance = Stepwise(StepwiseConfig(config.hidden_dim, layers, window), rng, UNIT_CITIES)
        self.wide = Stepwise(config, rng, UNIT_CITIES)
        self.threshold = config.sure

    def encode(self, problems: Problems) -> Encoding:
        return self.wide.encode(problems)

    def step(self, encoding: Encoding, state: State) -> Choices:
        """XLA needs fixed shapes, so the doubtful states are served in groups of a fixed size."""
        observation = self.wide.observe(encoding, state)
        cities, log_probs = self._small_choices(observation)
        rows = tf.shape(cities)[0]
        group = -(-rows // GROUPS)

        def serve(waiting: tf.Tensor, cities: tf.Tensor, log_probs: tf.Tensor) -> list[tf.Tensor]:
            # Each state's place in the queue picks its row in the group. Spare rows repeat row 0.
            place = tf.cumsum(tf.cast(waiting, tf.int32), exclusive=True)
            served = waiting & (place < group)
            seats = served & (place == tf.range(group)[:, None])
            chosen = tf.reduce_max(tf.where(seats, tf.range(rows), 0), 1)
            answers = self.wide.choose(
                features.Observation(*(tf.gather(x, chosen) for x in observation))
            )
            seat = tf.minimum(place, group - 1)
            merged = (
                tf.ensure_shape(tf.where(served[:, None], tf.gather(new, seat), old), old.shape)
                for new, old in zip(answers, (cities, log_probs), strict=True)
            )
            return [waiting & ~served, *merged]

        _, cities, log_probs = tf.while_loop(
            lambda waiting, *_: tf.reduce_any(waiting),
            serve,
            [self._doubtful(observation, log_probs), cities, log_probs],
        )
        return by_problem(cities, log_probs, state)

    def answers(self, encoding: Encoding, state: State, training: bool = False) -> list[Choices]:
        """The cascade's choices, whose gradient goes to the wide network; then the small one's."""
        observation = self.wide.observe(encoding, state)
        small = self._small_choices(observation)
        chosen = tf.where(self._doubtful(observation, small[1]))
        # Not gather_nd, which a GPU lacks for bool.
        rows = features.Observation(*(tf.gather(x, chosen[:, 0]) for x in observation))
        looked = self.wide.choose(rows)
        cities, log_probs = (
            tf.tensor_scatter_nd_update(tf.stop_gradient(old), chosen, new)
            for new, old in zip(looked, small, strict=True)
        )
        return [by_problem(cities, log_probs, state), by_problem(*small, state)]

    def _small_choices(self, observation: features.Observation) -> tuple[tf.Tensor, tf.Tensor]:
        """The small network's cities and log-probabilities, padded to (R, W)."""
        cities, log_probs = self.glance.choose(observation)
        spare = [[0, 0], [0, self.wide.window - self.glance.window]]
        return tf.pad(cities, spare), tf.pad(log_probs, spare, constant_values=MASKED)

    def _doubtful(self, observation: features.Observation, log_probs: tf.Tensor) -> tf.Tensor:
        """(R,). A finished path has no choice to make."""
        unsure = tf.reduce_max(log_probs, -1) < math.log(self.threshold)
        return unsure & tf.reduce_any(observation.unvisited, -1)
