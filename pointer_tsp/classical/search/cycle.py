"""A tour that local search can change and change back: two arrays, and a journal of reversals."""

from typing import NamedTuple

import numpy as np

from pointer_tsp.problem.arrays import Ints
from pointer_tsp.support.kernels import inner_loop, kernel

JOURNAL_SIZE = 4096


class Cycle(NamedTuple):
    order: Ints  # position -> city
    place: Ints  # city -> position
    journal: Ints  # (JOURNAL_SIZE, 2): the first and last position of each reversal
    entries: Ints  # (1,): how many rows of the journal are in use


@kernel
def new_cycle(order: Ints) -> Cycle:
    """Wrap an int64 tour, which is then changed in place."""
    place = np.empty(len(order), np.int64)
    for position in range(len(order)):
        place[order[position]] = position
    return Cycle(order, place, np.empty((JOURNAL_SIZE, 2), np.int64), np.zeros(1, np.int64))


@inner_loop
def beside(cycle: Cycle, city: int, step: int) -> int:
    """The city after this one (step 1) or before it (step -1)."""
    position = cycle.place[city] + step
    if position == len(cycle.order):
        position = 0
    return cycle.order[position]


@inner_loop
def between(cycle: Cycle, a: int, b: int, c: int, step: int) -> bool:
    """Whether a walk from a to c, in the direction of `step`, meets b."""
    first = cycle.place[a] * step
    middle = cycle.place[b] * step
    last = cycle.place[c] * step
    if first <= last:
        return first <= middle <= last
    return middle >= first or middle <= last


@inner_loop
def _reverse(cycle: Cycle, i: int, j: int) -> None:
    """Turn the cities round from position i to j, which may pass the end of the array."""
    order = cycle.order
    place = cycle.place
    n = len(cycle.order)
    swaps = (j - i + 1 if j >= i else j - i + 1 + n) // 2
    while swaps > 0:
        run = min(swaps, n - i, j + 1)  # until i or j passes an end
        for k in range(run):
            left = np.uint64(i + k)  # Numba tests a signed index for being negative
            right = np.uint64(j - k)
            a, b = order[left], order[right]
            order[left] = b
            order[right] = a
            place[np.uint64(a)] = j - k
            place[np.uint64(b)] = i + k
        swaps -= run
        i = i + run if i + run < n else 0
        j = j - run if j >= run else n - 1


@inner_loop
def exchange(cycle: Cycle, a: int, b: int, c: int, d: int) -> None:
    """The 2-opt move: turn `a b ... c d` into `a c ... b d`, by reversing the shorter side."""
    if beside(cycle, a, 1) != b:
        a, b, c, d = d, c, b, a
    n = len(cycle.order)
    i, j = cycle.place[b], cycle.place[c]
    if 2 * (j - i if j >= i else j - i + n) > n:
        i, j = cycle.place[d], cycle.place[a]
    _reverse(cycle, i, j)
    entry = cycle.entries[0]
    cycle.journal[entry, 0], cycle.journal[entry, 1] = i, j
    cycle.entries[0] = entry + 1


@inner_loop
def undo(cycle: Cycle, entries: int) -> None:
    """Go back to when the journal had this many entries."""
    for entry in range(cycle.entries[0] - 1, entries - 1, -1):
        _reverse(cycle, cycle.journal[entry, 0], cycle.journal[entry, 1])
    cycle.entries[0] = entries
