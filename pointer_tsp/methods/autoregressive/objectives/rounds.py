"""What these objectives share: examples are collected in rounds, and dealt out step by step."""

from abc import abstractmethod
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import tensorflow as tf

from pointer_tsp.classical.labels import label
from pointer_tsp.methods.autoregressive.interface import Choices, Network
from pointer_tsp.methods.autoregressive.objectives import examples
from pointer_tsp.methods.autoregressive.objectives.validation import TeacherForcing
from pointer_tsp.methods.autoregressive.rollouts.rollout_engine import RolloutEngine
from pointer_tsp.methods.engines import LONG_STEPS
from pointer_tsp.methods.networks import build_network
from pointer_tsp.methods.objective import (
    Batch,
    Forward,
    Objective,
    TensorBatch,
    flattened,
    unflattened,
)
from pointer_tsp.methods.protocols import RUN, Instances, Settings
from pointer_tsp.methods.variables import restore, to_arrays
from pointer_tsp.problem.arrays import Ints
from pointer_tsp.problem.groups import Group
from pointer_tsp.support.seeds import Stream, generator
from pointer_tsp.support.threads import thread_map, usable_cores

ACTOR = "actor/"  # in the host state, before the names of the weights that collect a round


def training_runner(network: Network, config: Settings, loader: Instances) -> RolloutEngine:
    """An update needs about one rollout, so a trial of a few small ones is quicker without XLA."""
    xla = config.step_limit * loader.max_size >= LONG_STEPS
    return RolloutEngine(network, loader.max_size, xla, split=False)


