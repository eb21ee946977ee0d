"""The Numba engine for points, which takes many steps in each call of a kernel."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from pointer_tsp.methods.multifragment.backend import DIVERGED
from pointer_tsp.methods.multifragment.choosing import seed_from
from pointer_tsp.methods.multifragment.cpu.numba_backend import NumbaBackend
from pointer_tsp.methods.multifragment.engine import FragmentEngine
from pointer_tsp.methods.multifragment.memory import BLANK
from pointer_tsp.methods.multifragment.settings import MultiFragmentConfig, StepRule
from pointer_tsp.methods.multifragment.state import LastStep, State
from pointer_tsp.methods.protocols import Workload
from pointer_tsp.problems.points.numba_rollout import roll_out
from pointer_tsp.problems.points.state import PointsState
from pointer_tsp.support.deadline import Deadline
from pointer_tsp.support.errors import RunError

NO_STEP = LastStep(np.empty(0, np.int64), np.empty((0, 2), np.int32), BLANK)


class PointsNumbaBackend(NumbaBackend):
    def complete(
        self,
        states: Sequence[State],
        rule: StepRule,
        rng: np.random.Generator,
        deadline: Deadline,
        advanced: Callable[[int], object],
    ) -> None:
        for state in states:
            if type(state) is not PointsState:  # a subclass may see another graph
                super().complete([state], rule, rng, deadline, advanced)
                continue
            while edges_left := state.edges_left:
                deadline.check()
                self._roll_out(state, rule, rng)
                advanced(edges_left - state.edges_left)

    def _roll_out(self, state: PointsState, rule: StepRule, rng: np.random.Generator) -> None:
        finite, ends, edges, memory = roll_out(
            self.weights, self.width, state.points, state.scales, state.curves,
            *state.partial, state.edges_left, *(state.last_step or NO_STEP),
            *map(float, rule), seed_from(rng, rule.temperature),
        )  # fmt: skip
        if not finite:
            raise RunError(DIVERGED)
        state.last_step = LastStep(ends, edges, memory) if memory.nodes.size else None
        state.drop_inner_nodes()


def open_engine(
    weights: Mapping[str, np.ndarray], settings: MultiFragmentConfig, workload: Workload
) -> FragmentEngine:
    return FragmentEngine(PointsNumbaBackend(weights, workload.threads), settings)
