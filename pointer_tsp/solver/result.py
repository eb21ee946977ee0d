"""What `solve` returns: a trip for each vehicle. A tour is a solution with one trip."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.instance import Instance
from pointer_tsp.solver.task import Task

_IN_JSON = {"arrival": "arrivals", "waiting": "waiting", "departure": "departures"}


@dataclass(frozen=True)
class Stage:
    """One part of the work, and the length of the best tour when it ended."""

    method: str  # starts with "network: ", "classical: " or "given: "
    length: int | float  # infinite while the tour takes a missing road
    seconds: float


class VehicleRoute(dict[str, Any]):
    """One of the JSON's `routes`. Its keys are attributes too."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


@dataclass(frozen=True, eq=False)
class Trip:
    """One vehicle's way."""

    instance: Instance
    order: Ints  # the cities' row numbers, from 0, in visiting order; of strokes, their ends
    closed: bool  # False for an open path
    # By their headings, the times and loads at each stop and on coming home. A tour has none.
    timetable: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    vehicle: int | str = 1  # its number or name

    @property
    def name(self) -> str:
        """What to call the vehicle: `Van 1` if it has a name, and otherwise `vehicle 1`."""
        return self.vehicle if isinstance(self.vehicle, str) else f"vehicle {self.vehicle}"

    @property
    def tour(self) -> list[int | str]:
        """The instance's own ids or names in visiting order, each once."""
        return [self.instance.ids[row] for row in self.rows.tolist()]

    @property
    def rows(self) -> Ints:
        """The input's cities or strokes, numbered from 0, in visiting order."""
        return self.order[::2] // 2 if self.instance.strokes else self.order

    @property
    def reversed(self) -> list[bool] | None:
        """For pen strokes: whether each, in the order of `tour`, is drawn from x2, y2 to x1, y1."""
        return (self.order[::2] % 2 == 1).tolist() if self.instance.strokes else None

    @cached_property
    def length(self) -> int | float:
        return self.instance.length(self.order, self.closed)

    @property
    def legs(self) -> Floats:
        """The way from each of `tour` to the next. Nothing follows the last of an open path."""
        legs = self.instance.legs(self.order)
        if not self.closed:
            legs[-1] = 0.0
        return legs[1::2] if self.instance.strokes else legs

    @property
    def via(self) -> list[list[int | str]] | None:
        """With `revisit`: for each of `legs`, the stops that it passes."""
        previous = self.instance.previous
        if previous is None:
            return None
        ways = []
        targets = np.append(self.order[1:], self.order[0 if self.closed else -1])
        for origin, stop in zip(self.order.tolist(), targets.tolist(), strict=True):
            way = []
            while stop != origin:  # backwards, from the leg's end
                stop = int(previous[origin, stop])
                if stop != origin:
                    way.append(self.instance.ids[stop])
            ways.append(way[::-1])
        return ways

    @property
    def highest_loads(self) -> dict[str, float]:
        """By their headings: `load`, or one for each kind, such as `load_kg`."""
        return {key: max(cells) for key, cells in self.timetable.items() if key not in _IN_JSON}

    @property
    def route(self) -> VehicleRoute:
        route = VehicleRoute(vehicle=self.vehicle, stops=self.tour, length=self.length)
        if self.via is not None:
            route["via"] = self.via
        for heading, cells in self.timetable.items():
            key = _IN_JSON.get(heading, heading.replace("load", "loads", 1))
            route[key] = list(cells[: len(self.order)])
        route.update(self.highest_loads)
        if "arrival" in self.timetable and self.closed:
            route["back"] = self.timetable["arrival"][-1]
        return route


@dataclass(frozen=True, eq=False)
class Solution:
    """What `solve` returns: a tour or a plan, with the names of the keys in its JSON.

    Its `order`, `legs` and `via` are those of its trips, one after another. `legs` has the way from
    each stop to the next.
    """

    task: Task
    trips: tuple[Trip, ...]
    stages: tuple[Stage, ...] = ()
    seconds: float = 0.0  # the search, start-up aside
    lower_bound: int | float | None = None  # no tour is shorter than this
    optimal: bool = False  # proven, not guessed
    notes: tuple[str, ...] = ()  # what is odd in the result, and why a stage was left out

    @property
    def instance(self) -> Instance:
        return self.task.instance

    @property
    def closed(self) -> bool:
        return all(trip.closed for trip in self.trips)

    @property
    def tour(self) -> Any:
        """The ids or names in visiting order, each once. None, if there are several vehicles."""
        return self.trips[0].tour if len(self.trips) == 1 else None

    @property
    def names_vehicles(self) -> bool:
        """Whether each route needs its vehicle's name: there are several, or there is a fleet."""
        return len(self.trips) > 1 or bool(self.task.wanted.fleet)

    @property
    def routes(self) -> list[VehicleRoute]:
        return [trip.route for trip in self.trips]

    @property
    def order(self) -> Ints:
        return np.concatenate([trip.order for trip in self.trips])

    @property
    def legs(self) -> Floats:
        return np.concatenate([trip.legs for trip in self.trips])

    @property
    def via(self) -> list[list[int | str]] | None:
        return [way for trip in self.trips for way in trip.via or ()] or None

    @property
    def length(self) -> int | float:
        lengths = [trip.length for trip in self.trips]
        return sum(lengths) if self.instance.integral else math.fsum(lengths)

    @property
    def depots(self) -> set[int]:
        """The rows at which a plan's vehicles start or end. A tour has none."""
        return self.task.depots if self.task.is_plan else set()

    def served_by(self, trip: Trip) -> list[int]:
        """The rows of its stops, without its depots."""
        return [row for row in trip.rows.tolist() if row not in self.depots]

    @property
    def left_out(self) -> list[int]:
        """The rows of the optional stops that are not served."""
        if not self.task.is_plan:
            return []
        served = set(self.order.tolist())
        return [stop for stop in self.task.stops if stop not in served]

    @property
    def skipped(self) -> list[int | str]:
        return [self.instance.ids[row] for row in self.left_out]

    @property
    def penalty(self) -> float:
        """The prizes of the skipped stops, which `length` leaves out."""
        return float(self.task.wanted.prize[self.left_out].sum())

    @cached_property
    def cost(self) -> int | float:
        """What the search makes small. A whole length stays exact, as a float could not."""
        return self.length + self.penalty if self.task.is_plan else self.length

    @property
    def reversed(self) -> list[bool] | None:
        return self.trips[0].reversed

    @property
    def pen_down(self) -> float | None:
        """For pen strokes: their own length, which `length`, the pen-up travel, leaves out."""
        if not self.instance.strokes:
            return None
        ends = np.arange(0, self.instance.size, 2)
        return float(self.instance.between(ends, ends + 1).sum())

    @property
    def frame(self) -> Any:
        """The DataFrame or the list of dicts that was solved, in tour order.

        A matrix has its columns in that order too. None for other inputs, and for pairs.
        """
        source = self.instance.source
        table = self.instance.table
        rows = [row for trip in self.trips for row in trip.rows.tolist()]
        if source is None or self.instance.report.kind == "pairs":
            return None
        if table and self.instance.report.kind != "matrix":
            first = 1 if self.instance.report.format == "GeoJSON" else 2  # below the header
            rows = [table.numbers[row] - first for row in rows]
        if isinstance(source, list):
            return [source[row] for row in rows] if len(source) >= len(rows) and table else None
        ordered = source.iloc[rows]
        square = not table and set(source.index) == set(source.columns) and len(rows) > 2
        return ordered[list(ordered.index)] if square else ordered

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
