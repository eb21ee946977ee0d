"""Policy gradients: sample tours, and make those that beat a baseline more likely."""

from abc import abstractmethod
from typing import Any

import numpy as np
import tensorflow as tf

from pointer_tsp.methods.autoregressive.critic import Critic
from pointer_tsp.methods.autoregressive.interface import Network, Problems
from pointer_tsp.methods.autoregressive.objectives.examples import augment, label_paths, share_rows
from pointer_tsp.methods.autoregressive.objectives.rounds import RoundObjective, training_runner
from pointer_tsp.methods.autoregressive.rollouts.rollout_engine import RolloutEngine
from pointer_tsp.methods.networks import build_network
from pointer_tsp.methods.objective import Batch, Forward, TensorBatch
from pointer_tsp.methods.protocols import Instances, Search, Settings
from pointer_tsp.methods.variables import restore, to_arrays
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.groups import Group
from pointer_tsp.problem.tours import in_order, path_lengths
from pointer_tsp.support.seeds import Stream, generator

STATES_PER_TOUR = 3  # how many of a tour's states an update uses, where it can choose
RAREST = 0.01  # the probability that stands for any smaller one in the entropy bonus
BASELINE_STEPS = 25  # between two comparisons with the baseline policy

Policy = Network | RolloutEngine


def lengths_of(problems: Floats, paths: Ints) -> Floats:
    return path_lengths(in_order(problems, paths))


