"""The way in to the kernels: one instance at a time, on each core."""

from collections.abc import Mapping, Sequence

import numpy as np

from pointer_tsp.methods.multifragment.backend import DIVERGED, Backend
from pointer_tsp.methods.multifragment.cpu.forward import all_finite, as_graph, infer
from pointer_tsp.methods.multifragment.cpu.weights import laid_out, node_width
from pointer_tsp.methods.multifragment.engine import FragmentEngine
from pointer_tsp.methods.multifragment.memory import BLANK, StepInput, StepOutput
from pointer_tsp.methods.multifragment.settings import MultiFragmentConfig
from pointer_tsp.methods.protocols import Workload
from pointer_tsp.support.errors import RunError
from pointer_tsp.support.threads import usable_cores


class NumbaBackend(Backend):
    """It holds a copy of the weights."""

    batch_cities = 1
    on_gpu = False

    def __init__(self, weights: Mapping[str, np.ndarray], threads: int | None = None) -> None:
        self.weights = laid_out(weights)
        self.width = node_width(weights)
        self.workers = threads or usable_cores()

    def run(self, inputs: Sequence[StepInput]) -> list[StepOutput]:
        outputs = []
        for graph, memory, sources in inputs:
            logits, kept = infer(self.weights, self.width, as_graph(graph), memory, sources)
            if not all_finite(logits):
                raise RunError(DIVERGED)
            outputs.append(StepOutput(logits, kept if self.weights.carry_nodes.size else BLANK))
        return outputs


def open_engine(
    weights: Mapping[str, np.ndarray], settings: MultiFragmentConfig, workload: Workload
) -> FragmentEngine:
    return FragmentEngine(NumbaBackend(weights, workload.threads), settings)
