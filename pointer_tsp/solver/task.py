"""What the user asked for. A tour is a task with no constraints and one route."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pointer_tsp.problem.arrays import Floats
from pointer_tsp.problem.distances import Metric
from pointer_tsp.problem.instance import Instance
from pointer_tsp.solver.requirements import NO_STOP, Requirements, Vehicle

Routes = dict[int, list[int]]  # by their places in `Task.vehicles`, the stops that vehicles serve


class Given(NamedTuple):
    """Routes to score or to start from."""

    routes: list[list[int]]  # one whole tour; or, with `vehicles`, the stops that each one serves
    new_stops: Sequence[int] = ()  # to be put into the one route, each where it adds least
    vehicles: Sequence[int] | None = None  # their places in `Task.vehicles`


@dataclass(frozen=True, eq=False)
class Task:
    """Cities are row numbers of the instance. Of pen strokes, `start` and `end` are strokes."""

    instance: Instance
    wanted: Requirements
    start: int | None = None  # anywhere, if None. A plan starts at its depot
    end: int | None = None  # a plan's round trips end at its depot
    open_path: bool = False  # whether a route without an `end` may stop anywhere
    given: Given | None = None
    notes: tuple[str, ...] = ()  # what reading filled in or mended
    columns_read: tuple[str, ...] = ()  # for each column of constraints, what one cell came to

    @classmethod
    def tour_of(cls, instance: Instance, **fields: Any) -> "Task":
        return cls(instance, Requirements.none(instance.size), **fields)

    @cached_property
    def is_plan(self) -> bool:
        """Whether it has constraints or several vehicles."""
        return self.wanted.binds

    @property
    def closed(self) -> bool:
        """Whether each route comes back to where it started."""
        if self.wanted.fleet:
            return all(vehicle.end == vehicle.start for vehicle in self.wanted.fleet)
        if self.end is None:
            return not self.open_path
        return self.end == self.start

    @cached_property
    def vehicles(self) -> list[Vehicle]:
        """A plan's vehicles, each with its shift cut to the hours of its depots."""
        wanted = self.wanted
        if wanted.fleet:
            return [self._within_hours(vehicle) for vehicle in wanted.fleet]
        capacity = (wanted.capacity,) * len(wanted.load_kinds)
        each = self._within_hours(Vehicle(1, wanted.depot, self.end, capacity))
        count = min(wanted.vehicles, self.instance.size)
        return [each._replace(name=k + 1, longest=wanted.longest) for k in range(count)]

    def _within_hours(self, vehicle: Vehicle) -> Vehicle:
        wanted = self.wanted
        closes = vehicle.closes
        if vehicle.end is not None:
            closes = min(closes, wanted.closes[vehicle.end])
        if closes == np.inf:  # the hours of the depot that it leaves are then its shift
            closes = wanted.closes[vehicle.start]
        opens = max(vehicle.opens, wanted.opens[vehicle.start])
        return vehicle._replace(opens=float(opens), closes=float(closes))

    @cached_property
    def builds(self) -> dict[Vehicle, list[int]]:
        """For each build of vehicle, the places in `vehicles` of those that have it."""
        places: dict[Vehicle, list[int]] = {}
        for place, vehicle in enumerate(self.vehicles):
            places.setdefault(vehicle.build, []).append(place)
        return places

    @cached_property
    def depots(self) -> set[int]:
        """Where the vehicles of a plan start or end."""
        ends = {vehicle.end for vehicle in self.builds if vehicle.end is not None}
        return ends | {vehicle.start for vehicle in self.builds}

    @cached_property
    def stops(self) -> list[int]:
        """The rows that a plan serves: all but the depots."""
        return [stop for stop in range(self.instance.size) if stop not in self.depots]

    @cached_property
    def pairs(self) -> dict[int, int]:
        """The delivery of each pickup."""
        after = self.wanted.after.tolist()
        return {pickup: stop for stop, pickup in enumerate(after) if pickup != NO_STOP}

    @cached_property
    def singles(self) -> list[int]:
        """The stops that are neither a pickup nor its delivery."""
        paired = {*self.pairs, *self.pairs.values()}
        return [stop for stop in self.stops if stop not in paired]

    @cached_property
    def costs(self) -> Floats:
        """(n, n), infinite where there is no road."""
        instance = self.instance
        if instance.metric == Metric.MATRIX:
            return instance.data
        cities = np.arange(instance.size)
        costs = np.empty((instance.size, instance.size))
        for city in cities:
            costs[city] = instance.between(np.full_like(cities, city), cities)
        return costs

    def costs_to(self, end: int | None) -> Floats:
        """From each stop to the end of a route. Without an end, that is free."""
        return np.zeros(self.instance.size) if end is None else self.costs[:, end]

    @cached_property
    def some_legs(self) -> Floats:
        """A sample of the costs above 0. A matrix's largest is left out, as it may mean no road."""
        legs = self.costs[:: 1 + self.instance.size // 100]
        legs = legs[(legs > 0) & (legs < np.inf)]
        if len(legs) == 0:
            return np.ones(1)
        if self.instance.metric == Metric.MATRIX and legs.min() < legs.max():
            return legs[legs < legs.max()]
        return legs

    @cached_property
    def usual_leg(self) -> float:
        """The median cost of a leg, by which the searches scale their numbers."""
        return float(np.median(self.some_legs))
