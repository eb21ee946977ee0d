"""What `solve` returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.distances import Metric, distances
from pointer_tsp.problem.instance import Instance


@dataclass(frozen=True)
class Stage:
    """One part of the work, and the length of the best tour when it ended."""

    method: str  # starts with "network: ", "classical: " or "given: "
    length: int | float  # infinite while the tour takes a missing road
    seconds: float


class RouteSheet(NamedTuple):
    """Rows of the input in the order in which they are driven, and what goes beside them."""

    title: str
    rows: list[int]
    figures: Mapping[str, Sequence[Any]]  # by their headings


class VehicleRoute(dict[str, Any]):
    """One of the JSON's `routes`. Its keys are attributes too."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


@dataclass(frozen=True, eq=False)
class Solution:
    instance: Instance
    order: Ints  # the cities' row numbers, from 0, in visiting order; of strokes, their ends
    closed: bool  # False for an open path
    stages: tuple[Stage, ...]
    seconds: float  # the search, start-up aside
    lower_bound: int | float | None = None  # no tour is shorter than this
    optimal: bool = False  # proven, not guessed
    notes: tuple[str, ...] = ()  # what is odd in the result, and why a stage was left out

    @property
    def tour(self) -> list[int | str]:
        """The instance's own ids or names in visiting order, each once."""
        return [self.instance.ids[row] for row in self.rows.tolist()]

    @property
    def parts(self) -> "Sequence[Solution]":
        """One for each vehicle."""
        return [self]

    @property
    def routes(self) -> list[VehicleRoute]:
        via = {} if self.via is None else {"via": self.via}
        return [VehicleRoute(stops=self.tour, length=self.length, **via)]

    @property
    def schedule(self) -> Mapping[str, Sequence[Any]]:
        """Of one vehicle in a plan: times and loads at each stop, and on coming home."""
        return {}

    @property
    def sheets(self) -> list[RouteSheet]:
        figures, headings = dict(self.schedule), ("distance_to_next", "running_distance")
        if self.reversed:
            headings = ("pen_up_to_next", "running_pen_up")
            figures["reversed"] = [str(turned).lower() for turned in self.reversed]
        if self.via is not None:
            figures["via_to_next"] = [" -> ".join(map(str, way)) for way in self.via]
        unit = f"_{self.instance.unit}" if self.instance.unit else ""
        legs = self.legs
        for heading, values in zip(headings, (legs, legs.cumsum()), strict=True):
            figures[heading + unit] = values.tolist()
        return [RouteSheet("route", self.rows.tolist(), figures)]

    @property
    def left_out(self) -> list[int]:
        """The rows of the optional stops that are not served."""
        return []

    @property
    def skipped(self) -> list[int | str]:
        return [self.instance.ids[row] for row in self.left_out]

    @property
    def penalty(self) -> float:
        """The prizes of those, which `length` leaves out."""
        return 0.0

    @property
    def rows(self) -> Ints:
        """The input's cities or strokes, numbered from 0, in visiting order."""
        return self.order[::2] // 2 if self.instance.strokes else self.order

    @property
    def reversed(self) -> list[bool] | None:
        """For pen strokes: whether each, in the order of `tour`, is drawn from x2, y2 to x1, y1."""
        return (self.order[::2] % 2 == 1).tolist() if self.instance.strokes else None

    @property
    def pen_down(self) -> float | None:
        """For pen strokes: their own length, which `length`, the pen-up travel, leaves out."""
        if not self.instance.strokes:
            return None
        ends = np.arange(0, self.instance.size, 2)
        return float(distances(int(self.instance.metric), self.instance.data, ends, ends + 1).sum())

    @property
    def length(self) -> int | float:
        return self.instance.length(self.order, self.closed)

    @property
    def legs(self) -> Floats:
        """The way from each of `tour` to the next. Nothing follows the last of an open path."""
        legs = self.instance.legs(self.order)
        legs[-1] = legs[-1] if self.closed else 0.0
        return legs[1::2] if self.instance.strokes else legs

    @property
    def via(self) -> list[list[int | str]] | None:
        """With `revisit`: for each of `legs`, the stops that it passes."""
        if (previous := self.instance.previous) is None:
            return None
        ways = []
        targets = np.append(self.order[1:], self.order[0 if self.closed else -1])
        for origin, stop in zip(self.order.tolist(), targets.tolist(), strict=True):
            way = []
            while stop != origin and (stop := int(previous[origin, stop])) != origin:
                way.append(self.instance.ids[stop])
            ways.append(way[::-1])
        return ways

    @property
    def frame(self) -> Any:
        """The DataFrame or the list of dicts that was solved, in tour order.

        A matrix has its columns in that order too. None for other inputs, and for pairs.
        """
        source, table, rows = self.instance.source, self.instance.table, self.rows.tolist()
        if source is None or self.instance.report.kind == "pairs":
            return None
        if table and self.instance.metric != Metric.MATRIX:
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
