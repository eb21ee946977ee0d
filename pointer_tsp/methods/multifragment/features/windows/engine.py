"""The multi-fragment engine with the reconstruction that knows of lateness."""

from collections.abc import Iterator, Mapping

import numpy as np

from pointer_tsp.methods.multifragment.cpu.numba_backend import NumbaBackend
from pointer_tsp.methods.multifragment.engine import PAUSE_SECONDS, FragmentEngine
from pointer_tsp.methods.multifragment.features.windows.areas import table_of
from pointer_tsp.methods.multifragment.features.windows.reconstruction import Tour, rebuild
from pointer_tsp.methods.multifragment.settings import MultiFragmentConfig
from pointer_tsp.methods.protocols import Workload
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.support.deadline import Deadline, WorkLimit


class WindowsEngine(FragmentEngine):
    def compile_reconstruction(self, count: int, size: int, closed: bool, seconds: float) -> None:
        toy, work = np.eye(5, 4) + np.array([0, 0, 0, 9]), WorkLimit(1e-4, Deadline())
        next(
            self.reconstruct(toy[None], np.arange(5)[None], True, np.random.default_rng(0), work, 0)
        )

    def reconstruct(
        self,
        points: Floats,
        orders: Ints,
        closed: bool,
        rng: np.random.Generator,
        deadline: Deadline,
        seconds: float,
    ) -> Iterator[Ints]:
        tours = [Tour(table_of(x), order) for x, order in zip(points, orders, strict=True)]
        seconds = deadline.left
        while True:
            deadline.check()
            rebuild(self.backend, tours, rng, deadline, deadline.part(PAUSE_SECONDS), seconds)
            yield np.stack([tour.best for tour in tours])


def open_engine(
    weights: Mapping[str, np.ndarray], settings: MultiFragmentConfig, workload: Workload
) -> WindowsEngine:
    return WindowsEngine(NumbaBackend(weights, workload.threads), settings)
