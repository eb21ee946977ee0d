"""One problem to plan, as the searches and the check take it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pointer_tsp.problem.arrays import Floats
from pointer_tsp.problem.distances import Metric
from pointer_tsp.problem.instance import Instance
from pointer_tsp.problem.requirements import NO_STOP, Requirements

Routes = list[list[int]]  # for each vehicle that is used, the stops that it serves, in order


@dataclass(frozen=True, eq=False)
class Task:
    instance: Instance
    wanted: Requirements
    end: int | None  # where each route ends: the depot, another stop, or anywhere

    @property
    def closed(self) -> bool:
        return self.end == self.wanted.depot

    @cached_property
    def stops(self) -> list[int]:
        """Those to serve."""
        return [k for k in range(self.instance.size) if k not in (self.wanted.depot, self.end)]

    @cached_property
    def singles(self) -> list[int]:
        """Those of them that are neither a pickup nor its delivery."""
        pickups = set(self.wanted.after.tolist())
        return [k for k in self.stops if self.wanted.after[k] == NO_STOP and k not in pickups]

    @cached_property
    def costs(self) -> Floats:
        """(n, n), infinite where there is no road."""
        instance, cities = self.instance, np.arange(self.instance.size)
        if instance.metric == Metric.MATRIX:
            return instance.data
        return np.stack([instance.between(np.full_like(cities, k), cities) for k in cities])

    @cached_property
    def to_end(self) -> Floats:
        """The cost from each stop to the end of its route."""
        return np.zeros(self.instance.size) if self.end is None else self.costs[:, self.end]

    @property
    def due(self) -> float:
        """By when a route must have ended."""
        return np.inf if self.end is None else float(self.wanted.closes[self.end])
