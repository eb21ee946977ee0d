"""The objective: cross-entropy on each candidate edge, in states drawn from a pool."""

import numpy as np
import tensorflow as tf

from pointer_tsp.config import Config
from pointer_tsp.data_loader import RUN, TSPDataLoader, as_rows
from pointer_tsp.decoding.engine import Workload
from pointer_tsp.engines import live_engine
from pointer_tsp.models.multifragment import Observation
from pointer_tsp.models.multifragment.graph_network import MultiFragment
from pointer_tsp.support.seeds import Stream, generator
from pointer_tsp.training.edges import pool
from pointer_tsp.training.edges.edge_validation import EdgeValidator, edge_terms
from pointer_tsp.training.objectives.protocol import Batch, Forward, Objective, TensorBatch

POOL_BATCHES = 8  # so many batches' worth of examples wait, so that neighbouring steps differ
EXAMPLES_PER_CORE = 8  # fewer are not worth a thread
SHUFFLED = 32 * RUN  # generated instances come in runs of one size; so many are interleaved


class EdgeImitation(Objective):
    """Each worker has its own pool. An example that is in a batch rejoins it with its scores."""

    prepares_ahead = True

    def __init__(self, config: Config, network: MultiFragment, loader: TSPDataLoader) -> None:
        super().__init__(config, network, loader)
        self.waiting: list[pool.Example] = []
        self.busy: dict[tuple[int, int], list[pool.Example]] = {}  # by step and part
        self.started = 0  # instances, by this worker

    def prepare(self, step: int) -> list[Batch]:
        share, batch_size = self.share, self.config.batch_size
        rng = generator(self.loader.seed, Stream.ROUND, step * share.workers + share.worker)
        count = len(range(share.worker, batch_size, share.workers))
        while len(self.waiting) < min(step + 2, POOL_BATCHES) * count:
            self.waiting += self._new_examples(rng)
        shuffled = [self.waiting[k] for k in rng.permutation(len(self.waiting))]
        chosen, self.waiting = shuffled[:count], shuffled[count:]

        parts: list[list[pool.Example]] = [[] for _ in share.parts]
        ends = np.zeros(len(parts))
        for example in sorted(chosen, key=lambda example: -len(example.tour)):
            parts[lightest := int(ends.argmin())].append(example)
            ends[lightest] += len(example.tour)
        self.busy |= {(step, number): part for number, part in enumerate(parts)}
        return [pool.packed(part, 1 / (ends.sum() * share.workers)) for part in parts]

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
        loss, right = edge_terms(logits, graph, part["labels"])
        accuracy = right, tf.shape(graph.mates)[0]
        return Forward(part["weight"] * loss, {"accuracy": accuracy}, {"logits": logits})

    def receive(self, step: int, outputs: list[Batch]) -> None:
        scored = []
        for number, output in enumerate(outputs):
            examples = self.busy.pop((step, number))
            scored += zip(examples, pool.unpacked(examples, output["logits"]), strict=True)
        for example, logits in scored:
            example.advance(logits, own_states=self.config.states == "own")
        # In an order that does not depend on how the batch was shared among the cores.
        unfinished = (example for example, _ in scored if not example.finished)
        self.waiting += sorted(unfinished, key=lambda example: example.share)

    def instances_used(self, steps: int) -> int:
        return self.started * self.share.workers

    def host_state(self) -> Batch:
        if not self.waiting:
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
