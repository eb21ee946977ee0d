"""The way in to the kernels: one instance at a time, on each core."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from pointer_tsp.methods.multifragment.backend import DIVERGED, complete_on_host
from pointer_tsp.methods.multifragment.cpu.forward import forward
from pointer_tsp.methods.multifragment.cpu.weights import laid_out
from pointer_tsp.methods.multifragment.engine import FragmentEngine
from pointer_tsp.methods.multifragment.observation import Observation
from pointer_tsp.methods.multifragment.settings import MultiFragmentConfig, StepRule
from pointer_tsp.methods.multifragment.state import FragmentState
from pointer_tsp.methods.protocols import Workload
from pointer_tsp.problem.arrays import Floats
from pointer_tsp.support.deadline import Deadline
from pointer_tsp.support.errors import RunError
from pointer_tsp.support.threads import usable_cores


class NumbaBackend:
    """See `backend.Backend`. It holds a copy of the weights."""

    batch_cities = 1
    on_gpu = False

    def __init__(self, weights: Mapping[str, np.ndarray], threads: int | None = None) -> None:
        self.weights, self.workers = laid_out(weights), threads or usable_cores()

    def logits(self, graphs: Sequence[Observation]) -> list[Floats]:
        scores = [forward(self.weights, graph) for graph in graphs]
        if not all(np.isfinite(logits).all() for logits in scores):
            raise RunError(DIVERGED)
        return scores

    def complete(
        self,
        states: Sequence[FragmentState],
        rule: StepRule,
        rng: np.random.Generator,
        deadline: Deadline,
        advanced: Callable[[int], object],
    ) -> None:
        for state in states:
            complete_on_host(self, [state], rule, rng, deadline, advanced)


def open_engine(
    weights: Mapping[str, np.ndarray], settings: MultiFragmentConfig, workload: Workload
) -> FragmentEngine:
    return FragmentEngine(NumbaBackend(weights, workload.threads), settings)
