"""One user's instance: its cities, its metric, and what is needed to answer in its own terms."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.distances import Metric, distances

MAX_CITIES = 2_000_000
MAX_MATRIX_CITIES = 5_000


@dataclass(frozen=True)
class Table:
    """The text of an input table, kept so that it can be written again in visiting order."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]  # one for each city


@dataclass(frozen=True, eq=False)
class Instance:
    """Cities are numbered from 0 everywhere inside the package; `ids` are the user's names."""

    metric: Metric
    data: Floats  # float64, C order: (n, 2) coordinates, or (n, n) for Metric.MATRIX
    ids: Sequence[int] | Sequence[str]  # all different
    name: str = ""
    display: Floats | None = None  # (n, 2) positions for drawing a matrix, never for distances
    fixed_edges: tuple[tuple[int, int], ...] = ()  # edges that every tour must contain
    table: Table | None = None

    @property
    def size(self) -> int:
        return len(self.data)

    @cached_property
    def symmetric(self) -> bool:
        return self.metric != Metric.MATRIX or np.array_equal(self.data, self.data.T)

    @cached_property
    def integral(self) -> bool:
        """Whether every distance is a whole number."""
        if self.metric == Metric.MATRIX:
            return np.array_equal(self.data, np.floor(self.data))
        return self.metric not in (Metric.EUCLIDEAN, Metric.GREAT_CIRCLE)

    @property
    def unit(self) -> str:
        """The unit of length, where the metric implies one."""
        return "km" if self.metric in (Metric.GREAT_CIRCLE, Metric.GEO) else ""

    @cached_property
    def places(self) -> Floats | None:
        """(latitude, longitude) in decimal degrees, if the cities lie on the globe."""
        if self.metric == Metric.GEO:
            degrees = np.trunc(self.data)
            return degrees + (self.data - degrees) * 5 / 3
        return self.data if self.metric == Metric.GREAT_CIRCLE else None

    def legs(self, tour: Ints, closed: bool = True) -> Floats:
        """The length of each edge in order; a closed tour ends with the edge back to its start."""
        origins = np.ascontiguousarray(tour, dtype=np.int64)
        legs = distances(int(self.metric), self.data, origins, np.roll(origins, -1))
        return legs if closed else legs[:-1]

    def length(self, tour: Ints, closed: bool = True) -> int | float:
        total = float(self.legs(tour, closed).sum())
        return round(total) if self.integral else total
