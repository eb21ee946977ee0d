"""Taking the better parts of a rebuilt area into a tour."""

import threading
from collections import defaultdict
from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import numpy as np

from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.partial_tour import cut

ROUNDING = 1e-12  # a gain below this share of the removed length is no gain

Edge = tuple[int, int]


class _Change(NamedTuple):
    removed: list[Edge]
    added: list[Edge]
    gain: float


class BestTour:
    """A closed tour that gets shorter, and keeps its `fixed` edges. Threads may share it.

    `lengths(a, b)` measures the edges from the cities `a` to the cities `b`.
    """

    def __init__(
        self,
        order: Ints,
        lengths: Callable[[Ints, Ints], Floats],
        fixed: Ints,
        allows: Callable[[Ints], bool] = lambda order: True,
    ) -> None:
        """`fixed` (n, 2) is as the links of a `PartialTour`. `allows` can veto a new order."""
        self._lengths, self._fixed, self._allows = lengths, fixed, allows
        self._lock = threading.Lock()
        self._become(order)

    def _become(self, order: Ints) -> None:
        self.order, self._places = order, np.empty_like(order)  # replaced whole, never changed
        self._places[order] = np.arange(len(order))

    def edges_at(self, cities: Ints) -> tuple[Ints, Ints]:
        """The order, and the positions of the edges at these cities that may be cut."""
        with self._lock:
            order, places = self.order, self._places[cities]
        positions = np.union1d(places, (places - 1) % len(order))
        following = order[(positions + 1) % len(order)]
        return order, positions[(self._fixed[order[positions]] != following[:, None]).all(axis=1)]

    def copy(self) -> "BestTour":
        return BestTour(self.order, self._lengths, self._fixed, self._allows)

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
            left = [part for part in parts if not self._apply([part])]
            for pair in combinations(list(left), 2):
                if pair[0] in left and pair[1] in left and self._apply(list(pair)):
                    left = [part for part in left if part not in pair]
            if len(left) > 2 and not self._apply([part for part in left if part.gain > 0]):
                self._apply(left)

    def _difference(self, old: Ints, new: Ints, slack: float) -> list[_Change]:
        before, after = _edges(old), _edges(new)
        if not (differing := list(before ^ after)):
            return []
        lengths = dict(zip(differing, self._lengths(*np.array(differing).T.copy()), strict=True))
        touching = defaultdict(list)
        for edge in differing:
            for city in edge:
                touching[city].append(edge)
        parts = []
        while touching:
            edges, frontier = set(), [next(iter(touching))]
            while frontier:
                for edge in touching.pop(frontier.pop(), []):
                    edges.add(edge)
                    frontier += edge
            removed, added = list(edges & before), list(edges & after)
            saved, spent = (sum(lengths[edge] for edge in side) for side in (removed, added))
            parts.append(
                _Change(removed, added, saved * (1 - ROUNDING + slack / len(removed)) - spent)
            )
        return parts

    def _apply(self, parts: list[_Change]) -> bool:
        """Unless there is no gain, or the tour has moved on, or it would fall apart."""
        if sum(part.gain for part in parts) <= 0:
            return False
        order, size = self.order, len(self.order)
        first, second = self._places[[edge for part in parts for edge in part.removed]].T
        forwards = (first + 1) % size == second
        if not (forwards | ((second + 1) % size == first)).all():
            return False
        ends, partial = cut(order, np.sort(np.where(forwards, first, second)))
        numbers, mates = {city: k for k, city in enumerate(ends.tolist())}, partial.mate.copy()
        added = np.array(
            [[numbers[city] for city in edge] for part in parts for edge in part.added]
        )
        if np.count_nonzero(partial.fix(added)) < len(added) - 1:
            return False
        # Each fragment is a slice of the order, taken from whichever end the new cycle meets first.
        cycle = partial.tour()
        cycle = np.roll(cycle, 1) if mates[cycle[0]] == cycle[-1] else cycle
        twice, pieces, k = np.tile(order, 2), [], 0
        while k < len(cycle):
            end, other = cycle[k], mates[cycle[k]]
            start, stop = self._places[ends[sorted((end, other))]]
            piece = twice[start : start + (stop - start) % size + 1]
            pieces.append(piece if end <= other else piece[::-1])
            k += 1 + (end != other)
        if not self._allows(order := np.concatenate(pieces)):
            return False
        self._become(order)
        return True


def _edges(cycle: Ints) -> set[Edge]:
    following = np.concatenate([cycle[1:], cycle[:1]])
    low, high = np.minimum(cycle, following), np.maximum(cycle, following)
    return set(zip(low.tolist(), high.tolist(), strict=True))
