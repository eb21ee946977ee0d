"""The default objective: cross-entropy on each candidate edge, in states drawn from a pool."""

import math
import operator
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import Any, cast

import numpy as np
import tensorflow as tf
from scipy.special import expit

from pointer_tsp.classical.labeller import can_label
from pointer_tsp.methods.engines import LONG_STEPS
from pointer_tsp.methods.multifragment.batches import PADDING, Capacity, Steps
from pointer_tsp.methods.multifragment.engine import FragmentEngine
from pointer_tsp.methods.multifragment.memory import StepOutput, separated
from pointer_tsp.methods.multifragment.objective import EdgeObjective, Runner, ends_right
from pointer_tsp.methods.multifragment.observation import Observation
from pointer_tsp.methods.multifragment.pool import (
    Example,
    Pool,
    advanced,
    fitting,
    new_examples,
)
from pointer_tsp.methods.objective import Batch, Forward, TensorBatch
from pointer_tsp.methods.protocols import Instances, Settings
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.seeds import Stream, generator
from pointer_tsp.support.threads import thread_map, usable_cores
from pointer_tsp.support.workers import Workers

POOL_BATCHES = 8  # so many batches' worth of examples wait, so that neighbouring steps differ
EXAMPLES_PER_CORE = 8  # fewer are not worth a thread
ROOM_FOR = 1_000  # cities that a part always has room for. A larger instance is a part by itself
INSTANCES_PER_PART = 4  # that are labelled at once, so that the cores end at about the same time
OPEN_SHARE = 0.7  # of an instance's cities, that are open ends in an average example
BLOCK = 1024  # instances between two uses of a label
LABELS_AHEAD = 4  # instances that each further worker labels before they are needed


@dataclass(frozen=True)
class PoolConfig:
    """The flags of these names."""

    batch_size: int
    states: str
    weigh_mistakes: bool
    train_data: str
    train_num: int
    pool_workers: int | None
    min_train_share: float | None
    max_train_share: float | None


