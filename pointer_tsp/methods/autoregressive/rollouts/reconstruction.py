"""Reconstruction: decode stretches of finished tours again, and keep what comes out shorter."""

import math

import numpy as np

from pointer_tsp.methods.autoregressive.rollouts.runner import RolloutRunner
from pointer_tsp.methods.autoregressive.slots import as_orders, as_problems
from pointer_tsp.methods.protocols import Search
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.support.deadline import Deadline
from pointer_tsp.support.kernels import kernel

SHORTEST = 16  # cities in a stretch
LONGEST = 128
USEFUL = 48  # where the tour has room: shorter stretches are soon as good as they get
LONGER = {512: 0.02, 256: 0.01}  # with the seconds for each city from which they pay
GPU_STRETCHES = 256  # more of one tour would only overlap
SEARCH = Search(temperature=0.4)  # a little variety; at 1 and above, most stretches are wasted


def stretch_count(runner: RolloutRunner, tours: int) -> int:
    """How many stretches one sweep decodes: enough to fill every core, and one for each tour."""
    full = min(runner.states, GPU_STRETCHES) * runner.workers
    return full * math.ceil(tours / full)


def longest_stretch(size: int, seconds: float) -> int:
    """Long stretches mend what short ones cannot, but each sweep takes seconds."""
    return max([LONGEST, *(length for length, need in LONGER.items() if seconds >= need * size)])


def prepare(runner: RolloutRunner, tours: int, longest: int = 0) -> None:
    """Compile for stretches of up to `longest` cities, or up to the runner's least padding."""
    for slots in sorted({runner.slots(length) for length in range(1, max(longest, 1) + 1)}):
        runner.prepare(stretch_count(runner, tours), slots, SEARCH)
    one = np.zeros(1, np.int64)
    splice(np.zeros((1, 2)), one, one, one, True)


def sweep(
    runner: RolloutRunner,
    points: Floats,
    orders: Ints,
    rng: np.random.Generator,
    deadline: Deadline | None = None,
    closed: bool = True,
    rows: int = 0,
    longest: int = LONGEST,
) -> None:
    """Shorten `orders` (count, n) in place. If they are not closed, their two ends stay."""
    count, size = orders.shape
    rows = rows or stretch_count(runner, count)
    longest = min(longest, size + closed)  # a whole tour starts and ends at the same city
    shortest = min(np.clip(longest // 2, SHORTEST, USEFUL), longest)
    length = round(np.exp(rng.uniform(np.log(shortest), np.log(longest))))
    owners = rng.permutation(count)[np.arange(rows) % count]
    if closed:
        firsts = rng.integers(size, size=rows)
    else:  # overshoot, so that the ends get their share of stretches
        firsts = rng.integers(-length // 2, size - length // 2, size=rows).clip(0, size - length)
    positions = (firsts[:, None] + np.arange(length)) % size
    backwards = rng.random((rows, 1)) < 0.5
    stretches = orders[owners[:, None], np.where(backwards, positions[:, ::-1], positions)]

    mirror = np.stack([rng.choice([-1, 1], rows), np.ones(rows)], axis=-1)[:, None]
    problems = as_problems(points[owners[:, None], stretches] * mirror, closed=False)
    paths = runner.rollout(problems, SEARCH, rng, deadline).paths[:, 0]
    rebuilt = np.take_along_axis(stretches, as_orders(paths, closed=False), axis=1)
    places = np.argsort(orders, axis=1)
    for owner, stretch in zip(owners, rebuilt, strict=True):
        splice(points[owner], orders[owner], places[owner], stretch, closed)


@kernel
def splice(points: Floats, order: Ints, place: Ints, stretch: Ints, closed: bool) -> None:
    """Copy into `order` each part of `stretch` that is a shorter way through the same cities.

    A stretch is often better in one place and worse in another, so its parts are judged alone.
    `place` is the inverse of `order`, and is kept so.
    """
    n = len(order)

    def leg(a: int, b: int) -> float:
        return np.hypot(points[a, 0] - points[b, 0], points[a, 1] - points[b, 1])

    for first in range(len(stretch) - 3):
        for step in (1, -1):
            origin = place[stretch[first]]
            reach = 0
            old = 0.0
            new = 0.0
            for k in range(1, min(len(stretch) - first, n + 1)):
                ahead = (place[stretch[first + k]] - origin) * step
                ahead = (ahead - 1) % n + 1 if closed else ahead
                if ahead <= 0 or ahead >= len(stretch):
                    break
                reach = max(reach, ahead)
                old += leg(order[(origin + (k - 1) * step) % n], order[(origin + k * step) % n])
                new += leg(stretch[first + k - 1], stretch[first + k])
                if reach == ahead == k:  # the same cities, between the same two ends
                    if new < old * (1 - 1e-12):
                        for i in range(1, k):
                            position = (origin + i * step) % n
                            order[position] = stretch[first + i]
                            place[stretch[first + i]] = position
                    break
