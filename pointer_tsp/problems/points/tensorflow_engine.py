"""The TensorFlow engine for points, which decodes in one graph and so can be exported."""

import math
from collections.abc import Callable, Sequence
from typing import cast

import numpy as np
import tensorflow as tf

from pointer_tsp.methods.multifragment.network import MultiFragment
from pointer_tsp.methods.multifragment.settings import MultiFragmentConfig, StepRule
from pointer_tsp.methods.multifragment.state import State
from pointer_tsp.methods.multifragment.tensorflow_backend import (
    TensorFlowBackend,
    TensorFlowFragmentEngine,
    traced,
)
from pointer_tsp.problem.partial_tour import NONE
from pointer_tsp.problems.points.rollout import (
    first_progress,
    greedy_tours,
    progress_specs,
    rollout,
    start,
)
from pointer_tsp.problems.points.state import PointsState
from pointer_tsp.support.deadline import Deadline


class PointsBackend(TensorFlowBackend):
    def __init__(self, network: MultiFragment, settings: MultiFragmentConfig, on_cpu: bool) -> None:
        super().__init__(network, settings, on_cpu)
        numbers = tf.TensorSpec([None], tf.int64)
        whole = tf.TensorSpec([], tf.int32)
        progress = progress_specs(self.widths)
        single = tf.TensorSpec([])
        double = tf.TensorSpec([], tf.float64)
        rule = StepRule(share=double, certain=single, temperature=single, caution=double)
        self._start = traced(
            lambda points, mates, owners: first_progress(start(points, mates, owners), self.widths),
            [progress.ends.points, numbers, numbers],
        )
        self._rollout = traced(lambda *how: rollout(network, *how), [progress, rule, whole, whole])

    def complete(
        self,
        states: Sequence[State],
        rule: StepRule,
        rng: np.random.Generator,
        deadline: Deadline,
        advanced: Callable[[int], object],
    ) -> None:
        if type(states[0]) is not PointsState:  # a subclass may see another graph
            return super().complete(states, rule, rng, deadline, advanced)
        states = cast(Sequence[PointsState], states)
        sizes = [len(state.points) for state in states]
        points = np.concatenate([np.c_[state.points, state.scales] for state in states])
        owners = np.repeat(np.arange(len(states), dtype=np.int64), sizes)
        firsts = np.cumsum([0, *sizes[:-1]], dtype=np.int64)
        steps = max(sizes) if deadline.left == math.inf else 1  # between two looks at the clock
        mates = np.concatenate([state.partial.mate for state in states], dtype=np.int64)
        mates = np.where(mates == NONE, mates, mates + firsts[owners])
        with self.running():
            progress = self._start(points, mates, owners)
        while any(state.edges_left for state in states):
            deadline.check()
            seed = int(rng.integers(2**31))
            with self.running():
                progress, edges = self._rollout(progress, rule, seed, steps)
            edges = edges.numpy()[np.argsort(edges.numpy()[:, 0])]
            parts = np.split(edges, np.searchsorted(edges[:, 0], firsts[1:]))
            for state, first, fixed in zip(states, firsts, parts, strict=True):
                state.fix(fixed - first)
            advanced(len(edges))


class PointsEngine(TensorFlowFragmentEngine):
    backend_class = PointsBackend

    def serve(self, points: tf.Tensor) -> tf.Tensor:
        rule = StepRule.of(self.share, self.caution)
        return greedy_tours(self.network, points, rule, self.careful_below)
