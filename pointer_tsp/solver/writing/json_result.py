"""A solution as one JSON object."""

import json
import math
from dataclasses import asdict
from typing import Any

from pointer_tsp.problem.read_report import ReadReport
from pointer_tsp.solver.reading.our_outputs import FORMAT_VERSION
from pointer_tsp.solver.result import Solution

_REPORTED = ("format", "kind", "sheet", "header_row", "columns")


def as_dict(solution: Solution) -> dict[str, Any]:
    instance = solution.instance
    report = solution.instance.account
    strokes = {
        "reversed": solution.reversed,
        "pen_up": solution.length,
        "pen_down": solution.pen_down,
    }
    of_plan = ("routes", "skipped", "penalty") if solution.task.is_plan else ()
    return {
        "format_version": FORMAT_VERSION,
        "name": instance.name,
        "cities": len(instance.ids),
        "metric": instance.metric.name.lower(),
        "length": solution.length,
        "unit": instance.unit,
        "closed": bool(solution.closed),
        "optimal": bool(solution.optimal),
        "lower_bound": _plain(solution.lower_bound),
        "max_gap_percent": _plain(solution.max_gap),
        "method": solution.method,
        "seconds": _plain(solution.seconds),
        "stages": [
            {key: _plain(value) for key, value in asdict(stage).items()}
            for stage in solution.stages
        ],
        "notes": list(solution.notes),
        "input": report and _account(report) | {"examples": list(solution.task.columns_read)},
        "tour": solution.tour,
        **{key: getattr(solution, key) for key in of_plan},
        **({} if solution.via is None else {"via": solution.via}),
        **(strokes if instance.strokes else {}),
    }


def format_json(solution: Solution, ascii_only: bool = False) -> str:
    return json.dumps(as_dict(solution), ensure_ascii=ascii_only, indent=2) + "\n"


def _account(report: ReadReport) -> dict[str, Any]:
    fields = {key: getattr(report, key) for key in _REPORTED}
    lists = {"ignored": list(report.ignored), "warnings": list(report.warnings)}
    return fields | lists | {"skipped": [skip._asdict() for skip in report.skipped]}


def _plain(value: Any) -> Any:
    """A NumPy scalar as the Python one, and infinity, which JSON lacks, as null."""
    return None if value == math.inf else value.item() if hasattr(value, "item") else value