class RoundObjective(Objective):
    """A subclass gives a `plan` and `examples`, and may change the loss in a state.

    The gradient is a graph but not XLA: on a CPU, oneDNN's kernels take it faster, there is nothing
    to wait for, and one graph serves every problem size.
    """

    method = "autoregressive"
    needs_labels = False
    on_policy = False  # if so, the examples say nothing of parts that did not make the choices
    same_on_all_workers = True

    def __init__(
        self, config: Settings, policy: Network | RolloutEngine, loader: Instances
    ) -> None:
        if isinstance(policy, Network):
            policy = training_runner(policy, config, loader)
        super().__init__(config, policy.network, loader)
        self.runner = self.learner = policy  # `runner` makes the examples
        self.pool: Batch = {}  # the examples of this round that are not yet used
        self.round_steps, self.round_instances = self.plan()
        # While a GPU learns from one round, the host collects the next with a copy of the weights.
        self.overlaps = policy.on_gpu and not self.on_policy and config.strategy != "multi_worker"
        if self.overlaps:
            self.runner = training_runner(build_network(config), config, loader)
        self._host = ThreadPoolExecutor(1, "rounds")
        self._coming: Future[Batch] | None = None
        self._actor: Batch = {}
        self._teacher_forcing: TeacherForcing | None = None

    @abstractmethod
    def plan(self) -> tuple[int, int]:
        """How many steps a round lasts, and how many instances it takes."""

    @abstractmethod
    def examples(self, group: Group, rng: np.random.Generator) -> Batch:
        """The states to learn from, on instances of one size. Called from several threads."""

    def collect(self, number: int, rng: np.random.Generator) -> Batch:
        """All the examples of a round, with weights that add up to about 1.

        Workers take turns at its runs of instances, and then exchange what they made.
        """
        share = self.share
        count = self.round_instances
        groups = self.loader.train(number * count, count, self.needs_labels and share.workers == 1)
        slowest_first = groups[::-1]
        runs = [g[k : k + RUN] for g in slowest_first for k in range(0, len(g.rows), RUN)]
        rngs = rng.spawn(len(runs))

        def made(k: int) -> Batch:
            run = runs[k]
            if self.needs_labels and run.tours is None:
                run = replace(run, tours=np.stack([label(x) for x in run.points]))
            return self.examples(run, rngs[k])

        mine = range(share.worker, len(runs), share.workers)
        own = flattened(dict(zip(mine, thread_map(usable_cores(), made, mine), strict=True)))
        everyones = {key: x for arrays in share.gather(own) for key, x in arrays.items()}
        batch = examples.join_batches(unflattened(everyones))
        batch["weights"] /= max(np.abs(batch["weights"]).sum(), 1e-9)
        return batch

    def prepare(self, step: int) -> list[Batch]:
        return self.share.of(self.batch(step))

    def batch(self, step: int) -> Batch:
        """The whole batch for the update after `step` others. Ask for the steps in order."""
        number, done = divmod(step, self.round_steps)
        if done == 0 or not self.pool:
            self.pool = self._next_round(number, self.round_steps - done)
        elif self._actor and not self._coming:  # resumed
            self._coming = self._host.submit(self._round, number + 1, self.round_steps)
        if done == self.round_steps - 1:
            batch = self.pool
            self.pool = {}
            return batch
        size = self.config.batch_size
        batch = {name: array[:size] for name, array in self.pool.items()}
        self.pool = {name: array[size:] for name, array in self.pool.items()}
        return batch

    def _next_round(self, number: int, steps: int) -> Batch:
        if not self.overlaps:
            return self._round(number, steps)
        self._actor = self._actor or to_arrays(self.network)
        pool = self._coming.result() if self._coming else self._round(number, steps)
        self._actor = to_arrays(self.network)
        self._coming = self._host.submit(self._round, number + 1, self.round_steps)
        return pool

    def _round(self, number: int, steps: int) -> Batch:
        if self.overlaps:
            restore(self.runner.network, self._actor, "the network")
        rng = generator(self.loader.seed, Stream.ROUND, number)
        pool = self.collect(number, rng)
        if not self.network.whole_paths:
            pool |= examples.sample_states(pool, steps * self.config.batch_size, rng)
            pool["weights"] *= steps
        pool.pop("priority", None)
        return pool

    def forward(self, part: TensorBatch) -> Forward:
        loss, hits = self.loss(part)
        shares = abs(part["weights"])
        return Forward(loss, {"accuracy": (tf.reduce_sum(shares * hits), tf.reduce_sum(shares))})

    def loss(self, batch: TensorBatch) -> tuple[tf.Tensor, tf.Tensor]:
        """This part's share of the loss, and (B, S) whether each likeliest choice is right."""
        given = examples.answers(self.network, batch, True)[: 1 if self.on_policy else None]
        terms = [self.state_losses(choices, batch) for choices in given]
        return tf.reduce_sum(batch["weights"] * sum(losses for losses, _ in terms)), terms[0][1]

    def state_losses(self, choices: Choices, batch: TensorBatch) -> tuple[tf.Tensor, tf.Tensor]:
        """(B, S) each: the loss in each state, and whether its likeliest choice is right."""
        return examples.label_terms(choices, batch)

    def most_parts(self) -> int:
        return min(super().most_parts(), self.round_instances)

    def signature(self, part: Batch) -> dict[str, tf.TensorSpec]:
        return examples.signature(part)

    def engine(self) -> RolloutEngine:
        return self.learner

    def validation_losses(self, groups: list[Group], tours: list[Ints]) -> dict[str, float]:
        self._teacher_forcing = self._teacher_forcing or TeacherForcing(self.network, groups)
        return self._teacher_forcing.losses(tours)

    def host_state(self) -> Batch:
        return self.pool | {ACTOR + name: array for name, array in self._actor.items()}

    def restore(self, state: Batch) -> None:
        self.pool = {name: x for name, x in state.items() if not name.startswith(ACTOR)}
        if self.overlaps:
            self._actor = {name[len(ACTOR) :]: state[name] for name in state.keys() - self.pool}

    def close(self) -> None:
        self._host.shutdown(cancel_futures=True)

    def instances_used(self, steps: int) -> int:
        return steps * self.round_instances // self.round_steps

    def instances_for(self, states: float) -> int:
        """About how many instances have so many states, in whole runs where there are several."""
        wanted = states / self.loader.mean_size
        return RUN * max(1, round(wanted / RUN))
