"""What `solve` returns for time windows, vehicles, pickups or prizes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pointer_tsp.problem.arrays import Floats
from pointer_tsp.problem.solution import RouteSheet, Solution, VehicleRoute

_IN_JSON = {"arrival": "arrivals", "waiting": "waiting", "departure": "departures", "load": "loads"}


@dataclass(frozen=True, eq=False)
class Trip(Solution):
    """One vehicle's part of a plan."""

    timetable: Mapping[str, Sequence[Any]] = field(default_factory=dict)

    @property
    def schedule(self) -> Mapping[str, Sequence[Any]]:
        return self.timetable

    @property
    def routes(self) -> list[VehicleRoute]:
        (route,) = super().routes
        columns = {_IN_JSON[name]: list(cells) for name, cells in self.timetable.items()}
        route.update({name: cells[: len(self.order)] for name, cells in columns.items()})
        if "loads" in columns:
            route["load"] = max(columns["loads"])
        if "arrivals" in columns and self.closed:
            route["back"] = columns["arrivals"][-1]
        return [route]


@dataclass(frozen=True, eq=False)
class Plan(Solution):
    """Its `order` is those of its `trips`, one after another."""

    trips: tuple[Trip, ...] = ()

    @property
    def parts(self) -> Sequence[Solution]:
        return self.trips

    @property
    def tour(self) -> Any:
        """None, if there are several vehicles."""
        return self.trips[0].tour if len(self.trips) == 1 else None

    @property
    def routes(self) -> list[VehicleRoute]:
        return [route for trip in self.trips for route in trip.routes]

    @property
    def length(self) -> int | float:
        lengths = [trip.length for trip in self.trips]
        return sum(lengths) if self.instance.integral else math.fsum(lengths)

    @property
    def legs(self) -> Floats:
        return np.concatenate([trip.legs for trip in self.trips])

    @property
    def via(self) -> list[list[int | str]] | None:
        return [way for trip in self.trips for way in trip.via or ()] or None

    @property
    def sheets(self) -> list[RouteSheet]:
        """One for each driver, with the way home; and one of any skipped stops."""
        sheets = []
        for number, trip in enumerate(self.trips, start=1):
            ((_, rows, figures),) = trip.sheets
            rows = rows + rows[: self.closed]
            full = {name: [*cells, ""][: len(rows)] for name, cells in figures.items()}
            *_, leg, total = full
            full[leg][-1], full[total][-1] = 0.0, figures[total][-1]
            sheets.append(
                RouteSheet(f"vehicle {number}", rows, {"vehicle": [number] * len(rows), **full})
            )
        if rows := self.left_out:
            empty = dict.fromkeys(sheets[0].figures, ("",) * len(rows))
            sheets.append(
                RouteSheet("skipped", rows, empty | {"vehicle": ("skipped",) * len(rows)})
            )
        return sheets

    @property
    def left_out(self) -> list[int]:
        return np.setdiff1d(np.arange(self.instance.size), self.order).tolist()

    @property
    def penalty(self) -> float:
        assert self.instance.requirements
        return float(self.instance.requirements.prize[self.left_out].sum())
