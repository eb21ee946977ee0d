"""Policy gradients: sample tours, and make those that beat a baseline more likely."""

from abc import abstractmethod

import numpy as np
import tensorflow as tf

from pointer_tsp.checkpoints.variables import restore, to_arrays
from pointer_tsp.config import Config
from pointer_tsp.data_loader import TSPDataLoader
from pointer_tsp.decoding.walker import Search, Walker
from pointer_tsp.formats.sets import Group
from pointer_tsp.model import Model
from pointer_tsp.models.critic import Critic
from pointer_tsp.models.interface import Problems
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.tours import in_order, path_lengths
from pointer_tsp.support.seeds import Stream, generator
from pointer_tsp.training.examples import Batch, TensorBatch, along, viewed
from pointer_tsp.training.objectives.base import Objective, training_walker

STATES_PER_TOUR = 3  # how many of a tour's states an update uses, where it can choose
RAREST = 0.01  # the probability that stands for any smaller one, which a walk may not report
CHALLENGE_STEPS = 25  # between two challenges to the rollout baseline


def lengths_of(problems: Floats, paths: Ints) -> Floats:
    return path_lengths(in_order(problems, paths))


class PolicyGradient(Objective):
    on_policy = True
    samples = 1  # tours of each instance

    @abstractmethod
    def baseline(self, problems: Floats, lengths: Floats) -> Floats:
        """What to expect of `lengths` (count, samples), as an array that broadcasts to it.

        These lengths, and a batch's `tour_lengths`, are less what `--entropy_weight` forgives.
        """

    def plan(self) -> tuple[int, int]:
        tours = self.config.batch_size
        if not self.network.recurrent:
            tours = max(1, 32 * round(tours / STATES_PER_TOUR / 32))
        return 1, max(1, tours // self.samples)

    def examples(self, group: Group, rng: np.random.Generator) -> Batch:
        instances, _ = viewed(group.points, rng)
        problems = np.repeat(instances, self.samples, axis=0)
        walks = self.walker.walk(problems, Search(temperature=1.0), rng)
        paths = walks.paths[:, 0]
        chosen = (walks.probabilities * (walks.options == paths[:, 1:-1, None])).sum(axis=-1)
        # An unlikely tour counts as a little shorter. Otherwise all samples soon agree.
        lengths, surprise = lengths_of(problems, paths), -np.log(chosen.clip(RAREST)).sum(axis=1)
        edge = lengths.mean() / group.points.shape[1]
        costs = (lengths - self.config.entropy_weight * edge * surprise).reshape(-1, self.samples)
        advantages = (self.baseline(instances, costs) - costs).reshape(-1, 1)
        return along(
            problems,
            paths,
            weights=advantages * np.ones_like(chosen),
            interest=np.abs(1 - chosen) + 0.01,  # a choice that was certain has no gradient
            tour_points=problems,
            tour_sizes=np.full(len(paths), paths.shape[1]),
            tour_lengths=costs.ravel(),
        )


class SharedBaseline(PolicyGradient):
    """The mean length of several tours of the same instance, as in POMO."""

    samples = 8

    def baseline(self, problems: Floats, lengths: Floats) -> Floats:
        return lengths.mean(axis=1, keepdims=True)


class ExponentialBaseline(PolicyGradient):
    """A moving average of earlier lengths, which are taken to grow as the root of the size."""

    def __init__(self, config: Config, walker: Walker, loader: TSPDataLoader) -> None:
        super().__init__(config, walker, loader)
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

    It is not sampled, so nothing is forgiven it: any baseline leaves the gradient unbiased.
    """

    def __init__(self, config: Config, walker: Walker, loader: TSPDataLoader) -> None:
        super().__init__(config, walker, loader)
        self.kept["champion"] = Model(config).network
        self.champion = training_walker(self.kept["champion"], config, loader)

    def baseline(self, problems: Floats, lengths: Floats) -> Floats:
        return _greedy_lengths(self.champion, problems)[:, None]

    def collect(self, number: int, rng: np.random.Generator) -> Batch:
        if number % CHALLENGE_STEPS == 0 and (number == 0 or self.challenger_wins(number, rng)):
            restore(self.champion.network, to_arrays(self.network), "the network")
        return super().collect(number, rng)

    def challenger_wins(self, number: int, rng: np.random.Generator) -> bool:
        gain = 0.0
        for group in self.loader.train(number * self.round_instances, 128, labelled=False):
            problems, _ = viewed(group.points, rng)
            lengths = [_greedy_lengths(walker, problems) for walker in (self.champion, self.walker)]
            gain += float((lengths[0] - lengths[1]).sum())
        return gain > 0


class ActorCritic(PolicyGradient):
    """A second network's prediction of the length, as in Bello et al. (2016)."""

    def __init__(self, config: Config, walker: Walker, loader: TSPDataLoader) -> None:
        super().__init__(config, walker, loader)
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


def _greedy_lengths(walker: Walker, problems: Floats) -> Floats:
    return lengths_of(problems, walker.walk(problems).paths[:, 0])


BASELINES: dict[str, type[Objective]] = {
    "shared": SharedBaseline,
    "rollout": RolloutBaseline,
    "exponential": ExponentialBaseline,
}
