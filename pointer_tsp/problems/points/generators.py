"""Random instances. Each generator maps (rng, n) to (n, 2) float64 points."""

import numpy as np

from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.base import TEST_SEED, Distribution
from pointer_tsp.problems.points.shifted import explosion, implosion, rotation


def standard_test_set(count: int, size: int) -> Floats:
    """The test instances of Kool, van Hoof and Welling (2019). Never train or tune on them."""
    return np.random.RandomState(TEST_SEED).uniform(size=(count, size, 2))


def uniform(rng: np.random.Generator, size: int) -> Floats:
    return rng.uniform(size=(size, 2))


def clustered(rng: np.random.Generator, size: int) -> Floats:
    """3 to 8 Gaussian blobs with centres in the unit square and deviations from 0.02 to 0.08."""
    blobs = int(rng.integers(3, 9))
    centres = rng.uniform(size=(blobs, 2))
    deviations = rng.uniform(0.02, 0.08, size=(blobs, 1))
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
    kinds = (uniform, clustered, lattice, lattice, drilled)
    parts = []
    counts = _shares(rng, size, int(rng.integers(2, 3 + size**0.6)))
    scale = rng.uniform(0.5, 2)
    for count, centre in zip(counts, uniform(rng, len(counts)), strict=True):
        part = kinds[rng.integers(len(kinds))](rng, count)
        parts.append(centre + part * 10 ** -(scale + rng.uniform(-0.5, 0.5)))
    return rng.permutation(np.concatenate(parts))


def repeated(rng: np.random.Generator, size: int) -> Floats:
    """Coarsely rounded places, many of which occur more than once."""
    places = mixed(rng, int(size * rng.uniform(0.4, 1.5)) + 1)
    side = size**0.5 * rng.uniform(2, 20)
    return np.round(places[rng.integers(len(places), size=size)] * side) / side


def towns(rng: np.random.Generator, size: int) -> Floats:
    """A country's towns: crowded regions within crowded regions, and empty land between.

    A square is cut in four, again and again, and each quarter gets a random share of its towns.
    """
    unevenness = rng.uniform(0.4, 1.7)
    levels = int(np.log(size) / np.log(4) + rng.uniform(0.5, 3)) + 1
    corners = np.zeros((size, 2))
    regions = np.zeros(size, np.int64)
    for level in range(1, levels + 1):
        regions = np.unique(regions, return_inverse=True)[1]
        appeal = unevenness * rng.normal(size=(regions.max() + 1, 4))
        quarters = np.argmax(appeal[regions] + rng.gumbel(size=(size, 4)), axis=1)
        corners += np.column_stack(np.divmod(quarters, 2)) / 2**level
        regions = 4 * regions + quarters
    points = corners + rng.normal(0.5, 0.4, size=(size, 2)) / 2**levels
    points += 0.1 * np.sin(rng.uniform(2, 8, 2) * points[:, ::-1])  # so that no border is straight
    if rng.random() < 0.3:  # as when places are given to the nearest minute of arc
        side = size**0.5 * rng.uniform(4, 30)
        points = np.round(points * side) / side
    return points


def boards(rng: np.random.Generator, size: int) -> Floats:
    """A circuit board: copies of a few parts, each rows of evenly spaced pins, and stray holes."""
    side = int(np.sqrt(size) * rng.uniform(2, 9)) + 2
    parts = [_pins(rng, side) for _ in range(rng.integers(1, 5))]
    stray_share = rng.choice([0.02, 0.15, 0.4])
    holes = set(map(tuple, rng.integers(side, size=(int(stray_share * size), 2)).tolist()))
    while len(holes) < size:
        part = parts[rng.integers(len(parts))]
        corner = rng.integers(side, size=2)
        axis = rng.integers(2)
        for _ in range(rng.integers(1, 6)):  # copies stand side by side
            holes.update(map(tuple, (corner + part).tolist()))
            corner[axis] += part[:, axis].max() + 3
    points = np.array(sorted(holes), dtype=np.float64)[:size]
    return rng.permutation(points) / (1.5 * side)


def _pins(rng: np.random.Generator, side: int) -> Ints:
    """The holes of one part, for a board that is so many holes wide."""
    along = np.arange(rng.integers(2, 4 + min(side // 4, 24))) * rng.choice([1, 1, 2, 3])
    across = np.arange(rng.choice([1, 2, 2, 4])) * rng.integers(1, 7)
    pins = np.stack(np.meshgrid(along, across), axis=-1).reshape(-1, 2)
    return pins[:, rng.permutation(2)]


def varied(rng: np.random.Generator, size: int) -> Floats:
    """One of all the single kinds, uniform most often."""
    shares = {
        uniform: 0.42,
        clustered: 0.15,
        towns: 0.16,
        boards: 0.08,
        drilled: 0.04,
        nested: 0.05,
        lattice: 0.04,
        lines: 0.03,
        repeated: 0.02,
        stretched: 0.01,
    }
    return list(shares)[rng.choice(len(shares), p=list(shares.values()))](rng, size)


def _shares(rng: np.random.Generator, size: int, parts: int) -> list[int]:
    """`size`, divided unevenly into at most so many parts."""
    counts = rng.multinomial(size, rng.dirichlet(np.ones(parts)))
    return [count for count in counts.tolist() if count]


GENERATORS: dict[str, Distribution] = {
    place.__name__: place
    for place in (
        uniform, clustered, stretched, drilled, lattice, lines, nested, repeated, towns, boards,
        mixed, varied, explosion, implosion, rotation,
    )
}  # fmt: skip
