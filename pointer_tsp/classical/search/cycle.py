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
    order = cycle.order
    place = cycle.place
    n = len(cycle.order)
    for _ in range((j - i + 1 if j >= i else j - i + 1 + n) // 2):
        a, b = order[i], order[j]
        order[i] = b
        order[j] = a
        place[a] = j
        place[b] = i
        i = i + 1 if i + 1 < n else 0
        j = j - 1 if j > 0 else n - 1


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
