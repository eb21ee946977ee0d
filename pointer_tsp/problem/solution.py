"""What `solve` returns."""

from dataclasses import dataclass

from pointer_tsp.problem.arrays import Ints
from pointer_tsp.problem.instance import Instance


@dataclass(frozen=True)
class Stage:
    """One part of the work, and the length of the best tour when it ended."""

    method: str  # starts with "network: ", "classical: " or "given: "
    length: int | float
    seconds: float


@dataclass(frozen=True, eq=False)
class Solution:
    instance: Instance
    order: Ints  # the cities' row numbers, from 0, in visiting order
    closed: bool  # False for an open path
    stages: tuple[Stage, ...]
    seconds: float  # the search, start-up aside
    lower_bound: int | float | None = None  # no tour is shorter than this
    optimal: bool = False  # proven, not guessed
    notes: tuple[str, ...] = ()  # why a stage was left out or cut short

    @property
    def tour(self) -> list[int | str]:
        """The instance's own ids or names in visiting order, each once."""
        return [self.instance.ids[city] for city in self.order.tolist()]

    @property
    def length(self) -> int | float:
        return self.instance.length(self.order, self.closed)

    @property
    def method(self) -> str:
        return " + ".join(stage.method for stage in self.stages)

    @property
    def max_gap(self) -> float | None:
        """The most, in percent, by which the tour can exceed the optimum."""
        if self.optimal:
            return 0.0
        if self.lower_bound is None or self.lower_bound <= 0:
            return None
        return 100 * (self.length / self.lower_bound - 1)
