"""A pointer network for the travelling salesman problem.

The names here are the public API, which docs/api.md describes. Importing this is quick: Numba and
TensorFlow load when something first needs them.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from pointer_tsp.config import SOLVE, Config
from pointer_tsp.registration import (
    register_distribution,
    register_model,
    register_objective,
)
from pointer_tsp.support.errors import InputError, RunError
from pointer_tsp.support.options import setting

if TYPE_CHECKING:
    from pointer_tsp.data_loader import TSPDataLoader
    from pointer_tsp.evaluation.result import Evaluation
    from pointer_tsp.methods.autoregressive.interface import Choices, Network
    from pointer_tsp.methods.decoder import Decoded
    from pointer_tsp.methods.objective import Forward, Objective
    from pointer_tsp.model import Model
    from pointer_tsp.problem.instance import Instance
    from pointer_tsp.problem.solution import Solution, Stage
    from pointer_tsp.trainer import Trainer
    from pointer_tsp.training.callbacks import Callback, Run

__all__ = [
    "Callback",
    "Choices",
    "Config",
    "Decoded",
    "Evaluation",
    "Forward",
    "InputError",
    "Instance",
    "Model",
    "Network",
    "Objective",
    "Run",
    "RunError",
    "Solution",
    "Stage",
    "TSPDataLoader",
    "Trainer",
    "load",
    "register_distribution",
    "register_model",
    "register_objective",
    "setting",
    "solve",
]

_LAZY = {
    "data_loader": ["TSPDataLoader"],
    "methods.decoder": ["Decoded"],
    "evaluation.result": ["Evaluation"],
    "model": ["Model"],
    "methods.autoregressive.interface": ["Choices", "Network"],
    "problem.instance": ["Instance"],
    "problem.solution": ["Solution", "Stage"],
    "trainer": ["Trainer"],
    "training.callbacks": ["Callback", "Run"],
    "methods.objective": ["Forward", "Objective"],
}


def solve(points_or_path: Any, **settings: Any) -> "Solution":
    """Find a short tour of a file's cities, of (n, 2) points, or of an (n, n) distance matrix.

    The settings are the flags of the `solve` command, such as `time_limit=10`, `polish=False`,
    `exact=True`, `start=3`, `end=7`, `open=True`, `decode="beam"` or `output="tour.csv"`.
    The result has `.tour`, `.length`, `.lower_bound` and `.stages`. Bad input raises InputError.
    """
    from pointer_tsp.solving.command import solve_source

    config = Config(**settings)
    config.warn_of_unused(SOLVE)
    return solve_source(points_or_path, config)


def load(path: str | os.PathLike[str] = "shipped", **settings: Any) -> "Model":
    """The model that `--load_path` would name. The settings are flags, as `model="cascade"`."""
    from pointer_tsp.support.runtime import start_tensorflow

    config = Config(**settings)
    start_tensorflow(config, own_threads=False)
    from pointer_tsp.model import Model

    return Model.load(path, config)


def __getattr__(name: str) -> Any:
    for module, names in _LAZY.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
