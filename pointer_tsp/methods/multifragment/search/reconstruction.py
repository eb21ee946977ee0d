"""Reconstruction: cut the edges in an area, let the network join the ends again, keep what gains.

Every new edge is the network's choice. No classical move takes part. This is the loop that all
problems share. A subclass says how an area is cut, and what is kept.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from pointer_tsp.methods.multifragment.backend import Backend
from pointer_tsp.methods.multifragment.settings import StepRule
from pointer_tsp.methods.multifragment.state import NO_EDGES, State
from pointer_tsp.methods.protocols import EdgeLengths
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.support.deadline import Deadline, OutOfTime, WorkLimit
from pointer_tsp.support.threads import thread_map

SECONDS_PER_END = 1e-4  # of one core, about
MOST_OVERLAP = 4  # a round's areas cover the tours at most so often, as they undo each other's work


class Reconstruction(ABC):
    """Improves the tours that are added to it."""

    area = (20, 120)  # the fewest and the most cities in an area
    share = 0.4  # of an area's missing edges, that a step fixes
    caution = 0.0  # see `StepRule`
    noise = 0.2  # the temperature of the network's choices, on average

    def __init__(
        self, backend: Backend, state_class: type[State], rng: np.random.Generator
    ) -> None:
        self.backend = backend
        self.state_class = state_class
        self.rng = rng
        self.sizes: list[int] = []  # the cities of each instance
        self._deadline: Deadline | None = None  # of the first run
        self._seconds = 0.0  # from the start of the first run to that deadline

    def add(
        self, points: Floats, tour: Ints, fixed: Ints = NO_EDGES, lengths: EdgeLengths | None = None
    ) -> None:
        """The `fixed` edges (k, 2) are to stay. `lengths` measures in another metric."""
        self.sizes.append(len(points))

    @abstractmethod
    def tours(self) -> list[Ints]:
        """The best so far, padded."""

    @abstractmethod
    def round(self, owners: Ints, rng: np.random.Generator, deadline: Deadline) -> int:
        """Rebuild an area of each of these instances, and count their ends.

        Other threads may change the tours meanwhile.
        """

    def compile(self) -> None:
        """Whatever a first round would otherwise wait for."""
        toy = self.state_class.problem.toy()
        state = self.state_class.of(toy)
        self.complete([state], self.rng, Deadline())
        self.add(toy, state.padded_tour())
        self.round(np.zeros(1, np.int64), self.rng, Deadline())
        self.tours()

    def run(self, deadline: Deadline, pause: Deadline) -> None:
        """Work until the deadline; or until the `pause`, and finish what is begun.

        That is on all cores. Under a limit on work it is on one, so that it can be repeated.
        """
        if self._deadline is None:
            self._deadline = deadline
            self._seconds = deadline.left
        stop = Deadline(whole=deadline.clock)
        workers = 1 if isinstance(deadline, WorkLimit) else self.backend.workers
        cities = min(self.backend.batch_cities, MOST_OVERLAP * sum(self.sizes))
        batch = 1 + cities // self.area[1]

        def work(rng: np.random.Generator) -> None:
            with suppress(OutOfTime):
                while not (stop.passed or pause.passed):
                    owners = rng.integers(len(self.sizes), size=batch)
                    ends = self.round(owners, rng, stop)
                    pause.spend(SECONDS_PER_END * (1 + ends))

        thread_map(workers, work, self.rng.spawn(workers), on_error=stop.cancel)

    @property
    def time_left(self) -> float:
        """From 1 at first to 0 at the deadline, for annealing. It is 0 outside a `run`."""
        if self._deadline is None:
            return 0.0
        left = self._deadline.left
        return left / self._seconds if left < self._seconds else 1.0

    def area_size(self, rng: np.random.Generator) -> float:
        """Drawn evenly on a log scale."""
        return float(np.exp(rng.uniform(*np.log(self.area))))

    def complete(
        self, states: Sequence[State], rng: np.random.Generator, deadline: Deadline
    ) -> None:
        """Let the network join the ends of these areas."""
        rule = StepRule.of(self.share, self.caution, temperature=2 * self.noise * rng.random())
        self.backend.complete(states, rule, rng, deadline, lambda _: None)
