"""How cities are laid out for a network, and the way back.

A network finds paths. Slot 0 of a problem is the city where the path starts, slot 1 the city where
it must end, and the other cities follow. A closed tour has the same city in both slots.
"""

import numpy as np

from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.tours import normalised

START = 0
DESTINATION = 1
FIRST_CITY = 2


def as_problems(points: Floats, closed: bool = True) -> Floats:
    """Put (count, n, 2) cities in a network's slots. Open paths run from the first to the last."""
    points = normalised(points).astype(np.float32)
    if closed:
        return np.concatenate([points[:, :1], points], axis=1)
    return np.concatenate([points[:, :1], points[:, -1:], points[:, 1:-1]], axis=1)


def as_cities(slots: Ints, size: int, closed: bool = True) -> Ints:
    """The inverse of `as_problems`: from slots back to the numbers of the `size` cities."""
    return np.where(slots == DESTINATION, 0 if closed else size - 1, np.maximum(slots - 1, 0))


def as_orders(paths: Ints, closed: bool = True) -> Ints:
    """The cities along paths through all slots. A tour's first city is not repeated."""
    size = paths.shape[-1] - closed
    return as_cities(paths[..., :size], size, closed)


def as_paths(tours: Ints) -> Ints:
    """The slots of closed tours that start at city 0."""
    ends = np.full((*tours.shape[:-1], 1), DESTINATION)
    return np.concatenate([tours[..., :1], tours[..., 1:] + 1, ends], axis=-1)
