"""Taking the better parts of a rebuilt area into a tour."""

import threading
from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import numpy as np

from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.partial_tour import NONE
from pointer_tsp.support.kernels import kernel

ROUNDING = 1e-12  # a gain below this share of the removed length is no gain


class _Change(NamedTuple):
    removed: Ints  # (k, 2)
    added: Ints  # (k, 2)
    gain: float


class BestTour:
    """A closed tour that takes changes, and keeps its `fixed` edges. Threads may share it.

    `lengths(a, b)` measures the edges from the cities `a` to the cities `b`.
    """

    def __init__(
        self,
        order: Ints,
        lengths: Callable[[Ints, Ints], Floats],
        fixed: Ints,
    ) -> None:
        """`fixed` (n, 2) is as the links of a `PartialTour`."""
        self._lengths = lengths
        self._fixed = fixed
        self._lock = threading.Lock()
        self._become(np.ascontiguousarray(order, np.int64))

    def _become(self, order: Ints) -> None:
        """The order is replaced whole and never changed, as other threads may be reading it."""
        self.order = order
        self._places = np.empty_like(order)
        self._places[order] = np.arange(len(order))

    def edges_at(self, cities: Ints) -> tuple[Ints, Ints]:
        """The order, and the positions of the edges at these cities that may be cut."""
        with self._lock:
            order = self.order
            places = self._places[cities]
        return order, _loose_edges(order, places, self._fixed)

    def copy(self) -> "BestTour":
        return BestTour(self.order, self._lengths, self._fixed)

    def merge(self, old: Ints, new: Ints, slack: float = 0.0) -> None:
        """Take each part in which the cycle `new` is shorter than `old`, if one tour remains.

        A rebuilt area is often better in one place and worse in another, so the connected parts
        of the difference are judged alone. Parts that split the tour are tried together. With
        `slack`, a part may even be longer, by so many of its usual edges.
        """
        parts = self._difference(old, new, slack)
        if not any(part.gain > 0 for part in parts):
            return
        with self._lock:
            # Try each part alone, then those left in pairs, and then all that are left.
            left = {}
            for k, part in enumerate(parts):
                if not self._apply([part]):
                    left[k] = part
            for j, k in combinations(list(left), 2):
                if j in left and k in left and self._apply([left[j], left[k]]):
                    del left[j], left[k]
            if len(left) > 2 and not self._apply([x for x in left.values() if x.gain > 0]):
                self._apply(list(left.values()))

    def replace(self, old: Ints, new: Ints) -> None:
        """Take every part in which the cycle `new` differs from `old`, even if it is longer."""
        if parts := self._difference(old, new, slack=0):
            with self._lock:
                self._exchange(parts)

    def _difference(self, old: Ints, new: Ints, slack: float) -> list[_Change]:
        old, new = (np.ascontiguousarray(cycle, np.int64) for cycle in (old, new))
        removed, added, part_sizes = _parts_that_differ(old, new)
        if not len(part_sizes):
            return []
        saved, spent = self._lengths(*np.concatenate([removed, added]).T.copy()).reshape(2, -1)
        parts = []
        first = 0
        for size in part_sizes.tolist():
            rows = slice(first, first + size)
            gain = saved[rows].sum() * (1 - ROUNDING + slack / size) - spent[rows].sum()
            parts.append(_Change(removed[rows], added[rows], gain))
            first += size
        return parts

    def _apply(self, parts: list[_Change]) -> bool:
        """Make these changes, if they gain and can be made."""
        return sum(part.gain for part in parts) > 0 and self._exchange(parts)

    def _exchange(self, parts: list[_Change]) -> bool:
        """Make these changes, if they still fit the tour, and leave it in one piece."""
        removed = np.concatenate([part.removed for part in parts])
        added = np.concatenate([part.added for part in parts])
        order = _exchanged(self.order, self._places, removed, added)
        if not len(order):
            return False
        self._become(order)
        return True


