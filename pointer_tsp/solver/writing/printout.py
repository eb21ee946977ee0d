"""A solution as text for the terminal: how the input was read, the stages, and the tour."""

import codecs
import math
import sys
from collections import defaultdict

from pointer_tsp.problem.distances import Metric
from pointer_tsp.problem.instance import Instance
from pointer_tsp.solver.result import Solution, Trip
from pointer_tsp.solver.settings import SolveSettings
from pointer_tsp.solver.writing.captions import gap_in_words
from pointer_tsp.solver.writing.json_result import format_json
from pointer_tsp.support.messages import listed, plural, printable, quoted

MAX_PRINTED = 2_000  # cities of a tour that also goes to --output
_KINDS = {
    "latlon": "places on the globe",
    "matrix": "a matrix",
    "pairs": "pairs of stops",
    "stops": "a list of stops",
    "strokes": "pen strokes",
}


def print_solution(solution: Solution, settings: SolveSettings) -> None:
    """On standard output, with escapes for the characters that its encoding lacks."""
    encoding = codecs.lookup(getattr(sys.stdout, "encoding", None) or "utf-8").name
    if settings.json:  # JSON is UTF-8, so under any other encoding it keeps to ASCII
        print(format_json(solution, ascii_only=encoding != "utf-8").rstrip())
    else:
        text = describe(solution, ", ".join(settings.files("output")))
        print(text.encode(encoding, "backslashreplace").decode(encoding))


def describe(solution: Solution, output: str = "") -> str:
    instance = solution.instance
    kind = "tour" if solution.closed else "path"
    width = max(len(s.method) for s in solution.stages)
    things = "strokes" if instance.strokes else "cities"
    lines = [f"{instance.name or 'instance'}: {len(instance.ids):,} {things}", *_reading(instance)]
    lines += solution.task.columns_read
    for stage in solution.stages:
        length = _length(stage.length, instance)
        lines.append(f"  {stage.method:<{width}}  {length:>14}  {stage.seconds:6.2f} s")
    quality = ""
    if solution.optimal:
        quality = ", proven optimal"
    elif solution.max_gap is not None and solution.lower_bound is not None:
        bound = _length(solution.lower_bound, instance)
        quality = f", {gap_in_words(solution.max_gap)} (lower bound {bound})"
    measure = "pen-up travel" if instance.strokes else "length"
    lines += [f"{measure} {_length(solution.length, instance)}{quality}", *solution.notes]
    if solution.task.is_plan:
        for trip in solution.trips:
            lines += _trip(trip)
        return "\n".join(lines)
    if output and len(instance.ids) > MAX_PRINTED:
        return "\n".join([*lines, f"{kind}: in {output}"])
    return "\n".join([*lines, f"{kind}: {' -> '.join(_names(solution.trips[0]))}"])


def _names(trip: Trip) -> list[str]:
    names = [str(name) if str(name).isprintable() else repr(name) for name in trip.tour]
    if trip.reversed:
        turns = zip(names, trip.reversed, strict=True)
        names = [f"{name} (reversed)" if turned else name for name, turned in turns]
    for k, way in enumerate(trip.via or ()):
        names[k] += "".join(f" -> (past {printable(stop)})" for stop in way)
    return names


def _trip(trip: Trip) -> list[str]:
    """One vehicle's stops, and under them its timetable, if it has times."""
    names = _names(trip)
    loads = "".join(f", {heading} {load:.9g}" for heading, load in trip.highest_loads.items())
    title = f"{printable(trip.name)}, {_length(trip.length, trip.instance)}{loads}"
    if "arrival" not in trip.timetable:
        return [f"{title}: {' -> '.join(names)}"]
    if trip.closed:
        names.append(printable(trip.tour[0]))
    columns = [[name, *cells] for name, cells in trip.timetable.items()]
    texts = [[cell if isinstance(cell, str) else f"{cell:.7g}" for cell in c] for c in columns]
    widths = [max(map(len, cells)) + 2 for cells in texts]
    rows = zip(zip(*texts, strict=True), ["stop", *names], strict=True)
    return [
        f"{title}:",
        *("".join(map(str.rjust, cells, widths)) + f"  {name}" for cells, name in rows),
    ]


def _reading(instance: Instance) -> list[str]:
    if not (report := instance.account):
        return []
    space = "points in space" if instance.data.shape[1] == 3 else "points in a plane"
    what = _KINDS.get(report.kind, space)
    if instance.metric not in (Metric.MATRIX, Metric.EUCLIDEAN, Metric.GREAT_CIRCLE):
        what += f", {instance.metric.name.lower()}"
    sheet = "" if report.sheet is None else f", sheet {quoted(report.sheet)}"
    columns = ", ".join(f"{role}={quoted(name)}" for role, name in report.columns.items())
    lines = [f"read as {what} ({report.format}{sheet})"]
    if columns:
        lines[0] += f": {columns}"
    if report.ignored:
        lines.append(f"ignored: {listed(report.ignored, most=20)}")
    by_reason = defaultdict(list)
    for skip in report.skipped:
        by_reason[skip.reason].append(skip.row)
    unit = "feature" if report.format in ("GeoJSON", "GPX", "KML") else "row"
    for reason, rows in by_reason.items():
        lines.append(f"skipped {plural(unit, len(rows))} {listed(rows, str, 20)}: {reason}")
    return lines


def _length(value: float, instance: Instance) -> str:
    if value == math.inf:
        return "lacks a road"
    return f"{value if isinstance(value, int) else format(value, '.9g')} {instance.unit}".rstrip()
