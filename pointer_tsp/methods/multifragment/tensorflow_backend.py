"""Running the multi-fragment network where it is defined, on any device."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import tensorflow as tf

from pointer_tsp.methods.gpu import decoding
from pointer_tsp.methods.multifragment import cpu
from pointer_tsp.methods.multifragment.backend import DIVERGED, Backend
from pointer_tsp.methods.multifragment.engine import FragmentEngine
from pointer_tsp.methods.multifragment.independence import check_independence
from pointer_tsp.methods.multifragment.memory import (
    Memory,
    Sources,
    StepInput,
    StepOutput,
    joined,
    separated,
)
from pointer_tsp.methods.multifragment.network import MultiFragment, take_step
from pointer_tsp.methods.multifragment.observation import Observation
from pointer_tsp.methods.multifragment.settings import MultiFragmentConfig
from pointer_tsp.methods.protocols import Workload
from pointer_tsp.support.errors import RunError

# The cities in one call. Each takes about 20 kB.
CPU_CITIES = 2_000
GPU_CITIES = 100_000


def signature_of(seen: type[Observation]) -> Observation:
    """For graphs of any size."""
    return seen(
        ends=tf.TensorSpec([None, 2], tf.int32),
        mates=tf.TensorSpec([None], tf.int32),
        nodes=tf.TensorSpec([None, len(seen.node_features)]),
        edges=tf.TensorSpec([None, len(seen.edge_features)]),
        directions=tf.TensorSpec([None, 2]),
        instances=tf.TensorSpec([None], tf.int32),
        positions=tf.TensorSpec([None, 2]),
    )


def traced(function: Callable[..., Any], signature: list[Any]) -> Callable[..., Any]:
    """A `tf.function` that makes tensors of its arguments even where --debug runs it eagerly."""

    def on_tensors(*arguments: Any) -> Any:
        def tensor(spec: tf.TensorSpec, value: Any) -> tf.Tensor:
            return tf.convert_to_tensor(value, spec.dtype)

        return function(*tf.nest.map_structure(tensor, signature, list(arguments)))

    return tf.function(on_tensors, signature, autograph=False)


@contextmanager
def failures_explained() -> Iterator[None]:
    """Only the rollout's own check means divergence. Any other error is in the network's code."""
    try:
        yield
    except tf.errors.InvalidArgumentError as error:
        if "the network's output : Tensor had" in error.message:  # as check_numerics words it
            raise RunError(DIVERGED) from error
        # In a graph, the message begins with the stack on which the operation was defined.
        cause = error.message.split("\n\n")[-1].strip()
        raise RunError(f"the network failed: {cause} (--debug shows where)") from error


class TensorFlowBackend(Backend):
    """Its graphs take any sizes, so nothing is padded or compiled."""

    workers = 1

    def __init__(self, network: MultiFragment, settings: MultiFragmentConfig, on_cpu: bool) -> None:
        self.on_gpu = not on_cpu and bool(tf.config.list_logical_devices("GPU"))
        self.device = "/GPU:0" if self.on_gpu else "/CPU:0"
        self.batch_cities = GPU_CITIES if self.on_gpu else CPU_CITIES
        self.widths = settings.memory_widths
        memory = Memory(*(tf.TensorSpec([None, width]) for width in self.widths))
        sources = Sources(tf.TensorSpec([None], tf.int32), tf.TensorSpec([None], tf.int32))
        self._step = traced(
            lambda given: take_step(network, given),
            [StepInput(signature_of(settings.observation), memory, sources)],
        )

    @contextmanager
    def running(self) -> Iterator[None]:
        """Around each call of one of its graphs."""
        with tf.device(self.device), decoding(self.on_gpu), failures_explained():
            yield

    def run(self, inputs: Sequence[StepInput]) -> list[StepOutput]:
        with self.running():
            output = tf.nest.map_structure(np.asarray, self._step(joined(inputs, self.widths)))
        if not np.isfinite(output.logits).all():
            raise RunError(DIVERGED)
        return separated(output, [given.graph for given in inputs])


class TensorFlowFragmentEngine(FragmentEngine):
    backend_class = TensorFlowBackend

    def __init__(
        self, network: MultiFragment, settings: MultiFragmentConfig, workload: Workload
    ) -> None:
        super().__init__(self.backend_class(network, settings, workload.on_cpu), settings)
        self.network = network
        if cpu.reason_against(network):  # so it is not the stock network
            with failures_explained():
                check_independence(network, settings)