class PolicyGradient(RoundObjective):
    variant_of = "reinforce"
    on_policy = True
    samples = 1  # tours of each instance

    @abstractmethod
    def baseline(self, problems: Floats, lengths: Floats) -> Floats:
        """What to expect of `lengths` (count, samples), as an array that broadcasts to it.

        These lengths, and a batch's `tour_lengths`, are less the entropy bonus.
        """

    def plan(self) -> tuple[int, int]:
        tours = self.config.batch_size
        if not self.network.whole_paths:
            tours = max(1, 32 * round(tours / STATES_PER_TOUR / 32))
        return 1, max(1, tours // self.samples)

    def examples(self, group: Group, rng: np.random.Generator) -> Batch:
        instances, _ = augment(group.points, rng)
        problems = np.repeat(instances, self.samples, axis=0)
        together = self.samples if self.network.encodes_once else 1
        rollouts = self.runner.rollout(problems[::together], Search(together, 1.0), rng)
        paths = rollouts.paths.reshape(len(problems), -1)
        chosen = rollouts.chosen.reshape(len(problems), -1)
        # The entropy bonus: an unlikely tour counts as shorter. Otherwise all samples soon agree.
        lengths = lengths_of(problems, paths)
        surprise = -np.log(chosen.clip(RAREST)).sum(axis=1)
        edge = lengths.mean() / group.points.shape[1]
        costs = (lengths - self.config.entropy_weight * edge * surprise).reshape(-1, self.samples)
        advantages = (self.baseline(instances, costs) - costs).reshape(-1, 1)
        unit = np.ptp(group.points, axis=1).max(axis=1).repeat(self.samples)
        batch = label_paths(
            problems,
            paths,
            weights=advantages * np.ones_like(chosen),
            priority=np.abs(1 - chosen) + 0.01,  # a choice that was certain has no gradient
            tour_points=problems,
            tour_sizes=np.full(len(paths), paths.shape[1]),
            tour_lengths=costs.ravel(),
            entropy=-np.log(chosen.clip(1e-30)).mean(axis=1),
            sampled_length=lengths * unit,
        )
        return share_rows(batch, together) if together > 1 else batch

    def forward(self, part: TensorBatch) -> Forward:
        forward = super().forward(part)
        names = ("entropy", "sampled_length")
        means = {name: (tf.reduce_sum(part[name]), tf.size(part[name])) for name in names}
        return forward._replace(metrics={**forward.metrics, **means})


class SharedBaseline(PolicyGradient):
    """The mean length of several tours of the same instance, as in POMO."""

    samples = 8

    def baseline(self, problems: Floats, lengths: Floats) -> Floats:
        return lengths.mean(axis=1, keepdims=True)


class ExponentialBaseline(PolicyGradient):
    """A moving average of earlier lengths, which are taken to grow as the root of the size."""

    def __init__(self, config: Settings, policy: Policy, loader: Instances) -> None:
        super().__init__(config, policy, loader)
        self.average = self.kept["average"] = tf.Variable(0.0, trainable=False)

    def baseline(self, problems: Floats, lengths: Floats) -> Floats:
        return np.asarray(float(self.average.numpy()) * problems.shape[1] ** 0.5 or lengths.mean())

    def collect(self, number: int, rng: np.random.Generator) -> Batch:
        batch = super().collect(number, rng)
        latest = float(np.mean(batch["tour_lengths"] / np.sqrt(batch["tour_sizes"])))
        self.average.assign(0.9 * (float(self.average.numpy()) or latest) + 0.1 * latest)
        return batch


class RolloutBaseline(PolicyGradient):
    """The greedy tour of the best network so far, as in Kool et al. (2019).

    It is not sampled, so it gets no entropy bonus: any baseline leaves the gradient unbiased.
    """

    def __init__(self, config: Settings, policy: Policy, loader: Instances) -> None:
        super().__init__(config, policy, loader)
        frozen = self.kept["champion"] = build_network(config)  # under its name in checkpoints
        self.baseline_policy = training_runner(frozen, config, loader)

    def baseline(self, problems: Floats, lengths: Floats) -> Floats:
        return _greedy_lengths(self.baseline_policy, problems)[:, None]

    def collect(self, number: int, rng: np.random.Generator) -> Batch:
        if number % BASELINE_STEPS == 0 and (number == 0 or self.policy_wins(number, rng)):
            restore(self.baseline_policy.network, to_arrays(self.network), "the network")
        return super().collect(number, rng)

    def policy_wins(self, number: int, rng: np.random.Generator) -> bool:
        gain = 0.0
        for group in self.loader.train(number * self.round_instances, 128, labelled=False):
            problems, _ = augment(group.points, rng)
            lengths = [
                _greedy_lengths(runner, problems) for runner in (self.baseline_policy, self.runner)
            ]
            gain += float((lengths[0] - lengths[1]).sum())
        return gain > 0


class ActorCritic(PolicyGradient):
    """A second network's prediction of the length, as in Bello et al. (2016)."""

    variant_of = "actor_critic"

    def __init__(self, config: Settings, policy: Policy, loader: Instances) -> None:
        super().__init__(config, policy, loader)
        self.critic = self.helpers["critic"] = Critic(generator(loader.seed, Stream.WEIGHTS, 1))
        shapes = Problems(tf.TensorSpec([None, None, 2]), tf.TensorSpec([None], tf.int32))
        self.predict = tf.function(self.critic.__call__, [shapes], autograph=False)

    def baseline(self, problems: Floats, lengths: Floats) -> Floats:
        sizes = np.full(len(problems), problems.shape[1], np.int32)
        return self.predict(Problems(problems, sizes)).numpy()[:, None]

    def loss(self, batch: TensorBatch) -> tuple[tf.Tensor, tf.Tensor]:
        actor_loss, hits = super().loss(batch)
        errors = (
            self.critic(Problems(batch["tour_points"], batch["tour_sizes"])) - batch["tour_lengths"]
        )
        return actor_loss + tf.reduce_sum(errors**2) / self.round_instances, hits


def _greedy_lengths(runner: RolloutEngine, problems: Floats) -> Floats:
    return lengths_of(problems, runner.rollout(problems).paths[:, 0])


BASELINES: dict[str, type[PolicyGradient]] = {
    "shared": SharedBaseline,
    "rollout": RolloutBaseline,
    "exponential": ExponentialBaseline,
}


def reinforce(config: Any, network: Network, loader: Instances) -> PolicyGradient:
    return BASELINES[config.baseline](config, network, loader)
