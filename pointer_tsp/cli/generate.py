"""The `generate` command: write a set of random instances, with reference tours on request."""

from pathlib import Path

import numpy as np

from pointer_tsp.config import Config
from pointer_tsp.data_loader import with_labels
from pointer_tsp.evaluation.random_set import check_sizes, random_set
from pointer_tsp.evaluation.references import reference_method
from pointer_tsp.formats.sets import check_set_output, read_set, write_set
from pointer_tsp.problem.groups import Group, as_rows
from pointer_tsp.problem.registry import problem_of
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.files import check_writable

DEFAULT_COUNT = 10_000
DEFAULT_SIZE = 20


def generate(config: Config) -> None:
    if not (output := config.file("output")):
        raise InputError("generate needs --output, as in --output=tsp50.npy")
    if "distribution" not in config.given:  # whatever the default model trains on
        config = config.replace(distribution="uniform")
    ends = [
        getattr(config, name)
        for name in ("min_data_length", "max_data_length")
        if name in config.given
    ]
    low, high = min(ends, default=DEFAULT_SIZE), max(ends, default=DEFAULT_SIZE)
    count = config.test_num or DEFAULT_COUNT
    labelled = config.labels or config.exact
    problem = problem_of(config.distribution)
    check_sizes(problem, count, low, high)
    check_set_output(output, problem, labelled, low < high)
    check_writable(output, [])

    groups = random_set(config.distribution, count, low, high, config.random_seed)
    if Path(output).exists() and not _holds_only(output, groups):
        raise InputError(f"{output} exists, and would be lost. Delete it, or name another file")
    if labelled:
        groups = with_labels(problem, as_rows(groups), reference_method(problem, config.exact))
    write_set(output, groups)
    cities = low if low == high else f"{low} to {high}"
    labels = ", with tours" if labelled else ""
    print(f"{output}: {count} instances of {cities} cities{labels}")


def _holds_only(path: str, groups: list[Group]) -> bool:
    """Whether the file is these very instances without tours, as after the same command."""
    try:
        found = read_set(path)
    except InputError:
        return False
    return len(found) == len(groups) and all(
        old.tours is None and np.array_equal(old.points, new.points)
        for old, new in zip(found, groups, strict=True)
    )
