"""Random instances with time windows, as in Bi et al. (2024). Each maps (rng, n) to (n, 4)."""

from collections.abc import Callable

import numpy as np

from pointer_tsp.problem.arrays import Floats
from pointer_tsp.problem.base import Distribution

TIME_PER_CITY = 0.55  # about the length of a random tour


def _instance(places: Floats, opens: Floats, closes: Floats) -> Floats:
    opens[0] = 0.0
    closes[0] = closes.max() + 2  # time enough to come home
    return np.column_stack([places, opens, closes])


def _of_width(rng: np.random.Generator, size: int, least: float, most: float) -> Floats:
    """Widths are shares of the day. An instance in which no tour is found is drawn again."""
    from pointer_tsp.problem.windows import finds_tour  # Numba, which --help need not wait for

    day = TIME_PER_CITY * size
    while True:
        opens = rng.uniform(0, day, size)
        closes = opens + day * rng.uniform(least, most, size)
        points = _instance(rng.uniform(size=(size, 2)), opens, closes)
        if finds_tour(points):
            return points


def easy(rng: np.random.Generator, size: int) -> Floats:
    return _of_width(rng, size, 0.5, 0.75)


def medium(rng: np.random.Generator, size: int) -> Floats:
    return _of_width(rng, size, 0.1, 0.2)


def hard(rng: np.random.Generator, size: int, reach: float = 0.5) -> Floats:
    """Each window reaches a little to either side of a random tour's arrival."""
    places = rng.uniform(size=(size, 2))
    order = np.r_[0, 1 + rng.permutation(size - 1)]
    arrivals = np.zeros(size)
    arrivals[order[1:]] = np.hypot(*np.diff(places[order], axis=0).T).cumsum()
    before, after = rng.uniform(0, reach, (2, size))
    return _instance(places, np.maximum(0, arrivals - before), arrivals + after)


def windows(rng: np.random.Generator, size: int) -> Floats:
    """For training: the three kinds, and some that lie between them."""
    width, reach = np.exp(rng.uniform(np.log([0.1, 0.5]), np.log([0.6, 3])))
    kinds: list[Callable[[], Floats]] = [
        lambda: easy(rng, size),
        lambda: medium(rng, size),
        lambda: _of_width(rng, size, width, 1.7 * width),
        lambda: hard(rng, size),
        lambda: hard(rng, size, reach),
    ]
    return kinds[rng.choice(len(kinds), p=[0.35, 0.35, 0.18, 0.06, 0.06])]()


GENERATORS: dict[str, Distribution] = {f.__name__: f for f in (easy, medium, hard, windows)}
