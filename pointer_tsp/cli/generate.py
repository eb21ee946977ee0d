"""The `generate` command: write a set of random instances, with reference tours on request."""

from functools import partial

import numpy as np

from pointer_tsp.config import DISTRIBUTIONS, MAX_SET_POINTS, Config
from pointer_tsp.evaluation.references import near_optimal, proven, tours_by
from pointer_tsp.formats.sets import MIN_MATRIX, Group, check_set_output, write_set
from pointer_tsp.formats.writing import check_writable
from pointer_tsp.problem.instance import MAX_MATRIX_CITIES
from pointer_tsp.problem.matrices import MATRICES
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.seeds import Stream, generator

DEFAULT_COUNT, DEFAULT_SIZE = 10_000, 20


def generate(config: Config) -> None:
    """Uniform sets of one size are `RandomState(seed).uniform(size=(count, n, 2))`."""
    if not config.output:
        raise InputError("generate needs --output, as in --output=tsp50.npy")
    if "distribution" not in config.given:  # whatever the default model trains on
        config = config.replace(distribution="uniform")
    ends = [
        getattr(config, name)
        for name in ("min_data_length", "max_data_length")
        if name in config.given
    ]
    low, high = min(ends, default=DEFAULT_SIZE), max(ends, default=DEFAULT_SIZE)
    count, labelled = config.test_num or DEFAULT_COUNT, config.labels or config.exact
    if count * high > MAX_SET_POINTS:
        raise InputError(f"a set holds up to {MAX_SET_POINTS:,} cities in all; lower --test_num")
    if matrices := config.distribution in MATRICES:
        if low < MIN_MATRIX or high > MAX_MATRIX_CITIES or count * high**2 > 2 * MAX_SET_POINTS:
            raise InputError(
                f"a set of matrices has {MIN_MATRIX} to {MAX_MATRIX_CITIES:,} cities in each, and "
                f"up to {2 * MAX_SET_POINTS:,} costs in all"
            )
        if low < high and not labelled:
            raise InputError("a set of matrices of mixed sizes needs --labels")
    check_set_output(config.output, labelled, low < high, matrices)
    check_writable(config.output, [])

    rng, groups = generator(config.random_seed, Stream.GENERATE), []
    sizes = rng.integers(low, high + 1, count)
    for size in np.unique(sizes).tolist():
        rows = np.flatnonzero(sizes == size)
        if low == high and config.distribution == "uniform":
            points = np.random.RandomState(config.random_seed).uniform(size=(count, size, 2))
        else:
            points = np.stack([DISTRIBUTIONS[config.distribution](rng, size) for _ in rows])
        label = partial(tours_by, proven if config.exact else near_optimal)
        groups.append(Group(rows, points, label(points, "labelling") if labelled else None))
    write_set(config.output, groups)
    cities = low if low == high else f"{low} to {high}"
    print(f"{config.output}: {count} instances of {cities} cities{', with tours' * labelled}")
