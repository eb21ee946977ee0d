"""Sharing each batch among devices and machines, with tf.distribute."""

import io
import json
import math
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import tensorflow as tf
from tensorflow.python.eager import context

from pointer_tsp.config import Config
from pointer_tsp.support.errors import InputError

PEER_TIMEOUT_SECONDS = 600.0  # how long a worker waits for one that is alive but silent


class Devices:
    def __init__(self, config: Config) -> None:
        self.clustered = config.strategy == "multi_worker"
        self.is_chief = True
        if self.clustered:
            _check_cluster()
            self.strategy = tf.distribute.MultiWorkerMirroredStrategy()
            self.is_chief = self.strategy.extended.should_checkpoint
        elif config.strategy == "mirrored":
            devices = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
            self.strategy = tf.distribute.MirroredStrategy(devices)
        else:
            self.strategy = tf.distribute.get_strategy()
        self.on_gpu = bool(tf.config.list_logical_devices("GPU"))
        self.replicas = self.strategy.num_replicas_in_sync
        if config.batch_size < self.replicas:
            raise InputError(f"--batch_size must be at least {self.replicas}, one for each device")
        own: list[int] = []

        def note(replica: tf.distribute.experimental.ValueContext) -> int:
            own.append(replica.replica_id_in_sync_group)
            return 0

        # TensorFlow calls `note` once for each replica on this machine.
        self.strategy.experimental_distribute_values_from_function(note)
        self.own_replicas = range(min(own), max(own) + 1)
        self._summed = tf.function(self._sum, [tf.TensorSpec([None], tf.float64)], autograph=False)
        self._waiting_since = math.inf
        self._closed = threading.Event()
        if self.clustered:
            threading.Thread(target=self._watch, name="watchdog", daemon=True).start()

    def total(self, *values: float) -> list[float]:
        """The sum of each value over all machines. They all have to ask at the same point."""
        return self._totals(np.array(values, np.float64)).tolist()

    def gather(self, arrays: dict[str, np.ndarray]) -> list[dict[str, np.ndarray]]:
        """Every machine's arrays. Each adds its bytes to its own stretch of a sum."""
        if not self.clustered:
            return [arrays]
        file = io.BytesIO()
        np.savez(file, **arrays)  # type: ignore[arg-type]
        # As 32-bit words, which a sum of float64 numbers holds exactly.
        words = np.frombuffer(file.getvalue() + bytes(-file.tell() % 4), np.uint32)
        local = len(self.own_replicas)
        machine = self.own_replicas.start // local
        sizes = np.zeros(self.replicas // local)
        sizes[machine] = len(words)
        ends = self._totals(sizes).round().astype(int).cumsum()
        spread = np.zeros(ends[-1])
        spread[ends[machine] - len(words) : ends[machine]] = words
        parts = np.split(self._totals(spread).round().astype(np.uint32), ends[:-1])
        return [dict(np.load(io.BytesIO(part.tobytes()))) for part in parts]

    @contextmanager
    def watched(self) -> Iterator[None]:
        """Around a wait for the other workers, which fails if it lasts PEER_TIMEOUT_SECONDS."""
        self._waiting_since = time.monotonic()
        try:
            yield
        finally:
            self._waiting_since = math.inf

    def close(self) -> None:
        self._closed.set()

    def _watch(self) -> None:
        """One thread for the whole run: tf.distribute's own timeout starts one for each call."""
        while not self._closed.wait(1.0):
            if time.monotonic() - self._waiting_since > PEER_TIMEOUT_SECONDS:
                reason = f"a worker was silent for {PEER_TIMEOUT_SECONDS:.0f} s"
                context.context().abort_collective_ops(tf.errors.UNAVAILABLE, reason)
                return

    def _totals(self, values: np.ndarray) -> np.ndarray:
        if not self.clustered:
            return values
        with self.watched():
            return self._summed(values).numpy()

    def _sum(self, values: tf.Tensor) -> tf.Tensor:
        local = len(self.own_replicas)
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
