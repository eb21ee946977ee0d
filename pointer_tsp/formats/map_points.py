"""The points of a map's file, whichever its format, as an instance."""

from dataclasses import dataclass, field

import numpy as np

from pointer_tsp.formats import checks, columns, ids, numerals
from pointer_tsp.formats.source import listed, quoted
from pointer_tsp.formats.table import column
from pointer_tsp.problem.distances import Metric
from pointer_tsp.problem.instance import Instance, Table
from pointer_tsp.problem.read_report import ReadReport, Skipped
from pointer_tsp.support.errors import InputError

ROUTE = "the line of a route"  # a reason to skip a feature that needs no warning
_MAX_CELLS = 100_000_000


@dataclass
class MapPoints:
    """What a reader found. Features are numbered from 1, in the order of the file."""

    format: str
    on_globe: bool = True
    points: list[tuple[int, str, str, dict[str, str]]] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)

    def add(self, number: int, east: str, north: str, properties: dict[str, str]) -> None:
        self.points.append((number, east, north, properties))

    def skip(self, number: int, reason: str, properties: dict[str, str]) -> None:
        self.skipped.append(Skipped(number, reason, properties.get("name", "")[:80]))


def from_map_points(features: MapPoints, name: str, chosen: dict[str, str], kind: str) -> Instance:
    if kind not in ("auto", "points", "latlon"):
        raise InputError(f"--input_kind {kind} does not apply to {features.format}")
    if set(chosen) - {"id"}:
        raise InputError(f"--columns can choose only the id in {features.format}")
    reasons = sorted({skip.reason for skip in features.skipped} - {ROUTE})
    if not features.points:
        found = f", only {listed(reasons, str)}" if reasons else ""
        raise InputError(f"there are no points{found}")
    checks.check_size(len(features.points))

    on_globe = features.on_globe if kind == "auto" else kind == "latlon"
    axes = ("latitude", "longitude") if on_globe else ("x", "y")
    numbers, easts, norths, properties = zip(*features.points, strict=True)
    texts = (norths, easts) if on_globe else (easts, norths)
    points = np.column_stack([numerals.parse(text, ".") for text in texts])

    def locate(row: int, axis: int) -> str:
        label = f" ({quoted(properties[row]['name'])})" if "name" in properties[row] else ""
        found = quoted(texts[axis][row]) if texts[axis][row] else "nothing"
        return f"feature {numbers[row]}{label}: found {found}"

    metric = Metric.GREAT_CIRCLE if on_globe else Metric.EUCLIDEAN
    checks.check_points(points, metric, locate)
    keys = list(dict.fromkeys(key for own in properties for key in own if key not in axes))
    if len(keys) * len(points) > _MAX_CELLS:
        raise InputError(f"{len(keys):,} properties of {len(points):,} points are too many to keep")
    rows = [
        (*(own.get(key, "") for key in keys), first, second)
        for own, first, second in zip(properties, *texts, strict=True)
    ]
    named = columns.label_columns(keys)
    if chosen:
        named = [columns.find_column(chosen["id"], keys, len(keys))]
    labels = ids.identify(lambda k: column(rows, k), len(rows), named, [])
    warnings: tuple[str, ...] = ()
    if count := sum(skip.reason != ROUTE for skip in features.skipped):
        warnings = (f"skipped {count:,} feature(s) that are no stop: {listed(reasons, str)}",)
    account = ReadReport(
        features.format,
        "latlon" if on_globe else "points",
        {role: keys[k] for role, k in labels.columns.items()},
        [key for k, key in enumerate(keys) if k not in labels.columns.values()],
        sorted(features.skipped),
        warnings=warnings,
    )
    table = Table([*keys, *axes], rows)
    return Instance(
        metric, points, labels.ids, name, table=table, account=account, aliases=labels.aliases
    )
