"""Every `--model` and `--objective`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pointer_tsp.methods.protocols import ModelSpec
from pointer_tsp.problem.base import Problem
from pointer_tsp.support.parts import Part

MODELS: dict[str, ModelSpec] = {}  # each problem adds its own


def default_model(problem: Problem) -> str:
    return next(name for name, spec in MODELS.items() if spec.problem.name == problem.name)


@dataclass(frozen=True)
class ObjectiveSpec:
    defaults: Mapping[str, Any]  # for flags
    build: Part | None = None  # of a registered one. Each model names its own of the others
    variant_of: str = "imitation"  # the built-in objective whose defaults and flags it has
    method: str = ""  # whose models it trains, if not any


_SMALL: dict[str, Any] = {"min_data_length": 20, "max_data_length": 20}
OBJECTIVES = {
    name: ObjectiveSpec(defaults, variant_of=name)
    for name, defaults in {
        "imitation": {"lr_start": 0.004},
        "reinforce": {"lr_start": 0.001, "entropy_weight": 0.05, **_SMALL},
        "actor_critic": {"lr_start": 0.002, **_SMALL},
        "self_improve": {"lr_start": 0.004, **_SMALL},
    }.items()
}


def objective_of(spec: ModelSpec, name: str) -> Part | None:
    """What makes this objective for this model, if the two go together."""
    objective = OBJECTIVES[name]
    if objective.method not in ("", spec.method):
        return None
    return objective.build or spec.objectives.get(name)
