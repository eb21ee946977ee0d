"""Drawing a set of instances, for `generate` and for a table's DISTRIBUTION:SIZE."""

import numpy as np

from pointer_tsp.config import MAX_SET_POINTS
from pointer_tsp.formats.sets import MIN_MATRIX
from pointer_tsp.problem.base import Problem
from pointer_tsp.problem.groups import Group
from pointer_tsp.problem.registry import DISTRIBUTIONS, problem_of
from pointer_tsp.problems import MATRIX
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.seeds import Stream, generator


def check_sizes(problem: Problem, count: int, low: int, high: int) -> None:
    """Of a set of `count` instances, with `low` to `high` cities in each."""
    fewest = MIN_MATRIX if problem is MATRIX else problem.fewest_cities
    if low < fewest or high > problem.most_cities:
        raise InputError(
            f"a set of {problem.plural} has {fewest} to {problem.most_cities:,} cities in each"
        )
    if count * high * problem.width(high) > 2 * MAX_SET_POINTS:
        raise InputError(f"a set holds up to {2 * MAX_SET_POINTS:,} numbers; lower --test_num")


def random_set(distribution: str, count: int, low: int, high: int, seed: int) -> list[Group]:
    """Uniform sets of one size are `RandomState(seed).uniform(size=(count, n, 2))`."""
    problem = problem_of(distribution)
    rng = generator(seed, Stream.GENERATE)
    groups = []
    sizes = rng.integers(low, high + 1, count)
    for size in np.unique(sizes).tolist():
        rows = np.flatnonzero(sizes == size)
        if low == high and distribution == "uniform":
            points = np.random.RandomState(seed).uniform(size=(count, size, 2))
        else:
            points = np.stack([DISTRIBUTIONS[distribution](rng, size) for _ in rows])
        groups.append(Group(problem, rows, points))
    return groups
