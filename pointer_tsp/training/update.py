"""The compiled inner step of training: gradients, their sum over the batch, the optimisers."""

import logging
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf
from threadpoolctl import ThreadpoolController

from pointer_tsp.config import Config
from pointer_tsp.methods.objective import Batch, Forward, Objective, Share, TensorBatch
from pointer_tsp.methods.variables import frozen_by, named_variables, trainable
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.runtime import THREADS_PER_CORE
from pointer_tsp.support.threads import thread_map, usable_cores
from pointer_tsp.training.devices import Devices
from pointer_tsp.training.optimizers import OPTIMIZERS, OptimizerConfig

# A tensor that is used three times gets three gradients. TensorFlow's AddN starts their sum with
# whichever buffer is free, so its rounding differs from run to run. Two terms have only one sum.
IN_PAIRS = tf.AggregationMethod.EXPERIMENTAL_TREE

Tensors = Mapping[str, tf.Tensor]
graph = partial(tf.function, autograph=False)

log = logging.getLogger(__name__)


class Update:
    """Build it in the strategy's scope. It trains on one global batch at a time."""

    def __init__(self, config: Config, objective: Objective, devices: Devices) -> None:
        self.objective = objective
        self.devices = devices
        self.weights = {}
        self.optimizers = {}
        frozen = frozen_by(config.freeze, objective.network)
        if not trainable(objective.network, frozen.values()):
            raise InputError("every variable of the network is frozen, so none would be trained")
        if frozen:
            log.info("Frozen: %s", ", ".join(frozen))
        for name, module in {"model": objective.network, **objective.helpers}.items():
            pairs = trainable(module, frozen.values())
            self.weights[name] = [variable for variable, _ in pairs]
            self.optimizers[name] = OPTIMIZERS[config.optimizer](
                self.weights[name], config.part(OptimizerConfig), [role for _, role in pairs]
            )
        # The objective's own gradient has an entry for every number in the network, frozen or not.
        self.is_trained = _among(objective.network, self.weights["model"])
        # A batch is cut into parts: one for each core of a lone CPU, or else for each replica.
        on_cpu = config.strategy == "auto" and not devices.on_gpu
        if objective.on_host:  # which needs none of TensorFlow's threads
            cores = usable_cores()
        else:
            cores = tf.config.threading.get_inter_op_parallelism_threads() // THREADS_PER_CORE
        self.cores = min(cores, objective.most_parts()) if on_cpu else 0
        if self.cores:
            self.share = Share(range(self.cores), self.cores)
        else:
            self.share = Share(devices.own_replicas, devices.replicas, devices.gather)
        self.metric_names: list[str] = []  # known once the objective has been traced
        self.compiled: Any = None
        # The optimiser has a few small operations for each weight, and a GPU pays to launch each.
        # XLA fuses them. On a CPU it would round otherwise, and so change what a seed gives.
        self.compiled_apply = graph(self.apply, jit_compile=devices.on_gpu)
        self.blas = ThreadpoolController().select(user_api="blas")

    def run(self, parts: list[Batch], rate: float) -> tuple[dict[str, float], list[Batch]]:
        """Take one step. Returns the batch's metrics, and the objective's outputs for each part."""
        work = self._on_cores if self.cores else self._on_devices
        metrics, outputs = work(parts, tf.constant(rate, tf.float32))
        arrays = [{name: np.asarray(x) for name, x in part.items()} for part in outputs]
        return {name: float(value) for name, value in metrics.items()}, arrays

    def backward(self, part: TensorBatch) -> tuple[tf.Tensor, Tensors]:
        """One part's sums, and the objective's outputs.

        The sums are one vector, which is cheap to add over the parts. It holds the loss, then each
        metric's total and count, and then the gradients.
        """
        weights = tf.nest.flatten(self.weights)
        if tf.executing_eagerly():  # with --debug
            part = {name: tf.convert_to_tensor(x) for name, x in part.items()}
            with tf.GradientTape() as tape:
                loss, metrics, outputs = self.objective.forward(part)
            gradients = tape.gradient(loss, weights, unconnected_gradients="zero")
        else:
            loss, metrics, outputs = self.objective.forward(part)
            gradients = tf.gradients(
                loss, weights, aggregation_method=IN_PAIRS, unconnected_gradients="zero"
            )
        self.metric_names = list(metrics)
        totals = [tf.cast(term, tf.float32) for pair in metrics.values() for term in pair]
        terms = [tf.reshape(tf.convert_to_tensor(x), [-1]) for x in (loss, *totals, *gradients)]
        return tf.concat(terms, 0), dict(outputs)

    def apply(self, parts: list[tf.Tensor], rate: tf.Tensor) -> dict[str, tf.Tensor]:
        """Sum first and clip after, so that the result does not depend on the number of parts."""
        weights = tf.nest.flatten(self.weights)
        sizes = [1 + 2 * len(self.metric_names), *(w.shape.num_elements() for w in weights)]
        totals, *flat = tf.split(tf.reduce_sum(tf.stack(parts), 0), sizes)
        shaped = [tf.reshape(g, weight.shape) for g, weight in zip(flat, weights, strict=True)]
        gradients = tf.nest.pack_sequence_as(self.weights, shaped)
        norms = {
            name: optimizer.apply(self.weights[name], gradients[name], rate)
            for name, optimizer in self.optimizers.items()
        }
        loss, *pairs = tf.unstack(totals, sizes[0])
        means = map(tf.math.divide_no_nan, pairs[::2], pairs[1::2])
        return {
            "loss": loss,
            **dict(zip(self.metric_names, means, strict=True)),
            "gradient_norm": norms["model"],
            "weight_norm": tf.linalg.global_norm(weights),
        }

    def _on_cores(self, parts: list[Batch], rate: tf.Tensor) -> tuple[Tensors, list[Tensors]]:
        """Single operations are too small to share out, so each core gets part of the batch."""
        xla = self.objective.xla
        if self.objective.on_host:
            work: Any = partial(self._on_host, self.objective.host_backward())
        else:
            signature = None if xla else [self.objective.signature(parts[0])]
            self.compiled = self.compiled or graph(self.backward, signature, jit_compile=xla)
            work = self.compiled if xla else partial(_in_order, self.compiled)
        # Every core has a part already. NumPy's own threads would only spin, and take a third.
        with self.blas.limit(limits=1):
            sums, outputs = zip(*thread_map(len(parts), work, parts), strict=True)
        metrics = _in_order(self.compiled_apply, list(map(tf.convert_to_tensor, sums)), rate)
        return metrics, list(outputs)

    def _on_host(
        self, backward: Callable[[Batch], tuple[Forward, np.ndarray]], part: Batch
    ) -> tuple[np.ndarray, Tensors]:
        """The same sums and outputs as `self.backward` gives, from the objective's own gradient."""
        (loss, metrics, outputs), gradient = backward(part)
        self.metric_names = list(metrics)
        totals = [float(term) for pair in metrics.values() for term in pair]
        gradient = gradient[self.is_trained]
        return np.concatenate([[float(loss), *totals], gradient], dtype=np.float32), outputs

    def _on_devices(self, parts: list[Batch], rate: tf.Tensor) -> tuple[Tensors, list[Tensors]]:
        strategy = self.devices.strategy
        first = self.share.parts.start

        def on_all(parts: list[Batch], rate: tf.Tensor) -> Any:
            backward = graph(self.backward, jit_compile=True) if self.objective.xla else None
            apply = self.compiled_apply if self.devices.on_gpu else self.apply

            def on_replica(part: Batch, rate: tf.Tensor) -> Any:
                mine, outputs = (backward or self.backward)(part)
                total = tf.distribute.get_replica_context().all_reduce("SUM", mine)
                return apply([total], rate), outputs

            dealt = strategy.experimental_distribute_values_from_function(
                lambda context: parts[context.replica_id_in_sync_group - first]
            )
            results = strategy.experimental_local_results(strategy.run(on_replica, (dealt, rate)))
            return results[0][0], [outputs for _, outputs in results]

        if self.compiled is None:
            shapes = [list(map(self.objective.signature, parts)), tf.TensorSpec([])]
            self.compiled = graph(on_all, None if self.objective.xla else shapes)
        with self.devices.watched():
            return self.compiled(parts, rate)


def _among(network: Any, chosen: list[tf.Variable]) -> np.ndarray:
    """For each number in the network's variables, in their order, whether its own is chosen."""
    variables = [variable for _, variable in named_variables(network)]
    wanted = set(map(id, chosen))
    sizes = [variable.shape.num_elements() for variable in variables]
    return np.repeat([id(variable) in wanted for variable in variables], sizes)


def _in_order(function: Callable[..., Any], *arguments: Any) -> Any:
    """Run a graph's operations one after another: they are too small to pay for scheduling."""
    with tf.experimental.function_executor_type("SINGLE_THREADED_EXECUTOR"):
        return function(*arguments)
