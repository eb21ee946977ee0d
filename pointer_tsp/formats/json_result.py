"""A solution as one JSON object."""

import json
from dataclasses import asdict
from typing import Any

from pointer_tsp.problem.solution import Solution

FORMAT_VERSION = 1


def as_dict(solution: Solution) -> dict[str, Any]:
    instance = solution.instance
    return {
        "format_version": FORMAT_VERSION,
        "name": instance.name,
        "cities": instance.size,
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
        "tour": solution.tour,
    }


def format_json(solution: Solution) -> str:
    return json.dumps(as_dict(solution), ensure_ascii=False, indent=2) + "\n"


def _plain(value: Any) -> Any:
    """A NumPy scalar as the Python one, which `json` can write."""
    return value.item() if hasattr(value, "item") else value