@kernel
def _loose_edges(order: Ints, places: Ints, fixed: Ints) -> Ints:
    """The ascending positions of the edges into and out of these places, but for fixed ones."""
    size = len(order)
    touched = np.zeros(size, np.bool_)
    for place in places:
        touched[place] = touched[place - 1] = True
    positions = np.empty(2 * len(places), np.int64)
    count = 0
    for place in range(size):
        if touched[place]:
            city = order[place]
            following = order[(place + 1) % size]
            positions[count] = place
            count += fixed[city, 0] != following and fixed[city, 1] != following
    return positions[:count]


@kernel
def _parts_that_differ(old: Ints, new: Ints) -> tuple[Ints, Ints, Ints]:
    """The edges (k, 2) that only the cycle `old` has, and those that only `new` has.

    Both are grouped by connected part. A part has as many of each, which the third array says.
    """
    size = len(old)
    cycles = (old, new)
    places = np.empty((2, old.max() + 1), np.int64)
    for side in range(2):
        for place in range(size):
            places[side, cycles[side][place]] = place
    edges = np.empty((2, size, 2), np.int64)
    counts = np.zeros(2, np.int64)
    part_sizes = np.empty(size, np.int64)
    parts = 0
    reached = np.zeros(places.shape[1], np.bool_)
    waiting = np.empty(size, np.int64)
    for start in old:
        if reached[start]:
            continue
        reached[start] = True
        waiting[0] = start
        pending = 1
        before = counts[0]
        while pending:
            pending -= 1
            city = waiting[pending]
            for side in range(2):
                for step in (1, size - 1):
                    other = cycles[side][(places[side, city] + step) % size]
                    if abs(places[1 - side, city] - places[1 - side, other]) in (1, size - 1):
                        continue  # both cycles have this edge
                    if step == 1:
                        edges[side, counts[side], 0] = city
                        edges[side, counts[side], 1] = other
                        counts[side] += 1
                    if not reached[other]:
                        reached[other] = True
                        waiting[pending] = other
                        pending += 1
        if counts[0] > before:
            part_sizes[parts] = counts[0] - before
            parts += 1
    return edges[0, : counts[0]], edges[1, : counts[1]], part_sizes[:parts]


@kernel
def _exchanged(order: Ints, places: Ints, removed: Ints, added: Ints) -> Ints:
    """The order with these edges exchanged. It is empty if it lacks one, or would fall apart."""
    size = len(order)
    count = len(removed)
    cuts = np.empty(count, np.int64)
    for k in range(count):
        a, b = places[removed[k, 0]], places[removed[k, 1]]
        if abs(a - b) not in (1, size - 1):
            return order[:0]
        cuts[k] = a if (a + 1) % size == b else b
    cuts = cuts[np.argsort(cuts.astype(np.float64), kind="mergesort")]

    # Fragment f runs up to cut f. Its first end is 2f, and its last 2f + 1.
    partners = np.full(2 * count, NONE)
    for k in range(count):
        first = _free_end(cuts, partners, places[added[k, 0]])
        second = _free_end(cuts, partners, places[added[k, 1]])
        partners[first] = second
        partners[second] = first
    end = partners[1]
    fragments = 1
    while end != 0:
        end = partners[end ^ 1]
        fragments += 1
    if fragments < count:
        return order[:0]

    result = np.empty(size, np.int64)
    filled = 0
    for _ in range(count):
        last = cuts[end // 2]
        length = (last - cuts[end // 2 - 1]) % size
        for k in range(length):  # an index below 0 counts from the end, as it should
            result[filled + k] = order[last - k if end % 2 else last - length + 1 + k]
        end = partners[end ^ 1]
        filled += length
    return result


@kernel
def _free_end(cuts: Ints, partners: Ints, place: int) -> int:
    """The end at this place that has no partner yet. A fragment of one city has both there."""
    fragment = int(np.searchsorted(cuts, place)) % len(cuts)
    is_last = cuts[fragment] == place and partners[2 * fragment + 1] == NONE
    return 2 * fragment + 1 if is_last else 2 * fragment
