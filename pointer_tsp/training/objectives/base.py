"""What every objective shares: examples are collected in rounds, and dealt out step by step."""

from abc import ABC, abstractmethod

import numpy as np
import tensorflow as tf

from pointer_tsp.config import Config
from pointer_tsp.data_loader import RUN, TSPDataLoader
from pointer_tsp.decoding.walker import XLA_STEPS, Walker
from pointer_tsp.formats.sets import Group
from pointer_tsp.models.interface import Choices, Network
from pointer_tsp.support.seeds import Stream, generator
from pointer_tsp.support.threads import thread_map
from pointer_tsp.training.examples import (
    Batch,
    TensorBatch,
    answers,
    drawn_states,
    joined,
    label_terms,
)


def training_walker(network: Network, config: Config, loader: TSPDataLoader) -> Walker:
    """An update needs about one walk, so a trial of a few small ones is quicker without XLA."""
    xla = config.step_limit * loader.max_size >= XLA_STEPS
    return Walker(network, loader.max_size, xla, split=False)


class Objective(ABC):
    needs_labels = False
    on_policy = False  # if so, the examples say nothing of parts that did not make the choices

    def __init__(self, config: Config, walker: Walker, loader: TSPDataLoader) -> None:
        self.config, self.walker, self.loader = config, walker, loader
        self.network = walker.network
        self.helpers: dict[str, tf.Module] = {}  # trained too, each by an optimiser of its own
        self.kept: dict[str, tf.Module | tf.Variable] = {}  # only checkpointed
        self.pool: Batch = {}  # the examples of this round that are not yet used
        self.round_steps, self.round_instances = self.plan()

    @abstractmethod
    def plan(self) -> tuple[int, int]:
        """How many steps a round lasts, and how many instances it takes."""

    @abstractmethod
    def examples(self, group: Group, rng: np.random.Generator) -> Batch:
        """The states to learn from, on instances of one size. Called from several threads."""

    def collect(self, number: int, rng: np.random.Generator) -> Batch:
        """All the examples of a round, with weights that add up to about 1."""
        groups = self.loader.train(
            number * self.round_instances, self.round_instances, self.needs_labels
        )
        slowest_first = groups[::-1]
        runs = [g[k : k + RUN] for g in slowest_first for k in range(0, len(g.rows), RUN)]
        batch = joined(thread_map(self.walker.workers, self.examples, runs, rng.spawn(len(runs))))
        batch["weights"] /= max(np.abs(batch["weights"]).sum(), 1e-9)
        return batch

    def batch(self, step: int) -> Batch:
        """The batch for the update after `step` others. Ask for the steps in order."""
        number, done = divmod(step, self.round_steps)
        if done == 0 or not self.pool:
            rng, left = generator(self.loader.seed, Stream.ROUND, number), self.round_steps - done
            self.pool = self.collect(number, rng)
            if not self.network.recurrent:
                self.pool |= drawn_states(self.pool, left * self.config.batch_size, rng)
                self.pool["weights"] *= left
            self.pool.pop("interest", None)
        if done == self.round_steps - 1:
            batch, self.pool = self.pool, {}
            return batch
        size = self.config.batch_size
        batch = {name: array[:size] for name, array in self.pool.items()}
        self.pool = {name: array[size:] for name, array in self.pool.items()}
        return batch

    def loss(self, batch: TensorBatch) -> tuple[tf.Tensor, tf.Tensor]:
        """This device's share of the loss, and (B, S) whether each likeliest choice is right."""
        given = answers(self.network, batch)[: 1 if self.on_policy else None]
        judged = [self.judge(choices, batch) for choices in given]
        return tf.reduce_sum(batch["weights"] * sum(losses for losses, _ in judged)), judged[0][1]

    def judge(self, choices: Choices, batch: TensorBatch) -> tuple[tf.Tensor, tf.Tensor]:
        """(B, S) each: the loss in each state, and whether its likeliest choice is right."""
        return label_terms(choices, batch)

    def instances_used(self, steps: int) -> int:
        return steps * self.round_instances // self.round_steps

    def instances_for(self, states: float) -> int:
        """About how many instances have so many states, in whole runs where there are several."""
        wanted = states / self.loader.mean_size
        return RUN * max(1, round(wanted / RUN))
