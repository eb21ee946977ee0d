"""Every registered problem, and every `--distribution`. `register_problem` fills both."""

from pointer_tsp.problem.base import Distribution, Problem

PROBLEMS: dict[str, Problem] = {}
DISTRIBUTIONS: dict[str, Distribution] = {}
_PROBLEM_NAMES: dict[str, str] = {}  # of each distribution


def add_distribution(name: str, draw: Distribution, problem: Problem) -> None:
    DISTRIBUTIONS[name] = draw
    _PROBLEM_NAMES[name] = problem.name


def problem_of(distribution: str) -> Problem:
    return PROBLEMS[_PROBLEM_NAMES[distribution]]
