"""The points of a map's file, whichever its format, as the rows of a table."""

from dataclasses import dataclass, field

import numpy as np

from pointer_tsp.problem.instance import Instance
from pointer_tsp.problem.read_report import ReadReport, Skipped
from pointer_tsp.solver.reading import numerals
from pointer_tsp.solver.reading.columns import Columns, are_numbers, find_column
from pointer_tsp.solver.reading.headings import GLOBE, PLANE, named
from pointer_tsp.solver.reading.options import ReadOptions
from pointer_tsp.solver.reading.table import from_rows
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.messages import listed

ROUTE = "the line of a route"  # a reason to skip a feature that needs no warning
_MAX_CELLS = 100_000_000


@dataclass
class MapPoints:
    """What a reader found. Features are numbered from 1, in the order of the file."""

    format: str
    kind: str = "latlon"
    points: list[tuple[int, str, str, dict[str, str]]] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)

    def add(self, number: int, east: str, north: str, properties: dict[str, str]) -> None:
        self.points.append((number, east, north, properties))

    def skip(self, number: int, reason: str, properties: dict[str, str]) -> None:
        self.skipped.append(Skipped(number, reason, properties.get("name", "")[:80]))

    def instance(self, options: ReadOptions) -> Instance:
        kind = self.kind if options.kind == "auto" else options.kind
        if options.placing or kind not in ("points", "latlon"):
            raise InputError(f"{self.format} holds points: --columns can choose only their id")
        reasons = [skip.reason for skip in self.skipped if skip.reason != ROUTE]
        others = listed(sorted(set(reasons)), str)
        if not self.points:
            only = f", only {others}" if others else ""
            raise InputError(f"there are no points{only}")
        axes, step = (("latitude", "longitude"), -1) if kind == "latlon" else (PLANE, 1)
        keys = list(dict.fromkeys(k for point in self.points for k in point[3] if k not in axes))
        if len(keys) * len(self.points) > _MAX_CELLS:
            raise InputError(f"{len(keys):,} properties of so many points are too many to keep")
        rows = [
            (number, (*(own.get(key, "") for key in keys), *(east, north)[::step]))
            for number, east, north, own in self.points
        ]
        points = np.column_stack([numerals.parse([row[1][k] for row in rows]) for k in (-2, -1)])
        labels = named(keys, "id") + named(keys, "name")
        text = [k for k, cell in enumerate(rows[0][1][:-2]) if labels and not are_numbers([cell])]
        if "id" in options.chosen:
            labels = [find_column(options.chosen["id"], keys, len(keys))]
            text = []
        roles = {role: len(keys) + k for k, role in enumerate(GLOBE if step < 0 else PLANE)}
        warnings = (f"skipped {len(reasons):,} feature(s) that are no stop: {others}",)
        report = ReadReport(
            self.format, kind, skipped=sorted(self.skipped), warnings=warnings if others else ()
        )
        return from_rows(
            [*keys, *axes], rows, points, Columns(roles, labels, text), report, options
        )
