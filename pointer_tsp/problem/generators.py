"""Random instances. Each generator maps (rng, n) to (n, 2) float64 points."""

from collections.abc import Callable

import numpy as np

from pointer_tsp.problem.arrays import Floats

TEST_SEED = 1234


def standard_test_set(count: int, size: int) -> Floats:
    """The test instances of Kool, van Hoof and Welling (2019). Never train or tune on them."""
    return np.random.RandomState(TEST_SEED).uniform(size=(count, size, 2))


def uniform(rng: np.random.Generator, size: int) -> Floats:
    return rng.uniform(size=(size, 2))


def clustered(rng: np.random.Generator, size: int) -> Floats:
    """3 to 8 Gaussian blobs with centres in the unit square and deviations from 0.02 to 0.08."""
    blobs = int(rng.integers(3, 9))
    centres, deviations = rng.uniform(size=(blobs, 2)), rng.uniform(0.02, 0.08, size=(blobs, 1))
    blob = rng.integers(blobs, size=size)
    return centres[blob] + deviations[blob] * rng.normal(size=(size, 2))


def stretched(rng: np.random.Generator, size: int) -> Floats:
    """A strip up to ten times as long as it is wide."""
    return uniform(rng, size) * [1.0, 10 ** -rng.uniform()]


def drilled(rng: np.random.Generator, size: int) -> Floats:
    """Rows and blocks of evenly spaced points, like the holes in a circuit board."""
    side = int(np.sqrt(size) * rng.uniform(1.3, 6)) + 1
    holes: set[tuple[int, int]] = set()
    while len(holes) < size:
        x, y = rng.integers(side, size=2).tolist()
        shape = [int(rng.integers(1, 1 + side // 2)), int(rng.choice([1, 1, 2, 3]))]
        width, height = shape if rng.random() < 0.5 else shape[::-1]
        holes.update((x + i, y + j) for i in range(width) for j in range(height))
    points = rng.permutation(np.array(sorted(holes), dtype=np.float64))[:size]
    return points * [1.0, rng.choice([1.0, rng.uniform(0.5, 1.0)])] / (1.5 * side)


def mixed(rng: np.random.Generator, size: int) -> Floats:
    """One of the other kinds, uniform most often."""
    kinds = (uniform, clustered, drilled, stretched)
    return kinds[rng.choice(len(kinds), p=[0.62, 0.24, 0.1, 0.04])](rng, size)


GENERATORS: dict[str, Callable[[np.random.Generator, int], Floats]] = {
    generator.__name__: generator for generator in (uniform, clustered, stretched, drilled, mixed)
}
