"""Random instances. Each generator maps (rng, n) to (n, 2) float64 points."""

import numpy as np

from pointer_tsp.problem.arrays import Floats
from pointer_tsp.problem.base import Distribution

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


def lattice(rng: np.random.Generator, size: int) -> Floats:
    """A square or hexagonal grid, full or with gaps, so that many distances are equal."""
    places = size / rng.choice([1.0, rng.uniform(0.3, 1.0)], p=[0.25, 0.75])
    columns = int(np.ceil(np.sqrt(places) * rng.uniform(0.6, 1.6)))
    y, x = np.divmod(rng.permutation(int(np.ceil(places)))[:size], columns)
    shift, pitch = [(0, 1), (0.5, 0.75**0.5), (0, rng.uniform(0.3, 1))][rng.integers(3)]
    points = np.column_stack([x + shift * (y % 2), pitch * y])
    return (points + rng.normal(size=(size, 2)) * rng.choice([0, 0, 0.03, 0.15])) / columns


def lines(rng: np.random.Generator, size: int) -> Floats:
    """Towns along a few roads and rings, evenly spaced or not."""
    parts = []
    for count in _shares(rng, size, int(rng.integers(2, 3 + size**0.5))):
        along = np.arange(count) / count if rng.random() < 0.6 else rng.uniform(size=count)
        heading = np.exp(0.5j * np.pi * rng.choice([0, 1, 4 * rng.random()]))
        shape = np.exp(2j * np.pi * along) / 3 if rng.random() < 0.15 else along - 0.5
        parts.append(rng.random() + 1j * rng.random() + shape * heading * rng.uniform(0.1, 1))
    places = rng.permutation(np.concatenate(parts))
    scatter = rng.normal(size=(size, 2)) * rng.choice([0, 0, 0.003, 0.01])
    return np.column_stack([places.real, places.imag]) + scatter


def nested(rng: np.random.Generator, size: int) -> Floats:
    """Tight groups far apart, each a small instance of some kind, up to 300 times reduced."""
    kinds, parts = (uniform, clustered, lattice, lattice, drilled), []
    counts, scale = _shares(rng, size, int(rng.integers(2, 3 + size**0.6))), rng.uniform(0.5, 2)
    for count, centre in zip(counts, uniform(rng, len(counts)), strict=True):
        part = kinds[rng.integers(len(kinds))](rng, count)
        parts.append(centre + part * 10 ** -(scale + rng.uniform(-0.5, 0.5)))
    return rng.permutation(np.concatenate(parts))


def repeated(rng: np.random.Generator, size: int) -> Floats:
    """Coarsely rounded places, many of which occur more than once."""
    places = mixed(rng, int(size * rng.uniform(0.4, 1.5)) + 1)
    side = size**0.5 * rng.uniform(2, 20)
    return np.round(places[rng.integers(len(places), size=size)] * side) / side


def varied(rng: np.random.Generator, size: int) -> Floats:
    """One of all the single kinds, uniform in half of the cases."""
    kinds = (uniform, clustered, drilled, nested, lattice, lines, repeated, stretched)
    shares = [0.5, 0.19, 0.08, 0.09, 0.05, 0.05, 0.02, 0.02]
    return kinds[rng.choice(len(kinds), p=shares)](rng, size)


def _shares(rng: np.random.Generator, size: int, parts: int) -> list[int]:
    """`size`, divided unevenly into at most so many parts."""
    counts = rng.multinomial(size, rng.dirichlet(np.ones(parts)))
    return [count for count in counts.tolist() if count]


GENERATORS: dict[str, Distribution] = {
    place.__name__: place
    for place in (uniform, clustered, stretched, drilled, lattice, lines, nested, repeated)
} | {"mixed": mixed, "varied": varied}
