"""The default objective: cross-entropy on each candidate edge, in states drawn from a pool."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf

from pointer_tsp.methods.engines import LONG_STEPS
from pointer_tsp.methods.multifragment.batches import PADDING, Capacity, packed
from pointer_tsp.methods.multifragment.objective import EdgeObjective, ends_right
from pointer_tsp.methods.multifragment.observation import Observation
from pointer_tsp.methods.multifragment.pool import Example, Pool, advanced, new_examples
from pointer_tsp.methods.objective import Batch, Forward, TensorBatch
from pointer_tsp.methods.protocols import Instances, Settings
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.seeds import Stream, generator
from pointer_tsp.support.threads import usable_cores
from pointer_tsp.support.workers import Workers

POOL_BATCHES = 8  # so many batches' worth of examples wait, so that neighbouring steps differ
EXAMPLES_PER_CORE = 8  # fewer are not worth a thread
LABELS_AHEAD = 4  # instances that each further worker labels before they are needed


@dataclass(frozen=True)
class PoolConfig:
    """The flags of these names."""

    batch_size: int
    states: str
    pool_workers: int | None


class EdgeImitation(EdgeObjective):
    """Each machine has its own pool. An example that is in a batch rejoins it with its scores."""

    prepares_ahead = True

    def __init__(self, config: Settings, network: Any, loader: Instances) -> None:
        super().__init__(config, network, loader)
        flags = config.part(PoolConfig)
        self.batch_size = flags.batch_size
        self.own_states = flags.states == "own"
        self.pool = Pool(self.state_class)
        spare_cores = usable_cores() - 1 if tf.config.list_logical_devices("GPU") else 0
        self.workers = Workers(flags.pool_workers or max(1, spare_cores))
        self._coming: deque[Callable[[], list[Example]]] = deque()

    def edge_losses(self, logits: tf.Tensor, labels: tf.Tensor, graph: Observation) -> tf.Tensor:
        """(E,): the loss of each edge. Its label is 1 if it is in the best tour, and else 0."""
        return tf.nn.sigmoid_cross_entropy_with_logits(labels, logits)

    def terms(self, logits: tf.Tensor, graph: Observation, part: TensorBatch) -> Forward:
        labels = part["labels"]
        losses = self.edge_losses(logits, tf.maximum(labels, 0.0), graph)
        if losses.shape.rank != 1:
            raise InputError(
                f"edge_losses gave shape {losses.shape}; wanted one loss for each edge"
            )
        loss = tf.reduce_sum(tf.where(labels == PADDING, 0.0, losses))
        loss /= self.share.total * self.capacity.nodes
        return Forward(loss, {"accuracy": ends_right(logits, labels, graph)}, {"logits": logits})

    @property
    def xla(self) -> bool:  # type: ignore[override]
        """Compiling takes seconds, which a trial of a few small steps would not repay."""
        return not self.on_host and self.config.step_limit * self.loader.max_size >= LONG_STEPS

    @property
    def capacity(self) -> Capacity:
        """Of one part. On average an example has the open ends of 0.7 whole instances."""
        cities = self.batch_size * math.ceil(0.7 * self.loader.mean_size) // self.share.total
        return Capacity.of(max(cities, self.loader.max_size) * self.state_class.nodes_per_city)

    def prepare(self, step: int) -> list[Batch]:
        share, capacity = self.share, self.capacity
        batches = min(step + 2, POOL_BATCHES)  # the pool fills slowly, so that training starts soon
        while self.pool.open_ends < batches * len(share.parts) * capacity.nodes:
            self.pool.waiting += self.more_examples()
        self.pool.shuffle(generator(self.loader.seed, Stream.ROUND, self.own_number(step)))
        parts = []
        for number in range(len(share.parts)):
            examples = self.pool.take(step, number, capacity)
            graphs, labels = zip(*((x.graph, x.labels) for x in examples), strict=True)
            parts.append(packed(graphs, labels, capacity if self.xla else None))
        return parts

    def own_number(self, count: int) -> int:
        """Machines take turns at a sequence. This is where this one is after so many."""
        return count * self.share.workers + self.share.worker

    def more_examples(self) -> list[Example]:
        """Those of the next instance."""
        while len(self._coming) <= LABELS_AHEAD * (self.workers.count - 1):
            position = self.own_number(self.pool.started + len(self._coming))
            row = self.loader.interleaved(position, labelled=True)
            rng = generator(self.loader.seed, Stream.INSTANCE, position)
            self._coming.append(self.workers.submit(new_examples, self.state_class, row, rng))
        self.pool.started += 1
        return self._coming.popleft()()

    def receive(self, step: int, outputs: list[Batch]) -> None:
        tasks = []
        for number, output in enumerate(outputs):
            examples = self.pool.busy.pop((step, number))
            borders = np.cumsum([0, *(len(example.graph.ends) for example in examples)])
            stride = -(-len(examples) * len(outputs) // self.workers.count)
            for first in range(0, len(examples), stride):
                some = examples[first : first + stride]
                logits = output["logits"][borders[first] : borders[first + len(some)]]
                tasks.append(self.workers.submit(advanced, some, logits, self.own_states))
        for task in tasks:
            self.pool.waiting += task()

    def instances_used(self, steps: int) -> int:
        return self.pool.started * self.share.workers

    def host_state(self) -> Batch:
        return self.pool.as_arrays()

    def restore(self, state: Batch) -> None:
        self.pool.restore(state)

    def most_parts(self) -> int:
        return max(1, self.batch_size // EXAMPLES_PER_CORE)

    def close(self) -> None:
        self.workers.close()
