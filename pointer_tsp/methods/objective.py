"""All that the trainer knows of an objective: it makes batches, gives their loss, and validates."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from pointer_tsp.methods.engines import LiveEngines
from pointer_tsp.methods.protocols import Engine, Instances, Settings, Workload
from pointer_tsp.problem.arrays import Ints
from pointer_tsp.problem.groups import Group

Batch = dict[str, np.ndarray]
TensorBatch = Mapping[str, tf.Tensor]

ROWS_PER_CORE = 32  # fewer are not worth a thread


def flattened(parts: Mapping[int, Batch] | Sequence[Batch], prefix: str = "") -> Batch:
    """Several batches as one, for a checkpoint. An array's name becomes `<prefix><k>/<name>`."""
    numbered = parts.items() if isinstance(parts, Mapping) else enumerate(parts)
    return {f"{prefix}{k}/{name}": x for k, part in numbered for name, x in part.items()}


def unflattened(arrays: Batch, prefix: str = "") -> list[Batch]:
    """The inverse of `flattened`."""
    parts: dict[int, Batch] = defaultdict(dict)
    for key, array in arrays.items():
        if key.startswith(prefix):
            number, name = key.removeprefix(prefix).split("/", 1)
            parts[int(number)][name] = array
    return [parts[number] for number in sorted(parts)]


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
    """What the trainer asks of an objective: batches, their loss, and validation."""

    variant_of = "imitation"  # the built-in objective whose defaults a registered subclass has
    method = ""  # the folder of the models that it trains, if not any
    label_free = False  # if so, reference tours do not even decide which checkpoint is the best
    xla = False  # compile the gradient with XLA, once for each shape of part
    # Make each batch on a host thread, while the update before it runs. The calls are then
    # prepare(0), prepare(1), receive(0), prepare(2), receive(1) ..., and must not read the weights.
    prepares_ahead = False
    # Whether `host_state` is the same on all workers. If not, only the chief's outlasts a restart.
    same_on_all_workers = False

    def __init__(self, config: Settings, network: Any, loader: Instances) -> None:
        self.config: Any = config  # with the flags that a registered objective declares
        self.network = network
        self.loader = loader
        self.helpers: dict[str, tf.Module] = {}  # trained too, each by an optimiser of its own
        self.kept: dict[str, tf.Module | tf.Variable] = {}  # only checkpointed
        self.share = Share()  # the trainer sets it, before it asks for a batch or restores
        self.teacher: Engine | None = None  # the trainer sets this too, with --teacher
        self._engines = LiveEngines()

    @abstractmethod
    def prepare(self, step: int) -> list[Batch]:
        """The parts in `self.share` of the batch that follows `step` updates. Asked in order."""

    @abstractmethod
    def forward(self, part: TensorBatch) -> Forward:
        """Traced as a graph, of which the gradient is taken."""

    @property
    def on_host(self) -> bool:
        """Whether `host_backward` takes the gradients, and not TensorFlow."""
        return False

    def host_backward(self) -> Callable[[Batch], tuple[Forward, np.ndarray]]:
        """For the present weights: `forward` of a part, and its loss's gradient as one vector."""
        raise NotImplementedError

    def migrated(self, part: Batch) -> Batch:
        """A part from a checkpoint, in today's form."""
        return part

    def compiling_job(self) -> Callable[[], None] | None:
        """What another process can run, without TensorFlow, to compile a step's Numba kernels."""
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
        specs = {}
        for name, array in part.items():
            shape = array.shape if self.xla or array.ndim == 0 else [None, *array.shape[1:]]
            specs[name] = tf.TensorSpec(shape, array.dtype)
        return specs

    def engine(self) -> Engine:
        """What makes tours with the weights as they are now."""
        return self._engines(self.config, self.network, Workload(self.loader.max_size))

    def validation_losses(self, groups: list[Group], tours: list[Ints]) -> dict[str, float]:
        """`loss` and `accuracy` on labelled instances, of which `tours` are the greedy ones."""
        return {}

    def validation_pictures(self, groups: list[Group]) -> dict[str, np.ndarray]:
        """Each is (height, width, 3) bytes, for TensorBoard."""
        return {}

    def close(self) -> None:  # noqa: B027
        """Stop any work in the background."""
