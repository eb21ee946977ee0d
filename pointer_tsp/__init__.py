"""A pointer network for the travelling salesman problem.

Importing this is quick: Numba and TensorFlow load when something first needs them.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pointer_tsp import compat
from pointer_tsp.config import SOLVE, Config
from pointer_tsp.support.errors import InputError, RunError

if TYPE_CHECKING:
    from pointer_tsp.problem.instance import Instance
    from pointer_tsp.problem.solution import Solution, Stage

__all__ = ["Config", "InputError", "Instance", "RunError", "Solution", "Stage", "solve"]

compat.install()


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


def __getattr__(name: str) -> Any:
    if name not in ("Instance", "Solution", "Stage"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("pointer_tsp.problem.solution"), name)
