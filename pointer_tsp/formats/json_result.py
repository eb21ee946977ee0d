"""A solution as one JSON object."""

import json
import math
from dataclasses import asdict
from typing import Any

from pointer_tsp.problem.read_report import ReadReport
from pointer_tsp.problem.solution import Solution

FORMAT_VERSION = 1


def as_dict(solution: Solution) -> dict[str, Any]:
    instance = solution.instance
    strokes = {
        "reversed": solution.reversed,
        "pen_up": solution.length,
        "pen_down": solution.pen_down,
    }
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
        "input": instance.account and _account(instance.account),
        "tour": solution.tour,
        **(strokes if instance.strokes else {}),
    }


def format_json(solution: Solution, ascii_only: bool = False) -> str:
    return json.dumps(as_dict(solution), ensure_ascii=ascii_only, indent=2) + "\n"


def _account(account: ReadReport) -> dict[str, Any]:
    return {
        "format": account.format,
        "kind": account.kind,
        "sheet": account.sheet,
        "header_row": account.header_row,
        "columns": dict(account.columns),
        "ignored": list(account.ignored),
        "skipped": [skip._asdict() for skip in account.skipped],
        "warnings": list(account.warnings),
    }


def _plain(value: Any) -> Any:
    """A NumPy scalar as the Python one, and infinity, which JSON lacks, as null."""
    return None if value == math.inf else value.item() if hasattr(value, "item") else value
