"""The objective: cross-entropy on each candidate edge, in states drawn from a pool."""

import math
from collections.abc import Callable

import numpy as np
import tensorflow as tf

from pointer_tsp.config import Config
from pointer_tsp.data_loader import RUN, TSPDataLoader, as_rows
from pointer_tsp.methods.engines import live_engine
from pointer_tsp.methods.multifragment import Observation, pool
from pointer_tsp.methods.multifragment.cpu.gradient import NumbaGradient
from pointer_tsp.methods.multifragment.network import MultiFragment
from pointer_tsp.methods.multifragment.tensorflow_backend import OBSERVATION
from pointer_tsp.methods.multifragment.validation import EdgeValidator, edge_terms
from pointer_tsp.methods.objective import Batch, Forward, Objective, TensorBatch
from pointer_tsp.methods.protocols import Workload
from pointer_tsp.methods.variables import named_variables
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.seeds import Stream, generator

POOL_BATCHES = 8  # so many batches' worth of examples wait, so that neighbouring steps differ
EXAMPLES_PER_CORE = 8  # fewer are not worth a thread
SHUFFLED = 32 * RUN  # generated instances come in runs of one size; so many are interleaved


class EdgeImitation(Objective):
    """Each worker has its own pool. An example that is in a batch rejoins it with its scores."""

    prepares_ahead = True
    host_metrics = ("accuracy",)

    def __init__(self, config: Config, network: MultiFragment, loader: TSPDataLoader) -> None:
        super().__init__(config, network, loader)
        self.waiting: list[pool.Example] = []
        self.busy: dict[tuple[int, int], list[pool.Example]] = {}  # by step and part
        self.started = 0  # instances, by this worker
        self.xla, self.gradient = config.engine != "numba", None
        if not self.xla:
            if config.strategy != "auto" or tf.config.list_logical_devices("GPU"):
                raise InputError("--engine=numba trains on the CPU of one machine, with no GPU")
            variables = dict(named_variables(network))
            self.gradient = NumbaGradient({name: tuple(v.shape) for name, v in variables.items()})
            self._weights = tf.function(
                lambda: tf.concat([tf.reshape(v, [-1]) for v in variables.values()], 0),
                autograph=False,
            )
            self._terms = tf.function(
                edge_terms,
                [tf.TensorSpec([None]), OBSERVATION, tf.TensorSpec([None])],
                autograph=False,
            )

    def prepare(self, step: int) -> list[Batch]:
        share = self.share
        rng = generator(self.loader.seed, Stream.ROUND, step * share.workers + share.worker)
        parts = []
        while sum(len(example.tour) for example in self.waiting) < self._wanted(step):
            self.waiting += self._new_examples(rng)
        self.waiting = [self.waiting[k] for k in rng.permutation(len(self.waiting))]
        for number in range(len(share.parts)):
            chosen, self.waiting = pool.fitting(self.waiting, self.capacity)
            self.busy[step, number] = chosen
            parts.append(pool.packed(chosen, self.capacity if self.xla else None))
        return parts

    @property
    def capacity(self) -> pool.Capacity:
        """Of one part. On average an example has the open ends of 0.7 whole instances."""
        ends = self.config.batch_size * math.ceil(0.7 * self.loader.mean_size) // self.share.total
        return pool.Capacity.of(max(ends, self.loader.max_size) * (1 + self.config.spec.matrices))

    def _wanted(self, step: int) -> int:
        """How many open ends should wait. The pool fills slowly, so that training starts soon."""
        return min(step + 2, POOL_BATCHES) * len(self.share.parts) * self.capacity.nodes

    def _new_examples(self, rng: np.random.Generator) -> list[pool.Example]:
        """A user's instances bring their own tours, or get cached ones."""
        position, own = (
            self.started * self.share.workers + self.share.worker,
            self.config.train_data,
        )
        if not own:
            position += position * (RUN + 1) % SHUFFLED - position % SHUFFLED
        self.started += 1
        ((points, tour),) = as_rows(self.loader.train(position, 1, labelled=bool(own)))
        return pool.new_examples(points.astype(np.float64), tour, rng)

    def forward(self, part: TensorBatch) -> Forward:
        graph = Observation(*(part[name] for name in Observation._fields))
        logits = self.network(graph)
        loss, *accuracy = edge_terms(logits, graph, part["labels"])
        return Forward(loss / self._all_ends, {"accuracy": tuple(accuracy)}, {"logits": logits})

    @property
    def _all_ends(self) -> int:
        return self.share.total * self.capacity.nodes

    def host_backward(self) -> Callable[[Batch], tuple[np.ndarray, Batch]] | None:
        if not (gradient := self.gradient):
            return None
        gradient.load(self._weights().numpy())

        def backward(part: Batch) -> tuple[np.ndarray, Batch]:
            graph = Observation(*(part[name] for name in Observation._fields))
            logits, slopes = gradient(graph, part["labels"])
            loss, *accuracy = self._terms(logits, graph, part["labels"])
            sums = [loss / self._all_ends, *accuracy], slopes / self._all_ends
            return np.concatenate(sums, dtype=np.float32), {"logits": logits}

        return backward

    def receive(self, step: int, outputs: list[Batch]) -> None:
        for number, output in enumerate(outputs):
            examples = self.busy.pop((step, number))
            for example, logits in zip(
                examples, pool.unpacked(examples, output["logits"]), strict=True
            ):
                example.advance(logits, own_states=self.config.states == "own")
            self.waiting += [example for example in examples if not example.finished]

    def instances_used(self, steps: int) -> int:
        return self.started * self.share.workers

    def host_state(self) -> Batch:
        if not self.started:
            return {}
        places = [(-1, -1)] * len(self.waiting)
        places += [place for place, part in self.busy.items() for _ in part]
        examples = [*self.waiting, *(example for part in self.busy.values() for example in part)]
        return pool.as_arrays(examples) | {
            "places": np.array(places),
            "started": np.array(self.started),
        }

    def restore(self, state: Batch) -> None:
        if state:
            self.started = int(state["started"])
            for (step, part), example in zip(
                state["places"].tolist(), pool.from_arrays(state), strict=True
            ):
                (self.waiting if step < 0 else self.busy.setdefault((step, part), [])).append(
                    example
                )

    def most_parts(self) -> int:
        return max(1, self.config.batch_size // EXAMPLES_PER_CORE)

    def validator(self) -> EdgeValidator:
        engine = live_engine(self.config, self.network, Workload(self.loader.max_size))
        return EdgeValidator(engine, self.loader)