class EdgeImitation(EdgeObjective):
    """The default objective: a cross-entropy on each candidate edge.

    Each machine has its own pool. An update takes its examples `--unroll` steps further.
    """

    vectors = ("labels", "weights")

    def __init__(self, config: Settings, network: Any, loader: Instances) -> None:
        super().__init__(config, network, loader)
        flags = config.part(PoolConfig)
        self.batch_size = flags.batch_size
        self.own_states = flags.states == "own"
        self.weigh_mistakes = flags.weigh_mistakes and self.own_states and not self.label_free
        if not self.label_free:
            self._check_labels(flags)
        self.train_shares = self._train_shares(flags)
        self.pool = Pool(self.state_class)
        spare_cores = usable_cores() - 1 if tf.config.list_logical_devices("GPU") else 0
        self.workers = Workers(flags.pool_workers or max(1, spare_cores))
        self._coming: deque[Callable[[], list[Example]]] = deque()
        repeats_anyway = flags.train_data or flags.train_num <= BLOCK
        self.label_uses = 1 if repeats_anyway else self.state_class.label_uses
        # For each place in the block, the number of the instance that is there, and its label.
        self._labels: dict[int, tuple[int, Ints]] = {}

    def _train_shares(self, flags: PoolConfig) -> tuple[float, float]:
        least, most = self.state_class.training_shares
        if flags.min_train_share is not None:
            least = flags.min_train_share
        if flags.max_train_share is not None:
            most = flags.max_train_share
        if least > most:
            raise InputError(f"--min_train_share={least:g} is above --max_train_share={most:g}")
        return least, most

    def _check_labels(self, flags: PoolConfig) -> None:
        problem = self.settings.problem
        if not (flags.train_data or can_label(problem)):
            raise InputError(
                f"imitation needs labels, and {problem.name} has no labeller. Give --train_data "
                "with tours, or use --objective=self_improve or reinforce"
            )
        if self.own_states and not self.state_class.mends_labels():
            raise InputError(
                f"--states=own needs `best_completion`, and {self.state_class.__name__} has none"
            )
        if self.weigh_mistakes and not self.state_class.weighs_mistakes():
            raise InputError(
                f"--weigh_mistakes needs `mistake_weights`, and {self.state_class.__name__} "
                "has none"
            )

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
        loss = tf.reduce_sum(tf.where(labels == PADDING, 0.0, part["weights"] * losses))
        loss /= self.share.total * Capacity.of(self.part_ends).nodes
        return Forward(loss, {"accuracy": ends_right(logits, labels, graph)})

    @property
    def xla(self) -> bool:  # type: ignore[override]
        """Compiling takes seconds, which a trial of a few small steps would not repay."""
        return not self.on_host and self.config.step_limit * self.loader.max_size >= LONG_STEPS

    @property
    def part_ends(self) -> int:
        """How many open ends the first step of one part has room for."""
        cities = self.batch_size * math.ceil(OPEN_SHARE * self.loader.mean_size) // self.share.total
        return max(cities, min(self.loader.max_size, ROOM_FOR)) * self.state_class.nodes_per_city

    def prepare(self, step: int) -> list[Batch]:
        capacity = Capacity.of(self.part_ends)
        parts = len(self.share.parts)
        batches = min(step + 2, POOL_BATCHES)  # the pool fills slowly, so that training starts soon
        rng = generator(self.loader.seed, Stream.ROUND, self.own_number(step))
        drawn = []
        for number in range(parts):
            missing = (batches * parts - number) * capacity.nodes - self.pool.open_ends
            while missing > 0:
                examples = self.more_examples()
                self.pool.waiting += examples
                missing -= sum(example.open_ends for example in examples)
            self.pool.shuffle(rng)
            drawn.append(self.pool.take(capacity))
        results = thread_map(parts, partial(self._unrolled, self.runners()), drawn)
        for _, unfinished in results:
            self.pool.waiting += unfinished
        return [part for part, _ in results]

    def _unrolled(
        self, new_runner: Callable[[], Runner], examples: list[Example]
    ) -> tuple[Batch, list[Example]]:
        """The part in which these examples take their next steps, and the unfinished examples."""
        runner = new_runner()
        steps = Steps(self.settings.memory_widths)
        active = dict(enumerate(examples))
        unfinished = []
        for step in range(1, self.unroll + 1):
            # Run the network, and let its scores take each example a step further.
            inputs = {k: example.state.recall(example.graph) for k, example in active.items()}
            targets = {k: self._targets(example) for k, example in active.items()}
            output = runner.step(steps.add(inputs, targets))
            outputs = separated(output, [example.graph for example in active.values()])
            results = self._advanced(list(active.values()), outputs)
            steps.weigh([weights for _, weights in results])
            moved = zip(active, (example for example, _ in results), strict=True)
            going_on = {k: example for k, example in moved if not example.finished}

            # The examples that the next step has no room for go back to the pool.
            fits = fitting(list(going_on.values()), Capacity.of(self.part_ends, step))
            active = dict(compress(going_on.items(), fits)) if step < self.unroll else {}
            unfinished += [example for k, example in going_on.items() if k not in active]
            if not active:
                break
        part = steps.packed(self.unroll, self.part_ends if self.xla else None)
        part.recording = runner
        return part, unfinished

    def _targets(self, example: Example) -> np.ndarray:
        """The labels; or their mean with a teacher's probabilities, which rate other edges too.

        The teacher is given no memory.
        """
        if self.teacher is None:
            return example.labels
        (logits,) = cast(FragmentEngine, self.teacher).backend.logits([example.graph])
        return (example.labels + expit(logits)) / 2

    def _advanced(
        self, examples: list[Example], outputs: list[StepOutput]
    ) -> list[tuple[Example, Floats]]:
        for example, output in zip(examples, outputs, strict=True):
            example.state.remember(example.graph, output.memory)
        logits = [output.logits for output in outputs]
        stride = math.ceil(len(examples) * len(self.share.parts) / self.workers.count)
        advance = partial(
            advanced,
            own_states=self.own_states,
            caution=self.settings.caution,
            weigh_mistakes=self.weigh_mistakes,
        )
        tasks = []
        for first in range(0, len(examples), stride):
            some = slice(first, first + stride)
            tasks.append(self.workers.submit(advance, examples[some], logits[some]))
        return [result for task in tasks for result in task()]

    def own_number(self, count: int) -> int:
        """Machines take turns along a sequence. This is the place of this one's turn `count`."""
        return count * self.share.workers + self.share.worker

    def more_examples(self) -> list[Example]:
        """The examples of the next few instances."""
        count = INSTANCES_PER_PART * len(self.share.parts)
        while len(self._coming) < count + LABELS_AHEAD * (self.workers.count - 1):
            self._coming.append(self._submit(self.pool.started + len(self._coming)))
        self.pool.started += count
        tasks = [self._coming.popleft() for _ in range(count)]
        made = thread_map(len(self.share.parts), operator.call, tasks)
        return [example for examples in made for example in examples]

    def _submit(self, draw: int) -> Callable[[], list[Example]]:
        """Start on this machine's `draw`th instance. The result waits for its examples.

        Labels are slow to make. So the instances come in blocks, and each block comes several
        times, with the labels that it got the first time.
        """
        block, within = divmod(draw, BLOCK * self.label_uses)
        number = block * BLOCK + within % BLOCK
        row = self.loader.interleaved(self.own_number(number), labelled=True)
        known_number, tour = self._labels.get(number % BLOCK, (None, None))
        if known_number == number:
            row = row._replace(tour=tour)
        rng = generator(self.loader.seed, Stream.INSTANCE, self.own_number(draw))
        task = self.workers.submit(new_examples, self.state_class, row, self.train_shares, rng)

        def examples() -> list[Example]:
            tour, made = task()
            self._labels[number % BLOCK] = number, tour
            return made

        return examples

    def instances_used(self, steps: int) -> int:
        blocks, within = divmod(self.pool.started, BLOCK * self.label_uses)
        return (blocks * BLOCK + min(within, BLOCK)) * self.share.workers

    def host_state(self) -> Batch:
        return self.pool.as_arrays()

    def restore(self, state: Batch) -> None:
        self.pool.restore(state)

    def most_parts(self) -> int:
        return max(1, self.batch_size // EXAMPLES_PER_CORE)

    def close(self) -> None:
        self.workers.close()
