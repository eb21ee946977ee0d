"""The kinds of problem. Each file here gives one, as `PROBLEM`."""

from collections import ChainMap

from pointer_tsp.problem.base import Problem
from pointer_tsp.support.parts import modules_in

PROBLEMS: dict[str, Problem] = {m.PROBLEM.name: m.PROBLEM for m in modules_in(__name__)}
POINTS, MATRIX = PROBLEMS["points"], PROBLEMS["matrix"]
# It follows later registrations.
DISTRIBUTIONS = ChainMap(*(problem.distributions for problem in PROBLEMS.values()))


def problem_of(distribution: str) -> Problem:
    return next(problem for problem in PROBLEMS.values() if distribution in problem.distributions)
