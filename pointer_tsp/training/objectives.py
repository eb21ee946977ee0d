"""What a network learns from. `protocol.py` says what an objective is."""

from collections.abc import Callable
from typing import Any

from pointer_tsp.config import OBJECTIVES, Config
from pointer_tsp.methods.registry import imported
from pointer_tsp.support.errors import InputError


def objective_class(config: Config, network: Any = None) -> Callable[..., Any]:
    """What makes the objective that `config` names, given (config, network, loader)."""
    build = OBJECTIVES[config.objective].build or config.spec.objectives.get(config.objective)
    if build is None:
        raise InputError(
            f"--objective={config.objective} does not work with --model={config.model}; use "
            f"{' or '.join(config.spec.objectives)}"
        )
    return imported(build)
