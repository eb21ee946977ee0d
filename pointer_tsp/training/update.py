"""The compiled inner step of training: loss, gradients, all-reduce, optimisers."""

from typing import Any

import tensorflow as tf

from pointer_tsp.config import Config
from pointer_tsp.training.devices import Devices
from pointer_tsp.training.examples import Batch, TensorBatch, signature
from pointer_tsp.training.objectives.base import Objective
from pointer_tsp.training.optimizers import OPTIMIZERS
from pointer_tsp.variables import named_variables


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
        self.optimizers = {
            name: OPTIMIZERS[config.optimizer](weights, config)
            for name, weights in self.weights.items()
        }
        self.compiled: Any = None

    def __call__(self, batch: Batch, rate: float) -> dict[str, float]:
        if self.compiled is None:
            shapes = [signature(batch), tf.TensorSpec([])]
            self.compiled = tf.function(self.on_all_replicas, shapes, autograph=False)
        return {name: float(value) for name, value in self.compiled(batch, rate).items()}

    def on_all_replicas(self, batch: TensorBatch, rate: tf.Tensor) -> dict[str, tf.Tensor]:
        strategy = self.devices.strategy
        return strategy.experimental_local_results(strategy.run(self.on_replica, (batch, rate)))[0]

    def on_replica(self, batch: Batch, rate: tf.Tensor) -> dict[str, tf.Tensor]:
        mine = self.devices.share(batch)
        with tf.GradientTape() as tape:
            loss, hits = self.objective.loss(mine)
        gradients = tape.gradient(loss, self.weights, unconnected_gradients="zero")
        gradients = tf.nest.map_structure(tf.convert_to_tensor, gradients)
        right = tf.reduce_sum(abs(mine["weights"]) * hits)

        # Sum first and clip after, so that the result does not depend on the number of devices.
        replica = tf.distribute.get_replica_context()
        loss, right, gradients = replica.all_reduce("SUM", (loss, right, gradients))
        norms = {
            name: optimizer.apply(self.weights[name], gradients[name], rate)
            for name, optimizer in self.optimizers.items()
        }
        return {
            "loss": loss,
            "accuracy": tf.math.divide_no_nan(right, tf.reduce_sum(abs(batch["weights"]))),
            "gradient_norm": norms["model"],
            "weight_norm": tf.linalg.global_norm(tf.nest.flatten(self.weights)),
        }
