"""Imitation in the states that the network itself reaches (DAgger), with a price on each choice.

A network that only ever follows optimal tours never sees the city that it left behind. Here it
is rolled out, and local search says what each of its likely choices would have cost.
"""

from typing import Any

import numpy as np
import tensorflow as tf

from pointer_tsp.classical.search.graph import NO_CITY
from pointer_tsp.classical.search.regrets import regrets_along
from pointer_tsp.layers import MASKED
from pointer_tsp.methods.autoregressive.interface import Choices, Network
from pointer_tsp.methods.autoregressive.objectives.examples import augment_with_tours, label_paths
from pointer_tsp.methods.autoregressive.objectives.imitation import Imitation
from pointer_tsp.methods.autoregressive.objectives.rounds import RoundObjective
from pointer_tsp.methods.autoregressive.slots import as_problems
from pointer_tsp.methods.objective import Batch, TensorBatch
from pointer_tsp.methods.protocols import Instances, Search
from pointer_tsp.problem.groups import Group
from pointer_tsp.problem.tours import in_order, path_lengths

ROUND_STEPS = 32
VISITED_PER_LEARNED = 3.0  # most states are easy, so only some are trained on
STRETCH_SHARE = 0.2  # of problems that are a stretch of a tour, as in reconstruction
LEAST_PROBABILITY = 0.01  # rarer choices are not priced
KICKS = 1  # for each price

# Regrets are in units of the reference tour's mean edge.
UNPRICED = 1.0
SHARPNESS = 8.0  # the target gives each city a probability in proportion to exp(-this * regret)


def imitation(config: Any, network: Network, loader: Instances) -> RoundObjective:
    own = config.states == "own" and not network.whole_paths
    return (DAgger if own else Imitation)(config, network, loader)


class DAgger(RoundObjective):
    needs_labels = True

    def plan(self) -> tuple[int, int]:
        states = VISITED_PER_LEARNED * ROUND_STEPS * self.config.batch_size
        return ROUND_STEPS, self.instances_for(states)

    def examples(self, group: Group, rng: np.random.Generator) -> Batch:
        assert group.tours is not None
        problems, best = augment_with_tours(group.points, group.tours, rng)
        count, size = best.shape
        if size > 16 and rng.random() < STRETCH_SHARE:
            size = int(rng.integers(size // 3, size))
            problems = as_problems(in_order(problems, best[:, :size]), closed=False)
            best = np.tile(np.r_[0, 2:size, 1], (count, 1))

        rollouts = self.runner.rollout(problems, Search())  # from one end, so that regrets add up
        paths = rollouts.paths[:, 0]
        chances = rollouts.probabilities
        options = np.where(chances > LEAST_PROBABILITY, rollouts.options, NO_CITY)
        rows = zip(
            *map(np.ascontiguousarray, (problems.astype(float), best, paths, options)), strict=True
        )
        priced = [regrets_along(p, plan, path, some, KICKS) for p, plan, path, some in rows]
        planned, regrets = map(np.stack, zip(*priced, strict=True))

        edge = path_lengths(in_order(problems, best)) / (size - 1) + 1e-9
        regrets = np.clip(np.pad(regrets, [(0, 0), (0, 0), (1, 0)]) / edge[:, None, None], -3, 4)
        regrets -= regrets.min(axis=-1, keepdims=True)  # an option may beat the plan
        weighted = chances * np.minimum(regrets[..., 1:], 2)
        expected = np.where(options == NO_CITY, 0, weighted).sum(axis=-1)
        return label_paths(
            problems,
            paths,
            options=np.concatenate([planned[..., None], options], axis=-1),
            regrets=regrets,
            weights=np.full(planned.shape, size**-0.5),  # small instances have few states to give
            priority=np.sqrt(expected + 0.1 * np.abs(1 - chances[..., 0])) + 0.03,
        )

    def state_losses(self, choices: Choices, batch: TensorBatch) -> tuple[tf.Tensor, tf.Tensor]:
        allowed = choices.log_probs > MASKED / 2
        same = choices.cities[..., None] == batch["options"][:, :, None]  # (B, S, W, C)
        priced = tf.reduce_min(tf.where(same, batch["regrets"][:, :, None], 99.0), -1)
        regrets = tf.where(allowed, tf.where(priced < 99, priced, UNPRICED), 99.0)
        regrets -= tf.reduce_min(regrets, -1, keepdims=True)

        targets = tf.nn.softmax(-SHARPNESS * regrets)
        cross_entropy = -tf.reduce_sum(targets * tf.where(allowed, choices.log_probs, 0.0), -1)
        expected = tf.reduce_sum(tf.exp(choices.log_probs) * regrets, -1)
        chosen = tf.gather(priced, tf.argmax(choices.log_probs, -1), batch_dims=2)
        losses = cross_entropy + self.config.regret_weight * expected
        return losses, tf.cast(chosen < 1e-4, tf.float32)
