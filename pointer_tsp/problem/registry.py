"""Every registered problem, and every `--distribution`. `register_problem` fills both."""

from pointer_tsp.problem.base import Distribution, Problem
from pointer_tsp.support.errors import InputError

PROBLEMS: dict[str, Problem] = {}
DISTRIBUTIONS: dict[str, Distribution] = {}
_PROBLEM_NAMES: dict[str, str] = {}  # of each distribution


def check_name_is_free(distribution: str, problem: Problem) -> None:
    """A problem may replace a distribution of its own, but not another problem's."""
    if distribution in DISTRIBUTIONS and problem_of(distribution).name != problem.name:
        raise InputError(f"--distribution={distribution} is another problem's; choose another name")


def add_distribution(name: str, draw: Distribution, problem: Problem) -> None:
    DISTRIBUTIONS[name] = draw
    _PROBLEM_NAMES[name] = problem.name


def problem_of(distribution: str) -> Problem:
    return PROBLEMS[_PROBLEM_NAMES[distribution]]
