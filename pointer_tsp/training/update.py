"""The compiled inner step of training: gradients, their sum over the batch, the optimisers."""

from collections.abc import Callable
from functools import partial
from typing import Any

import tensorflow as tf

from pointer_tsp.checkpoints.variables import named_variables
from pointer_tsp.config import Config
from pointer_tsp.support.runtime import THREADS_PER_CORE
from pointer_tsp.support.threads import thread_map
from pointer_tsp.training.devices import Devices
from pointer_tsp.training.examples import Batch, TensorBatch, signature
from pointer_tsp.training.objectives.base import Objective
from pointer_tsp.training.optimizers import OPTIMIZERS

ROWS_PER_CORE = 32  # fewer are not worth a thread

# A tensor that is used three times gets three gradients. TensorFlow's AddN starts their sum with
# whichever buffer is free, so its rounding differs from run to run. Two terms have only one sum.
IN_PAIRS = tf.AggregationMethod.EXPERIMENTAL_TREE

graph = partial(tf.function, autograph=False)


class Update:
    """Build it in the strategy's scope. Calling it trains on one global batch.

    The step is a graph but not XLA: on a CPU, oneDNN's kernels take the gradient faster, there is
    nothing to wait for, and one graph serves every problem size.
    """

    def __init__(self, config: Config, objective: Objective, devices: Devices) -> None:
        self.objective, self.devices = objective, devices
        self.weights = {
            name: [variable for _, variable in named_variables(module) if variable.trainable]
            for name, module in {"model": objective.network, **objective.helpers}.items()
        }
        build = OPTIMIZERS[config.optimizer]
        self.optimizers = {name: build(weights, config) for name, weights in self.weights.items()}
        cores = tf.config.threading.get_inter_op_parallelism_threads() // THREADS_PER_CORE
        on_cpu = config.strategy == "auto" and not tf.config.list_logical_devices("GPU")
        self.cores = min(cores, max(1, config.batch_size // ROWS_PER_CORE)) if on_cpu else 0
        self.compiled: Any = None
        self.compiled_apply = graph(self.apply)

    def __call__(self, batch: Batch, rate: float) -> dict[str, float]:
        figures = (self.on_cores if self.cores else self.on_devices)(batch, tf.constant(rate))
        return {name: float(value) for name, value in figures.items()}

    def sums(self, batch: TensorBatch) -> tf.Tensor:
        """All that adds up over the parts of a batch, as one vector, which is cheap to pass on."""
        weights = tf.nest.flatten(self.weights)
        if tf.executing_eagerly():  # with --debug
            with tf.GradientTape() as tape:
                loss, hits = self.objective.loss(batch)
            gradients = tape.gradient(loss, weights, unconnected_gradients="zero")
        else:
            loss, hits = self.objective.loss(batch)
            gradients = tf.gradients(
                loss, weights, aggregation_method=IN_PAIRS, unconnected_gradients="zero"
            )
        shares = abs(batch["weights"])
        terms = [loss, tf.reduce_sum(shares * hits), tf.reduce_sum(shares), *gradients]
        return tf.concat([tf.reshape(tf.convert_to_tensor(term), [-1]) for term in terms], 0)

    def apply(self, parts: list[tf.Tensor], rate: tf.Tensor) -> dict[str, tf.Tensor]:
        """Sum first and clip after, so that the result does not depend on the number of parts."""
        weights = tf.nest.flatten(self.weights)
        sizes = [3, *(weight.shape.num_elements() for weight in weights)]
        totals, *flat = tf.split(tf.reduce_sum(tf.stack(parts), 0), sizes)
        shaped = [tf.reshape(g, weight.shape) for g, weight in zip(flat, weights, strict=True)]
        gradients = tf.nest.pack_sequence_as(self.weights, shaped)
        norms = {
            name: optimizer.apply(self.weights[name], gradients[name], rate)
            for name, optimizer in self.optimizers.items()
        }
        loss, right, everything = tf.unstack(totals, 3)
        return {
            "loss": loss,
            "accuracy": tf.math.divide_no_nan(right, everything),
            "gradient_norm": norms["model"],
            "weight_norm": tf.linalg.global_norm(weights),
        }

    def on_cores(self, batch: Batch, rate: tf.Tensor) -> dict[str, tf.Tensor]:
        """Single operations are too small to share out, so each core gets part of the batch."""
        self.compiled = self.compiled or graph(self.sums, [signature(batch)])
        count = min(self.cores, *map(len, batch.values()))
        parts = [{name: array[k::count] for name, array in batch.items()} for k in range(count)]
        sums = thread_map(count, partial(_in_order, self.compiled), parts)
        return _in_order(self.compiled_apply, sums, rate)

    def on_devices(self, batch: Batch, rate: tf.Tensor) -> dict[str, tf.Tensor]:
        strategy = self.devices.strategy

        def on_replica(batch: Batch, rate: tf.Tensor) -> dict[str, tf.Tensor]:
            mine = self.sums(self.devices.share(batch))
            return self.apply([tf.distribute.get_replica_context().all_reduce("SUM", mine)], rate)

        def on_all(batch: Batch, rate: tf.Tensor) -> dict[str, tf.Tensor]:
            return strategy.experimental_local_results(strategy.run(on_replica, (batch, rate)))[0]

        self.compiled = self.compiled or graph(on_all, [signature(batch), tf.TensorSpec([])])
        return self.compiled(batch, rate)


def _in_order(function: Callable[..., Any], *arguments: Any) -> Any:
    """Run a graph's operations one after another: they are too small to pay for scheduling."""
    with tf.experimental.function_executor_type("SINGLE_THREADED_EXECUTOR"):
        return function(*arguments)
