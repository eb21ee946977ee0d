"""A pointer network for the travelling salesman problem.

The names here are the public API, which docs/api.md describes. Importing this is quick: NumPy,
Numba and TensorFlow load when something first needs them.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pointer_tsp.api import compare, load, solve
    from pointer_tsp.classical.labeller import Labeller
    from pointer_tsp.config import Config
    from pointer_tsp.data_loader import TSPDataLoader
    from pointer_tsp.evaluation.compare import Comparison
    from pointer_tsp.evaluation.result import Evaluation
    from pointer_tsp.methods.autoregressive.interface import Choices, Network
    from pointer_tsp.methods.autoregressive.objectives.imitation import Imitation
    from pointer_tsp.methods.decoder import Decoded
    from pointer_tsp.methods.multifragment.loss import EdgeImitation
    from pointer_tsp.methods.multifragment.network import GraphLayer, MultiFragment
    from pointer_tsp.methods.multifragment.observation import Observation
    from pointer_tsp.methods.multifragment.settings import MultiFragmentConfig
    from pointer_tsp.methods.multifragment.state import State
    from pointer_tsp.methods.objective import Forward, Objective
    from pointer_tsp.model import Model
    from pointer_tsp.problem.base import Problem
    from pointer_tsp.problem.instance import Instance
    from pointer_tsp.problems.matrix import MatrixConfig
    from pointer_tsp.problems.points.state import PointsState
    from pointer_tsp.registration import (
        register_distribution,
        register_model,
        register_objective,
        register_problem,
    )
    from pointer_tsp.solver.result import Solution, Stage
    from pointer_tsp.support.errors import InputError, RunError
    from pointer_tsp.support.options import setting
    from pointer_tsp.trainer import Trainer
    from pointer_tsp.training.callbacks import Callback, Run

__all__ = [
    "Callback",
    "Choices",
    "Comparison",
    "Config",
    "Decoded",
    "EdgeImitation",
    "Evaluation",
    "Forward",
    "GraphLayer",
    "Imitation",
    "InputError",
    "Instance",
    "Labeller",
    "MatrixConfig",
    "Model",
    "MultiFragment",
    "MultiFragmentConfig",
    "Network",
    "Objective",
    "Observation",
    "PointsState",
    "Problem",
    "Run",
    "RunError",
    "Solution",
    "Stage",
    "State",
    "TSPDataLoader",
    "Trainer",
    "compare",
    "load",
    "register_distribution",
    "register_model",
    "register_objective",
    "register_problem",
    "setting",
    "solve",
]

_MODULES = {
    "api": ["compare", "load", "solve"],
    "config": ["Config"],
    "data_loader": ["TSPDataLoader"],
    "evaluation.compare": ["Comparison"],
    "evaluation.result": ["Evaluation"],
    "methods.autoregressive.interface": ["Choices", "Network"],
    "methods.autoregressive.objectives.imitation": ["Imitation"],
    "methods.decoder": ["Decoded"],
    "problems.matrix": ["MatrixConfig"],
    "methods.multifragment.loss": ["EdgeImitation"],
    "methods.multifragment.network": ["GraphLayer", "MultiFragment"],
    "methods.multifragment.observation": ["Observation"],
    "methods.multifragment.settings": ["MultiFragmentConfig"],
    "methods.objective": ["Forward", "Objective"],
    "model": ["Model"],
    "problem.instance": ["Instance"],
    "registration": [
        "register_distribution",
        "register_model",
        "register_objective",
        "register_problem",
    ],
    "classical.labeller": ["Labeller"],
    "methods.multifragment.state": ["State"],
    "problem.base": ["Problem"],
    "problems.points.state": ["PointsState"],
    "solver.result": ["Solution", "Stage"],
    "support.errors": ["InputError", "RunError"],
    "support.options": ["setting"],
    "trainer": ["Trainer"],
    "training.callbacks": ["Callback", "Run"],
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    if name in ("config", "layers", "main", "model", "trainer", "data_loader", "utils"):
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
