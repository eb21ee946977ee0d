"""One user's instance: its cities, its metric, and what is needed to answer in its own terms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.distances import ON_GLOBE, Metric, distances
from pointer_tsp.problem.read_report import ReadReport

MAX_CITIES = 2_000_000
MAX_MATRIX_CITIES = 5_000
MAX_EXACT = 2.0**53  # up to here, a float64 holds every whole number


@dataclass(frozen=True)
class Table:
    """The text of an input table, kept so that it can be written again in visiting order."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]  # one for each city
    numbers: Sequence[int] = ()  # of those rows, from 1 as a spreadsheet shows them
    roles: Mapping[str, int] = field(default_factory=dict)  # each constraint's column, from 0


class Dialect(NamedTuple):
    """How a table's text was written, and so how its route is."""

    separator: str = ""  # none where it is not one for a CSV
    decimal_mark: str = "."
    encoding: str = "utf-8"
    bom: str = ""  # the byte-order mark, if there was one
    newline: str = "\n"


@dataclass(frozen=True, eq=False)
class Instance:
    """Cities are numbered from 0 everywhere inside the package; `ids` are the user's names.

    If it holds pen `strokes`, cities 2k and 2k + 1 are the ends of the stroke `ids[k]`. A fixed
    edge joins them, and lengths leave that edge out: they are the travel with the pen up.
    """

    metric: Metric
    data: Floats  # float64, C order: (n, 2) or (n, 3); or an (n, n) matrix, infinite for no road
    ids: Sequence[int] | Sequence[str]  # all different
    name: str = ""
    display: Floats | None = None  # (n, 2) positions for drawing a matrix, never for distances
    fixed_edges: tuple[tuple[int, int], ...] = ()  # edges that every tour must contain
    table: Table | None = None
    account: ReadReport | None = None  # how the input was read
    aliases: tuple[Sequence[str], ...] = ()  # other columns that name the cities, like `ids`
    locations: Floats | None = None  # (n, 2) latitudes and longitudes of a matrix's cities
    strokes: bool = False
    dialect: Dialect = Dialect()  # noqa: RUF009
    stated_unit: str = ""  # as in a cell such as 12.5mm
    source: Any = None  # the DataFrame or the list of dicts that it was read from
    # If legs may pass other stops: previous[i, j] is the stop before j, on the way from i.
    previous: Ints | None = None

    @property
    def report(self) -> ReadReport:
        """The `account` of an instance that was read."""
        assert self.account
        return self.account

    def reporting(self, **changes: Any) -> "Instance":
        return replace(self, account=replace(self.report, **changes))

    @property
    def size(self) -> int:
        return len(self.data)

    def id_of(self, city: int) -> int | str:
        return self.ids[city // 2 if self.strokes else city]

    @cached_property
    def lacks_roads(self) -> bool:
        return self.metric == Metric.MATRIX and bool(np.isinf(self.data).any())

    @cached_property
    def symmetric(self) -> bool:
        return self.metric != Metric.MATRIX or np.array_equal(self.data, self.data.T)

    @cached_property
    def integral(self) -> bool:
        """Whether every distance is a whole number."""
        if self.metric in (Metric.MATRIX, Metric.MANHATTAN, Metric.CHEBYSHEV):
            return np.array_equal(self.data, np.floor(self.data))
        return self.metric not in (Metric.EUCLIDEAN, Metric.GREAT_CIRCLE)

    @property
    def unit(self) -> str:
        """The unit of length, where the metric implies one or the cells state it."""
        if self.metric == Metric.GEOM:
            return "m"
        return "km" if self.metric in ON_GLOBE else self.stated_unit

    @cached_property
    def places(self) -> Floats | None:
        """(latitude, longitude) in decimal degrees, if the cities lie on the globe."""
        if self.metric == Metric.GEO:
            degrees = np.trunc(self.data)
            return degrees + (self.data - degrees) * 5 / 3
        return self.data if self.metric in ON_GLOBE else self.locations

    def between(self, origins: Ints, targets: Ints) -> Floats:
        """The distance from each origin to the target beside it."""
        return distances(int(self.metric), self.data, origins, targets)

    def legs(self, tour: Ints, closed: bool = True) -> Floats:
        """The length of each edge in order; a closed tour ends with the edge back to its start."""
        origins = np.ascontiguousarray(tour, dtype=np.int64)
        legs = self.between(origins, np.roll(origins, -1))
        if self.strokes:
            legs[::2] = 0.0
        return legs if closed else legs[:-1]

    def length(self, tour: Ints, closed: bool = True) -> int | float:
        legs = self.legs(tour, closed)
        total = float(legs.sum())
        if not self.integral or total == np.inf:
            return total
        return round(total) if total < MAX_EXACT else sum(map(int, legs.tolist()))
