"""All that the trainer knows of an objective: it makes batches, gives their loss, and validates."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from pointer_tsp.config import Config
from pointer_tsp.data_loader import TSPDataLoader
from pointer_tsp.methods.engines import live_engine
from pointer_tsp.methods.protocols import Workload
from pointer_tsp.training.validation import Validator

Batch = dict[str, np.ndarray]
TensorBatch = Mapping[str, tf.Tensor]

ROWS_PER_CORE = 32  # fewer are not worth a thread


@dataclass(frozen=True)
class Share:
    """A batch has one part for each core or replica. This process makes and trains on `parts`."""

    parts: range = range(1)
    total: int = 1  # parts, over all workers
    # Gives every worker's arrays. All must call it at the same point, and on the main thread.
    gather: Callable[[Batch], list[Batch]] = lambda arrays: [arrays]

    @property
    def workers(self) -> int:
        return self.total // len(self.parts)

    @property
    def worker(self) -> int:
        return self.parts.start // len(self.parts)

    def of(self, batch: Batch) -> list[Batch]:
        """This process's parts of a whole batch, by rows."""
        return [{name: x[k :: self.total] for name, x in batch.items()} for k in self.parts]


class Forward(NamedTuple):
    """What the network made of one part."""

    loss: tf.Tensor  # this part's term of the batch's loss: the parts' terms are added
    metrics: Mapping[str, tuple[Any, Any]] = {}  # a sum and a count, each added over the parts
    outputs: Mapping[str, tf.Tensor] = {}  # handed to `Objective.receive`


class Objective(ABC):
    xla = False  # compile the gradient with XLA, once for each shape of part
    # Make each batch on a host thread, while the update before it runs. The calls are then
    # prepare(0), prepare(1), receive(0), prepare(2), receive(1) ..., and must not read the weights.
    prepares_ahead = False
    host_metrics: tuple[str, ...] = ()  # those that `host_backward` sums
    # Whether `host_state` is the same on all workers. If not, only the chief's outlasts a restart.
    same_on_all_workers = False

    def __init__(self, config: Config, network: Any, loader: TSPDataLoader) -> None:
        self.config, self.network, self.loader = config, network, loader
        self.helpers: dict[str, tf.Module] = {}  # trained too, each by an optimiser of its own
        self.kept: dict[str, tf.Module | tf.Variable] = {}  # only checkpointed
        self.share = Share()  # the trainer sets it, before it asks for a batch or restores

    @abstractmethod
    def prepare(self, step: int) -> list[Batch]:
        """The parts in `self.share` of the batch that follows `step` updates. Asked in order."""

    @abstractmethod
    def forward(self, part: TensorBatch) -> Forward:
        """Traced as a graph, of which the gradient is taken."""

    def host_backward(self) -> Callable[[Batch], tuple[np.ndarray, Batch]] | None:
        """What does the work of `Update.backward` for the present weights, if not TensorFlow."""
        return None

    def receive(self, step: int, outputs: list[Batch]) -> None:  # noqa: B027
        """The `Forward.outputs` of each part that `prepare(step)` gave, if there are any."""

    @abstractmethod
    def instances_used(self, steps: int) -> int:
        """How many training instances so many updates have taken, which counts the epochs."""

    def host_state(self) -> Batch:
        """Whatever exact resuming needs beside variables, the step and the seed."""
        return {}

    def restore(self, state: Batch) -> None:  # noqa: B027
        """Take up a `host_state`. It is of the same `share`, unless `same_on_all_workers`."""

    def most_parts(self) -> int:
        """How many cores one batch can keep busy."""
        return max(1, self.config.batch_size // ROWS_PER_CORE)

    def signature(self, part: Batch) -> dict[str, tf.TensorSpec]:
        """The shapes that `forward` is traced for. Without XLA, any number of rows."""
        return {
            name: tf.TensorSpec(
                x.shape if self.xla or not x.ndim else [None, *x.shape[1:]], x.dtype
            )
            for name, x in part.items()
        }

    def validator(self) -> Validator:
        engine = live_engine(self.config, self.network, Workload(self.loader.max_size))
        return Validator(engine, self.loader)

    def close(self) -> None:  # noqa: B027
        """Stop any work in the background."""
