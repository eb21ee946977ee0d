"""Sharing each batch among devices and machines, with tf.distribute."""

import json
import os

import numpy as np
import tensorflow as tf

from pointer_tsp.config import Config
from pointer_tsp.support.errors import InputError
from pointer_tsp.training.examples import Batch

PEER_TIMEOUT_SECONDS = 600.0  # how long a worker waits for one that is alive but silent


class Devices:
    def __init__(self, config: Config) -> None:
        self.clustered, self.is_chief = config.strategy == "multi_worker", True
        if self.clustered:
            _check_cluster()
            options = tf.distribute.experimental.CommunicationOptions(
                timeout_seconds=PEER_TIMEOUT_SECONDS
            )
            self.strategy = tf.distribute.MultiWorkerMirroredStrategy(communication_options=options)
            self.is_chief = self.strategy.extended.should_checkpoint
        elif config.strategy == "mirrored":
            devices = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
            self.strategy = tf.distribute.MirroredStrategy(devices)
        else:
            self.strategy = tf.distribute.get_strategy()
        self.replicas = self.strategy.num_replicas_in_sync
        if config.batch_size < self.replicas:
            raise InputError(f"--batch_size must be at least {self.replicas}, one for each device")
        self._summed = tf.function(self._sum, [tf.TensorSpec([None], tf.float64)], autograph=False)

    def share(self, batch: Batch) -> Batch:
        """Inside `strategy.run`: this replica's rows of the global batch, which each one holds."""
        replica = tf.distribute.get_replica_context().replica_id_in_sync_group
        if self.replicas == 1:
            return batch
        return {name: array[replica :: self.replicas] for name, array in batch.items()}

    def total(self, *values: float) -> list[float]:
        """The sum of each value over all machines. They all have to ask at the same point."""
        if not self.clustered:
            return list(values)
        return self._summed(np.array(values, np.float64)).numpy().tolist()

    def _sum(self, values: tf.Tensor) -> tf.Tensor:
        local = len(self.strategy.extended.worker_devices)
        return self.strategy.reduce("SUM", self.strategy.run(lambda: values / local), axis=None)


def _check_cluster() -> None:
    try:
        setting = json.loads(os.environ["TF_CONFIG"])
        setting["cluster"][setting["task"]["type"]][setting["task"]["index"]]
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(
            '--strategy=multi_worker needs TF_CONFIG, such as {"cluster": {"worker": ["a:2222", '
            '"b:2222"]}, "task": {"type": "worker", "index": 0}}'
        ) from error
