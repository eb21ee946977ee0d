"""Checking batches of tours (count, n), and measuring those of points (count, n, 2)."""

import numpy as np

from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.support.errors import RunError


def as_nodes(order: Ints) -> Ints:
    """Directed tours as cycles in which city i is node 2i for arriving and 2i + 1 for leaving."""
    return (2 * order[..., None] + np.arange(2)).reshape(*order.shape[:-1], -1)


def as_cities(cycle: Ints) -> Ints:
    """Such a cycle, which may run either way, as a tour from city 0."""
    cycle = np.roll(cycle, -int(cycle.argmin()))
    return cycle[::2] // 2 if cycle[1] == 1 else np.roll(cycle[::-1], 1)[::2] // 2


def are_permutations(tours: Ints) -> np.ndarray:
    return np.asarray((np.sort(tours, axis=-1) == np.arange(tours.shape[-1])).all(axis=-1))


def check_tours(tours: Ints) -> None:
    """Fail unless every tour visits every city once."""
    valid = are_permutations(tours)
    if not valid.all():
        raise RunError(f"tour {np.argmin(valid)} does not visit every city exactly once")


def legs_of(tour: Ints) -> Ints:
    """(k, 2): the edges of one padded tour in turn, without the padding. The last one closes it."""
    cities = tour[: np.flatnonzero(tour).max(initial=0) + 1] if tour[0] == 0 else tour
    return np.column_stack([cities, np.roll(cities, -1)])


def in_order(points: Floats, tours: Ints) -> Floats:
    return np.take_along_axis(points, tours[..., None], axis=-2)


def edge_lengths(points: Floats, first: Ints, second: Ints) -> Floats:
    """The straight lines from some cities of one instance to others."""
    return np.hypot(*(points[first, :2] - points[second, :2]).T)


def path_lengths(paths: Floats) -> Floats:
    """The float64 length of each open path (..., n, 2), whose points are in visiting order."""
    legs = np.diff(paths.astype(np.float64), axis=-2)
    return np.hypot(legs[..., 0], legs[..., 1]).sum(axis=-1)


def tour_lengths(points: Floats, tours: Ints) -> Floats:
    """The float64 length of each tour, with the edge back to its start."""
    return path_lengths(in_order(points, np.concatenate([tours, tours[..., :1]], axis=-1)))


def rolled(tours: Ints, shifts: Ints) -> Ints:
    """Each cycle, begun at its own position `shifts`."""
    size = tours.shape[-1]
    return np.take_along_axis(tours, (np.arange(size) + shifts[..., None]) % size, axis=-1)


def from_city_zero(tours: Ints) -> Ints:
    return rolled(tours, np.argmin(tours, axis=-1))


def canonical(tours: Ints) -> Ints:
    """One spelling for each cycle: from city 0, towards the lower of its two neighbours."""
    forward = from_city_zero(tours)
    backward = np.roll(forward[..., ::-1], 1, axis=-1)
    if tours.shape[-1] < 2:
        return forward
    return np.where(forward[..., 1:2] <= forward[..., -1:], forward, backward)


def same_cycle(first: Ints, second: Ints) -> bool:
    return np.array_equal(canonical(first), canonical(second))


def normalised(points: Floats) -> Floats:
    """Shift and scale each instance into the unit square, in float64, one scale for both axes."""
    shifted = points.astype(np.float64) - points.min(axis=-2, keepdims=True)
    extent = shifted.max(axis=(-2, -1), keepdims=True)
    return shifted / np.where(extent > 0, extent, 1.0)


def turned(points: Floats, rng: np.random.Generator) -> Floats:
    """Mirrored and rotated at random; half of the time by right angles, so that rows stay level."""
    if rng.random() < 0.5:
        return points[:, rng.permutation(2)] * rng.choice([-1.0, 1.0], 2)
    return points @ np.linalg.qr(rng.normal(size=(2, 2)))[0] * rng.choice([-1.0, 1.0], 2)


def gaps(lengths: Floats, references: Floats) -> Floats:
    """The excess of each length over its reference, in percent; 0 where all cities coincide."""
    return 100 * (lengths - references) / np.where(references != 0, np.abs(references), 1.0)


def feasible_mean(values: Floats) -> float:
    """Without the NaNs that stand for infeasible tours."""
    kept = values[~np.isnan(values)]
    return float(kept.mean()) if len(kept) else np.nan
