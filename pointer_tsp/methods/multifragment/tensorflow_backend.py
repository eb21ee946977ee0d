"""Running the multi-fragment network where it is defined, on any device."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from pointer_tsp.methods.multifragment.backend import DIVERGED, complete_on_host
from pointer_tsp.methods.multifragment.engine import FragmentEngine
from pointer_tsp.methods.multifragment.network import MultiFragment
from pointer_tsp.methods.multifragment.observation import Observation, side_by_side
from pointer_tsp.methods.multifragment.rollout import greedy_tours, rollout, start
from pointer_tsp.methods.multifragment.settings import MultiFragmentConfig, StepRule
from pointer_tsp.methods.multifragment.state import FragmentState
from pointer_tsp.methods.protocols import Workload
from pointer_tsp.problem.arrays import Floats
from pointer_tsp.problem.kinds import POINTS
from pointer_tsp.problem.partial_tour import NONE
from pointer_tsp.support.deadline import Deadline
from pointer_tsp.support.errors import RunError

CPU_CITIES, GPU_CITIES = 2_000, 100_000  # in one call; a city takes about 20 kB


def signature_of(seen: type[Observation]) -> Observation:
    """For graphs of any size."""
    widths = len(seen.node_features), len(seen.edge_features), 2
    return seen(
        tf.TensorSpec([None, 2], tf.int32),
        tf.TensorSpec([None], tf.int32),
        *(tf.TensorSpec([None, width]) for width in widths),
    )


def _graph(function: Callable[..., Any], signature: list[Any]) -> Callable[..., Any]:
    """A `tf.function` that makes tensors of its arguments even where --debug runs it eagerly."""

    def on_tensors(*arguments: Any) -> Any:
        def tensor(spec: tf.TensorSpec, value: Any) -> tf.Tensor:
            return tf.convert_to_tensor(value, spec.dtype)

        return function(*tf.nest.map_structure(tensor, signature, list(arguments)))

    return tf.function(on_tensors, signature, autograph=False)


class TensorFlowBackend:
    """See `backend.Backend`. Its graphs take any sizes, so nothing is padded or compiled."""

    workers = 1

    def __init__(self, network: MultiFragment, seen: type[Observation], on_cpu: bool) -> None:
        self.on_gpu = not on_cpu and bool(tf.config.list_logical_devices("GPU"))
        self.device = "/GPU:0" if self.on_gpu else "/CPU:0"
        self.batch_cities = GPU_CITIES if self.on_gpu else CPU_CITIES
        self._network = _graph(lambda *arrays: network(seen(*arrays)), list(signature_of(seen)))
        cities, whole = tf.TensorSpec([None], tf.int32), tf.TensorSpec([], tf.int32)
        rule = StepRule(tf.TensorSpec([], tf.float64), tf.TensorSpec([]), tf.TensorSpec([]))
        self._rollout = _graph(
            lambda points, mates, owners, *how: rollout(
                network, start(points, mates, owners), *how
            ),
            [tf.TensorSpec([None, 2], tf.float64), cities, cities, rule, whole, whole],
        )

    def logits(self, graphs: Sequence[Observation]) -> list[Floats]:
        with tf.device(self.device):
            logits = self._network(*side_by_side(graphs)).numpy()
        if not np.isfinite(logits).all():
            raise RunError(DIVERGED)
        return np.split(logits, np.cumsum([len(graph.ends) for graph in graphs[:-1]], dtype=int))

    def complete(
        self,
        states: Sequence[FragmentState],
        rule: StepRule,
        rng: np.random.Generator,
        deadline: Deadline,
        advanced: Callable[[int], object],
    ) -> None:
        if states[0].problem is not POINTS:  # whose features exist only on the host
            return complete_on_host(self, states, rule, rng, deadline, advanced)
        sizes = [len(state.points) for state in states]
        points = np.concatenate([state.points for state in states])
        owners = np.repeat(np.arange(len(states), dtype=np.int32), sizes)
        firsts = np.cumsum([0, *sizes[:-1]], dtype=np.int32)
        steps = max(sizes) if deadline.left == math.inf else 1  # between two looks at the clock
        while any(state.edges_left for state in states):
            deadline.check()
            mates = np.concatenate([state.partial.mate for state in states], dtype=np.int32)
            mates = np.where(mates == NONE, mates, mates + firsts[owners])
            seed = int(rng.integers(2**31))
            try:
                with tf.device(self.device):
                    edges = self._rollout(points, mates, owners, rule, seed, steps)
            except tf.errors.InvalidArgumentError as error:
                raise RunError(DIVERGED) from error
            edges = edges.numpy()[np.argsort(edges.numpy()[:, 0])]
            parts = np.split(edges, np.searchsorted(edges[:, 0], firsts[1:]))
            for state, first, fixed in zip(states, firsts, parts, strict=True):
                state.fix(fixed - first)
            advanced(len(edges))


class TensorFlowFragmentEngine(FragmentEngine):
    def __init__(
        self, network: MultiFragment, settings: MultiFragmentConfig, workload: Workload
    ) -> None:
        super().__init__(
            TensorFlowBackend(network, settings.observation, workload.on_cpu), settings
        )
        self.network = network

    def serve(self, points: tf.Tensor) -> tf.Tensor:
        return greedy_tours(self.network, points, StepRule.of(self.share))
